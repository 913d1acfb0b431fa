package model

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"sluice/standin/internal/git"
)

// Protection is a branch's protection rule. It bars force-pushes and deletion; if it asks for
// approvals, only an admin can push to the branch or merge without them. So too for its checks.
type Protection struct {
	Approvals int
	Checks    []RequiredCheck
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
		case rule.Type == noUpdate, rule.Type == throughQueue, rule.Type == signedCommits && slices.ContainsFunc(p.Commits(), unsigned):
			return violated(http.StatusMethodNotAllowed, violations[rule.Type])
		}
	}
	if rule := r.Protections[p.BaseRef]; rule != nil && rule.Approvals > 0 && r.Blocked(p) && r.Role(by) < Admin {
		return Refuse(http.StatusMethodNotAllowed, needsReview, rule.Approvals)
	} else if rule != nil && r.Role(by) < Admin && r.unmet(p.Head, rule.Checks) != "" {
		return Refuse(http.StatusMethodNotAllowed, "%s", r.unmet(p.Head, rule.Checks))
	}
	return nil
}
