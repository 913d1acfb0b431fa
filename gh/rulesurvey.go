package gh

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/shurcooL/githubv4"

	"sluice/workflow/ruleset"
)

const headsPrefix = "refs/heads/"

// ruleSurvey is what one GraphQL query tells of a repository's rules: classic protection, which REST shows only to
// administrators, and which branches each ruleset covers. That spares a read for each of a run's branches.
type ruleSurvey struct {
	target, defaultBranch, integration string
	onTarget, onIntegration            *protection
	rulesets                           []surveyedRuleset
	complete                           bool // every ruleset is listed, with its conditions
}

type protectedRef struct {
	Name          string
	RefUpdateRule *protection
}

// protection is the classic protection that binds the App on a branch. Only one that exists has any.
type protection struct {
	Pattern                                   string
	RequiresSignatures, RequiresLinearHistory bool
	AllowsForcePushes                         bool
}

type surveyedRuleset struct {
	DatabaseID int64
	Name       string
	Target     string
	Conditions struct {
		RefName *struct{ Include, Exclude []string }
	}
}

func (c *Client) surveyRules(ctx context.Context, baseRef, integration string) (ruleSurvey, error) {
	var query struct {
		Repository struct {
			Base        *protectedRef `graphql:"base: ref(qualifiedName: $base)"`
			Integration protectedRef  `graphql:"integration: ref(qualifiedName: $integration)"`
			Default     *protectedRef `graphql:"defaultBranchRef"`
			Rulesets    *struct {
				TotalCount int
				Nodes      []surveyedRuleset
			} `graphql:"rulesets(first: 100, includeParents: true)"`
		} `graphql:"repository(owner: $owner, name: $name)"`
	}
	err := c.installation.graphQL.Query(ctx, &query, map[string]any{
		"owner": githubv4.String(c.repo.Owner), "name": githubv4.String(c.repo.Name),
		"base": githubv4.String(headsPrefix + baseRef), "integration": githubv4.String(headsPrefix + integration),
	})
	if Refused(err) {
		return c.withoutSurvey(ctx, baseRef)
	}
	found := query.Repository
	survey := ruleSurvey{target: baseRef, defaultBranch: c.repo.DefaultBranch, integration: integration, onIntegration: found.Integration.RefUpdateRule}
	for _, ref := range []*protectedRef{found.Default, found.Base} {
		if ref != nil {
			survey.target, survey.onTarget = ref.Name, ref.RefUpdateRule
		}
	}
	if sets := found.Rulesets; sets != nil {
		survey.rulesets = slices.DeleteFunc(slices.Clone(sets.Nodes), func(s surveyedRuleset) bool { return s.Target != "BRANCH" && s.Target != "" })
		survey.complete = len(sets.Nodes) == sets.TotalCount &&
			!slices.ContainsFunc(survey.rulesets, func(s surveyedRuleset) bool { return s.Conditions.RefName == nil })
	}
	return survey, err
}

// withoutSurvey finds only the target branch. The rulesets can still be read, branch by branch.
func (c *Client) withoutSurvey(ctx context.Context, baseRef string) (ruleSurvey, error) {
	head, err := c.Head(ctx, baseRef)
	if head == "" {
		return ruleSurvey{target: c.repo.DefaultBranch}, err
	}
	return ruleSurvey{target: baseRef}, err
}

func (s ruleSurvey) nameOf(id int64) string {
	if at := slices.IndexFunc(s.rulesets, func(set surveyedRuleset) bool { return set.DatabaseID == id }); at >= 0 {
		return s.rulesets[at].Name
	}
	return ""
}

// coverage is the same for branches that have the same rules.
type coverage string

const uncovered coverage = ""

// coverageOf names the rulesets that cover a branch. If those aren't known, the branches in a run's folder count as alike.
func (s ruleSurvey) coverageOf(branch string) (covering coverage) {
	if !s.complete && ruleset.InRunFolder(branch) {
		return coverage(path.Dir(branch) + "/")
	} else if !s.complete {
		return coverage(branch)
	}
	covers := func(pattern string) bool {
		return pattern == "~ALL" || pattern == "~DEFAULT_BRANCH" && branch == s.defaultBranch || fnmatch(pattern, headsPrefix+branch)
	}
	for _, set := range s.rulesets {
		if names := set.Conditions.RefName; slices.ContainsFunc(names.Include, covers) && !slices.ContainsFunc(names.Exclude, covers) {
			covering += coverage(fmt.Sprint(set.DatabaseID, " "))
		}
	}
	return covering
}

var lastStars, braces = regexp.MustCompile(`\*+$`), regexp.MustCompile(`[{}]`)

// fnmatch matches as GitHub does: only **/ crosses a slash, and braces stand for themselves.
func fnmatch(pattern, name string) bool {
	matches, _ := doublestar.Match(braces.ReplaceAllString(lastStars.ReplaceAllString(pattern, "*"), `\$0`), name)
	return matches
}

// protectionOf returns the classic protection that a branch is known to have, or to get once it exists.
func (s ruleSurvey) protectionOf(branch string) []ruleset.Rule {
	for _, p := range []*protection{s.onIntegration, s.onTarget} {
		if p != nil && (fnmatch(p.Pattern, branch) || p == s.onIntegration && branch == s.integration) {
			return p.rules()
		}
	}
	return nil
}

func (p *protection) rules() (rules []ruleset.Rule) {
	if p == nil {
		return nil
	}
	add := func(kind ruleset.Type, holds bool) {
		if holds {
			rules = append(rules, ruleset.Rule{Type: kind})
		}
	}
	add(ruleset.Signatures, p.RequiresSignatures)
	add(ruleset.LinearHistory, p.RequiresLinearHistory)
	add(ruleset.NoForcePush, !p.AllowsForcePushes)
	return rules
}
