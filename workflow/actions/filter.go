package actions

import (
	"regexp"
	"slices"
	"strings"

	"sluice/lists"
)

// A filter is a list of GitHub's patterns for branches, of which the last that matches decides.
type filter []pattern

type pattern struct {
	negated bool
	names   *regexp.Regexp // It is nil if the pattern is not valid.
}

func readFilter(v value) filter {
	return lists.Map(v.list(), func(item value) pattern { return readPattern(item.word()) })
}

// patternPart is one part of a pattern. These are not globs: "?" and "+" repeat what comes before them.
var patternPart = regexp.MustCompile(`(?s)\*\*/?|\\.|\[[a-zA-Z0-9-]+\]|.`)

func readPattern(text string) pattern {
	text, negated := strings.CutPrefix(text, "!")
	var source strings.Builder
	for _, part := range patternPart.FindAllString(text, -1) {
		switch {
		case part == "**/":
			source.WriteString(`(?:.*/)?`)
		case part == "**":
			source.WriteString(`.*`)
		case part == "*":
			source.WriteString(`[^/]*`)
		case part == "[" || part == "?" && source.Len() == 0:
			return pattern{}
		case part == "?" || part == "+" || part[0] == '[':
			source.WriteString(part)
		default:
			source.WriteString(regexp.QuoteMeta(strings.TrimPrefix(part, `\`)))
		}
	}
	names, err := regexp.Compile("^(?:" + source.String() + ")$")
	if err != nil {
		return pattern{}
	}
	return pattern{negated, names}
}

func (f filter) matches(branch string) answer {
	for _, p := range slices.Backward(f) {
		if p.names == nil {
			return maybe
		}
		if p.names.MatchString(branch) {
			return answerOf(!p.negated)
		}
	}
	return no
}
