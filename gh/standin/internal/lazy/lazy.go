// Package lazy puts off work until it is needed. The stand-in is linked into the App's program, and
// what its packages do at start-up costs every run that never uses it.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles an expression on first use.
func Regexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
