package model

import (
	"cmp"
	"slices"
	"strings"

	"sluice/standin/internal/git"
)

// Side is a side of a diff.
type Side string

const (
	left  Side = "LEFT"
	right Side = "RIGHT"
)

// Location is where in a diff a review comment sits. A request gives a line or a position.
type Location struct {
	Path        string `json:"path"`
	Line        int    `json:"line"`
	Side        Side   `json:"side"`
	StartLine   int    `json:"start_line"`
	StartSide   Side   `json:"start_side"`
	Position    int    `json:"position"` // counts the patch's lines below its first hunk header
	SubjectType string `json:"subject_type"`
	DiffHunk    string `json:"-"` // from the hunk's header down to the line
}

// number is a line's number on this side, or 0.
func (s Side) number(line git.Line) int { return map[Side]int{left: line.Old, right: line.New}[s] }

// locate fills in what the request left out, and refuses a location that the diff does not show.
func (p Location) locate(files []git.File) (Location, error) {
	at := slices.IndexFunc(files, func(f git.File) bool { return f.Path == p.Path })
	if at < 0 {
		return p, reviewRefused("Path could not be resolved")
	}
	if p.SubjectType == "file" {
		return Location{Path: p.Path, Side: right, Position: 1, SubjectType: "file"}, nil
	}
	lines := git.NumberLines(files[at].Patch)
	find := func(side Side, number int) int {
		return slices.IndexFunc(lines, func(l git.Line) bool { return number > 0 && side.number(l) == number })
	}
	p.Side, p.SubjectType = cmp.Or(p.Side, right), "line"
	if p.Line == 0 && p.Position > 0 && p.Position < len(lines) {
		if lines[p.Position].New == 0 {
			p.Side = left
		}
		p.Line = p.Side.number(lines[p.Position])
	}
	if p.Position = find(p.Side, p.Line); p.Position < 0 {
		return p, reviewRefused("Line could not be resolved")
	}
	hunk := p.Position
	for lines[hunk].Kind != git.HunkLine {
		hunk--
	}
	p.DiffHunk = strings.Join(strings.Split(files[at].Patch, "\n")[hunk:p.Position+1], "\n")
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
