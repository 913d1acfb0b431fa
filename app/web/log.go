package web

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"sluice/runner/store"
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
	return s.show(c, frame{title: about.title, style: "log.css", script: "log.js"}, s.logHeader(issue, about), s.logMain(issue, about, splitLog(text.String())))
}

func (s *Site) logHeader(issue *state.Issue, about logSubject) g.Node {
	owner, name := issue.Repo.Owner, issue.Repo.Name
	address := fmt.Sprintf("%s/%s/%s/issues/%d", s.GitHubURL, url.PathEscape(owner), url.PathEscape(name), issue.Number)
	return h.Header(
		h.H1(g.Text(about.title)),
		h.P(
			h.A(href(address), g.Textf("%s/%s #%d", owner, name, issue.Number)),
			g.Text(" · "+about.state),
			g.If(about.live, g.Group{g.Attr("data-live"), g.Text(" · this page follows the work")}),
		),
	)
}

func (s *Site) logMain(issue *state.Issue, about logSubject, sections []section) g.Node {
	taskLink := func(t *state.Task) g.Node {
		address := s.Log(issue.Repo.ID, issue.Number, workflow.Subject{Run: about.Run, Task: t.ID})
		return h.P(h.A(href(address), g.Text(taskTitle(t))), g.Text(" "), h.Small(g.Text(string(t.State()))))
	}
	switch {
	case len(about.tasks) > 0 || len(sections) > 0:
		return h.Div(h.ID("log"), g.Map(about.tasks, taskLink), g.Map(sections, section.view))
	case about.live:
		return h.Div(h.ID("log"), h.P(g.Text("Nothing has been logged yet.")))
	}
	return h.Div(h.ID("log"), h.P(g.Text("There is no log: nothing ran, or it has expired.")))
}
