package view

import (
	"cmp"
	"fmt"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/state"
)

// Want is the state that a pull request should come to.
type Want string

// What can be wanted of a pull request.
const (
	Open   Want = "open"
	Closed Want = "closed"
	Merged Want = "merged"
)

// Pull is a pull request that should exist.
type Pull struct {
	Key     string // stable
	Subject workflow.Subject
	Number  int // zero until it is opened
	Head    string
	Base    string
	Title   string
	Body    string // its first line is for ParseMarker
	Draft   bool
	Want    Want
}

const maxTitle = 256

// Pulls lists a run's task pull requests, and then its delivery pull request.
func (v View) Pulls(run *state.Run) []Pull {
	if run.Archived {
		return nil
	}
	r := v.of(run)
	pulls := lists.Map(r.tasksWithPulls(), r.taskPull)
	if run.Delivery.WantsPull && (run.Workspace.Pull.Number != 0 || !run.AwaitsTarget()) {
		pulls = append(pulls, r.deliveryPull())
	}
	return pulls
}

func (r runView) tasksWithPulls() []*state.Task {
	return lists.Keep(r.run.Tasks, func(t *state.Task) bool { return t.Started() && !t.OnIntegration() })
}

// pull describes the open pull request of t's workspace, or of the run's.
func (r runView) pull(t *state.Task, title, body string) Pull {
	subject, workspace := r.run.Subject(t), r.run.WorkspaceOf(t)
	return Pull{
		Key: subjectKey(subject), Subject: subject, Number: workspace.Pull.Number, Head: workspace.Branch, Base: workspace.Base,
		Title: title, Body: body, Draft: t != nil || !r.run.Ready(), Want: Open,
	}
}

func (r runView) taskPull(t *state.Task) Pull {
	pull := r.pull(t, caption(fmt.Sprintf("Task %d%s", t.ID, around(": ", t.Plan.Title, "")), maxTitle), write(r.logURL(t), func(p *page) {
		p.add(r.markPull(r.run.Subject(t)), fmt.Sprintf("Task %d of %s", t.ID, number(r.Issue.Number)))
		r.card(p, t)
	}))
	switch {
	case t.State() == state.Accepted:
		pull.Want = Merged
	case t.Over() || r.run.Ended():
		pull.Want = Closed
	}
	return pull
}

func (r runView) deliveryPull() Pull {
	title := cmp.Or(caption(r.run.Plan.Name, maxTitle), caption(r.Issue.Title, maxTitle), "Workflow "+r.run.Name)
	pull := r.pull(nil, title, r.deliveryBody())
	if r.run.Ended() || r.run.AwaitsTarget() {
		pull.Want = Closed
	}
	return pull
}
