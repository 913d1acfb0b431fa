package pages

import (
	"cmp"
	"fmt"
	"net/url"

	"github.com/google/go-github/v62/github"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"sluice/standin"
	"sluice/standin/internal/link"
)

// readChecks lists the newest run of each check on a commit.
func (v *visit) readChecks(sha string) []*github.CheckRun {
	return get[github.ListCheckRunsResults](v, "/commits/"+sha+"/check-runs?per_page=100").CheckRuns
}

func (v *visit) checkRun() error {
	run := get[github.CheckRun](v, fmt.Sprintf("/check-runs/%d", v.number))
	commit := h.A(h.Href(v.link("/commit/", run.GetHeadSHA())), g.Text(short(run.GetHeadSHA())))
	return v.show(run.GetName(),
		h.H1(g.Text(run.GetName()), space, h.Span(h.Class("muted"), g.Text("on "), commit)),
		h.Section(h.Class("box"), v.checkRow(run)),
	)
}

func (v *visit) checkList(runs []*github.CheckRun) g.Node {
	return listPanel("checks", "Checks", g.Map(runs, v.checkRow), g.Text("None on this commit."))
}

func (v *visit) checkRow(run *github.CheckRun) g.Node {
	id, outcome := run.GetID(), cmp.Or(run.GetConclusion(), run.GetStatus())
	return h.Div(h.ID(fmt.Sprint("check-", id)), h.Class("item check"), h.Data("check", run.GetName()), h.Data("outcome", outcome),
		form(v.link("/runs/", id, "/press"), h.Class("row"),
			badge(outcome),
			h.B(g.Text(run.GetName())),
			span("grow check-title", run.Output.GetTitle()),
			logLink(run),
			g.Map(v.server.Buttons(id), checkButton),
			g.If(run.GetStatus() == "completed", h.Button(h.Class("rerun"), h.FormAction(v.link("/runs/", id, "/rerun")), g.Text("Re-run"))),
		),
		g.If(run.Output.GetSummary() != "", h.Details(
			h.Summary(h.Class("muted"), g.Text("Details")),
			v.prose(run.Output.GetSummary()),
			g.If(run.Output.GetText() != "", v.prose(run.Output.GetText())),
		)),
	)
}

// logLink leads to the run's own address. For a run with none, GitHub gives the App's home page.
func logLink(run *github.CheckRun) g.Node {
	details, err := url.Parse(run.GetDetailsURL())
	if err != nil || run.GetDetailsURL() == run.App.GetExternalURL() {
		return nil
	}
	address := link.To(*details)
	return g.If(address != "", h.A(h.Class("log"), h.Href(address), g.Text("Log")))
}

func checkButton(button standin.Button) g.Node {
	return h.Button(sends("button", button.Identifier), h.Title(button.Description), g.Text(button.Label))
}

func (v *visit) press() error {
	return v.done(v.server.Press(v.who, v.number, v.r.PostForm.Get("button")))
}

func (v *visit) rerun() error { return v.done(v.server.Rerun(v.who, v.number)) }
