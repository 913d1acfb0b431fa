package view

import (
	"cmp"
	"fmt"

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
	pulls := each(r.tasksWithPulls(), r.taskPull)
	if run.Delivery.WantsPull && (run.Workspace.Pull.Number != 0 || !run.AwaitsTarget()) {
		pulls = append(pulls, r.deliveryPull())
	}
	return pulls
}

func (r runView) tasksWithPulls() []*state.Task {
	return only(r.run.Tasks, func(t *state.Task) bool { return t.Started() && !t.OnIntegration() })
}

func (r runView) taskPull(t *state.Task) Pull {
	subject := r.run.Subject(t)
	pull := Pull{
		Key: subjectKey(subject), Subject: subject, Number: t.Workspace.Pull.Number, Head: t.Workspace.Branch, Base: t.Workspace.Base,
		Title: caption(fmt.Sprintf("Task %d%s", t.ID, around(": ", t.Plan.Title, "")), maxTitle),
		Draft: true, Want: Open,
		Body: write(r.logURL(t), func(p *page) {
			p.add(r.markPull(subject), fmt.Sprintf("Task %d of %s", t.ID, number(r.Issue.Number)))
			r.card(p, t)
		}),
	}
	switch {
	case t.State() == state.Accepted:
		pull.Want = Merged
	case t.Over() || r.run.Ended():
		pull.Want = Closed
	}
	return pull
}

func (r runView) deliveryPull() Pull {
	run, subject := r.run, r.run.Subject(nil)
	pull := Pull{
		Key: subjectKey(subject), Subject: subject, Number: run.Workspace.Pull.Number, Head: run.Workspace.Branch, Base: run.Workspace.Base,
		Title: cmp.Or(caption(run.Plan.Name, maxTitle), caption(r.Issue.Title, maxTitle), "Workflow "+run.Name),
		Body:  r.deliveryBody(),
		Draft: !run.Ready(), Want: Open,
	}
	if run.Ended() || run.AwaitsTarget() {
		pull.Want = Closed
	}
	return pull
}
