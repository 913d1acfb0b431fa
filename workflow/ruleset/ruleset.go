// Package ruleset describes what a repository's rulesets and branch protection ask of a run.
package ruleset

// Rules is what Sluice has to keep to in a run.
type Rules struct {
	Target Branch `json:"target,omitzero"` // the branch that the run delivers to
	Own    Branch `json:"own,omitzero"`    // the run's own branches
}

// Branch is what the rules ask of the commits on a branch.
type Branch struct {
	Signed     bool `json:"signed,omitzero"`
	Linear     bool `json:"linear,omitzero"`     // no merge commits
	AppendOnly bool `json:"appendOnly,omitzero"` // no force-pushes
}

// Signed reports whether the delivery's commits must be Verified.
func (r Rules) Signed() bool { return r.Target.Signed || r.Own.Signed }

// Linear reports whether the delivery must have no merge commit.
func (r Rules) Linear() bool { return r.Target.Linear || r.Own.Linear }
