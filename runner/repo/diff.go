package repo

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"sluice/workflow"
)

// Changes lists the files that differ between two commits, with renames detected.
func (m *Mirror) Changes(ctx context.Context, from, to workflow.Commit) ([]workflow.FileChange, error) {
	if err := checkIDs(from, to); err != nil {
		return nil, err
	}
	out, err := m.git("diff-tree", "-r", "-z", "-M", "--raw", "--numstat", string(from), string(to)).output(ctx)
	if err != nil {
		return nil, err
	}
	next := func() (field string) {
		field, out, _ = strings.Cut(out, "\x00")
		return field
	}
	// Git lists every file with its status, and then every file again with its line counts.
	var changes []workflow.FileChange
	for strings.HasPrefix(out, ":") {
		status := next()
		change := workflow.FileChange{Kind: workflow.Modified, Path: next()}
		switch status[strings.LastIndexByte(status, ' ')+1] {
		case 'A':
			change.Kind = workflow.Added
		case 'D':
			change.Kind = workflow.Removed
		case 'R':
			change.Kind, change.From = workflow.Renamed, change.Path
			change.Path = next()
		}
		changes = append(changes, change)
	}
	for i := range changes {
		change := &changes[i]
		counts := strings.SplitN(next(), "\t", 3)
		change.Binary = counts[0] == "-"
		change.Added, _ = strconv.Atoi(counts[0]) // 0 for a binary file
		change.Removed, _ = strconv.Atoi(counts[1])
		if change.Kind == workflow.Renamed {
			next()
			next()
		}
	}
	return changes, nil
}

// WritePatch writes the difference between two commits as git shows it to people.
func (m *Mirror) WritePatch(ctx context.Context, from, to workflow.Commit, w io.Writer) error {
	if err := checkIDs(from, to); err != nil {
		return err
	}
	return m.git("diff-tree", "-r", "-M", "--patch-with-stat", string(from), string(to)).stream(ctx, w)
}

// rawChange is a line of git's raw diff, without renames.
type rawChange struct {
	oldMode, mode, id, path string
	status                  byte
}

func (m *Mirror) rawChanges(ctx context.Context, from, to workflow.Commit) ([]rawChange, error) {
	if err := checkIDs(from, to); err != nil || from == to {
		return nil, err
	}
	out, err := m.git("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", string(from), string(to)).output(ctx)
	return parseRawChanges(out), err
}

// parseRawChanges skips malformed records, since it also reads the output of a task's git.
func parseRawChanges(out string) (changes []rawChange) {
	for record := range slices.Chunk(splitNUL(out), 2) { // ":OLDMODE MODE OLDID ID STATUS", PATH
		fields := strings.Fields(strings.TrimPrefix(record[0], ":"))
		if len(record) == 2 && len(fields) == 5 && isID(fields[3], fullID) && isPlainPath(record[1]) {
			changes = append(changes, rawChange{fields[0], fields[1], fields[3], record[1], fields[4][0]})
		}
	}
	return changes
}

// Contains reports whether one of the secrets is in what was added between two commits: in text,
// in a binary file, in Git LFS or in a file's name.
func (m *Mirror) Contains(ctx context.Context, from, to workflow.Commit, secrets []string) (bool, error) {
	if err := checkIDs(from, to); err != nil {
		return false, err
	}
	search := newPatchSearch(secrets)
	if len(search.needles) == 0 {
		return false, nil
	}
	err := m.git("diff-tree", "-r", "-M", "--patch", "--unified=0", string(from), string(to)).stream(ctx, search)
	if err != nil {
		return false, err
	}
	search.whole = true
	if search.binary {
		if err := m.streamBinaryFiles(ctx, from, to, search); err != nil {
			return false, err
		}
	}
	pointers, err := m.LargeFiles(ctx, from, to)
	for _, p := range pointers {
		err = errors.Join(err, m.CopyLargeFile(search, p))
	}
	return search.found, err
}

// streamBinaryFiles writes the changed files that a patch leaves out. Git counts very large ones
// among them, and would need twice their size in memory to compare them.
func (m *Mirror) streamBinaryFiles(ctx context.Context, from, to workflow.Commit, w io.Writer) error {
	changes, err := m.Changes(ctx, from, to)
	var names []string
	for _, change := range changes {
		if change.Binary && change.Kind != workflow.Removed {
			names = append(names, string(to)+":"+change.Path)
		}
	}
	if err != nil {
		return err
	}
	return m.git("cat-file", "--batch=", "--buffer", "-z").input(joinNUL(names)).stream(ctx, w)
}

// patchSearch looks through the added lines and file headers of a patch, in constant memory.
type patchSearch struct {
	needles [][]byte
	longest int
	window  []byte // the end of what was searched, since a secret may span two writes
	whole   bool   // The input is no longer a patch, so all of it is searched.
	binary  bool   // The patch has left a binary file out.
	midLine bool
	wanted  bool // whether the current line is searched
	found   bool
}

func newPatchSearch(secrets []string) *patchSearch {
	s := &patchSearch{}
	for _, secret := range secrets {
		lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(secret, "\r", "")), "\n")
		if len(lines) > 2 {
			// A key that replaces another adds neither its BEGIN nor its END line.
			lines = lines[1 : len(lines)-1]
		}
		if needle := strings.TrimSpace(strings.Join(lines, "\n")); needle != "" {
			s.needles = append(s.needles, []byte(needle))
			s.longest = max(s.longest, len(needle))
		}
	}
	return s
}

func (s *patchSearch) Write(chunk []byte) (int, error) {
	for line := range bytes.Lines(chunk) {
		starts := !s.midLine
		s.midLine = line[len(line)-1] != '\n'
		if starts && !s.whole {
			s.wanted = line[0] == '+' || line[0] == 'd' // "diff --git a/NAME b/NAME"
			s.binary = s.binary || line[0] == 'B'       // "Binary files a/NAME and b/NAME differ"
			line = line[1:]
		}
		if s.wanted || s.whole {
			s.window = append(s.window, line...)
		}
	}
	s.window = slices.DeleteFunc(s.window, func(b byte) bool { return b == '\r' })
	s.found = s.found || slices.ContainsFunc(s.needles, func(needle []byte) bool { return bytes.Contains(s.window, needle) })
	s.window = slices.Delete(s.window, 0, max(len(s.window)-s.longest, 0))
	return len(chunk), nil
}
