package model

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sluice/lists"
	"sluice/standin/internal/git"
)

// RuleType is a kind of rule.
type RuleType string

const (
	noCreation    RuleType = "creation"
	noUpdate      RuleType = "update"
	noDeletion    RuleType = "deletion"
	noForcePush   RuleType = "non_fast_forward"
	signedCommits RuleType = "required_signatures"
	throughPull   RuleType = "pull_request"
	passingChecks RuleType = "required_status_checks"
	throughQueue  RuleType = "merge_queue"
	linearHistory RuleType = "required_linear_history"

	messagePattern   RuleType = "commit_message_pattern"
	authorPattern    RuleType = "commit_author_email_pattern"
	committerPattern RuleType = "committer_email_pattern"
	branchPattern    RuleType = "branch_name_pattern"
)

// violations holds GitHub's words for each rule without a pattern that the stand-in enforces.
var violations = map[RuleType]string{
	noCreation:    "Cannot create ref due to creations being restricted.",
	noUpdate:      "Cannot update this protected ref.",
	noDeletion:    "Cannot delete this branch",
	noForcePush:   "Cannot force-push to this branch",
	signedCommits: "Commits must have verified signatures.",
	throughPull:   "Changes must be made through a pull request.",
	passingChecks: "Required status checks are expected.",
	throughQueue:  "Changes must be made through the merge queue",
	linearHistory: "This branch must not contain merge commits.",
}

// Rule is one rule of a ruleset.
type Rule struct {
	Type       RuleType       `json:"type"`
	Parameters map[string]any `json:"parameters,omitempty"`
}

func (r Rule) approvals() int {
	count, _ := r.Parameters["required_approving_review_count"].(float64)
	return int(count)
}

// Bypass names an App, or a role, that a ruleset does not bind.
type Bypass struct {
	ID   int64  `json:"actor_id"`
	Type string `json:"actor_type"`
}

// bypassRoles are the repository's roles, by GitHub's ids.
var bypassRoles = map[int64]Role{2: Maintain, 4: Write, 5: Admin}

func (b Bypass) exempts(u *User, has Role) bool {
	if u.App != nil {
		return b.Type == "Integration" && b.ID == u.App.ID
	}
	role, known := bypassRoles[b.ID]
	return b.Type == "RepositoryRole" && known && has >= role
}

// Ruleset is a set of rules for some branches.
type Ruleset struct {
	Node        `json:"-"`
	Name        string   `json:"name"`
	Target      string   `json:"target"`
	Enforcement string   `json:"enforcement"`
	Bypass      []Bypass `json:"bypass_actors"`
	Rules       []Rule   `json:"rules"`
	Conditions  struct {
		RefName struct {
			Include []string `json:"include,omitempty"`
			Exclude []string `json:"exclude,omitempty"`
		} `json:"ref_name"`
	} `json:"conditions"`
}

// AddRuleset adds a ruleset.
func (r *Repository) AddRuleset(set Ruleset) (*Ruleset, error) {
	switch {
	case set.Name == "" || slices.ContainsFunc(r.Rulesets, func(s *Ruleset) bool { return s.Name == set.Name }):
		return nil, Invalid("Ruleset", "name", "Name must be present and unique")
	case !slices.Contains([]string{"active", "evaluate", "disabled"}, set.Enforcement):
		return nil, Invalid("Ruleset", "enforcement", "")
	case cmp.Or(set.Target, "branch") != "branch":
		return nil, Invalid("Ruleset", "target", "The stand-in has rulesets for branches only")
	}
	for _, rule := range set.Rules {
		if patternSubjects[rule.Type] != "" && !rule.pattern().valid() {
			return nil, Invalid("Ruleset", "rules", fmt.Sprintf("Invalid rule '%s': Invalid operator or pattern", rule.Type))
		} else if rule.demand() == "" {
			return nil, Invalid("Ruleset", "rules", fmt.Sprintf("The stand-in does not enforce the rule %q", rule.Type))
		}
	}
	set.Node = r.store(&set)
	r.Rulesets = append(r.Rulesets, &set)
	return &set, nil
}

// DeleteRuleset removes a ruleset.
func (r *Repository) DeleteRuleset(set *Ruleset) {
	delete(r.hub.byID, set.ID)
	r.Rulesets = lists.Without(r.Rulesets, set)
}

// fnmatch turns a quoted pattern into an expression. Only **/ crosses a slash.
var fnmatch = strings.NewReplacer(`\*\*/`, `(.*/)?`, `\*`, `[^/]*`, `\?`, `[^/]`)

// RulesetsOn lists the active rulesets that cover a ref, whether or not it exists.
func (r *Repository) RulesetsOn(ref string) []*Ruleset {
	matches := func(pattern string) bool {
		return pattern == "~ALL" || pattern == "~DEFAULT_BRANCH" && ref == git.Heads+r.DefaultBranch ||
			regexp.MustCompile("^"+fnmatch.Replace(regexp.QuoteMeta(pattern))+"$").MatchString(ref)
	}
	return slices.DeleteFunc(slices.Clone(r.Rulesets), func(s *Ruleset) bool {
		names := s.Conditions.RefName
		return s.Enforcement != "active" || !strings.HasPrefix(ref, git.Heads) ||
			!slices.ContainsFunc(names.Include, matches) || slices.ContainsFunc(names.Exclude, matches)
	})
}

func (r *Repository) hasRule(branch string, kind RuleType) bool {
	return slices.ContainsFunc(r.RulesetsOn(git.Heads+branch), func(set *Ruleset) bool {
		return slices.ContainsFunc(set.Rules, func(rule Rule) bool { return rule.Type == kind })
	})
}

// MayBypass reports whether a user is on a ruleset's bypass list.
func (r *Repository) MayBypass(by *User, set *Ruleset) bool {
	return by != nil && slices.ContainsFunc(set.Bypass, func(b Bypass) bool { return b.exempts(by, r.Role(by)) })
}

// rulesFor lists the rules that bind a user on a ref.
func (r *Repository) rulesFor(by *User, ref string) (rules []Rule) {
	for _, set := range r.RulesetsOn(ref) {
		if !r.MayBypass(by, set) {
			rules = append(rules, set.Rules...)
		}
	}
	return rules
}

// pushViolations lists the rules that an update breaks.
func (r *Repository) pushViolations(by *User, u git.Update) (broken []string) {
	before, after := r.Git.Commit(u.Old), r.Git.Commit(u.New)
	moves := before != nil && after != nil && before != after
	gained := sync.OnceValue(func() []*git.Commit { return r.gained(before, after) })
	for _, rule := range r.rulesFor(by, u.Ref) {
		var breaks bool
		switch rule.Type {
		case noCreation:
			breaks = before == nil
		case noDeletion:
			breaks = after == nil
		case noUpdate, throughPull, throughQueue:
			breaks = moves
		case passingChecks:
			if unmet := r.unmet(after, rule.checks()); moves && unmet != "" {
				broken = append(broken, unmet)
			}
		case noForcePush:
			breaks = moves && !after.Contains(before)
		case branchPattern:
			breaks = before == nil && !rule.pattern().allows(strings.TrimPrefix(u.Ref, git.Heads))
		default:
			if objection := rule.objection(gained()); objection != "" {
				broken = append(broken, objection)
			}
		}
		if breaks {
			broken = append(broken, rule.demand())
		}
	}
	return broken
}

func violated(status int, broken ...string) error {
	return Refuse(status, "Repository rule violations found\n\n%s\n\n", strings.Join(broken, "\n\n"))
}
