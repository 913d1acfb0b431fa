// Package view turns the state of an issue into what GitHub should show: comments, pull requests,
// checks and a label. It also reads back its own markers, buttons and forms.
//
// It is pure. The same state gives the same bytes, so a caller can write only what has changed.
//
// Text by people, agents and programs enters a body only through escape.go and markdown.go, and
// every body is built on a page, which keeps it within GitHub's limit.
package view

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/plan"
	"sluice/workflow/state"
)

// View shows one issue. All its fields are required.
type View struct {
	Issue     *state.Issue
	Web       string // the repository's html URL
	LogURL    func(workflow.Subject) string
	BundleURL func(bundle string) string

	AttachmentURL func(workflow.Subject, workflow.Attachment) string
}

func (v View) threadURL(thread int) string {
	if thread == v.Issue.Number {
		return fmt.Sprintf("%s/issues/%d", v.Web, thread)
	}
	return fmt.Sprintf("%s/pull/%d", v.Web, thread)
}

func (v View) commit(c workflow.Commit) string {
	if c == "" {
		return ""
	}
	return link(code(c.Short()), v.Web+"/commit/"+string(c))
}

func (v View) branch(name string) string {
	return link(code(name), v.Web+"/tree/"+strings.Join(lists.Map(strings.Split(name, "/"), url.PathEscape), "/"))
}

// runView shows one run. Where its methods take a task, nil stands for the workflow.
type runView struct {
	View
	run     *state.Run
	awaited map[workflow.TaskID]bool // an undecided task depends on it
	room    int                      // for the body of a pull request, in bytes

	describing *state.Task // the run's [state.Run.Describer]
}

func (v View) of(run *state.Run) runView {
	r := runView{v, run, map[workflow.TaskID]bool{}, maxBody, run.Describer()}
	for _, t := range run.Tasks {
		if !t.Over() {
			for _, id := range t.Plan.Dependencies {
				r.awaited[id] = true
			}
		}
	}
	return r
}

func (r runView) epoch(t *state.Task) int {
	if t == nil {
		return r.run.Epoch
	}
	return t.Epoch
}

func (r runView) logURL(t *state.Task) string { return r.LogURL(r.run.Subject(t)) }

// pullNumber is the pull request that shows t's work, or zero.
func (r runView) pullNumber(t *state.Task) int {
	if thread := r.Issue.Thread(r.run, t); thread != r.Issue.Number && (t == nil || t.Started()) {
		return thread
	}
	return 0
}

// who names a task or the workflow at the start of a sentence.
func who(p *page, t *state.Task) string {
	if t == nil {
		return "The workflow"
	}
	return fmt.Sprintf("Task %d%s", t.ID, around(" (", p.title(t.Plan.Title), ")"))
}

// numbered names a task in a table, where shorter titles are better than fewer rows.
func numbered(p *page, t *plan.Task) string {
	return fmt.Sprintf("%d. %s", t.ID, p.title(caption(t.Title, max(30, p.bytes/130))))
}

// urgencies lists the states in the order in which a reader should see them. Review stands for all that
// need a person, and Cancelled for all that have ended unaccepted.
var urgencies = []state.State{state.Held, state.Review, state.Working, state.Queued, state.Blocked, state.Cancelled, state.Accepted}

func urgency(t *state.Task) int {
	if t.NeedsPerson() && t.State() != state.Held {
		return slices.Index(urgencies, state.Review)
	} else if at := slices.Index(urgencies, t.State()); at >= 0 {
		return at
	}
	return slices.Index(urgencies, state.Cancelled)
}

func byUrgency(tasks []*state.Task) []*state.Task {
	return slices.SortedStableFunc(slices.Values(tasks), func(a, b *state.Task) int {
		return cmp.Compare(urgency(a), urgency(b))
	})
}
