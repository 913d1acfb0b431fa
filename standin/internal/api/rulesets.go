package api

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"sluice/standin/internal/git"
	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

func (c *call) renderRuleset(s *model.Ruleset) wire.Object {
	return wire.Object{
		"id": s.ID, "name": s.Name, "target": "branch", "enforcement": s.Enforcement,
		"source_type": "Repository", "source": c.Repo.FullName(),
		"conditions": s.Conditions, "rules": append([]model.Rule{}, s.Rules...),
	}
}

func addRuleset(c *call, set model.Ruleset) (any, error) {
	return created(c, c.renderRuleset)(c.Repo.AddRuleset(set))
}

func listRulesets(c *call) (any, error) { return page(c, c.Repo.Rulesets, c.renderRuleset), nil }

func getRuleset(c *call) (any, error) {
	bypass := "never"
	if c.Repo.MayBypass(c.by, c.ruleset) {
		bypass = "always"
	}
	return c.renderRuleset(c.ruleset).With(wire.Object{"current_user_can_bypass": bypass}), nil
}

func deleteRuleset(c *call) (any, error) {
	c.Repo.DeleteRuleset(c.ruleset)
	return nil, nil
}

// listRules leaves out branch protection and the push policy, as GitHub does.
func listRules(c *call) (any, error) {
	if c.Faults.Get().FreePlan && c.Repo.Private {
		return nil, model.Refuse(http.StatusForbidden, "Upgrade to GitHub Pro or make this repository public to enable this feature.")
	}
	rules := []wire.Object{}
	for _, set := range c.Repo.RulesetsOn(git.Heads + c.name) {
		for _, rule := range set.Rules {
			shown := wire.Object{"type": rule.Type, "ruleset_id": set.ID, "ruleset_source_type": "Repository", "ruleset_source": c.Repo.FullName()}
			rules = append(rules, shown.WithOptional(wire.Object{"parameters": rule.Parameters}))
		}
	}
	return onePage(c, rules), nil
}

// ruleNotices is what git shows, after "remote:", of the rules that a push broke.
func ruleNotices(in wire.Renderer, push git.Push, refusals map[string]git.Refusal) (lines []string) {
	for _, u := range push.Updates {
		broken := refusals[u.Ref].Violations
		if refusals[u.Ref].Protected {
			lines = append(lines, fmt.Sprintf("error: GH006: Protected branch update failed for %s.", u.Ref), "")
		} else if len(broken) > 0 {
			lines = append(lines, fmt.Sprintf("error: GH013: Repository rule violations found for %s.", u.Ref),
				"Review all repository rules at "+in.Page("/rules?ref=%s", url.QueryEscape(u.Ref)), "")
		}
		for _, violation := range broken {
			lines = append(lines, strings.Split("- "+strings.ReplaceAll(violation, "\n", "\n  ")+"\n", "\n")...)
		}
	}
	return lines
}
