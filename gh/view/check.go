package view

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/state"
)

// CheckStatus is a check run's status, as GitHub spells it.
type CheckStatus string

// The statuses that Sluice uses.
const (
	InProgress CheckStatus = "in_progress"
	Completed  CheckStatus = "completed"
)

// Conclusion is a completed check run's conclusion, as GitHub spells it.
type Conclusion string

// The conclusions that Sluice uses. Neutral and skipped would pass a required check.
const (
	ActionRequired Conclusion = "action_required"
	Failure        Conclusion = "failure"
	Success        Conclusion = "success"
	Cancelled      Conclusion = "cancelled"
)

// The names of the checks on a task's pull request, and on a delivery.
const (
	TaskCheck     = "sluice/task"
	WorkflowCheck = "sluice/workflow"
)

// Check is a check run.
type Check struct {
	Key        string // the same for as long as its pull request lives
	Name       string
	Commit     workflow.Commit
	ExternalID string // "ISSUE/RUN/TASK/EPOCH"
	Status     CheckStatus
	Conclusion Conclusion // empty while in progress
	Title      string
	Summary    string
	DetailsURL string
	Buttons    []Button
	Log        workflow.Subject // whose log's end it carries once completed; see LogText
}

// Button is one of a check's buttons.
type Button struct{ Label, Identifier, Description string }

// Press is what a pressed button means.
type Press struct {
	Subject workflow.Subject
	Epoch   int
	Command command.Command
}

var (
	acceptButton   = Button{"Accept", string(command.Accept), "Accept this result"}
	changesButton  = Button{"Request changes", string(command.RequestChanges), "Say what needs to change"}
	reworkButton   = Button{"Rework", string(command.Rework), "Snapshot the work and start over"}
	runCIButton    = Button{"Run CI", string(command.RunCI), "Let CI run on this result"}
	continueButton = Button{"Continue", string(command.Continue), "Go on from here"}

	externalID   = regexp.MustCompile(`^\d+/([\d-]+)/(\d{1,18})/(\d{1,9})$`)
	optionButton = regexp.MustCompile(`^answer:(\d{1,9}):([1-3])$`)
)

// Checks lists the checks of a run's pull requests.
func (v View) Checks(run *state.Run) []Check {
	if run.Archived {
		return nil
	}
	r := v.of(run)
	var checks []Check
	for _, t := range r.tasksWithPulls() {
		commit := t.Work.Head.Commit
		if isAccepted(t) {
			commit = cmp.Or(t.Decision().Commit, commit) // a commit that is pushed later is not green
		}
		checks = append(checks, r.check(TaskCheck, t, commit, t))
	}
	if run.Delivery.WantsPull {
		checks = append(checks, r.check(WorkflowCheck, nil, run.Integration.Head.Commit, r.foremost()))
	}
	return lists.Keep(checks, func(c Check) bool { return c.Commit != "" })
}

// foremost is the task whose state the delivery pull request shows, or nil for the workflow's own.
func (r runView) foremost() *state.Task {
	if r.run.Ended() || r.run.Hold.AboutTarget() {
		return nil
	}
	open := lists.Keep(r.run.Tasks, func(t *state.Task) bool {
		return t.OnIntegration() && !t.Over() && (t.Started() || t.NeedsPerson() || t.FollowsUp())
	})
	if len(open) == 0 {
		return nil
	}
	first := byUrgency(open)[0]
	if !first.NeedsPerson() && r.actions(nil) != nil {
		return nil // the task only looks busy while the workflow waits
	}
	return first
}

// check shows the state of t on the pull request of owner.
func (r runView) check(name string, owner *state.Task, commit workflow.Commit, t *state.Task) Check {
	current := r.checkState(t)
	c := Check{
		Key:        subjectKey(r.run.Subject(owner)),
		Name:       name,
		Commit:     commit,
		ExternalID: fmt.Sprintf("%d/%s/%d", r.Issue.Number, subjectKey(r.run.Subject(t)), r.epoch(t)),
		Status:     Completed,
		Conclusion: looks[current].conclusion,
		Title:      r.headline(t),
		Buttons:    r.buttons(t),
		Log:        r.run.Subject(t),
	}
	if current != r.state(t) {
		c.Title = looks[current].headline
	}
	if t == nil && r.run.Single() {
		c.Log = r.run.Subject(r.run.Tasks[0])
	}
	if c.Conclusion == "" {
		c.Status = InProgress
	}
	if t != owner && !r.run.Single() {
		c.Title += fmt.Sprintf(" (task %d)", t.ID)
	}
	c.DetailsURL = r.LogURL(c.Log)
	c.Summary = write(c.DetailsURL, func(p *page) {
		p.add(bold(who(p, t)))
		r.situation(p, t)
		if t == nil && current == state.Review && r.state(nil) == state.Accepted {
			p.add(r.missingApproval(p))
		}
		p.add(joined(" · ", link("Conversation", r.threadURL(r.Issue.Thread(r.run, t))), link("Whole log", c.DetailsURL)))
	})
	return c
}

func (r runView) buttons(t *state.Task) []Button {
	switch r.state(t) {
	case state.Review:
		switch {
		case t == nil && r.run.Decision != nil:
			return []Button{runCIButton}
		case t == nil:
			return []Button{acceptButton}
		case r.run.Plan.Shared:
			return []Button{acceptButton, changesButton}
		}
		return []Button{acceptButton, changesButton, reworkButton}
	case state.Asking:
		return formButtons(t.OpenForms())
	case state.Paused, state.Stopped, state.Held:
		return []Button{continueButton}
	default:
		return nil
	}
}

// formButtons offers the options of the form that a live agent waits for, or else of the card's.
func formButtons(open []*workflow.Form) []Button {
	if len(open) == 0 {
		return nil
	}
	f := open[max(0, slices.IndexFunc(open, func(f *workflow.Form) bool { return f.Kind.Live() }))]
	var buttons []Button
	for at, option := range f.Buttons() {
		label, description := caption(option.Label, 20), "Answer: "
		if label == "" || label != oneLine(option.Label) {
			label = caption(fmt.Sprintf("%d. %s", at+1, option.Label), 20) // shortened labels may look alike
		}
		if option.Dangerous {
			description = "Dangerous: "
		}
		buttons = append(buttons, Button{label, fmt.Sprintf("answer:%d:%d", f.ID, at+1), caption(description+option.Label, 40)})
	}
	return buttons
}

// ParseButton reads a button of the check with that external id. No identifier means a re-run.
func ParseButton(id, identifier string) (Press, bool) {
	check := externalID.FindStringSubmatch(id)
	if check == nil {
		return Press{}, false
	}
	press := Press{Subject: parseSubject(check[1], check[2]), Epoch: digits(check[3])}
	switch option := optionButton.FindStringSubmatch(identifier); {
	case option != nil:
		press.Command = command.Command{Name: command.Answer, Form: digits(option[1]), Message: "1: " + option[2]}
	case identifier == "":
		press.Command.Name = command.Continue
	case slices.Contains([]command.Name{command.Accept, command.RequestChanges, command.Rework, command.Continue, command.RunCI}, command.Name(identifier)):
		press.Command.Name = command.Name(identifier)
	default:
		return Press{}, false
	}
	return press, true
}

// LogText is the text of a completed check: the end of its log. It is empty if the log is.
func LogText(tail string) string {
	return write("", func(p *page) { p.section("End of the log", p.output(tail)) })
}
