// Package ruleset describes what a repository's rulesets and branch protection ask of a run, and judges whether
// Sluice can work within them.
package ruleset

import "sluice/lists"

// Rules is what Sluice has to keep to in a run.
type Rules struct {
	Target Branch `json:"target,omitzero"` // the branch that the run delivers to
	Own    Branch `json:"own,omitzero"`    // the run's own branches: what holds on one of them is kept on all
}

// Branch is what the rules ask of the commits on a branch.
type Branch struct {
	Signed     bool     `json:"signed,omitzero"`
	Linear     bool     `json:"linear,omitzero"`     // no merge commits
	AppendOnly bool     `json:"appendOnly,omitzero"` // no force-pushes
	Messages   Patterns `json:"messages,omitzero"`
}

// Signed reports whether the delivery's commits must be Verified.
func (r Rules) Signed() bool { return r.Target.Signed || r.Own.Signed }

// Linear reports whether the delivery must have no merge commit.
func (r Rules) Linear() bool { return r.Target.Linear || r.Own.Linear }

// MessagePatterns returns what the messages of the delivery's commits must meet.
func (r Rules) MessagePatterns() Patterns {
	return lists.Union(lists.Union(nil, r.Target.Messages...), r.Own.Messages...)
}

// BranchUnder sums up a branch's rules.
func BranchUnder(rules []Rule) (b Branch) {
	for _, rule := range rules {
		switch rule.Type {
		case Signatures:
			b.Signed = true
		case LinearHistory:
			b.Linear = true
		case NoForcePush:
			b.AppendOnly = true
		case MessagePattern:
			b.Messages = lists.Union(b.Messages, rule.Pattern)
		default:
		}
	}
	return b
}
