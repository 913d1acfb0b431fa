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
	run := issue.Run(c.Param("run"))
	if run == nil {
		return echo.ErrNotFound
	}
	page := logView{
		Nonce: rand.Text(), Title: run.Plan.Name, State: string(run.Phase()), Live: !run.Ended(),
		IssueURL: fmt.Sprintf("%s/%s/%s/issues/%d", s.GitHubURL, issue.Repo.Owner, issue.Repo.Name, number),
		Where:    fmt.Sprintf("%s/%s #%d", issue.Repo.Owner, issue.Repo.Name, number),
	}
	t := run.Task(workflow.TaskID(task))
	if run.Single() {
		t = run.Tasks[0]
	}
	if t == nil {
		for _, t := range run.Tasks {
			page.Tasks = append(page.Tasks, taskLink{t, s.Log(repoID, number, workflow.Subject{Run: run.Name, Task: t.ID})})
		}
	} else {
		var text strings.Builder
		if err := s.Logs.Read(ctx, store.LogName(repoID, workflow.Subject{Run: run.Name, Task: t.ID}), &text); err != nil {
			return err
		}
		page.Title, page.State = fmt.Sprintf("Task %d: %s", t.ID, t.Plan.Title), string(t.State)
		page.Passages, page.Live = conversation(text.String()), page.Live && (!t.Over() || t.Job != nil || len(t.Asides) > 0)
	}
	header := c.Response().Header()
	header.Set(echo.HeaderContentType, echo.MIMETextHTMLCharsetUTF8)
	header.Set(echo.HeaderContentSecurityPolicy, fmt.Sprintf("default-src 'none'; connect-src 'self'; script-src 'nonce-%s'; style-src 'nonce-%[1]s'", page.Nonce))
	return logPage.Execute(c.Response(), page)
}
