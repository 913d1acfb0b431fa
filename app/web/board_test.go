package web

import (
	"context"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/labstack/echo/v4"

	"sluice/lists"
	"sluice/queue"
	"sluice/queue/queuetest"
	"sluice/rig/expect"
	"sluice/runner/board"
	"sluice/runner/store"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/plan"
	"sluice/workflow/ruleset"
	"sluice/workflow/state"
)

var (
	calcRepo   = workflow.Repo{ID: 1, Owner: "demo", Name: "calc"}
	secretRepo = workflow.Repo{ID: 2, Owner: "demo", Name: "secret"}
	newYear    = time.Date(2027, 1, 1, 9, 0, 0, 0, time.UTC)
)

// heldIssue has a run whose first task has cost a dollar, and has been on hold since as many hours after newYear as its number.
func heldIssue(repo workflow.Repo, number int, title, owner string, assignees ...string) *state.Issue {
	issue := &state.Issue{Repo: repo, Number: number, Title: title, Assignees: assignees}
	task := plan.Task{ID: 1, Title: title, Agent: plan.Agent{Name: title}, Stages: []plan.Stage{{Kind: plan.PromptStage}}}
	next := task
	next.ID, next.Dependencies = 2, []workflow.TaskID{1}
	run := issue.AddRun(&plan.Plan{Tasks: []plan.Task{task, next}}, ruleset.Rules{}, plan.Background{},
		state.Submission{By: owner, At: newYear.Add(time.Duration(number) * time.Hour)})
	run.Position.MayStart, run.Tasks[0].Cost.USD = true, 1
	run.Tasks[0].Status = state.StatusHeld(&workflow.Hold{Reason: workflow.AgentFailed, Cause: title})
	return issue
}

func siteWith(t *testing.T, issues ...*state.Issue) *Site {
	q, changes := queuetest.Open(t), map[queue.Mailbox]queue.Change{}
	for _, issue := range issues {
		mailbox, change := webhooks.Mailbox(issue.Repo.ID, issue.Number), queue.Change{Ack: 1}
		change.Set, _ = store.Changed(issue, nil)
		board.Adopt(&change, issue, nil)
		changes[mailbox] = change
		expect.NoError(t, q.Post(t.Context(), queue.Message{To: mailbox, Body: []byte("store it")}))
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	left := len(issues)
	expect.NoError(t, q.Serve(ctx, 1, func(ctx context.Context, lease *queue.Lease) error {
		err := lease.Commit(ctx, changes[lease.Mailbox])
		if left--; left == 0 {
			stop()
		}
		return err
	}))
	return &Site{URL: "https://sluice.example", GitHubURL: "https://github.example", Queue: q}
}

func (s *Site) seenBy(viewer Viewer, address string) (status int, page string) {
	e, reply := echo.New(), httptest.NewRecorder()
	e.HTTPErrorHandler = s.showError
	for route, handler := range map[string]echo.HandlerFunc{boardPath: s.board, runRoute: s.run, spendPath: s.spend} {
		e.GET(route, func(c echo.Context) error { c.Set(viewerKey, viewer); return handler(c) })
	}
	e.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, address, nil))
	return reply.Code, reply.Body.String()
}

var cardTitle = regexp.MustCompile(`<a class="title"[^>]*>([^<]*)`)

// titlesIn lists the runs in the section of the board that has that id.
func titlesIn(page, id string) []string {
	_, section, _ := strings.Cut(page, `<section id="`+id+`"`)
	section, _, _ = strings.Cut(section, "</section>")
	return lists.Map(cardTitle.FindAllStringSubmatch(section, -1), func(match []string) string { return match[1] })
}

func TestTheBoardShowsEachViewerTheirOwn(t *testing.T) {
	s := siteWith(t, heldIssue(calcRepo, 3, "\u202eNewer\x1b", "ann"), heldIssue(calcRepo, 1, "Older", "bob", "Ann"), heldIssue(calcRepo, 4, "Other", "bob"),
		heldIssue(secretRepo, 2, "Hidden", "carl", "ann"))
	ann, operator := Viewer{Login: "ann", Repos: []workflow.Repo{calcRepo}}, Viewer{SeesAll: true}
	for _, c := range []struct {
		viewer          Viewer
		address         string
		waiting, column []string
	}{
		{ann, "/", []string{"Older", "Newer"}, []string{"Older", "Newer", "Other"}},
		{ann, "/?person=@BOB", []string{"Other"}, []string{"Older", "Other"}},
		{ann, "/?repo=demo/secret", nil, nil},
		{operator, "/", []string{"Older", "Hidden", "Newer", "Other"}, []string{"Older", "Hidden", "Newer", "Other"}},
		{operator, "/?repo=demo/secret&most=x", []string{"Hidden"}, []string{"Hidden"}},
		{Viewer{Login: "carl"}, "/", nil, nil},
	} {
		_, page := s.seenBy(c.viewer, c.address)
		expect.Equal(t, c.viewer.Login+c.address+": what waits", titlesIn(page, "waiting"), c.waiting)
		expect.Equal(t, c.viewer.Login+c.address+": the column", titlesIn(page, "column-attention"), c.column)
	}
	for address, want := range map[string]int{
		"/": 200, "/spend?month=2027-01": 200, "/runs/1/1": 200, "/runs/2/2": 404, "/runs/1/2": 404, "/runs/1/x": 404, "/spend?month=May": 400,
	} {
		status, page := s.seenBy(ann, address)
		expect.Equal(t, address, status, want)
		expect.Lacks(t, address, page, "Hidden", "secret", "carl")
	}
	for address, want := range map[string]string{"/spend?month=2027-01": "$3.00", "/spend?month=2027-01&person=bob": "$2.00", "/spend?month=2026-12": "$0.00"} {
		_, page := s.seenBy(ann, address)
		expect.Has(t, address, page, "<dt>Cost</dt><dd><strong>"+want)
	}
}

func TestALongListLeadsToItsRest(t *testing.T) {
	var issues []*state.Issue
	for n := range fewCards + 2 {
		issues = append(issues, heldIssue(calcRepo, n+1, "Run", "ann"))
	}
	s := siteWith(t, issues...)
	_, page := s.seenBy(Viewer{SeesAll: true}, "/?person=ann")
	expect.Has(t, "the board", page, "<title>(12) Board", `href="/?most=50&amp;person=ann">2 more`)
	_, page = s.seenBy(Viewer{SeesAll: true}, "/?most=50&person=ann")
	expect.Equal(t, "the runs", len(titlesIn(page, "waiting")), len(issues))
}

func TestTitlesStayText(t *testing.T) {
	const title = `</title></svg>"'><img src=x onerror=alert(1)>&amp;`
	s := siteWith(t, heldIssue(calcRepo, 1, title, "ann"))
	for _, address := range []string{"/", "/runs/1/1", "/spend?month=2027-01", `/?person="><img&repo="><img`} {
		_, page := s.seenBy(Viewer{SeesAll: true}, address)
		expect.Lacks(t, address, page, "<img")
		if !strings.Contains(address, "person") {
			expect.Has(t, address, page, html.EscapeString(title))
		}
	}
}

func TestNoLineOfAGraphCrossesABox(t *testing.T) {
	tasks := []plan.Task{{ID: 1, Dependencies: []workflow.TaskID{2, 3, 4}}, {ID: 2}, {ID: 3, Dependencies: []workflow.TaskID{2}}, {ID: 4}, {ID: 5, FollowUp: plan.ForCI}}
	columns := columnsOf(new(state.Issue).NextRun(&plan.Plan{Tasks: tasks}, ruleset.Rules{}))
	arrange(columns)
	var drawn []string
	for n, column := range columns {
		var names []string
		for at, s := range column {
			if names = append(names, "-"); s.task != nil {
				names[at] = fmt.Sprint(s.task.ID)
			}
			expect.Equal(t, "whether a line skips a column", slices.ContainsFunc(s.from, func(from *slot) bool { return from.column != n-1 }), false)
			expect.Equal(t, "whether two slots overlap", at > 0 && s.y-column[at-1].y < (s.height()+column[at-1].height())/2, false)
		}
		drawn = append(drawn, strings.Join(names, " "))
	}
	expect.Equal(t, "the columns", drawn, []string{"2 4", "3 - -", "1", "5"})
}
