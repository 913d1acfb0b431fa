package git

import (
	"regexp"
	"strconv"
	"strings"
)

// LineKind is what a line of a patch is.
type LineKind string

// The kinds of line.
const (
	HunkLine    LineKind = "hunk"
	AddedLine   LineKind = "added"
	RemovedLine LineKind = "removed"
	KeptLine    LineKind = "kept"
	RemarkLine  LineKind = "remark" // \ No newline at end of file
)

// Line is a line of a patch. It has a number, from 1, on each side that has it.
type Line struct {
	Kind     LineKind
	Old, New int
	Text     string // without its line end
}

var hunkHeader = regexp.MustCompile(`^@@ -(\d+)\S* \+(\d+)`)

// NumberLines reads a [File]'s patch.
func NumberLines(patch string) []Line {
	var lines []Line
	var before, after int
	for text := range strings.Lines(patch) {
		line := Line{Kind: RemarkLine, Text: strings.TrimRight(text, "\r\n")}
		switch text[0] {
		case '+':
			line.Kind, line.New = AddedLine, after
			after++
		case '-':
			line.Kind, line.Old = RemovedLine, before
			before++
		case ' ':
			line.Kind, line.Old, line.New = KeptLine, before, after
			before, after = before+1, after+1
		case '@':
			starts := hunkHeader.FindStringSubmatch(text)
			line.Kind = HunkLine
			before, _ = strconv.Atoi(starts[1])
			after, _ = strconv.Atoi(starts[2])
		}
		lines = append(lines, line)
	}
	return lines
}
