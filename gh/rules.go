package gh

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/google/go-github/v62/github"

	"sluice/lists"
	"sluice/workflow/ruleset"
)

// listedRule is a rule as GitHub lists it for a branch.
type listedRule struct {
	Type       ruleset.Type
	Ruleset    int64 `json:"ruleset_id"`
	Parameters struct {
		ruleset.Pattern
		Approvals int `json:"required_approving_review_count"`
	}
}

// rulesOn lists the rulesets' rules for a branch, which need not exist, whoever may bypass them.
func (c *Client) rulesOn(ctx context.Context, branch string) ([]listedRule, error) {
	rules, err := pages(func(page github.ListOptions) ([]listedRule, *github.Response, error) {
		return send[[]listedRule](ctx, c.rest, http.MethodGet, fmt.Sprintf("repos/%s/%s/rules/branches/%s?per_page=%d&page=%d",
			c.repo.Owner, c.repo.Name, url.PathEscape(branch), page.PerPage, max(page.Page, 1)), nil)
	})
	return rules, unlessRefused(err) // A free plan has no rulesets.
}

func (l listedRule) of(name string) ruleset.Rule {
	return ruleset.Rule{Type: l.Type, Ruleset: cmp.Or(name, fmt.Sprint(l.Ruleset)), Pattern: l.Parameters.Pattern, Approvals: l.Parameters.Approvals}
}

// Rules reads what a run has to keep to. It delivers to baseRef or, if that is no branch, to the default branch. The
// first of its own branches is its integration branch. It takes two requests, unless a ruleset covers one of those.
func (c *Client) Rules(ctx context.Context, baseRef string, own []ruleset.OwnBranch) (found ruleset.Found, err error) {
	survey, err := c.surveyRules(ctx, baseRef, own[0].Name)
	if err != nil {
		return found, err
	}
	reader := ruleReader{c, survey, map[coverage][]listedRule{}, map[int64]rulesetDetails{}}
	listed, err := c.rulesOn(ctx, survey.target)
	if err != nil {
		return found, err
	}
	reader.listed[survey.coverageOf(survey.target)] = listed
	found.Target = survey.target
	found.OnTarget = append(lists.Map(listed, func(l listedRule) ruleset.Rule { return l.of(survey.nameOf(l.Ruleset)) }), survey.onTarget.rules()...)
	for _, branch := range own {
		if branch.Rules, err = reader.binding(ctx, branch.Name); err != nil {
			return found, err
		}
		found.Own = append(found.Own, branch)
	}
	if found.HasPatterns() {
		found.Email, err = c.BotEmail(ctx)
	}
	return found, err
}

// ruleReader asks once for all the branches that the same rulesets cover, and once for each of those rulesets.
type ruleReader struct {
	client  *Client
	survey  ruleSurvey
	listed  map[coverage][]listedRule
	details map[int64]rulesetDetails
}

// rulesetDetails is what the App may know of a ruleset. Its bypass list is shown only to administrators.
type rulesetDetails struct {
	Name   string
	Bypass string `json:"current_user_can_bypass"`
}

// binding returns the rules that bind the App on a branch.
func (r ruleReader) binding(ctx context.Context, branch string) (rules []ruleset.Rule, err error) {
	covering := r.survey.coverageOf(branch)
	listed, known := r.listed[covering]
	if covering == uncovered {
		listed = nil
	} else if !known {
		if listed, err = r.client.rulesOn(ctx, branch); err != nil {
			return nil, err
		}
		r.listed[covering] = listed
	}
	for _, l := range listed {
		details, known := r.details[l.Ruleset]
		if !known {
			if details, err = call[rulesetDetails](ctx, r.client, http.MethodGet, fmt.Sprint("rulesets/", l.Ruleset), nil); unlessRefused(err) != nil {
				return nil, err
			}
			r.details[l.Ruleset] = details
		}
		if !slices.Contains([]string{"always", "exempt"}, details.Bypass) {
			rule := l.of(cmp.Or(details.Name, r.survey.nameOf(l.Ruleset)))
			rule.MayBypass = details.Bypass == ""
			rules = append(rules, rule)
		}
	}
	return append(rules, r.survey.protectionOf(branch)...), nil
}

// TargetRules is what a pull request's base asks of it.
type TargetRules struct {
	ruleset.Branch
	Review bool // it needs an approval
}

// TargetRules reads the branch protection and the rulesets of a pull request's base.
func (c *Client) TargetRules(ctx context.Context, pull int, base string) (TargetRules, error) {
	decision, classic, err := c.protectionOfBase(ctx, pull)
	if err != nil {
		return TargetRules{}, err
	}
	listed, err := c.rulesOn(ctx, base)
	rules := append(lists.Map(listed, func(l listedRule) ruleset.Rule { return l.of("") }), classic.rules()...)
	review := decision != "" || slices.ContainsFunc(rules, func(r ruleset.Rule) bool { return r.Approvals > 0 })
	return TargetRules{ruleset.BranchUnder(rules), review}, err
}

// pullQuery asks for some fields of a pull request.
type pullQuery[Fields any] struct {
	Repository struct {
		PullRequest Fields `graphql:"pullRequest(number: $number)"`
	} `graphql:"repository(owner: $owner, name: $name)"`
}

// protectionOfBase returns how a pull request stands to a required review, and its base's protection if GitHub shows that.
func (c *Client) protectionOfBase(ctx context.Context, pull int) (decision string, _ *protection, err error) {
	var both pullQuery[struct {
		ReviewDecision string
		BaseRef        protectedRef
	}]
	if err = c.query(ctx, &both, pull); !Refused(err) {
		return both.Repository.PullRequest.ReviewDecision, both.Repository.PullRequest.BaseRef.RefUpdateRule, err
	}
	var review pullQuery[struct{ ReviewDecision string }]
	err = c.query(ctx, &review, pull)
	return review.Repository.PullRequest.ReviewDecision, nil, err
}

// RequiresReview reports whether branch protection or a ruleset demands an approval of the pull request.
func (c *Client) RequiresReview(ctx context.Context, pull int, base string) (bool, error) {
	rules, err := c.TargetRules(ctx, pull, base)
	return rules.Review, err
}
