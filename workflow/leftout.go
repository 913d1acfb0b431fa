package workflow

import (
	"cmp"
	"regexp"
	"slices"

	"sluice/lists"
)

// LeftOutReason says why something that a step made is not in its commit.
type LeftOutReason string

// The reasons to leave something out.
const (
	Ignored        LeftOutReason = "ignored"
	AgentsOwn      LeftOutReason = "agent"
	Worktree       LeftOutReason = "worktree"
	OnlyInGit      LeftOutReason = "only in git"
	InSubmodule    LeftOutReason = "submodule"
	NewInSubmodule LeftOutReason = "new in submodule"
	NoFile         LeftOutReason = "no file"
	Unstorable     LeftOutReason = "unstorable"
)

// LeftOut is a file, or a folder with a final slash, that a step made and that is not delivered.
type LeftOut struct {
	Path   string        `json:"path"`
	Reason LeftOutReason `json:"reason"`
	Detail string        `json:"detail,omitzero"` // what stood in the way of an unstorable one, or the commit of one that is only in git
}

// Why says in a few words why the path is not delivered.
func (l LeftOut) Why() string {
	if l.Reason == OnlyInGit {
		return "its change is only in a stash or on another branch, in commit " + l.Detail
	}
	return cmp.Or(leftOutTexts[l.Reason], l.Detail)
}

var leftOutTexts = map[LeftOutReason]string{
	Ignored:        "git ignores it",
	AgentsOwn:      "it is the agent's own file, and was not kept",
	Worktree:       "it is a second working tree of this repository, and was not kept",
	InSubmodule:    "it is a change inside a submodule, which belongs to another repository",
	NewInSubmodule: "it is a new file inside a submodule",
	NoFile:         "git stores only files and links, and no empty folder",
}

// Lost reports whether the step meant to deliver it, as far as anybody can tell.
func (l LeftOut) Lost() bool {
	return l.Reason == InSubmodule || l.Reason == OnlyInGit || l.Reason == Unstorable
}

// MostLeftOut is how many such paths a task names.
const MostLeftOut = 30

// toolCache matches what tools make for themselves, which nobody would miss.
var toolCache = regexp.MustCompile(`(?i)(^|/)(__pycache__|node_modules|\.[\w-]*cache|[^/]*\.egg-info)/`)

// FirstLeftOut picks as many as a task names: the lost ones first, and tools' caches last.
func FirstLeftOut(all []LeftOut) []LeftOut {
	cache := func(l LeftOut) bool { return !l.Lost() && toolCache.MatchString(l.Path) }
	other := func(l LeftOut) bool { return !l.Lost() && !cache(l) }
	return lists.First(slices.Concat(lists.Keep(all, LeftOut.Lost), lists.Keep(all, other), lists.Keep(all, cache)), MostLeftOut)
}
