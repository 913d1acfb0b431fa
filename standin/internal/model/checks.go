package model

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"sluice/lists"
	"sluice/standin/internal/git"
)

const (
	maxOutput      = 65535
	maxAnnotations = 50
	maxButtons     = 3
)

// CheckStatus is how far a check has come.
type CheckStatus string

// The statuses that an App can set.
const (
	Queued     CheckStatus = "queued"
	InProgress CheckStatus = "in_progress"
	Completed  CheckStatus = "completed"
)

// Conclusion is how a check ended.
type Conclusion string

// conclusions are ordered worst first, as a suite takes the worst of its runs'.
var conclusions = []Conclusion{"action_required", "cancelled", "timed_out", "failure", "success", "neutral", "skipped"}

// CheckSuite holds one App's check runs on one commit.
type CheckSuite struct {
	Node
	App    *App
	Head   *git.Commit
	Branch string
	Runs   []*CheckRun

	rerequested bool // A rerun was requested, and no run has changed since.
}

// CheckRun is one run of a check.
type CheckRun struct {
	Node
	Suite                        *CheckSuite
	Name, ExternalID, DetailsURL string
	Status                       CheckStatus
	Conclusion                   Conclusion
	Started, Completed           time.Time
	Title, Summary, Text         string
	Annotations                  []Annotation
	Buttons                      []Button
	Log                          string // of an Actions job
}

// Button is an action that a check run offers.
type Button struct {
	Label       string `json:"label"`
	Description string `json:"description"`
	Identifier  string `json:"identifier"`
}

// Annotation is a check's remark on some lines.
type Annotation struct {
	Path        string  `json:"path"`
	StartLine   int     `json:"start_line"`
	EndLine     int     `json:"end_line"`
	StartColumn *int    `json:"start_column"`
	EndColumn   *int    `json:"end_column"`
	Level       string  `json:"annotation_level"`
	Title       *string `json:"title"`
	Message     string  `json:"message"`
	RawDetails  *string `json:"raw_details"`
}

// CheckOutput is what a request tells of a run's results. Annotations add to the earlier ones.
type CheckOutput struct {
	Title       *string      `json:"title"`
	Summary     *string      `json:"summary"`
	Text        *string      `json:"text"`
	Annotations []Annotation `json:"annotations"`
}

// CheckChange holds the fields of a new or updated check run.
type CheckChange struct {
	Name       string       `json:"name"`
	HeadSHA    string       `json:"head_sha"`
	ExternalID *string      `json:"external_id"`
	DetailsURL *string      `json:"details_url"`
	Status     CheckStatus  `json:"status"`
	Conclusion Conclusion   `json:"conclusion"`
	Started    time.Time    `json:"started_at"`
	Completed  time.Time    `json:"completed_at"`
	Output     *CheckOutput `json:"output"`
	Buttons    []Button     `json:"actions"`
}

func (c CheckChange) validate(before Conclusion) error {
	err := cmp.Or(oneOf("CheckRun", "status", c.Status, "", Queued, InProgress, Completed),
		oneOf("CheckRun", "conclusion", c.Conclusion, append([]Conclusion{""}, conclusions...)...))
	if c.Status == Completed || !c.Completed.IsZero() {
		err = cmp.Or(err, required("CheckRun", "conclusion", string(cmp.Or(c.Conclusion, before))))
	}
	if len(c.Buttons) > maxButtons {
		return cmp.Or(err, Invalid("CheckRun", "actions", "No more than 3 actions are allowed"))
	}
	for _, b := range c.Buttons {
		err = cmp.Or(err, buttonText(20, "label", b.Label), buttonText(40, "description", b.Description), buttonText(20, "identifier", b.Identifier))
	}
	return cmp.Or(err, c.Output.validate())
}

func buttonText(limit int, field, value string) error {
	return cmp.Or(required("CheckRun", field, value), atMost(limit, "CheckRun", field, value))
}

func (o *CheckOutput) validate() error {
	switch {
	case o == nil:
		return nil
	case o.Title == nil || o.Summary == nil:
		return Invalid("CheckRun", "output", "output needs a title and a summary")
	case len(*o.Summary) > maxOutput:
		return Invalid("CheckRun", "summary", "summary exceeds a maximum bytesize of 65535")
	case len(o.Annotations) > maxAnnotations:
		return Invalid("CheckRun", "annotations", "No more than 50 annotations are allowed in one request")
	}
	for _, a := range o.Annotations {
		knownLevel := slices.Contains([]string{"notice", "warning", "failure"}, a.Level)
		if a.Path == "" || a.Message == "" || a.StartLine < 1 || a.EndLine < a.StartLine || !knownLevel {
			return Invalid("CheckRun", "annotations", "")
		}
	}
	return atMost(maxOutput, "CheckRun", "text", *cmp.Or(o.Text, new(string)))
}

var errAppsOnly = Refuse(http.StatusForbidden, "You must authenticate via a GitHub App.")

// Suites lists a commit's check suites.
func (r *Repository) Suites(c *git.Commit) []*CheckSuite { return r.suites[c] }

func (r *Repository) suite(app *App, head *git.Commit) (suite *CheckSuite, created bool) {
	if suite = lists.Find(r.suites[head], func(s *CheckSuite) bool { return s.App == app }); suite != nil {
		return suite, false
	}
	suite = &CheckSuite{App: app, Head: head}
	suite.Node = r.store(suite)
	r.suites[head] = append(r.suites[head], suite)
	return suite, true
}

// requestSuite asks the App to check a commit, the first time that it is a branch's tip.
func (r *Repository) requestSuite(push *Activity, branch string) {
	if push.After == nil {
		return
	}
	if suite, created := r.suite(r.hub.App, push.After); created {
		suite.Branch = branch
		r.emit(Event{Name: CheckSuiteEvent, Action: "requested", Sender: push.Actor, CheckSuite: suite})
	}
}

// Latest lists the newest run of each name.
func (s *CheckSuite) Latest() []*CheckRun { return LatestRuns(s.Runs) }

// LatestRuns keeps the newest run of each name.
func LatestRuns(runs []*CheckRun) []*CheckRun {
	newest := map[string]*CheckRun{}
	for _, run := range runs {
		newest[run.Name] = run
	}
	return lists.Keep(runs, func(run *CheckRun) bool { return newest[run.Name] == run })
}

// Outcome sums up the suite's latest runs.
func (s *CheckSuite) Outcome() (CheckStatus, Conclusion) {
	if len(s.Runs) == 0 || s.rerequested {
		return Queued, ""
	}
	worst := len(conclusions) - 1
	for _, run := range s.Latest() {
		if run.Status != Completed {
			return InProgress, ""
		}
		worst = min(worst, slices.Index(conclusions, run.Conclusion))
	}
	return Completed, conclusions[worst]
}

// AddCheckRun starts a check run on a commit.
func (r *Repository) AddCheckRun(by *User, change CheckChange) (*CheckRun, error) {
	if by.App == nil {
		return nil, errAppsOnly
	}
	if err := cmp.Or(required("CheckRun", "name", change.Name), change.validate("")); err != nil {
		return nil, err
	}
	head := r.Git.Commit(change.HeadSHA)
	if !r.pushed[head] || head.SHA != change.HeadSHA {
		return nil, Unprocessable("No commit found for SHA: %s", change.HeadSHA)
	}
	run := &CheckRun{Status: Queued, Started: Now()}
	run.Node = r.store(run)
	run.Suite, _ = r.suite(by.App, head)
	run.Suite.Runs = append(run.Suite.Runs, run)
	run.apply(change)
	r.emit(Event{Name: CheckRunEvent, Action: "created", Sender: by, CheckRun: run})
	r.emitCompletion(by, run, change)
	return run, r.settleGroup(head)
}

// UpdateCheckRun changes a run. A completed run stays completed, though the request succeeds.
func (r *Repository) UpdateCheckRun(by *User, run *CheckRun, change CheckChange) error {
	if by.App == nil {
		return errAppsOnly
	}
	if by.App != run.Suite.App {
		return Refuse(http.StatusForbidden, "Invalid app_id `%d` - check run can only be modified by the GitHub App that created it.", by.App.ID)
	}
	if err := change.validate(run.Conclusion); err != nil {
		return err
	}
	run.apply(change)
	r.emitCompletion(by, run, change)
	return r.settleGroup(run.Suite.Head)
}

func (r *CheckRun) apply(change CheckChange) {
	r.Suite.Updated, r.Suite.rerequested = Now(), false
	r.Name, r.Started = cmp.Or(change.Name, r.Name), cmp.Or(change.Started, r.Started)
	set(&r.ExternalID, change.ExternalID)
	set(&r.DetailsURL, change.DetailsURL)
	if change.Conclusion != "" {
		r.Status, r.Conclusion, r.Completed = Completed, change.Conclusion, cmp.Or(change.Completed, Now())
	} else if r.Status != Completed {
		r.Status = cmp.Or(change.Status, r.Status)
	}
	if output := change.Output; output != nil {
		r.Title, r.Summary = *output.Title, *output.Summary
		set(&r.Text, output.Text)
		r.Annotations = append(r.Annotations, output.Annotations...)
	}
	if change.Buttons != nil {
		r.Buttons = change.Buttons
	}
}

func (r *Repository) emitCompletion(by *User, run *CheckRun, change CheckChange) {
	if change.Conclusion == "" {
		return
	}
	r.emit(Event{Name: CheckRunEvent, Action: "completed", Sender: by, CheckRun: run})
	if status, _ := run.Suite.Outcome(); status == Completed {
		r.emit(Event{Name: CheckSuiteEvent, Action: "completed", Sender: by, CheckSuite: run.Suite})
	}
}

// Press presses one of a run's buttons.
func (r *Repository) Press(by *User, run *CheckRun, identifier string) error {
	if !slices.ContainsFunc(run.Buttons, func(b Button) bool { return b.Identifier == identifier }) {
		return Unprocessable("This check run has no button %q", identifier)
	}
	r.emit(Event{Name: CheckRunEvent, Action: "requested_action", Sender: by, CheckRun: run, Button: identifier})
	return nil
}

// Rerun asks a run's App to run it again. That resets its suite, and not the run.
func (r *Repository) Rerun(by *User, run *CheckRun) error {
	if err := r.Need(by, Write); err != nil {
		return err
	}
	if run.Status != Completed {
		return Unprocessable("This check run is not rerequestable")
	}
	r.emit(Event{Name: CheckRunEvent, Action: "rerequested", Sender: by, CheckRun: run})
	run.Suite.rerequested = true
	return nil
}

// RerunSuite asks a suite's App to run all of it again.
func (r *Repository) RerunSuite(by *User, suite *CheckSuite) error {
	if err := r.Need(by, Write); err != nil {
		return err
	}
	r.emit(Event{Name: CheckSuiteEvent, Action: "rerequested", Sender: by, CheckSuite: suite})
	suite.rerequested = true
	return nil
}
