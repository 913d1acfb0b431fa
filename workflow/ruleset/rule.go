package ruleset

import (
	"regexp"
	"slices"

	"sluice/lists"
)

// Type is a kind of rule, under GitHub's name for it.
type Type string

// The types that matter to Sluice.
const (
	NoCreation       Type = "creation"
	NoUpdate         Type = "update"
	NoForcePush      Type = "non_fast_forward"
	Signatures       Type = "required_signatures"
	LinearHistory    Type = "required_linear_history"
	PullRequest      Type = "pull_request"
	StatusChecks     Type = "required_status_checks"
	Deployments      Type = "required_deployments"
	Workflows        Type = "workflows"
	CodeScanning     Type = "code_scanning"
	MergeQueue       Type = "merge_queue"
	NamePattern      Type = "branch_name_pattern"
	MessagePattern   Type = "commit_message_pattern"
	AuthorPattern    Type = "commit_author_email_pattern"
	CommitterPattern Type = "committer_email_pattern"
)

// Rule is one rule that is in force on a branch.
type Rule struct {
	Type      Type
	Ruleset   string // its name; empty for classic branch protection
	Pattern   Pattern
	Approvals int // that a pull request needs
	// MayBypass is set if GitHub did not say whether the App is on the ruleset's bypass list. Sluice then keeps to the
	// rule where it can, and refuses nothing for it.
	MayBypass bool
}

// Use is what a run does with one of its branches.
type Use int

// The uses.
const (
	Moved   Use = iota // it is pushed to again and again
	Written            // it is created and then left alone, as a snapshot is
)

// OwnBranch is a branch that a run may create, with the rules that bind the App there.
type OwnBranch struct {
	Name  string
	Use   Use
	Rules []Rule
}

var runFolder = regexp.MustCompile(`^sluice/\d[\d-]*/`)

// InRunFolder reports whether a branch has a name that Sluice gave it, unlike a person's sluice/settings.
func InRunFolder(branch string) bool { return runFolder.MatchString(branch) }

// Found is the rules as GitHub lists them for one run.
type Found struct {
	Target   string
	OnTarget []Rule // with those that the App may bypass, since it is people who merge
	Own      []OwnBranch
	Email    string // of the App's commits; it is read only if a rule has a pattern
}

// Rules sums up what was found.
func (f Found) Rules() Rules {
	return Rules{Target: BranchUnder(f.OnTarget), Own: BranchUnder(f.onOwn())}
}

// HasPatterns reports whether any rule has a pattern.
func (f Found) HasPatterns() bool {
	return slices.ContainsFunc(append(f.onOwn(), f.OnTarget...), func(r Rule) bool { return r.Pattern != Pattern{} })
}

func (f Found) onOwn() (rules []Rule) {
	for _, branch := range f.Own {
		rules = lists.Union(rules, branch.binding()...)
	}
	return rules
}

// binding leaves out the rules that the branch's use can't break.
func (b OwnBranch) binding() []Rule {
	return lists.Keep(b.Rules, func(r Rule) bool {
		return b.Use == Moved || !slices.Contains([]Type{NoUpdate, NoForcePush, PullRequest, MergeQueue}, r.Type)
	})
}
