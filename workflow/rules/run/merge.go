package run

import (
	"cmp"
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// StartLanding merges accepted results. One waits for its pull request, because GitHub refuses
// to open a pull request whose commits are already in its base. It also waits for its upstream,
// which it would otherwise carry in without the merge that records who accepted that.
func StartLanding(s *step.Step) {
	r := s.Run
	if r.BranchJob() != nil || r.OnIntegration() || r.Hold != nil && r.Hold.Reason != workflow.MergeConflict || r.UpdateAtWork() {
		return
	}
	// A conflict closes the integration branch, but not the tasks' base branches.
	open := !slices.ContainsFunc(r.Conflicts, func(c *state.Conflict) bool { return c.BlocksRun })
	land := job.Land{Integration: r.Workspace.Branch, Start: r.Integration.Start, Head: r.Integration.Head.Commit}
	if len(r.FollowUps()) > 0 {
		land.Start = cmp.Or(r.Target.Commit, r.Integration.Start) // what an update brought is nothing to deliver
	}
	within, present := r.Landed()
	land.Within = within
	due := lists.Keep(r.Tasks, func(t *state.Task) bool {
		return t.AcceptedCommit() != "" && t.Workspace.Pull.Number != 0 && t.Job() == nil && (!t.Merged.IntoBase || open && !t.Merged.IntoIntegration)
	})
	slices.SortStableFunc(due, func(a, b *state.Task) int { return a.Decision().At.Compare(b.Decision().At) })
	for _, t := range due {
		landing := landingFor(s, t)
		if open && !t.Merged.IntoIntegration {
			if slices.ContainsFunc(r.UpstreamResults(t), func(u *state.Task) bool { return !present[u.ID] }) {
				continue
			}
			present[t.ID] = true
			landing.Pieces = append([]workflow.Commit{t.AcceptedCommit()},
				r.Resolutions(present, func(c *state.Conflict) bool { return slices.Contains(c.Tasks, t.ID) })...)
		}
		land.Landings = append(land.Landings, landing)
	}
	if len(land.Landings) > 0 {
		land.Ticket = s.Ticket(nil)
		s.StartJob(land)
	}
}

func landingFor(s *step.Step, t *state.Task) job.Landing {
	landing := job.Landing{
		Task: t.ID, Commit: t.AcceptedCommit(), Branch: t.Workspace.Branch, Baseline: t.Work.Baseline,
		Snapshot: s.SnapshotName(t.Plan.Stem()), Message: s.ResultMessage(t),
	}
	landing.Message.AcceptedBy = cmp.Or(t.Decision().By, "Sluice (automatically)")
	if !t.Merged.IntoBase {
		landing.Base = t.Workspace.Base
	}
	return landing
}

// OnLanded records which results have arrived. A clash closes the integration branch until it is resolved.
func OnLanded(s *step.Step, j *state.Job, e job.Landed) {
	r := s.Run
	for _, t := range lists.Keep(r.Tasks, func(t *state.Task) bool { return slices.Contains(e.Merged, t.ID) }) {
		t.Merged.IntoBase = !j.Pushed || t.Workspace.Pull.State != workflow.PullOpen // the job may have missed that push
	}
	for _, id := range e.Landed {
		r.Task(id).Merged.IntoIntegration = true
	}
	if e.Head != "" {
		r.Integration.Head.Advance(e.Head, s.Now)
		r.Integration.Delivers = e.Delivers
	}
	task.AnnounceLate(s, e.Late)
	switch {
	case e.Failure != nil:
		Hold(s, e.Failure)
	case e.Clash != nil:
		c := ConflictFor(s, *e.Clash, r.Task(e.Clashing))
		c.BlocksRun = c.Resolution == ""
	}
}

// ConflictFor returns the conflict that a clash stands for, which is new only the first time
// that these commits meet. t is the task that ran into it.
func ConflictFor(s *step.Step, clash workflow.Clash, t *state.Task) *state.Conflict {
	r := s.Run
	for _, c := range r.Conflicts {
		if slices.Equal(c.Sides(), clash.Sides()) {
			if t.Updates() {
				c.For = t.ID // an earlier update met it, and was cancelled
			}
			return c
		}
	}
	c := &state.Conflict{Clash: clash, For: t.ID}
	for _, commit := range clash.Sides() {
		tasks, known := tasksIn(r, commit)
		c.Tasks = lists.Union(c.Tasks, tasks...)
		if !known && !slices.Contains([]workflow.Commit{cmp.Or(r.Integration.From, r.Integration.Start), r.Target.Commit, t.Work.Target}, commit) {
			c.Private = true
		}
	}
	if t.Updates() && !r.LandsMore() {
		c.Tasks, c.Private = nil, true
	}
	if t.AcceptedCommit() != "" {
		c.Tasks = lists.Union(c.Tasks, t.ID)
	}
	slices.Sort(c.Tasks)
	c.Branch = r.Branch(state.ConflictStem(len(r.Conflicts)))
	r.Conflicts = append(r.Conflicts, c)
	return c
}

// tasksIn returns the tasks whose result or resolution the commit is, if it is one.
func tasksIn(r *state.Run, commit workflow.Commit) (tasks []workflow.TaskID, known bool) {
	if t := lists.Find(r.Tasks, func(t *state.Task) bool { return t.AcceptedCommit() == commit && !t.Updates() }); t != nil {
		return []workflow.TaskID{t.ID}, true
	}
	if c := lists.Find(r.Conflicts, func(c *state.Conflict) bool { return c.Resolution == commit && !c.Private }); c != nil {
		return c.Tasks, true
	}
	return nil, false
}

// AwaitConflict has t's baseline wait for a conflict, or be made again if that is resolved.
func AwaitConflict(s *step.Step, t *state.Task, c *state.Conflict) {
	switch {
	case c.Resolution != "":
		task.SetStatus(s, t, state.StatusQueued)
	case c.Hold != nil:
		task.HoldAs(s, t, state.StatusConflict(c))
	default:
		task.SetStatus(s, t, state.StatusConflict(c))
	}
}

// StartResolvers sets an agent to each conflict that something waits for, and stops those that
// nothing waits for any more.
func StartResolvers(s *step.Step) {
	r := s.Run
	for _, c := range r.Conflicts {
		wanted := c.Resolution == "" && !r.Ended() && (c.BlocksRun || len(r.Waiters(c)) > 0)
		switch j := r.ResolverJob(c.Branch); {
		case j != nil && !j.Killed && (!wanted || r.Halt == state.HaltStopped || r.Halt == state.HaltClosed):
			s.Kill(j)
		case wanted && c.HoldsRun() && r.Hold == nil:
			Hold(s, c.Hold)
		case j == nil && wanted && c.Hold == nil && r.Halt == "":
			startResolver(s, c, r.Task(c.For))
		}
	}
}

func startResolver(s *step.Step, c *state.Conflict, t *state.Task) {
	r := s.Run
	sides := lists.Keep(r.Tasks, func(u *state.Task) bool { return slices.Contains(c.Tasks, u.ID) })
	message := s.Message(t, t.Route.Round, "Resolve the conflict in the results of "+state.Named(sides))
	if t.Updates() {
		sides, message = r.Accepted(), UpdateMessage(s, t)
	}
	s.StartJob(job.Resolve{
		Ticket: s.Ticket(t), Clash: c.Clash, Branch: c.Branch, Environment: s.Environment(t),
		Turn: s.ResolverTurn(t, sides, c.Advice), Message: message,
	}).Conflict = c.Branch
}

// OnResolved gives a conflict's resolution, or its hold, to everything that waits for it.
func OnResolved(s *step.Step, j *state.Job, e job.Resolved) {
	c := s.Run.Conflict(j.Conflict)
	if j.Killed {
		e.Failure = nil
	}
	c.Resolution, c.ByPerson, c.Hold = e.Commit, e.ByPerson, e.Failure
	c.BlocksRun = c.BlocksRun && c.Resolution == ""
	for _, waiter := range s.Run.Waiters(c) {
		AwaitConflict(s, waiter, c)
	}
}

// RetryConflict lifts a conflict's hold, for everything that waits for it.
func RetryConflict(s *step.Step, c *state.Conflict, advice string) {
	r := s.Run
	if c.HoldsRun() && r.Hold != nil && r.Hold.Reason == c.Hold.Reason {
		r.Hold = nil
	}
	c.Hold, c.Advice = nil, cmp.Or(advice, c.Advice)
	for _, waiter := range r.Waiters(c) {
		if waiter.Updates() && c.Pushed { // a person may have merged on the delivery itself
			task.SetStatus(s, waiter, state.StatusQueued)
		} else {
			AwaitConflict(s, waiter, c)
		}
	}
}
