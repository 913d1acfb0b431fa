package news

import (
	"fmt"
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/event"
	"sluice/workflow/job"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// OnHeadMoved records a person's push.
func OnHeadMoved(s *step.Step, e event.HeadMoved) {
	if !s.Enter(e.Run) {
		return
	}
	r := s.Run
	// GitHub will not show a pull request as merged until what was pushed after its decision is in a snapshot.
	for _, t := range r.Tasks {
		if t.Workspace.Branch == e.Branch && t.Workspace.Pull.State == workflow.PullOpen && t.AcceptedCommit() != "" && t.AcceptedCommit() != e.Head.Commit {
			t.Merged.IntoBase = false
			markPushed(r.BranchJob())
		}
	}
	if r.Ended() {
		return
	}
	if e.Branch == r.Workspace.Branch && r.Integration.Start != "" && e.Head.Commit != r.Integration.Head.Commit {
		r.Integration.Head.Advance(e.Head.Commit, e.Head.At)
		r.Integration.Delivers, r.Target.Moved = true, true
		markPushed(r.BranchJob())
		for _, c := range r.Conflicts {
			c.Pushed = true
		}
	}
	for _, t := range r.Tasks {
		if t.Workspace.Branch != e.Branch || !t.Active() {
			continue
		}
		markPushed(t.Job())
		if e.Head.Commit != t.Work.Head.Commit && r.OwnsHead(t) {
			t.Work.Head.Advance(e.Head.Commit, e.Head.At)
			s.Emit(job.ListChanges{Ticket: job.Ticket{Subject: r.Subject(t)}, Baseline: t.Work.Baseline, Commit: e.Head.Commit})
			if t.AwaitsPreview() || t.Gate() == state.GateCI {
				task.Advance(s, t) // the new head may have its preview already
			}
		}
	}
}

// OnChangesListed records a task's changes, unless its head has moved since.
func OnChangesListed(t *state.Task, e job.ChangesListed) {
	if t != nil && t.Work.Head.Commit == e.Commit {
		t.Output.Changes = e.Changes
	}
}

// markPushed has the head read again after a job that may have missed a push.
func markPushed(j *state.Job) {
	if j != nil {
		j.Pushed = true
	}
}

// keptPreviews bounds the list. A deployment can be reported before its commit is known to be
// the head, so more than the head's is kept.
const keptPreviews = 8

// OnDeployed records a preview, and lets a task go on that waited for it.
func OnDeployed(s *step.Step, e event.Deployed) {
	if !s.Enter(e.Subject.Run) {
		return
	}
	for _, t := range s.Run.Tasks {
		if t.ID != e.Subject.Task && !t.OnIntegration() || !t.Started() || t.Over() && t.Work.Head.Commit != e.Preview.Commit {
			continue
		}
		same := func(p workflow.Preview) bool { return p.Commit == e.Preview.Commit }
		if at := slices.IndexFunc(t.Output.Previews, same); at >= 0 && (t.Output.Previews[at].ID > e.Preview.ID || t.Output.Previews[at] == e.Preview) {
			continue
		}
		t.Output.Previews = lists.AppendLast(slices.DeleteFunc(t.Output.Previews, same), e.Preview, keptPreviews)
		if t.AwaitsPreview() || t.Gate() == state.GateCI && t.Preview() != nil && t.Preview().State == workflow.PreviewReady {
			task.Advance(s, t)
		}
	}
}

// OnPreviewOverdue holds a task that still waits for the same preview.
func OnPreviewOverdue(s *step.Step, e event.PreviewOverdue) {
	if t := s.Task(e.Subject); t != nil && t.AwaitsPreview() && t.Epoch == e.Epoch && t.Route.Round == e.Round {
		task.Hold(s, t, &workflow.Hold{Reason: workflow.EnvironmentUnavailable,
			Cause: fmt.Sprintf("The task needs a preview, and no deployment of `%s` succeeded in time.", t.Work.Head.Commit.Short())})
	}
}
