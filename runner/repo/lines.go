package repo

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"strconv"

	"sluice/workflow"
)

// CountLines returns how many lines a file has at a commit. It reports false if there is no such file.
func (m *Mirror) CountLines(ctx context.Context, commit workflow.Commit, path string) (lines int, found bool, err error) {
	entries, err := m.listTree(ctx, TreeOf(commit))
	at := slices.IndexFunc(entries, func(e treeEntry) bool { return e.path() == path })
	if err != nil || at < 0 || entries[at].isSubmodule() {
		return 0, at >= 0, err
	}
	var counter lineCounter
	err = m.git("cat-file", "blob", entries[at].id()).stream(ctx, &counter)
	return counter.ended + counter.open, true, err
}

type lineCounter struct{ ended, open int }

func (c *lineCounter) Write(chunk []byte) (int, error) {
	c.ended += bytes.Count(chunk, []byte("\n"))
	if c.open = 1; bytes.HasSuffix(chunk, []byte("\n")) {
		c.open = 0
	}
	return len(chunk), nil
}

var hunkHeader = regexp.MustCompile(`(?m)^@@ -\S+ \+(\d+)(?:,(\d+))? @@`)

// InOneHunk reports whether one hunk of a changed file's diff shows all the lines from first to last, as they are after the change.
func (m *Mirror) InOneHunk(ctx context.Context, from, to workflow.Commit, change workflow.FileChange, first, last int) (bool, error) {
	if err := checkIDs(from, to); err != nil || change.Binary || change.Kind == workflow.Removed {
		return false, err
	} else if change.Kind == workflow.Added {
		return true, nil
	}
	before := change.Path
	if change.Kind == workflow.Renamed {
		before = change.From
	}
	patch, err := m.git("diff", "--no-ext-diff", "--unified=3", string(from)+":"+before, string(to)+":"+change.Path, "--").output(ctx)
	return slices.ContainsFunc(hunkHeader.FindAllStringSubmatch(patch, -1), func(hunk []string) bool {
		start, _ := strconv.Atoi(hunk[1])
		count, err := strconv.Atoi(hunk[2])
		if err != nil { // git leaves out a count of one
			count = 1
		}
		return start <= first && last < start+count
	}), err
}
