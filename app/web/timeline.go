package web

import (
	"fmt"
	"maps"
	"slices"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"sluice/runner/board"
	"sluice/workflow"
)

var activityLooks = map[board.Activity]struct{ name, tone string }{
	board.Working: {"At work", "working"},
	board.Waiting: {"Waiting for people", "attention"},
	board.Queued:  {"Queued", "waiting"},
}

// length is the time from the submission to the end of the last span. It is never zero.
func (p runPage) length() time.Duration {
	length := time.Second
	for _, span := range p.Spans {
		length = max(length, span.To.Sub(p.Run.Submission.At))
	}
	return length
}

// timeline has a line for each task that has done something, and last for the workflow.
func (p runPage) timeline() g.Node {
	bars, length := map[workflow.TaskID]g.Group{}, p.length()
	for _, span := range p.Spans {
		look, took := activityLooks[span.Activity], span.To.Sub(span.From)
		bars[span.Task] = append(bars[span.Task], g.El("rect", h.Class(look.tone), h.Height("100%"),
			g.Attr("x", percent(span.From.Sub(p.Run.Submission.At), length)), h.Width(percent(took, length)),
			g.El("title", g.Textf("%s for %s, from %s", look.name, lasted(took), moment(span.From)))))
	}
	if len(bars) == 0 {
		return h.Section(live("timeline"))
	}
	ids := slices.Sorted(maps.Keys(bars))
	if ids[0] == 0 {
		ids = append(ids[1:], 0)
	}
	legend := g.Map([]board.Activity{board.Working, board.Waiting, board.Queued}, func(activity board.Activity) g.Node {
		return h.Span(dot(activityLooks[activity].tone), g.Text(activityLooks[activity].name))
	})
	return h.Section(live("timeline"), h.H2(g.Text("Timeline"), h.Span(h.Class("aside legend"), legend)),
		h.Div(h.Class("panel timeline"),
			g.Map(ids, func(id workflow.TaskID) g.Node { return g.Group{h.Span(g.Text(p.nameOf(id))), h.SVG(bars[id])} }),
			h.P(h.Class("split axis"), h.Span(g.Text("Submitted")), h.Span(g.Text(lasted(length/2))), h.Span(g.Text(lasted(length))))))
}

// percent sizes a part of a chart. The pages' policy allows no inline style, so charts are SVG.
func percent[N ~int64 | ~float64](part, whole N) string {
	if whole == 0 {
		return "0%"
	}
	return fmt.Sprintf("%.2f%%", 100*float64(part)/float64(whole))
}
