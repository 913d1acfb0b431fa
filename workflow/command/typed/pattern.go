package typed

import (
	"regexp"
	"sync"
)

// Pattern is a regular expression that is compiled at its first use. One with counted repeats or
// Unicode classes takes up to 200 KB to compile, which every start of the program would pay.
type Pattern func() *regexp.Regexp

// NewPattern is [regexp.MustCompile], put off.
func NewPattern(expression string) Pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// MatchString is that of [regexp.Regexp].
func (p Pattern) MatchString(text string) bool { return p().MatchString(text) }

// FindStringSubmatch is that of [regexp.Regexp].
func (p Pattern) FindStringSubmatch(text string) []string { return p().FindStringSubmatch(text) }
