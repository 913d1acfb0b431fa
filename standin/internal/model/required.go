package model

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"sluice/standin/internal/git"
)

// RequiredCheck is a check run or a status that a commit must have passed.
type RequiredCheck struct {
	Context string `json:"context"`
	App     int64  `json:"integration_id"` // unless it is positive, anybody's counts
}

func (r Rule) checks() (required []RequiredCheck) {
	listed, _ := json.Marshal(r.Parameters[string(passingChecks)])
	_ = json.Unmarshal(listed, &required) // a rule of another type has none
	return required
}

// standing is how a required check stands, in GitHub's words.
type standing string

const (
	passed   standing = ""
	expected standing = "expected"
	running  standing = "in progress"
	failing  standing = "failing"
)

// standingOf takes the worst of the latest results under that name.
func (r *Repository) standingOf(c *git.Commit, check RequiredCheck) standing {
	var results []standing
	add := func(name string, from *App, ended, good bool) {
		switch {
		case name != check.Context || check.App > 0 && (from == nil || from.ID != check.App):
		case !ended:
			results = append(results, running)
		case !good:
			results = append(results, failing)
		default:
			results = append(results, passed)
		}
	}
	for _, suite := range r.suites[c] {
		for _, run := range suite.Latest() {
			add(run.Name, suite.App, run.Conclusion != "", slices.Contains([]Conclusion{"success", "neutral", "skipped"}, run.Conclusion))
		}
	}
	_, statuses := r.Combined(c)
	for _, status := range statuses {
		add(status.Context, status.Creator.App, status.State != "pending", status.State == "success")
	}
	for _, worst := range []standing{failing, running, passed} {
		if slices.Contains(results, worst) {
			return worst
		}
	}
	return expected
}

// unmet says which of the checks a commit has not passed. It is empty if there is none.
func (r *Repository) unmet(c *git.Commit, checks []RequiredCheck) string {
	var sentences []string
	for _, check := range checks {
		if standing := r.standingOf(c, check); standing != passed {
			sentences = append(sentences, fmt.Sprintf("Required status check %q is %s.", check.Context, standing))
		}
	}
	return strings.Join(sentences, " ")
}

// requiredOn lists the checks that a branch's protection and rulesets ask for.
func (r *Repository) requiredOn(branch string) (checks []RequiredCheck) {
	if rule := r.Protections[branch]; rule != nil {
		checks = slices.Clone(rule.Checks)
	}
	for _, set := range r.RulesetsOn(git.Heads + branch) {
		for _, rule := range set.Rules {
			checks = append(checks, rule.checks()...)
		}
	}
	return checks
}

// LacksChecks reports whether a pull request's head has yet to pass a check that its base requires.
func (r *Repository) LacksChecks(p *Pull) bool { return r.unmet(p.Head, r.requiredOn(p.BaseRef)) != "" }
