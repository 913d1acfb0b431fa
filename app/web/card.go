package web

import (
	"fmt"
	"strings"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"sluice/gh/view"
	"sluice/runner/board"
	"sluice/workflow/state"
)

// cardView shows cards and their parts, as of one moment.
type cardView struct {
	site *Site
	now  time.Time
}

func (v cardView) card(card board.Card) g.Node {
	var status g.Node
	switch {
	case len(card.Waits) > 0:
		wait, awaited := card.Waits[0], strings.Join(card.Awaited(), ", ")
		status = h.P(h.Class("status"), h.A(h.Class("pill "+waitTone(card, wait.Failed)), v.onGitHub(card, wait.Thread), g.Text(wait.Reason)),
			g.If(!strings.EqualFold(awaited, card.Owner), h.Small(g.Text("for "+awaited))))
	case card.Ending != "":
		status = h.P(h.Class("status"), endingPill(card), g.If(card.Ending == board.Merged && card.Rounds > 0, h.Small(g.Text(view.Counted(card.Rounds, "round")))))
	}
	return h.Li(h.Class("card"),
		h.P(h.Class("split"), v.place(card), v.age(card.Since)),
		v.title(card), status,
		g.If(card.Tasks > 1 && card.Ending == "", h.P(h.Class("progress"),
			h.Progress(h.Value(fmt.Sprint(card.Decided)), h.Max(fmt.Sprint(card.Tasks)), h.Aria("label", "Tasks decided")),
			h.Small(g.Textf("%d/%d", card.Decided, card.Tasks)))),
		h.P(h.Class("split"), h.Span(g.Text(card.Owner)), price(card)))
}

func (v cardView) waitingRow(card board.Card, wait board.Wait) g.Node {
	return h.Li(h.Class("row wait"),
		h.P(h.Class("reason"), h.Span(h.Class("pill "+waitTone(card, wait.Failed)), g.Text(wait.Reason))),
		h.Div(h.Class("what"), v.title(card), details(v.place(card), optional(card.Where(wait)), g.Text("by "+card.Owner))),
		h.P(h.Class("figures"), v.age(wait.Since), price(card)),
		h.A(h.Class("button"), v.onGitHub(card, wait.Thread), g.Text("Open on GitHub")))
}

func (v cardView) title(card board.Card) g.Node {
	return h.A(h.Class("title"), h.Href(v.site.runPath(card.Repo.ID, card.Run)), g.Text(card.Title))
}

func (v cardView) onGitHub(card board.Card, thread int) g.Node {
	return href(card.ThreadURL(v.site.GitHubURL, thread))
}

// place leads to the issue, or to the person's pull request.
func (v cardView) place(card board.Card) g.Node {
	return h.A(h.Class("place"), v.onGitHub(card, card.Issue), g.Textf("%s#%d", card.Repo.FullName(), card.Issue), g.If(card.OnPull, g.Text(" (PR)")))
}

func (v cardView) age(since time.Time) g.Node {
	return h.Time(h.DateTime(since.UTC().Format(time.RFC3339)), h.Title("Since "+moment(since)), g.Text(board.Age(v.now.Sub(since))))
}

func moment(at time.Time) string { return at.UTC().Format("2 Jan 2006, 15:04 UTC") }

func price(card board.Card) g.Node {
	return h.Span(h.Class("price"), h.Title(view.Cost(card.Cost)), g.Text(board.Price(card.Cost)))
}

func waitTone(card board.Card, failed bool) string {
	if failed {
		return "held"
	} else if card.Phase == state.PhaseReady {
		return "accepted"
	}
	return "attention"
}

func endingPill(card board.Card) g.Node {
	tone := "dropped"
	if card.Ending == board.Merged || card.Ending == board.Finished {
		tone = "merged"
	}
	return h.Span(h.Class("pill ending "+tone), g.Text(string(card.Ending)))
}

func dot(tone string) g.Node { return h.Span(h.Class("dot " + tone)) }

// details is a line of small facts. It skips nil.
func details(parts ...g.Node) g.Node {
	return h.P(h.Class("details"), g.Map(parts, func(part g.Node) g.Node { return g.If(part != nil, h.Span(part)) }))
}

func optional(text string) g.Node { return g.If(text != "", g.Text(text)) }

// figure is one large number under its name.
func figure(name, value, note string) g.Node {
	return h.Div(h.Dt(g.Text(name)), h.Dd(h.Strong(g.Text(value)), h.Small(g.Text(note))))
}
