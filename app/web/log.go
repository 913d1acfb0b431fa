package web

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"sluice/runner/store"
	"sluice/runner/tasklog"
	"sluice/workflow"
	"sluice/workflow/state"
)

// logSubject is what a log page is about: a task, the planning, or a whole workflow.
type logSubject struct {
	workflow.Subject
	title, state string
	live         bool          // The log can still grow.
	tasks        []*state.Task // of a workflow, which has no log of its own
}

func findLogSubject(issue *state.Issue, subject workflow.Subject) (logSubject, bool) {
	if subject == issue.PlannerSubject() {
		return logSubject{Subject: subject, title: "Planning: " + issue.Title, state: "read-only", live: issue.PlannerJob() != nil}, true
	}
	run := issue.Run(subject.Run)
	if run == nil {
		return logSubject{}, false
	}
	if len(run.Tasks) == 1 {
		subject.Task = run.Tasks[0].ID
	}
	if t := run.Task(subject.Task); t != nil {
		live := !run.Ended() && !t.Over() || t.Job() != nil || len(run.Readers(t)) > 0
		return logSubject{Subject: subject, title: taskTitle(t), state: string(t.State()), live: live}, true
	}
	return logSubject{Subject: subject, title: run.Plan.Name, state: string(run.Phase()), live: !run.Ended(), tasks: run.Tasks}, true
}

func taskTitle(t *state.Task) string { return fmt.Sprintf("Task %d: %s", t.ID, t.Plan.Title) }

// log shows a task's whole log, and follows it while anything can still be added.
func (s *Site) log(c echo.Context) error {
	var repoID int64
	var number, task int
	if err := echo.PathParamsBinder(c).Int64("repo", &repoID).Int("issue", &number).Int("task", &task).BindError(); err != nil {
		return echo.ErrNotFound
	}
	ctx := c.Request().Context()
	issue, err := store.ReadIssue(ctx, s.Queue, repoID, number)
	if err != nil {
		return err
	}
	about, found := findLogSubject(issue, workflow.Subject{Run: c.Param("run"), Task: workflow.TaskID(task)})
	if !found {
		return echo.ErrNotFound
	}
	var text strings.Builder
	if err := s.Logs.Read(ctx, store.LogName(repoID, about.Subject), &text); err != nil {
		return err
	}
	if c.QueryParams().Has(downloadParameter) {
		name := fmt.Sprintf("issue-%d-task-%d.log", number, about.Task)
		c.Response().Header().Set(echo.HeaderContentDisposition, fmt.Sprintf("attachment; filename=%q", name))
		return c.String(http.StatusOK, withoutEscapes(tasklog.Plain(text.String())))
	}
	sections := tasklog.Split(text.String())
	return s.show(c, frame{title: about.title, style: "log.css", script: "log.js"},
		s.logHeader(issue, about), logTools(len(sections) > 0), s.logContent(issue, about, sections))
}

const downloadParameter = "download"

func (s *Site) logHeader(issue *state.Issue, about logSubject) g.Node {
	owner, name := issue.Repo.Owner, issue.Repo.Name
	address := fmt.Sprintf("%s/%s/%s/issues/%d", s.GitHubURL, url.PathEscape(owner), url.PathEscape(name), issue.Number)
	return h.Header(h.ID("about"),
		h.H1(g.Text(about.title)),
		h.P(h.Class("faint"),
			h.A(href(address), g.Textf("%s/%s #%d", owner, name, issue.Number)),
			g.Text(" · "+about.state),
			g.If(about.live, h.Span(g.Attr("data-live"), g.Text(" · this page follows the work"))),
		),
	)
}

// logTools are hidden until there is a log. Unlike the browser's own search, this one is at hand on a phone.
func logTools(shown bool) g.Node {
	step := func(id, label, arrow string) g.Node {
		return h.Button(h.ID(id), h.Type("button"), h.Aria("label", label), h.Title(label), g.Text(arrow))
	}
	return h.Div(h.ID("tools"), h.Role("search"), g.If(!shown, g.Attr("hidden")),
		h.Input(h.ID("search"), h.Type("search"), h.Placeholder("Search"), h.Aria("label", "Search the log")),
		g.El("output", h.ID("matches"), h.Class("faint")),
		step("previous", "Previous match", "↑"), step("next", "Next match", "↓"),
		h.A(h.Class("button"), h.Href("?"+downloadParameter), g.Text("Download")),
	)
}

func (s *Site) logContent(issue *state.Issue, about logSubject, sections []tasklog.Section) g.Node {
	taskLink := func(t *state.Task) g.Node {
		address := s.Log(issue.Repo.ID, issue.Number, workflow.Subject{Run: about.Run, Task: t.ID})
		return h.P(h.A(href(address), g.Text(taskTitle(t))), g.Text(" "), h.Small(g.Text(string(t.State()))))
	}
	content := g.Text("There is no log: nothing ran, or it has expired.")
	switch {
	case len(about.tasks) > 0 || len(sections) > 0:
		return h.Div(h.ID("log"), g.Map(about.tasks, taskLink), sectionViews(sections))
	case about.live:
		content = g.Text("Nothing has been logged yet.")
	}
	return h.Div(h.ID("log"), h.P(content))
}
