// Package mention runs the tasks that people ask for on their own pull requests. The branch and the pull request stay
// theirs: nothing starts unasked, and only [job.Append] moves the branch.
package mention

import (
	"cmp"
	"maps"
	"slices"

	"sluice/textutil"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/event"
	"sluice/workflow/job"
	"sluice/workflow/plan"
	"sluice/workflow/prompt"
	"sluice/workflow/rules/run"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// OnMentioned starts a run on a person's pull request that has none.
func OnMentioned(s *step.Step, e event.Mentioned) {
	switch o := e.Origin; {
	case !s.Admit(o):
	case e.Barred != "":
		s.Reply(o, step.Refuse("%s", e.Barred))
	case e.Plan == nil:
		fault := e.Faults[0]
		s.Reply(o, step.Refuse("Nothing was started, since the repository's settings have a fault: `%s`, line %d: %s", fault.File, fault.Line, fault.Message))
	default:
		s.Run = s.Issue.AddPullRun(planFor(*e.Plan, e), e.Branch, e.Background, state.Submission{By: o.By, At: o.At})
		s.Run.Position.MayStart = true
		if first := s.Run.Tasks[0]; first.Plan.OnlyReviews() {
			first.Mention = &state.Mention{Origin: o}
		} else {
			ask(s, first, state.Requested, e.Invocation)
		}
		s.Acknowledge(o)
	}
}

// planFor keeps of the repository's defaults what applies to one task: its agent, checks, gate and budget.
func planFor(p plan.Plan, e event.Mentioned) *plan.Plan {
	only := p.Tasks[0]
	only.Title, only.Gated, only.Branch, only.RequirePreview = titleOf(e.Command), only.Gated || p.Gated, "", false
	p.Tasks, p.BaseRef, p.Queue, p.Shared, p.Gated, p.MaxConcurrency = []plan.Task{only}, e.Target, "", false, false, 1
	if e.Command.Name == command.Review {
		p.Mention, p.Tasks[0] = &only, reviewPlan(&only, e.Command.Message)
	}
	return &p
}

func titleOf(c command.Command) string {
	return cmp.Or(textutil.Headline(c.Message), "Address the open feedback")
}

func ask(s *step.Step, t *state.Task, kind state.FeedbackKind, inv workflow.Invocation) {
	t.Mention = &state.Mention{Origin: inv.Origin, Afresh: kind == state.Reworked}
	o := inv.Origin
	item := state.FeedbackItem{Kind: kind, By: o.By, Text: inv.Command.Message, Node: o.Node, URL: o.URL}
	t.Feedback.Items = append(t.Feedback.Items, item)
	task.Instruct(s, t, workflow.Instruction{Text: prompt.Mention(item, o), Feedback: true})
}

// Add adds a task for a later mention.
func Add(s *step.Step, inv workflow.Invocation) {
	ask(s, addLikeFirst(s, titleOf(inv.Command)), state.Requested, inv)
}

// Redo reverts what a task has added, and has a fresh session do it again with all its feedback.
func Redo(s *step.Step, done *state.Task, inv workflow.Invocation) {
	if done.Mention.Outcome == state.Added {
		Undo(done, inv)
	}
	t := addLikeFirst(s, done.Plan.Title)
	t.Feedback.Items, t.Feedback.Amended = slices.Clone(done.Feedback.Items), slices.Clone(done.Feedback.Amended)
	ask(s, t, state.Reworked, inv)
}

// Undo has the commit reverted that t has added.
func Undo(t *state.Task, inv workflow.Invocation) {
	t.Mention.Outcome, t.Mention.Undo = state.Reverting, inv.Origin
}

func addLikeFirst(s *step.Step, title string) *state.Task {
	p := *s.Run.MentionPlan()
	p.FollowUp, p.Title = plan.ForFeedback, title
	return s.Run.AppendTask(p)
}

// AddUpdate adds a task that merges the pull request's base in.
func AddUpdate(s *step.Step, inv workflow.Invocation) {
	first, route := s.Run.MentionPlan(), []plan.Stage{{Name: "merge", Kind: plan.MergeStage}}
	if verify := first.Verify(); verify != "" {
		route = plan.WithVerify(route, verify, nil)
	}
	t := s.Run.AppendTask(plan.Task{
		FollowUp: plan.ForUpdate, Title: "Merge " + s.Run.Workspace.Base + " in", Agent: first.Agent, Timeout: first.Timeout, Budget: first.Budget,
		Stages: route,
	})
	t.Mention = &state.Mention{Origin: inv.Origin}
}

// StartRead has the pull request read, so that t starts on its branch and its conversation as those are now.
func StartRead(s *step.Step, t *state.Task) {
	if o := t.Mention.Origin; t.Plan.HasAgent() {
		s.Run.Readings.Unread = &job.Unread{Node: o.Node, At: o.At}
		run.ReadIssue(s)
	}
	read := job.ReadPull{Ticket: s.Ticket(t), Pull: s.Issue.Number, Branches: s.Run.OwnBranches(), Brief: t.Plan.HasAgent(), OnlyReads: t.Plan.OnlyReviews()}
	if s.Run.Image == "" {
		read.Image = s.Run.Plan.Policy.Image
	}
	s.StartJob(read)
}

// OnPullRead gives t its baseline, or drops it if there is nothing that it may do.
func OnPullRead(s *step.Step, t *state.Task, j *state.Job, e job.PullRead) {
	switch r := s.Run; {
	case t.State() != state.Working:
	case e.Failure != nil:
		task.Hold(s, t, e.Failure)
	case e.Barred != "":
		drop(s, t, step.Refuse("%s", e.Barred))
	case t.Updates() && !e.Behind:
		drop(s, t, step.Refuse("`%s` already has all of `%s`.", r.Workspace.Branch, e.Target))
	default:
		r.Workspace.Base, r.Integration.Start, r.Target.Commit, r.Rules = e.Target, e.Start, e.Start, e.Rules
		r.Image = cmp.Or(r.Image, e.Image)
		t.Work.Baseline, t.Work.StartedOn, t.Mention.Brief = e.Head, e.Head, e.Brief
		task.SetHead(s, t, e.Head)
		if t.Updates() {
			t.Pass("")
			t.Work.UpdateDue = true
		} else if t.Plan.HasAgent() {
			takeSession(r, t)
		}
		if j.Then != nil {
			task.SetStatus(s, t, state.StatusHalted(*j.Then))
		} else {
			task.Advance(s, t)
		}
	}
}

func drop(s *step.Step, t *state.Task, why *step.Refusal) {
	task.Drop(s, t, state.StatusNotRun)
	s.Reply(t.Mention.Origin, why)
}

// takeSession lets t go on where the last accepted task ended. That is known only when t starts.
func takeSession(r *state.Run, t *state.Task) {
	last := r.LastAgentTask()
	if last == nil || t.Mention.Afresh {
		return
	}
	t.Agent.Sessions, t.Agent.Files, t.Feedback.Reading = maps.Clone(last.Agent.Sessions), last.Agent.Files, last.Feedback.Reading
}

// Conclude does what follows from the state without a job: it gives up an update that only a person can merge,
// forgets what no task will read again, and ends a run that has its decision.
func Conclude(s *step.Step) {
	r := s.Run
	for _, t := range r.Tasks {
		if t.Updates() && t.HeldFor(workflow.MergeConflict) {
			drop(s, t, step.Refuse("%s Merge it into `%s` yourself.", t.Hold().Cause, r.Workspace.Branch))
		}
		if t.Over() {
			t.Mention.Brief = job.PullBrief{}
		}
	}
	if !slices.ContainsFunc(r.Tasks, func(t *state.Task) bool { return !t.Over() && !t.Started() }) {
		r.Halt = ""
	}
	if r.Decision != nil && !r.Ended() {
		r.EndedAt = s.Now
	}
}
