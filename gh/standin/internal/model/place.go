package model

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sluice/gh/standin/internal/git"
)

// Side is a side of a diff.
type Side string

const (
	left  Side = "LEFT"
	right Side = "RIGHT"
)

// Place is where in a diff a review comment sits. A request gives a line or a position.
type Place struct {
	Path        string `json:"path"`
	Line        int    `json:"line"`
	Side        Side   `json:"side"`
	StartLine   int    `json:"start_line"`
	StartSide   Side   `json:"start_side"`
	Position    int    `json:"position"` // counts the patch's lines below its first hunk header
	SubjectType string `json:"subject_type"`
	DiffHunk    string `json:"-"` // from the hunk's header down to the line
}

// patchLine is a line of a patch, with its number on each side that has it.
type patchLine struct {
	numbers map[Side]int
	hunk    int // the position of its hunk's header
}

var hunkHeader = regexp.MustCompile(`^@@ -(\d+)\S* \+(\d+)`)

func numberLines(lines []string) []patchLine {
	numbered := make([]patchLine, len(lines))
	next, hunk := map[Side]int{}, 0
	for at, line := range lines {
		if match := hunkHeader.FindStringSubmatch(line); match != nil {
			hunk = at
			next[left], _ = strconv.Atoi(match[1])
			next[right], _ = strconv.Atoi(match[2])
		}
		numbered[at] = patchLine{numbers: map[Side]int{}, hunk: hunk}
		for side, marks := range map[Side]string{left: " -", right: " +"} {
			if line != "" && strings.Contains(marks, line[:1]) {
				numbered[at].numbers[side] = next[side]
				next[side]++
			}
		}
	}
	return numbered
}

// locate fills in what the request left out, and refuses a place that the diff does not show.
func (p Place) locate(files []git.File) (Place, error) {
	at := slices.IndexFunc(files, func(f git.File) bool { return f.Path == p.Path })
	if at < 0 {
		return p, reviewRefused("Path could not be resolved")
	}
	if p.SubjectType == "file" {
		return Place{Path: p.Path, Side: right, Position: 1, SubjectType: "file"}, nil
	}
	text := strings.Split(files[at].Patch, "\n")
	lines := numberLines(text)
	find := func(side Side, number int) int {
		return slices.IndexFunc(lines, func(l patchLine) bool { return number > 0 && l.numbers[side] == number })
	}
	p.Side, p.SubjectType = cmp.Or(p.Side, right), "line"
	if p.Line == 0 && p.Position > 0 && p.Position < len(lines) {
		if lines[p.Position].numbers[right] == 0 {
			p.Side = left
		}
		p.Line = lines[p.Position].numbers[p.Side]
	}
	if p.Position = find(p.Side, p.Line); p.Position < 0 {
		return p, reviewRefused("Line could not be resolved")
	}
	hunk := lines[p.Position].hunk
	p.DiffHunk = strings.Join(text[hunk:p.Position+1], "\n")
	if p.StartLine == 0 {
		p.StartSide = ""
		return p, nil
	}
	p.StartSide = cmp.Or(p.StartSide, p.Side)
	if start := find(p.StartSide, p.StartLine); start <= hunk || start >= p.Position {
		return p, reviewRefused("The start line must precede the end line, in the same hunk")
	}
	return p, nil
}
