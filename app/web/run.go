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

	"sluice/gh/view"
	"sluice/lists"
	"sluice/runner/board"
	"sluice/workflow"
	"sluice/workflow/state"
)

const runRoute = "/runs/:repo/:run"

func (s *Site) runPath(repoID int64, run string) string {
	return s.path(fmt.Sprintf("/runs/%d/%s", repoID, run))
}

// runPage shows one run.
type runPage struct {
	cardView
	board.Detail
	standings map[workflow.TaskID]view.Standing
}

func (s *Site) run(c echo.Context) error {
	if repoID, err := strconv.ParseInt(c.Param("repo"), 10, 64); err != nil || !viewerOf(c).Sees(repoID) {
		return notFound
	}
	return s.showRun(c)
}

// showRun leaves it to its caller who may see the repository.
func (s *Site) showRun(c echo.Context) error {
	repoID, err := strconv.ParseInt(c.Param("repo"), 10, 64)
	if err != nil {
		return notFound
	}
	now := time.Now()
	detail, found, err := board.ReadRun(c.Request().Context(), s.Queue, repoID, c.Param("run"), now)
	if err != nil {
		return err
	} else if !found {
		return notFound
	}
	p := runPage{cardView{s, now}, detail, view.Standings(detail.Issue, detail.Run)}
	evidence, err := p.evidence(c.Request().Context())
	if err != nil {
		return err
	}
	return s.show(c, boardFrame(p.Card.Title), p.heading(), p.waits(), p.figures(), p.graph(), p.timeline(), p.tasks(), evidence)
}

func (p runPage) heading() g.Node {
	card, look := p.Card, phaseLooks[p.Card.Phase]
	status := h.Span(h.Class("pill "+look.tone), g.Text(look.name))
	if card.Ending != "" {
		status = endingPill(card)
	}
	others := lists.Map(lists.Without(p.Issue.Runs, p.Run), func(run *state.Run) g.Node {
		return h.A(h.Href(p.site.runPath(card.Repo.ID, run.Name)), g.Text("Run "+run.Name))
	})
	return h.Header(live("run"), h.H1(g.Text(card.Title)), h.Div(h.Class("status"), status, details(append([]g.Node{
		p.place(card),
		g.If(card.Pull != 0, h.A(h.Class("place"), p.onGitHub(card, card.Pull), g.Textf("delivery #%d", card.Pull))),
		g.Textf("by %s on %s", card.Owner, moment(p.Run.Submission.At)),
	}, others...)...)))
}

func (p runPage) waits() g.Node {
	return h.Ol(live("waits"), h.Class("rows"), g.Map(view.Waits(p.Issue, p.Run), func(wait view.Wait) g.Node {
		return h.Li(h.Class("row wait"),
			h.P(h.Class("reason"), h.Span(h.Class("pill "+waitTone(p.Card, wait.Failed)), g.Text(wait.Reason))),
			h.Div(h.Class("what"), h.Strong(g.Text(p.nameOf(wait.Task))), details(g.Text("for "+strings.Join(wait.For, ", ")), optional(wait.Cause))),
			h.A(h.Class("button"), p.onGitHub(p.Card, wait.Thread), g.Text("Open on GitHub")))
	}))
}

func (p runPage) nameOf(id workflow.TaskID) string {
	if t := p.Run.Task(id); t != nil {
		return fmt.Sprintf("%d. %s", t.ID, t.Plan.Title)
	}
	return "The workflow"
}

func (p runPage) figures() g.Node {
	card := p.Card
	var tokens, rounds string
	if card.Cost.USD > 0 && card.Cost.Tokens > 0 {
		tokens = view.Amount(card.Cost.Tokens) + " tokens"
	}
	if card.Rounds > 1 || card.Rounds > 0 && card.Ending == board.Merged {
		rounds = view.Counted(card.Rounds, "round") + " of review"
	}
	share := func(name string, activity board.Activity) g.Node {
		if len(p.Spans) == 0 {
			return figure(name, "–", notRecorded)
		}
		took := p.During(activity)
		return figure(name, lasted(took), fmt.Sprintf("%.0f%% of its time", 100*took.Seconds()/p.length().Seconds()))
	}
	return h.Dl(live("figures"), h.Class("totals"),
		figure("Tasks decided", fmt.Sprintf("%d of %d", card.Decided, card.Tasks), rounds),
		share("At work", board.Working),
		share("Waiting for people", board.Waiting),
		figure("Cost", cmp.Or(board.Price(card.Cost), "–"), tokens))
}

// lasted gives days for what is too long to count in hours.
func lasted(d time.Duration) string {
	if d >= 48*time.Hour {
		return board.Age(d)
	}
	return view.Duration(d)
}

func (p runPage) logLink(t *state.Task) g.Node {
	return href(p.site.Log(p.Card.Repo.ID, p.Card.Issue, p.Run.Subject(t)))
}

func (p runPage) tasks() g.Node {
	return h.Section(live("tasks"), h.H2(g.Text("Tasks and logs"), h.A(h.Class("aside"), p.logLink(nil), g.Text("The workflow's log"))),
		h.Ol(h.Class("rows"), g.Map(p.Run.Tasks, func(t *state.Task) g.Node {
			standing := p.standings[t.ID]
			after := strings.Join(lists.Map(t.Plan.Dependencies, func(id workflow.TaskID) string { return fmt.Sprint(id) }), ", ")
			return h.Li(h.Class("row"), h.ID(fmt.Sprint("task-", t.ID)),
				h.P(h.Class("reason"), h.Span(h.Class("pill "+standing.Tone), g.Text(standing.Headline))),
				h.Div(h.Class("what"), h.Strong(g.Text(p.nameOf(t.ID))), details(
					g.If(standing.Pull != 0, h.A(h.Class("place"), p.onGitHub(p.Card, standing.Pull), g.Textf("#%d", standing.Pull))),
					g.If(t.Plan.HasAgent(), g.Text(t.Plan.Agent.Name)), g.If(after != "", g.Text("after "+after)),
					optional(standing.Ahead), optional(view.Cost(t.Cost)))),
				g.If(t.HasLog() || t.Held(), h.A(h.Class("button"), p.logLink(t), h.Aria("label", "Log of "+t.Named()), g.Text("Log"))))
		})))
}
