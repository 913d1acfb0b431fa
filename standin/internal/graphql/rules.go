package graphql

import (
	"strings"

	"sluice/standin/internal/git"
	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

// branch is the Ref of a branch, or null if there is none.
func (r resolver) branch(name string) object {
	if r.Repo.Git.Branch(name) == nil {
		return nil
	}
	var rule object
	if p := r.Repo.Protections[name]; p != nil {
		binds := r.Repo.Role(r.viewer.User) < model.Admin
		rule = object{
			"__typename": "RefUpdateRule", "pattern": name, "allowsDeletions": false, "allowsForcePushes": false,
			"requiresSignatures": p.Signed && binds, "requiresLinearHistory": p.Linear && binds,
		}
	}
	return object{"__typename": "Ref", "name": name, "refUpdateRule": rule}
}

func (r resolver) ref(a arguments) (any, error) {
	return r.branch(strings.TrimPrefix(a.text("qualifiedName"), git.Heads)), nil
}

func (r resolver) rulesets(a arguments) (any, error) {
	return connection("RepositoryRulesetConnection", a, wire.List(r.Repo.Rulesets, func(s *model.Ruleset) object {
		names := s.Conditions.RefName
		return object{
			"__typename": "RepositoryRuleset", "databaseId": s.ID, "name": s.Name, "target": "BRANCH",
			"conditions": object{"__typename": "RepositoryRuleConditions", "refName": object{
				"__typename": "RefNameConditionTarget", "include": append([]string{}, names.Include...), "exclude": append([]string{}, names.Exclude...),
			}},
		}
	}))
}
