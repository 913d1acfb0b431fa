package web

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"sluice/lists"
	"sluice/runner/board"
	"sluice/workflow/state"
)

// A list starts with a few cards, so that the board's cost does not grow with the number of runs.
const fewCards, mostCards = 10, 1250

// names are those under which a run can wait for the viewer.
func (v Viewer) names() []string { return append([]string{v.Login}, v.Teams...) }

// boardPage is the board as one viewer sees it.
type boardPage struct {
	cardView
	filter  filter
	most    int
	heading string
	awaited []string // whom the first list is for
	waiting board.List
	columns []board.List // for each of board.Phases
}

func (s *Site) board(c echo.Context) error {
	ctx, viewer := c.Request().Context(), viewerOf(c)
	f, err := s.filterOf(c)
	if err != nil {
		return err
	}
	most, _ := strconv.Atoi(c.QueryParam("most"))
	p := boardPage{cardView: cardView{s, time.Now()}, filter: f, most: min(max(most, fewCards), mostCards)}
	if p.heading, p.awaited = "Waiting for me", viewer.names(); viewer.Login == "" || f.person != "" && !strings.EqualFold(f.person, viewer.Login) {
		p.heading, p.awaited = "Waiting for "+cmp.Or(f.person, "people"), []string{f.person}
	}
	columns := lists.Map(board.Phases, func(phase state.Phase) board.Query { return board.InPhase(phase, f.person, p.most) })
	all, err := board.Read(ctx, s.Queue, f.repos, append(columns, board.WaitingFor(p.awaited, p.most))...)
	if err != nil {
		return err
	}
	p.columns, p.waiting = all[:len(columns)], all[len(columns)]
	title := "Board"
	if p.waiting.Total > 0 {
		title = fmt.Sprintf("(%d) Board", p.waiting.Total)
	}
	return s.show(c, boardFrame(title), h.Header(h.Class("heading"), h.H1(g.Text("Board")), f.form(p.people())), p.waitingList(), p.columnLists())
}

func boardFrame(title string) frame {
	return frame{title: title, style: "board.css", script: "board.js"}
}

// live marks an element that the page's script replaces when it has changed.
func live(id string) g.Node { return g.Group{h.ID(id), h.Data("live", "")} }

func (p boardPage) people() (people []string) {
	for _, column := range p.columns {
		for _, card := range column.Cards {
			people = append(append(people, card.Owner), card.Awaited()...)
		}
	}
	return people
}

func (p boardPage) waitingList() g.Node {
	empty := "Nothing. All is with the agents, or done."
	if len(p.filter.visible) == 0 {
		empty = "There is no run yet in the repositories that you can write to. Open an issue with the label “sluice” to start one."
	} else if p.filter.narrows() || p.awaited[0] != board.Anybody {
		empty = "Nothing right now."
	}
	return h.Section(live("waiting"), listHeading(p.heading, p.waiting),
		g.If(p.waiting.Total == 0, h.P(h.Class("empty"), g.Text(empty))),
		h.Ol(h.Class("rows"), g.Map(p.waiting.Cards, func(card board.Card) g.Node {
			wait, still := card.WaitFor(p.awaited)
			return g.If(still, p.waitingRow(card, wait))
		})),
		p.more(p.waiting))
}

func (p boardPage) columnLists() g.Node {
	var columns g.Group
	for n, phase := range board.Phases {
		look, list := phaseLooks[phase], p.columns[n]
		columns = append(columns, h.Section(live("column-"+look.tone), h.Class("column"),
			listHeading(look.name, list, dot(look.tone)), h.Ol(g.Map(list.Cards, p.card)), p.more(list)))
	}
	return h.Div(h.Class("columns"), columns)
}

var phaseLooks = map[state.Phase]struct{ name, tone string }{
	state.PhaseQueued:   {"Queued", "waiting"},
	state.PhaseWorking:  {"Working", "working"},
	state.PhaseNeedsYou: {"Needs you", "attention"},
	state.PhaseReady:    {"Ready to merge", "accepted"},
	state.PhaseDone:     {"Done", "merged"},
}

func listHeading(name string, list board.List, before ...g.Node) g.Node {
	return h.H2(g.Group(before), g.Text(name), h.Span(h.Class("count"), g.Textf("%d", list.Total)))
}

func (p boardPage) more(list board.List) g.Node {
	switch rest := list.Total - len(list.Cards); {
	case rest <= 0:
		return nil
	case p.most == mostCards:
		return h.P(h.Class("more faint"), g.Textf("%d more. Filter to find them.", rest))
	default:
		return h.A(h.Class("more"), h.Href(p.filter.with("most", strconv.Itoa(5*p.most))), g.Textf("%d more", rest))
	}
}
