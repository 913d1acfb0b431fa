package work

import (
	"cmp"

	"sluice/workflow/job"
	"sluice/workflow/rules/run"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

func startTaskUpdate(s *step.Step, t *state.Task) {
	r := s.Run
	update := job.UpdateTask{
		Ticket: s.Ticket(t), Environment: s.Environment(t), Branch: t.Workspace.Branch, Head: t.Work.Head.Commit,
		Resolver: s.ResolverTurn(t, []*state.Task{t}, ""), Message: s.Message(t, t.Route.Round, run.UpdateTitle(r)),
	}
	if t.OnIntegration() {
		update.TargetMerge = run.TargetMergeFor(r, t)
	} else {
		update.Target, update.Base, update.Baseline, update.Pieces = r.Workspace.Base, t.Workspace.Base, t.Work.Baseline, r.BaselinePieces(t)
		t.Work.Target = r.Target.Commit
	}
	s.StartJob(update)
}

func OnTaskUpdated(s *step.Step, t *state.Task, job *state.Job, e job.TaskUpdated) {
	r := s.Run
	t.Work.Target = cmp.Or(e.MergedTarget.Merged, t.Work.Target)
	t.Work.UpdateDue = e.Failure != nil || e.Clash != nil // it tries again afterwards
	if e.Head != "" && t.AcceptedCommit() == "" {
		t.Work.Baseline, t.Output.Changes = e.Baseline, e.Changes
		task.SetHead(s, t, e.Head)
		if t.OnIntegration() {
			r.Integration.Delivers, t.Work.Target = len(e.Changes) > 0, ""
			run.RecordTargetMerge(s, e.MergedTarget)
		}
	}
	if t.State() != state.Working {
		return
	}
	if e.Head == "" {
		task.DropPendingAccepts(s, t)
	}
	afterStep(s, t, job, e.Failure)
	if e.Clash != nil && t.State() == state.Queued && t.Work.UpdateDue {
		run.AwaitConflict(s, t, run.ConflictFor(s, *e.Clash, t))
	}
}
