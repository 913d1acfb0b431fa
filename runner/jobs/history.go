package jobs

import (
	"slices"
	"strings"

	"sluice/runner/repo"
	"sluice/workflow"
	"sluice/workflow/job"
)

// history is the commits that a branch has added, cut into the parts that a linear history has a commit for.
type history struct {
	own     func(repo.Logged) bool // Sluice has made the commit
	commits map[workflow.Commit]repo.Logged
	line    []repo.Logged // the branch's own commits, by first parents, oldest first

	visited  map[workflow.Commit]bool
	parts    []part
	lastWork map[int]workflow.Commit // for each of the branch's own commits, the last that it brought in and that is no merge
}

// part is commits that become one: a person's commit, a merge that stays, or a task's work up to the next of those.
type part struct {
	like repo.Logged     // the commit that gives it its message and author
	task string          // RUN/ID, if it is a task's work
	last workflow.Commit // with which it is complete
	line int             // the index of the branch's own commit that brought last in
	// merged is what a merge that stays has merged.
	merged []workflow.Commit
}

func newHistory(own func(repo.Logged) bool, head workflow.Commit, commits []repo.Logged) *history {
	h := &history{own: own, commits: map[workflow.Commit]repo.Logged{}, visited: map[workflow.Commit]bool{}, lastWork: map[int]workflow.Commit{}}
	for _, c := range commits {
		h.commits[c.ID] = c
	}
	for c, has := h.commits[head]; has && len(c.Parents) > 0; c, has = h.commits[c.Parents[0]] {
		h.line = append(h.line, c)
	}
	slices.Reverse(h.line)
	return h
}

// root is the commit on which the branch began.
func (h *history) root() workflow.Commit { return h.line[0].Parents[0] }

func (h *history) cut(keepsMerges bool) []part {
	for n, c := range h.line {
		if keepsMerges && len(c.Parents) > 1 && !h.lands(c) {
			h.visited[c.ID] = true
			h.parts = append(h.parts, part{like: c, last: c.ID, line: n, merged: c.Parents[1:]})
		} else {
			h.visit(c.ID, n, nil)
		}
	}
	return h.parts
}

// visit adds a commit after its ancestors. landing is the merge of the task's result that has brought it in, if one has.
// All that Sluice made there counts as that task's, and so do conflicts' resolutions.
func (h *history) visit(id workflow.Commit, line int, landing *repo.Logged) {
	c, has := h.commits[id]
	if !has || h.visited[id] {
		return
	}
	h.visited[id] = true
	for n, parent := range c.Parents {
		if n == 1 && landing == nil && h.lands(c) {
			landing = &c
		}
		h.visit(parent, line, landing)
	}
	next, isMerge := part{like: c, last: id, line: line}, len(c.Parents) > 1
	if !isMerge {
		h.lastWork[line] = id
	}
	switch {
	case !isMerge && !h.own(c):
	case landing != nil:
		next.like, next.task = *landing, taskOf(*landing)
	case !isMerge:
		next.task = taskOf(c)
	case len(h.parts) == 0:
		return
	default: // as in a rebase, what a merge has resolved goes into the commit before it
		h.parts[len(h.parts)-1].last, h.parts[len(h.parts)-1].line = id, line
		return
	}
	if n := len(h.parts); n > 0 && next.task != "" && h.parts[n-1].task == next.task {
		h.parts = h.parts[:n-1]
	}
	h.parts = append(h.parts, next)
}

// lands reports whether a commit merges a task's accepted result.
func (h *history) lands(c repo.Logged) bool {
	return len(c.Parents) > 1 && h.own(c) && strings.Contains(c.Message, "\nAccepted-by: ")
}

// taskOf returns the RUN/ID of the stamp on one of Sluice's commits, if it has one.
func taskOf(c repo.Logged) string { return withoutRound(job.StampOf(c.Message)) }

func withoutRound(stamp string) string { return stamp[:max(0, strings.LastIndex(stamp, "/"))] }
