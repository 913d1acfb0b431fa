package plan

import (
	"regexp"
	"slices"
	"strings"
)

// CheckPatterns names some of CI's checks. A * stands for any text, and all else for itself, since
// checks have brackets and slashes in their names. Letter case and the kind of spaces make no difference.
type CheckPatterns []string

// Match reports whether a pattern covers the whole name.
func (patterns CheckPatterns) Match(name string) bool {
	plain := func(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := regexp.MatchString("^"+strings.ReplaceAll(regexp.QuoteMeta(plain(pattern)), `\*`, ".*")+"$", plain(name))
		return matched
	})
}
