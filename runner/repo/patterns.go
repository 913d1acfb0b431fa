package repo

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Patterns pick paths as the lines of a .gitignore file do, and the last one that fits decides.
type Patterns []string

// Match reports whether the patterns pick a file, or a folder if the name ends in a slash.
func (p Patterns) Match(name string) bool {
	for _, pattern := range slices.Backward(p) {
		if pattern, negated := strings.CutPrefix(pattern, "!"); matches(pattern, name) {
			return !negated
		}
	}
	return false
}

func matches(pattern, name string) bool {
	pattern, onlyFolders := strings.CutSuffix(pattern, "/")
	name, isFolder := strings.CutSuffix(name, "/")
	anchored := strings.Contains(pattern, "/")
	for ; name != "." && name != "/"; name, isFolder = path.Dir(name), true {
		part := name
		if !anchored {
			part = path.Base(name)
		}
		if (isFolder || !onlyFolders) && doublestar.MatchUnvalidated(strings.TrimPrefix(pattern, "/"), part) {
			return true
		}
	}
	return false
}
