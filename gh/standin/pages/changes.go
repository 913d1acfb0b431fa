package pages

import (
	"regexp"
	"strconv"
	"strings"

	"sluice/gh/standin/internal/git"
)

// maxDiffLines keeps a page with a huge diff usable.
const maxDiffLines = 5000

// changes are the commits and the diff between two commits.
type changes struct {
	Commits     []*git.Commit
	Files       []diffFile
	Commentable bool
}

type diffFile struct {
	git.File
	Lines []diffLine // none if it is binary, only renamed or too long
}

type lineKind string

const (
	hunkLine    lineKind = "hunk"
	addedLine   lineKind = "added"
	removedLine lineKind = "removed"
	keptLine    lineKind = "kept"
)

// A diffLine has a number, from 1, on each side that has it.
type diffLine struct {
	Kind     lineKind
	Old, New int
	Text     string
}

// readChanges compares head with base itself, or with the commit where the two parted.
func (v *visit) readChanges(baseName, headName string, fromMergeBase bool) (found changes, err error) {
	err = v.server.ReadGit(func(repo *git.Repo) error {
		base, head := repo.Resolve(baseName), repo.Resolve(headName)
		if base == nil || head == nil {
			return errNoRevision
		}
		comparison := git.Compare(base, head)
		if fromMergeBase {
			base = comparison.MergeBase
		}
		found.Commits = comparison.Ahead
		found.Files, err = readDiff(repo, base, head)
		return err
	})
	return found, err
}

func readDiff(repo *git.Repo, from, to *git.Commit) ([]diffFile, error) {
	files, err := repo.Diff(from, to)
	var shown []diffFile
	room := maxDiffLines
	for _, file := range files {
		var lines []diffLine
		if strings.Count(file.Patch, "\n") < room {
			lines = numberLines(file.Patch)
		}
		shown, room = append(shown, diffFile{file, lines}), room-len(lines)
	}
	return shown, err
}

var hunkHeader = regexp.MustCompile(`^@@ -(\d+)\S* \+(\d+)`)

func numberLines(patch string) []diffLine {
	var lines []diffLine
	var before, after int
	for text := range strings.Lines(patch) {
		line := diffLine{Kind: hunkLine, Text: strings.TrimRight(text, "\r\n")}
		switch text[0] {
		case '+':
			line.Kind, line.New = addedLine, after
			after++
		case '-':
			line.Kind, line.Old = removedLine, before
			before++
		case ' ':
			line.Kind, line.Old, line.New = keptLine, before, after
			before, after = before+1, after+1
		case '@':
			starts := hunkHeader.FindStringSubmatch(text)
			before, _ = strconv.Atoi(starts[1])
			after, _ = strconv.Atoi(starts[2])
		}
		lines = append(lines, line)
	}
	return lines
}
