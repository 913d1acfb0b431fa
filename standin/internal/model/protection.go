package model

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/standin/internal/git"
)

// Protection is a branch's protection rule. It bars force-pushes and deletion; if it asks for
// approvals, only an admin can push to the branch or merge without them. So too for the rest.
type Protection struct {
	Approvals      int
	Checks         []RequiredCheck
	Signed, Linear bool
}

// commitRules gives what the protection asks of commits in a ruleset's terms.
func (p *Protection) commitRules() (rules []Rule) {
	if p.Signed {
		rules = append(rules, Rule{Type: signedCommits})
	}
	if p.Linear {
		rules = append(rules, Rule{Type: linearHistory})
	}
	return rules
}

// protectionFor is what a branch's protection asks of a user. It is never nil.
func (r *Repository) protectionFor(by *User, branch string) *Protection {
	if rule := r.Protections[branch]; rule != nil && r.Role(by) < Admin {
		return rule
	}
	return &Protection{}
}

// Protected reports whether a branch has a protection or a rule.
func (r *Repository) Protected(branch string) bool {
	return r.Protections[branch] != nil || len(r.RulesetsOn(git.Heads+branch)) > 0
}

// protectionViolations lists what a branch's protection has against an update.
func (r *Repository) protectionViolations(by *User, u git.Update) []string {
	branch := strings.TrimPrefix(u.Ref, git.Heads)
	before, after, rule := r.Git.Commit(u.Old), r.Git.Commit(u.New), r.protectionFor(by, branch)
	switch {
	case r.Protections[branch] == nil || before == nil:
		return nil
	case after == nil:
		return []string{violations[noDeletion]}
	case !after.Contains(before):
		return []string{violations[noForcePush]}
	case rule.Approvals > 0:
		return []string{violations[throughPull]}
	}
	broken := lists.Map(rule.commitRules(), func(rule Rule) string { return rule.objection(r.gained(before, after)) })
	return lists.Without(append(broken, r.unmet(after, rule.Checks)), "")
}

// ReviewDecision is how a pull request stands to its base's rule: empty if no review is required.
type ReviewDecision string

// ReviewDecision counts each writer's latest verdict.
func (r *Repository) ReviewDecision(p *Pull) ReviewDecision {
	needed := r.approvalsNeeded(p.BaseRef)
	if needed == 0 {
		return ""
	}
	verdicts := map[*User]ReviewState{}
	for _, review := range p.Reviews {
		if r.Role(review.Author) >= Write && review.State != Commented && review.State != Pending {
			verdicts[review.Author] = review.State
		}
	}
	count := map[ReviewState]int{}
	for _, verdict := range verdicts {
		count[verdict]++
	}
	switch {
	case count[ChangesRequested] > 0:
		return ReviewDecision(ChangesRequested)
	case count[Approved] >= needed:
		return ReviewDecision(Approved)
	}
	return "REVIEW_REQUIRED"
}

// Blocked reports whether a pull request lacks the reviews that its base requires.
func (r *Repository) Blocked(p *Pull) bool {
	decision := r.ReviewDecision(p)
	return decision != "" && decision != ReviewDecision(Approved)
}

// approvalsNeeded is the most that a branch's protection or any of its rulesets asks for.
func (r *Repository) approvalsNeeded(branch string) int {
	needed := cmp.Or(r.Protections[branch], &Protection{}).Approvals
	for _, set := range r.RulesetsOn(git.Heads + branch) {
		for _, rule := range set.Rules {
			needed = max(needed, rule.approvals())
		}
	}
	return needed
}

// checkMergeRules refuses a merge that the base's rulesets or protection do not allow.
func (r *Repository) checkMergeRules(by *User, p *Pull) error {
	const needsReview = "At least %d approving review is required by reviewers with write access."
	for _, rule := range r.rulesFor(by, git.Heads+p.BaseRef) {
		switch unmet := r.unmet(p.Head, rule.checks()); {
		case unmet != "":
			return violated(http.StatusMethodNotAllowed, unmet)
		case rule.approvals() > 0 && r.Blocked(p):
			return violated(http.StatusMethodNotAllowed, fmt.Sprintf(needsReview, rule.approvals()))
		case rule.Type == noUpdate, rule.Type == throughQueue:
			return violated(http.StatusMethodNotAllowed, violations[rule.Type])
		}
	}
	if rule := r.protectionFor(by, p.BaseRef); rule.Approvals > 0 && r.Blocked(p) {
		return Refuse(http.StatusMethodNotAllowed, needsReview, rule.Approvals)
	} else if unmet := r.unmet(p.Head, rule.Checks); unmet != "" {
		return Refuse(http.StatusMethodNotAllowed, "%s", unmet)
	}
	return nil
}

// checkMergedCommits refuses a merge whose commits the base's rulesets or protection do not allow.
func (r *Repository) checkMergedCommits(by *User, p *Pull, method MergeMethod, result *git.Commit) error {
	base := r.Git.Branch(p.BaseRef)
	fromRulesets := r.rulesFor(by, git.Heads+p.BaseRef)
	for n, rule := range slices.Concat(fromRulesets, r.protectionFor(by, p.BaseRef).commitRules()) {
		commits := r.gained(base, result)
		if rule.Type == signedCommits && by != p.Author {
			commits = append(commits, r.gained(base, p.Head)...) // a squash vouches only for its merger's own work
		}
		switch {
		case rule.Type == signedCommits && method == byRebase:
			return Refuse(http.StatusMethodNotAllowed, "Base branch requires signed commits. Rebase merges cannot be automatically signed by GitHub")
		case !slices.ContainsFunc(commits, rule.bars):
		case n < len(fromRulesets):
			return violated(http.StatusMethodNotAllowed, rule.demand())
		default:
			return Refuse(http.StatusMethodNotAllowed, "%s", rule.demand())
		}
	}
	return nil
}

// LacksSignatures reports whether a pull request has unverified commits, and its base requires signatures.
func (r *Repository) LacksSignatures(p *Pull) bool {
	required := cmp.Or(r.Protections[p.BaseRef], &Protection{}).Signed || r.hasRule(p.BaseRef, signedCommits)
	return required && slices.ContainsFunc(r.gained(r.Git.Branch(p.BaseRef), p.Head), Rule{Type: signedCommits}.bars)
}
