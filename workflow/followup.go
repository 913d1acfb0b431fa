package workflow

import (
	"maps"
	"slices"

	"sluice/workflow/command"
)

// FollowUp says why a task was added to a run. Such a task
// works on the integration branch, and has it to itself. It changes no earlier decision.
type FollowUp string

// The reasons for a follow-up. A task of the workflow itself has none.
const (
	ForFeedback FollowUp = "feedback" // a change request or a rework
	ForCI       FollowUp = "ci"
	ForVerify   FollowUp = "verify"
	ForUpdate   FollowUp = "update" // it merges the target branch in, and has no agent of its own
)

// FollowsUp reports whether t is a follow-up.
func (t *Task) FollowsUp() bool { return t.Plan.FollowUp != "" }

// Own returns the tasks that were submitted, without the follow-ups.
func (r *Run) Own() []*Task {
	if first := slices.IndexFunc(r.Tasks, (*Task).FollowsUp); first >= 0 {
		return r.Tasks[:first:first]
	}
	return r.Tasks
}

// FollowUps returns the tasks that were added later, oldest first.
func (r *Run) FollowUps() []*Task { return r.Tasks[len(r.Own()):] }

// unfinished reports whether t may still change its branch.
func (t *Task) unfinished() bool { return !t.Over() || t.Job != nil || len(t.Chores) > 0 }

// FollowUpOpen reports whether a follow-up may still change the integration branch.
func (r *Run) FollowUpOpen() bool { return slices.ContainsFunc(r.FollowUps(), (*Task).unfinished) }

// deliveryOpen reports whether the delivery pull request is open, and no decision waits to be carried out.
func (r *Run) deliveryOpen() bool { return !r.Ended() && r.Pull.State == PullOpen && r.Pending == nil }

func (r *Run) ownDecided() bool { return !slices.ContainsFunc(r.Own(), undecided) }

func (r *Run) takesFollowUps() bool { return r.deliveryOpen() && r.ownDecided() }

// branchIsFree reports whether the integration branch holds every result, and no task is at work
// on it or waits there for its review.
func (r *Run) branchIsFree() bool {
	return r.Job == 0 && !slices.ContainsFunc(r.Tasks, func(t *Task) bool {
		return r.awaitsLanding(t) || t.State == Working || r.Direct(t) && t.unfinished() && (t.Started() || t.Job != nil)
	})
}

// resultRests reports whether there is a result, and only a person or news from outside would change it.
func (r *Run) resultRests() bool {
	return r.Delivers && !r.Ended() && r.Pending == nil && r.Hold == nil && r.Halt == "" && r.ownDecided() && r.branchIsFree() &&
		!slices.ContainsFunc(r.FollowUps(), func(t *Task) bool { return t.State.underWay() })
}

func (r *Run) deliveryRests() bool { return r.deliveryOpen() && r.resultRests() }

// followUpAtHand returns the undecided follow-up that a command with no id means, or nil.
func (r *Run) followUpAtHand(name command.Name) *Task {
	open := keep(r.FollowUps(), func(t *Task) bool { return !t.Over() && (!asksForChanges(name) || t.Plan.hasAgent()) })
	if len(open) == 0 || !r.ownDecided() {
		return nil
	}
	return open[max(0, slices.IndexFunc(open, func(t *Task) bool { return t.Started() || t.busy() }))]
}

func asksForChanges(name command.Name) bool {
	return name == command.RequestChanges || name == command.Rework
}

// needsFollowUp reports whether a command asks for changes to a delivery that no task could take.
func (r *Run) needsFollowUp(o Order, here TaskID) bool {
	c := o.Command
	return asksForChanges(c.Name) && here == 0 && len(c.IDs) == 0 && r.takesFollowUps() && r.followUpAtHand(c.Name) == nil
}

func (s *step) judgeFollowUp(o Order) (func(), *refusal) {
	r, c := s.run, o.Command
	switch own := r.Own(); {
	case c.Name == command.Rework && len(own) == 1:
		return func() { s.redo(o) }, nil
	case c.Name == command.Rework:
		return nil, refuse("The delivery holds the accepted work of several tasks, which no rework takes back. Ask for changes to it, "+
			"or edit the workflow in #%d and say `/submit --resume` there.", s.issue.Number).
			try(o.with(func(c *command.Command) { c.Name, c.Code = command.RequestChanges, "" }), submitResume)
	case c.Message == "" && r.lastWorker() == nil:
		return nil, refuse("What needs to change? Say so in a comment or a review, and a follow-up task takes it up.").
			try(o.with(func(c *command.Command) { c.Message = "WHAT TO CHANGE" }))
	}
	return func() {
		t := s.followUpWithAgent(ForFeedback, "Address the review by "+o.Origin.By)
		s.sendBack(t, t.feedbackStage(), ChangesRequested, o)
	}, nil
}

// lastWorker returns the task whose session a follow-up goes on in. Only a one-task workflow has one.
func (r *Run) lastWorker() *Task {
	if own := r.Own(); len(own) == 1 && own[0].Plan.hasAgent() {
		for _, t := range slices.Backward(r.Tasks) {
			if t.result() != "" && t.Plan.hasAgent() {
				return t
			}
		}
	}
	return nil
}

// followUpWithAgent adds a task for an agent. In a one-task workflow it has that task's route,
// so that its checks run again.
func (s *step) followUpWithAgent(why FollowUp, title string) *Task {
	r := s.run
	if last := r.lastWorker(); last != nil {
		t := s.followUpLike(last, why, title)
		t.Sessions, t.AgentFiles, t.Stage = maps.Clone(last.Sessions), last.AgentFiles, len(t.Stages)
		for n, progress := range last.Stages {
			t.Stages[n].Briefed, t.Stages[n].Result = progress.Briefed, progress.Result
		}
		return t
	}
	// Before the workflow's decision the work comes to the workflow's own gate, and one gate is enough.
	gated := r.Decision != nil && (r.Plan.Gated || !slices.ContainsFunc(r.Own(), func(t *Task) bool { return !t.Plan.Gated }))
	plan := r.followUpPlan(why, title)
	plan.Gated, plan.Stages = gated, r.followUpRoute(plan.Agent)
	return s.addFollowUp(plan)
}

// followUpPlan takes the agent and its limits from the workflow's last task that has an agent.
func (r *Run) followUpPlan(why FollowUp, title string) TaskPlan {
	model := r.Tasks[0].Plan
	for _, t := range keep(r.Own(), func(t *Task) bool { return t.Plan.hasAgent() }) {
		model = t.Plan
	}
	return TaskPlan{FollowUp: why, Title: title, Agent: model.Agent, Timeout: model.Timeout, Budget: model.Budget,
		AsksFirst: slices.ContainsFunc(r.Own(), func(t *Task) bool { return t.Plan.AsksFirst })}
}

// followUpLike adds a task with another's route, requirements and feedback.
func (s *step) followUpLike(model *Task, why FollowUp, title string) *Task {
	plan := *model.Plan
	plan.FollowUp, plan.Title, plan.Stages, plan.Gated = why, title, slices.Clone(plan.Stages), plan.Gated || s.run.Plan.Gated
	t := s.addFollowUp(plan)
	t.Requests, t.Amended = slices.Clone(model.Requests), slices.Clone(model.Amended)
	return t
}

// redo adds the follow-up that starts a one-task workflow afresh. Its chore waits for its start.
func (s *step) redo(o Order) {
	r := s.run
	model := r.lastWorker()
	if model == nil {
		model = r.Tasks[0]
	}
	t := s.followUpLike(model, ForFeedback, r.Tasks[0].Plan.Title)
	t.Chores = []Chore{choreFor(o.Origin, r.Head, o.Command.Code == command.CodeDiscard)}
	s.sendBack(t, 0, Reworked, o)
}

func (s *step) addFollowUp(plan TaskPlan) *Task {
	r := s.run
	for _, t := range r.Tasks {
		plan.ID = max(plan.ID, t.ID+1)
	}
	t := &Task{ID: plan.ID, State: Blocked, Branch: r.Integration, Stages: freshStages(&plan)}
	r.Plan.Tasks, r.Tasks = append(r.Plan.Tasks, plan), append(r.Tasks, t)
	for n, each := range r.Tasks {
		each.Plan = &r.Plan.Tasks[n]
	}
	r.AtGate = false  // it comes back to its gate with the follow-up's work
	if !t.updates() { // one that is cancelled must not be added again at once
		r.doubtProbe()
	}
	return t
}

// takeBranch records the tip on which a follow-up starts. One that starts afresh has the first
// task's baseline for its own.
func (r *Run) takeBranch(t *Task, tip Commit) {
	t.Found = tip
	if len(t.Chores) == 0 {
		return
	}
	t.Baseline = r.Tasks[0].Baseline
	if t.Chores[0].Discard == tip {
		t.Found = t.Baseline
	}
}

// endDelivery ends a run that has its decision. Follow-ups that are still open get the given one.
func (s *step) endDelivery(d Decision) {
	if d.Verdict == Accept {
		s.run.EndedAt = s.now // the delivery was merged, so unfinished work is only stopped
	}
	s.decideOpen(d, command.Command{})
	s.run.EndedAt, s.run.Halt = s.now, ""
}

// accepted returns the tasks whose work the delivery holds.
func (r *Run) accepted() []*Task {
	return keep(r.Tasks, func(t *Task) bool { return t.passesOn() && !t.updates() })
}
