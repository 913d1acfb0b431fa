package config

import (
	"regexp"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"sluice/textutil"
	"sluice/workflow/plan"
)

// shownCheck is how GitHub's merge box shows a job of Actions, whose check has only the job's name.
var shownCheck = regexp.MustCompile(`^.+? / (.+) \((?:push|pull_request|pull_request_target|merge_group)\)$`)

// checkPatterns refuses what was plainly meant otherwise, since it would match nothing without a word.
func (f field) checkPatterns() plan.CheckPatterns {
	return each(f, func(item field) string {
		word := item.word()
		pattern := oneLine(strings.Map(dropInvisible, word))
		switch shown := shownCheck.FindStringSubmatch(pattern); {
		case strings.ContainsAny(word, "\r\n"), f.is(yaml.ScalarNode) && strings.Contains(strings.Split(pattern, "(")[0], ","):
			item.wrong("must be a list with one name in each item, such as `[DCO, \"license/*\"]`.")
		case strings.Count(pattern, "(") != strings.Count(pattern, ")"):
			item.wrong("has half a pair of brackets in %s: put a name that holds a comma in quotes.", textutil.Ticked(pattern))
		case strings.HasPrefix(pattern, "!"), strings.HasPrefix(pattern, "^"):
			item.wrong("takes names in which only `*` is special, not %s.", textutil.Ticked(pattern))
		case shown != nil:
			item.wrong("takes a job's name without its workflow and event: write %s.", textutil.Ticked(shown[1]))
		default:
			return pattern
		}
		return ""
	})
}

func dropInvisible(r rune) rune {
	if unicode.Is(unicode.Cf, r) {
		return -1
	}
	return r
}
