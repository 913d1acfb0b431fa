package web

import (
	"cmp"
	"fmt"
	"slices"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"sluice/lists"
	"sluice/workflow/state"
)

// mostDrawn is how many tasks a graph can have and still be read.
const mostDrawn = 120

// The graph's sizes, in pixels.
const boxWidth, boxHeight, passHeight, columnGap, rowGap = 220, 56, 4, 44, 12

// slot is a place in a column: a task's box or, without a task, room for a line to pass the boxes.
type slot struct {
	task   *state.Task
	from   []*slot // in the column before
	column int
	y      int // of its middle
}

func (s *slot) x() int { return s.column * (boxWidth + columnGap) }

func (s *slot) height() int {
	if s.task == nil {
		return passHeight
	}
	return boxHeight
}

// predecessors are the tasks that t is drawn after. A follow-up or a mention has no dependencies, but comes after all before it.
func predecessors(run *state.Run, t *state.Task) []*state.Task {
	if !t.FollowsUp() && t.Mention == nil {
		return run.Dependencies(t)
	}
	before := run.Before(t)
	if last := len(before) - 1; last >= 0 && (before[last].FollowsUp() || t.Mention != nil) {
		return before[last:]
	}
	return lists.Keep(before, func(earlier *state.Task) bool { return len(run.Dependents(earlier)) == 0 })
}

// columnsOf puts each task one column after the last of its predecessors.
func columnsOf(run *state.Run) (columns [][]*slot) {
	add := func(s *slot) *slot {
		if s.column == len(columns) {
			columns = append(columns, nil)
		}
		columns[s.column] = append(columns[s.column], s)
		return s
	}
	lines := map[*state.Task][]*slot{} // a task's box, and then where its line passes
	var place func(*state.Task) *slot
	place = func(t *state.Task) *slot {
		if lines[t] != nil {
			return lines[t][0]
		}
		box := &slot{task: t}
		for _, earlier := range predecessors(run, t) {
			box.column = max(box.column, place(earlier).column+1)
		}
		for _, earlier := range predecessors(run, t) {
			line := lines[earlier]
			for last := line[len(line)-1]; last.column < box.column-1; last = line[len(line)-1] {
				line = append(line, add(&slot{from: []*slot{last}, column: last.column + 1}))
			}
			lines[earlier], box.from = line, append(box.from, line[box.column-1-line[0].column])
		}
		lines[t] = []*slot{add(box)}
		return box
	}
	for _, t := range run.Tasks {
		place(t)
	}
	return columns
}

// arrange puts each slot as near as it can to the middle of those that lead to it, and returns the height of the whole.
func arrange(columns [][]*slot) (height int) {
	for _, column := range columns {
		for _, s := range column {
			for _, from := range s.from {
				s.y += from.y
			}
			s.y /= max(1, len(s.from))
		}
		slices.SortStableFunc(column, func(a, b *slot) int { return cmp.Compare(a.y, b.y) })
		top := 0
		for _, s := range column {
			s.y = max(s.y, top+s.height()/2)
			top = s.y + s.height()/2 + rowGap
		}
		height = max(height, top-rowGap)
	}
	return height
}

func (p runPage) graph() g.Node {
	if tasks := len(p.Run.Tasks); tasks == 1 {
		return h.Section(live("graph"))
	} else if tasks > mostDrawn {
		return h.Section(live("graph"), h.P(h.Class("empty"), g.Text("This run has too many tasks for a graph. The list below says what each comes after.")))
	}
	columns := columnsOf(p.Run)
	height := arrange(columns)
	var lines, boxes g.Group
	for _, s := range slices.Concat(columns...) {
		for _, from := range s.from {
			path := fmt.Sprintf("M%d %dC%d %[2]d %[3]d %[4]d %[5]d %[4]d", from.x()+boxWidth, from.y, s.x()-columnGap/2, s.y, s.x())
			if s.task == nil {
				path += fmt.Sprint("h", boxWidth)
			}
			lines = append(lines, g.El("path", g.Attr("d", path)))
		}
		if s.task != nil {
			boxes = append(boxes, p.box(s))
		}
	}
	return h.Section(live("graph"), h.H2(g.Text("Graph")), h.Div(h.Class("panel graph"),
		h.SVG(h.Width(fmt.Sprint(len(columns)*(boxWidth+columnGap)-columnGap)), h.Height(fmt.Sprint(height)), lines, boxes)))
}

func (p runPage) box(s *slot) g.Node {
	name, standing := p.nameOf(s.task.ID), p.standings[s.task.ID]
	return g.El("foreignObject", g.Attr("x", fmt.Sprint(s.x())), g.Attr("y", fmt.Sprint(s.y-boxHeight/2)), h.Width(fmt.Sprint(boxWidth)), h.Height(fmt.Sprint(boxHeight)),
		h.A(h.Class("box "+standing.Tone), h.Href(fmt.Sprint("#task-", s.task.ID)), h.Title(name), h.Strong(g.Text(name)), h.Small(g.Text(standing.Headline))))
}
