package state

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/workflow"
)

// Message is the message of the commit that holds t's work: that of `/accept -m`, or its agent's, or its title.
func (t *Task) Message() string {
	var accepted string
	if d := t.Decision(); d != nil {
		accepted = d.Message
	}
	return cmp.Or(accepted, t.Output.Account.Description.Message, t.Plan.Title)
}

var conventionalSubject = regexp.MustCompile(`^[a-z]+(\([^()\n]*\))?!?: `)

// InOwnStyle words one of Sluice's own subjects as a conventional commit of that type, if the run's tasks are worded so.
func (r *Run) InOwnStyle(kind, subject string) string {
	if !slices.ContainsFunc(r.Own(), func(t *Task) bool { return conventionalSubject.MatchString(t.Message()) }) {
		return subject
	}
	return kind + ": " + strings.ToLower(subject[:1]) + subject[1:]
}

// MessageOf is [Task.Message], except that a follow-up's title is Sluice's own subject.
func (r *Run) MessageOf(t *Task) string {
	if message := t.Message(); !t.FollowsUp() || message != t.Plan.Title {
		return message
	}
	return r.InOwnStyle("fix", t.Plan.Title)
}

// Describer returns the task whose agent titles and describes the delivery, or nil if there is no agent. It is the one
// that comes after the longest chain of other agents, and so sees most of the work. Of equals it is the first, since
// people tend to list the main work before its tests and documents.
func (r *Run) Describer() (describer *Task) {
	if redone := r.lastRework(); redone != nil && redone.Plan.HasAgent() {
		return redone
	}
	depths := map[workflow.TaskID]int{}
	var depth func(*Task) int
	depth = func(t *Task) int {
		if _, known := depths[t.ID]; !known {
			deepest := 0
			for _, id := range t.Plan.Dependencies {
				deepest = max(deepest, depth(r.Task(id)))
			}
			if t.Plan.HasAgent() {
				deepest++
			}
			depths[t.ID] = deepest
		}
		return depths[t.ID]
	}
	for _, t := range r.Own() {
		if t.Plan.HasAgent() && (describer == nil || depth(t) > depth(describer)) {
			describer = t
		}
	}
	return describer
}

// lastRework returns the follow-up whose work replaces all that a one-task workflow had before it, or nil.
func (r *Run) lastRework() *Task {
	if len(r.Own()) > 1 {
		return nil
	}
	for _, t := range slices.Backward(r.FollowUps()) {
		if t.Started() && !t.Updates() && t.Work.Baseline == r.Tasks[0].Work.Baseline && !t.dropped() {
			return t
		}
	}
	return nil
}

func (t *Task) dropped() bool { return t.Over() && t.State() != Accepted }

// Delivered returns the tasks whose work the delivery shows, accepted or not yet.
func (r *Run) Delivered() []*Task {
	tasks := r.Tasks
	if redone := r.lastRework(); redone != nil {
		tasks = tasks[slices.Index(tasks, redone):]
	}
	return lists.Keep(tasks, func(t *Task) bool {
		switch {
		case t.Carried():
			return r.Integration.From != "" // or else an earlier delivery had it
		case t.OnIntegration():
			return t.Started() && !t.Updates() && (t.Shares() || !t.dropped())
		}
		return t.AcceptedCommit() != ""
	})
}

// UnseenBy returns those of the tasks whose results t's agent did not have.
func (r *Run) UnseenBy(t *Task, tasks []*Task) []*Task {
	seen := map[*Task]bool{t: true}
	for _, u := range r.Above(t) {
		seen[u] = u.Carried() || !t.Carried()
	}
	return lists.Keep(tasks, func(u *Task) bool { return !seen[u] })
}
