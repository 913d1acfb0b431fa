package web

import (
	"crypto/rand"
	_ "embed"
	"fmt"
	"html/template"
	"strings"

	"github.com/labstack/echo/v4"

	"sluice/runner/store"
	"sluice/workflow"
)

var (
	//go:embed log.html
	logSource string
	logPage   = template.Must(template.New("log").Parse(logSource))
)

type logView struct {
	Nonce, Title, Where, IssueURL, State string
	Passages                             []passage
	Live                                 bool
	Tasks                                []taskLink
}

type taskLink struct {
	*workflow.Task
	URL string
}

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
	page := logView{
		Nonce:    rand.Text(),
		IssueURL: fmt.Sprintf("%s/%s/%s/issues/%d", s.GitHubURL, issue.Repo.Owner, issue.Repo.Name, number),
		Where:    fmt.Sprintf("%s/%s #%d", issue.Repo.Owner, issue.Repo.Name, number),
	}
	subject, found := s.describe(&page, issue, workflow.Subject{Run: c.Param("run"), Task: workflow.TaskID(task)})
	if !found {
		return echo.ErrNotFound
	}
	var text strings.Builder
	if err := s.Logs.Read(ctx, store.LogName(repoID, subject), &text); err != nil {
		return err
	}
	page.Passages = conversation(text.String())
	header := c.Response().Header()
	header.Set(echo.HeaderContentType, echo.MIMETextHTMLCharsetUTF8)
	const policy = "default-src 'none'; connect-src 'self'; script-src 'nonce-%s'; style-src 'nonce-%[1]s'"
	header.Set(echo.HeaderContentSecurityPolicy, fmt.Sprintf(policy, page.Nonce))
	return logPage.Execute(c.Response(), page)
}

// describe fills in what the page is about, and returns whose log it shows. A workflow has no
// log of its own, so its page lists its tasks.
func (s *Site) describe(page *logView, issue *workflow.Issue, subject workflow.Subject) (workflow.Subject, bool) {
	if subject == issue.PlannerSubject() {
		page.Title, page.State, page.Live = "Planning: "+issue.Title, "read-only", issue.Planning.For != ""
		return subject, true
	}
	run := issue.Run(subject.Run)
	if run == nil {
		return subject, false
	}
	if len(run.Tasks) == 1 {
		subject.Task = run.Tasks[0].ID
	}
	if t := run.Task(subject.Task); t != nil {
		page.Title, page.State = fmt.Sprintf("Task %d: %s", t.ID, t.Plan.Title), string(t.State)
		page.Live = !run.Ended() && !t.Over() || t.Job != nil || len(t.Asides) > 0
		return subject, true
	}
	page.Title, page.State, page.Live = run.Plan.Name, string(run.Phase()), !run.Ended()
	for _, t := range run.Tasks {
		page.Tasks = append(page.Tasks, taskLink{t, s.Log(issue.Repo.ID, issue.Number, workflow.Subject{Run: run.Name, Task: t.ID})})
	}
	return subject, true
}
