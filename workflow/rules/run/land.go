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
		landing := landing(s, t)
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

func landing(s *step.Step, t *state.Task) job.Landing {
	landing := job.Landing{
		Task: t.ID, Commit: t.AcceptedCommit(), Branch: t.Workspace.Branch, Baseline: t.Work.Baseline,
		Snapshot: s.SnapshotName(t.Plan.Stem()), Message: s.Message(t, t.Route.Round, cmp.Or(t.Decision().Note, t.Plan.Title)),
	}
	landing.Message.AcceptedBy = cmp.Or(t.Decision().By, "Sluice (automatically)")
	if !t.Merged.IntoBase {
		landing.Base = t.Workspace.Base
	}
	return landing
}

func OnLanded(s *step.Step, job *state.Job, e job.Landed) {
	r := s.Run
	for _, t := range lists.Keep(r.Tasks, func(t *state.Task) bool { return slices.Contains(e.Merged, t.ID) }) {
		t.Merged.IntoBase = !job.Pushed || t.Workspace.Pull.State != workflow.PullOpen // the job may have missed that push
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
