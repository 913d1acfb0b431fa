package ruleset

import (
	"slices"
	"strings"
	"testing"

	"sluice/workflow"
)

const botEmail = "7+sluice[bot]@users.noreply.github.com"

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		Pattern
		allows, bars, says string
	}{
		{Pattern{StartsWith, "feat: ", false}, "feat: a\n", "Feat: a\n", "must start with `feat: `"},
		{Pattern{EndsWith, "/1", false}, "a\n\n1/1/1\n", "1/1/2\n", "must end with `/1`"},
		{Pattern{Contains, "WIP", true}, "Done\n", "a\n\nWIP\n", "must not contain `WIP`"},
		{Pattern{Regex, `^\w+: `, false}, "fix: a\n", "a\nfix: a\n", "must match `^\\w+: `"},
		{Pattern{Regex, "`", true}, "a\n", "`a`\n", "must not match \"`\""},
	} {
		if !c.Allows(c.allows) || c.Allows(c.bars) || c.String() != c.says {
			t.Errorf("%q allows %q: %t, and %q: %t", c.Pattern, c.allows, c.Allows(c.allows), c.bars, c.Allows(c.bars))
		}
	}
	if broken := (Patterns{{Regex, "(", false}, {Regex, "(", true}, {"new", "a", false}}).BrokenBy("b"); len(broken) > 0 {
		t.Errorf("patterns that can't be read are held against a text: %q", broken)
	}
}

func TestObstacles(t *testing.T) {
	pattern := func(kind Type, operator Operator, text string) Rule {
		return Rule{Type: kind, Ruleset: "R", Pattern: Pattern{Operator: operator, Text: text}}
	}
	plain := func(kind Type) Rule { return Rule{Type: kind, Ruleset: "R"} }
	titled := func(title string, signOff bool) Work {
		return Work{Own: []Commit{{Task: 2, Text: "Start: " + title, SignOff: signOff}}, Results: []Commit{{Task: 2, Text: title, SignOff: signOff}}}
	}
	conventional, signedOff := pattern(MessagePattern, Regex, `^\w+: [a-z]`), pattern(MessagePattern, Contains, "Signed-off-by: sluice[bot] <7+")
	byGitHub := pattern(CommitterPattern, EndsWith, "@github.com")
	for name, c := range map[string]struct {
		target, own, snapshot []Rule
		work                  Work
		want                  string
	}{
		"rules of the target":        {target: []Rule{plain(NoUpdate), plain(PullRequest), plain(MergeQueue), pattern(NamePattern, Contains, "x")}},
		"rules that can be kept":     {own: []Rule{plain(Signatures), plain(LinearHistory), plain(NoForcePush), plain("deletion")}},
		"a merge queue":              {own: []Rule{plain(MergeQueue)}, want: "The ruleset `R` has the rule \"Require merge queue\" on `sluice/1/integration`"},
		"perhaps bypassed":           {own: []Rule{{Type: NoCreation, Ruleset: "R", MayBypass: true}}},
		"a snapshot is not updated":  {snapshot: []Rule{plain(NoUpdate)}},
		"a snapshot is created":      {snapshot: []Rule{plain(NoCreation)}, want: "`sluice/1/snapshots/t1`"},
		"a join":                     {own: []Rule{plain(LinearHistory)}, work: Work{Joins: []workflow.TaskID{3, 4, 5, 6, 7, 8, 9}}, want: "tasks 3, 4, 5, 6, 7 and 2 more"},
		"a join under the target's":  {target: []Rule{plain(LinearHistory)}, work: Work{Joins: []workflow.TaskID{3}}},
		"a join under protection":    {own: []Rule{{Type: LinearHistory}}, work: Work{Joins: []workflow.TaskID{3}}, want: "Branch protection has"},
		"a name":                     {own: []Rule{pattern(NamePattern, StartsWith, "feature/")}, want: "must start with `feature/`, and Sluice needs"},
		"a name that fits":           {own: []Rule{pattern(NamePattern, Regex, "^(feature|sluice)/")}},
		"an author":                  {target: []Rule{pattern(AuthorPattern, EndsWith, "@example.com")}, want: botEmail},
		"a committer, for a squash":  {target: []Rule{byGitHub}},
		"a committer, unsigned":      {own: []Rule{byGitHub}, want: "Sluice's commits have `" + botEmail},
		"a committer, signed":        {own: []Rule{byGitHub, plain(Signatures)}},
		"a title":                    {target: []Rule{conventional}, work: titled("Add it", false), want: "in task 2. Change the title."},
		"a title that fits":          {target: []Rule{conventional}, work: titled("feat: add it", false)},
		"a placeholder":              {own: []Rule{pattern(MessagePattern, StartsWith, "feat")}, work: titled("feat: add it", false), want: "such as `Start: feat: add it"},
		"a missing sign-off":         {target: []Rule{signedOff}, work: titled("Add it", false), want: "Set `signOff: true`"},
		"a sign-off":                 {target: []Rule{signedOff}, own: []Rule{signedOff}, work: titled("Add it", true)},
		"a rule on several branches": {own: []Rule{plain(NoCreation)}, snapshot: []Rule{plain(NoCreation)}, want: "Exclude `sluice/**/*`"},
	} {
		found := Found{Target: "main", OnTarget: c.target, Email: botEmail, Own: []OwnBranch{
			{Name: "sluice/1/integration", Rules: c.own}, {Name: "sluice/1/snapshots/t1", Use: Written, Rules: c.snapshot},
		}}
		got := found.Obstacles(c.work)
		if len(got) != min(len(c.want), 1) || slices.ContainsFunc(got, func(text string) bool { return !strings.Contains(text, c.want) }) {
			t.Errorf("%s: want %q, got %q", name, c.want, got)
		}
	}
}
