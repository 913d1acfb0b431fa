package config

import (
	"regexp"
	"strings"

	"sluice/textutil/hostrule"
)

// longestRef is the most bytes that GitHub takes in a branch's name.
const longestRef = 255 - len("refs/heads/")

// refusedInRef is what git check-ref-format --branch refuses.
var refusedInRef = regexp.MustCompile(`[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|^[-/]|[./]$|(^|/)\.|\.lock(/|$)|^(@|HEAD)$`)

func isRefName(name string) bool { return len(name) <= longestRef && !refusedInRef.MatchString(name) }

// collide reports whether git can't hold both branches: one is the other, or a folder of it.
func collide(a, b string) bool {
	return strings.HasPrefix(a+"/", b+"/") || strings.HasPrefix(b+"/", a+"/")
}

func (f field) host() string {
	return strings.ToLower(f.matching(hostrule.Valid, "a list of `host`, `host:port` or `*.domain`"))
}
