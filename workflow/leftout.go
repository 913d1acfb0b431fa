package workflow

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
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

// MostLeftOut is how many such paths a task names.
const MostLeftOut = 30

// Why says in a few words why the path is not delivered.
func (l LeftOut) Why() string {
	switch l.Reason {
	case Ignored:
		return "git ignores it"
	case AgentsOwn:
		return "it is the agent's own file, and was not kept"
	case Worktree:
		return "it is a second working tree of this repository, and was not kept"
	case OnlyInGit:
		return "its change is only in a stash or on another branch, in commit " + l.Detail
	case InSubmodule:
		return "it is a change inside a submodule, which belongs to another repository"
	case NewInSubmodule:
		return "it is a new file inside a submodule"
	case NoFile:
		return "git stores only files and links, and no empty folder"
	default:
		return l.Detail
	}
}

// Lost reports whether the step meant to deliver it, as far as anybody can tell.
func (l LeftOut) Lost() bool {
	return l.Reason == InSubmodule || l.Reason == OnlyInGit || l.Reason == Unstorable
}

// recordLeftOut keeps each until a commit has its path. What is ignored comes back with
// the agent's workspace, so the last turn's word on that is the whole truth.
func (t *Task) recordLeftOut(job Job, e Worked) {
	earlier := keep(t.LeftOut, func(l LeftOut) bool {
		delivered := slices.ContainsFunc(e.Changes, func(c FileChange) bool { return c.Path == l.Path })
		return !delivered && (l.Reason != Ignored || job.Role == "")
	})
	t.LeftOut = FirstLeftOut(union(earlier, e.LeftOut...))
}

// toolCache matches what tools make for themselves, which nobody would miss.
var toolCache = regexp.MustCompile(`(?i)(^|/)(__pycache__|node_modules|\.[\w-]*cache|[^/]*\.egg-info)/`)

// FirstLeftOut picks as many as a task names: the lost ones first, and tools' caches last.
func FirstLeftOut(all []LeftOut) []LeftOut {
	cache := func(l LeftOut) bool { return !l.Lost() && toolCache.MatchString(l.Path) }
	all = slices.Concat(keep(all, LeftOut.Lost), keep(all, func(l LeftOut) bool { return !l.Lost() && !cache(l) }), keep(all, cache))
	return all[:min(len(all), MostLeftOut)]
}

// tellOfLoss gives an agent one more turn when its task first loses a file. A task that has lost
// one waits for review, so a second loss is seen too.
func (s *step) tellOfLoss(t *Task, e Worked) {
	if !slices.ContainsFunc(t.LeftOut, LeftOut.Lost) && slices.ContainsFunc(e.LeftOut, LeftOut.Lost) {
		s.note(t, Note{Text: lostText})
	}
}

const lostText = "Some of your work could not be delivered, as listed above. Do it in another way if the task needs it, " +
	"or else say in your summary that it is missing."

// leftOutText tells an agent what its earlier turns made in vain.
func (t *Task) leftOutText() string {
	var list strings.Builder
	for _, l := range t.LeftOut {
		fmt.Fprintf(&list, "- %q: %s\n", l.Path, l.Why())
	}
	if slices.ContainsFunc(t.LeftOut, func(l LeftOut) bool { return l.Reason == Ignored }) {
		list.WriteString("\nChecks and reviewers do not get ignored files. If one belongs to the result, " +
			"add it with `git add -f` or change the rule that ignores it.")
	}
	return strings.TrimSpace(list.String())
}
