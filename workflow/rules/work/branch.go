package work

import (
	"cmp"
	"strings"

	"sluice/lists"
	"sluice/textutil"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/rules/run"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// StartRollbacks starts the rollbacks that are due.
func StartRollbacks(s *step.Step) {
	for _, t := range s.Run.Tasks {
		if len(t.Work.Rollbacks) == 0 || t.Job() != nil || rollbackWaits(s.Run, t) {
			continue
		}
		s.StartJob(job.RollBack{
			Ticket: s.Ticket(t), Branch: t.Workspace.Branch, Head: t.Work.Head.Commit, Baseline: rollbackCommit(t), Snapshot: s.SnapshotName(t.Plan.Stem()),
			Discard: t.Work.Rollbacks[0].Discard, Unpushed: t.Work.Unpushed, Message: s.Message(t, t.Route.Round, t.Plan.Title),
			Bare: t.FollowsUp() && rollbackCommit(t) != s.Run.Integration.Start, DeliversTo: s.Run.Workspace.Base,
			Deletes: s.Run.OnPersonsPull(),
		})
	}
}

// rollbackWaits reports whether t's branch must stay as it is for now. A pull request that is going
// to be closed is closed first, so that it still shows the work.
func rollbackWaits(r *state.Run, t *state.Task) bool {
	if t.Over() && t.FollowsUp() && !r.Ended() {
		return r.Hold != nil
	}
	return !t.Started() || t.State() == state.Held || t.Over() && r.WorkspaceOf(t).Pull.State == workflow.PullOpen
}

// rollbackCommit is the commit that t's rollback goes back to.
func rollbackCommit(t *state.Task) workflow.Commit {
	if t.Over() && t.FollowsUp() {
		return t.Work.StartedOn
	}
	return t.Work.Baseline
}

// OnRolledBack announces the snapshots, and lets an undecided task start afresh.
func OnRolledBack(s *step.Step, t *state.Task, e job.RolledBack) {
	for _, snapshot := range e.Snapshots {
		task.AnnounceSnapshot(s, t, t.Workspace.Branch, snapshot, false)
	}
	switch {
	case t.AcceptedCommit() != "": // a merge accepted the old head meanwhile
	case e.Failure == nil:
		recordRollback(s, t, e)
	case !t.Over() && !s.Run.Ended():
		task.Hold(s, t, e.Failure) // the rollback stays, for /continue
	case t.FollowsUp() && !s.Run.Ended():
		run.Hold(s, e.Failure) // the delivery is not ready while it has work that nobody accepted
	default:
		t.Work.Rollbacks = t.Work.Rollbacks[1:]
		s.Reply(workflow.Origin{Thread: s.Issue.Thread(s.Run, t)},
			step.Refuse("`%s` could not be rolled back, so it keeps its work. %s", t.Workspace.Branch, e.Failure.Cause))
	}
}

// recordRollback records that t's branch is back where it started.
func recordRollback(s *step.Step, t *state.Task, e job.RolledBack) {
	t.Work.Rollbacks = t.Work.Rollbacks[1:]
	t.Work.Placeholder, t.Work.Unpushed, t.Work.Obsolete = e.Placeholder, nil, t.Over()
	if t.Work.Placeholder == rollbackCommit(t) {
		t.Work.Placeholder = "" // the commit is not its own to replace
	}
	if s.Run.WorkspaceOf(t).Pull.State != workflow.PullClosed || !t.Over() || t.FollowsUp() {
		task.SetHead(s, t, e.Placeholder)
	}
	if s.Run.Single() || t.FollowsUp() && t.OnIntegration() {
		s.Run.Integration.Delivers = rollbackCommit(t) != s.Run.Integration.Start
	}
	if t.Over() {
		return
	}
	t.Output.Changes, t.Output.Summary = nil, ""
	if t.State().UnderWay() {
		task.Advance(s, t)
	}
}

func startPrepare(s *step.Step, t *state.Task) {
	r := s.Run
	prepare := job.Prepare{Ticket: s.Ticket(t), Start: r.Integration.Start, Branch: t.Workspace.Branch, Base: t.Workspace.Base,
		DeliversTo: r.Workspace.Base, Message: s.Message(t, 0, t.Plan.Title)}
	switch {
	case t.Updates():
		prepare.Head, prepare.TargetMerge, prepare.Pieces = r.Integration.Head.Commit, run.TargetMergeFor(r, t), r.ResolutionsFor(t)
		prepare.Message = run.UpdateMessage(s, t)
		if r.LandsMore() {
			prepare.Within, _ = r.Landed()
		}
	case t.OnIntegration():
		prepare.Head, prepare.Placeholder = r.Integration.Head.Commit, r.Integration.Placeholder
	default:
		prepare.Start, prepare.Pieces = cmp.Or(r.Integration.From, r.Integration.Start), r.BaselinePieces(t)
		t.Work.Target = r.Target.Commit
	}
	s.StartJob(prepare)
	if t.Plan.HasAgent() {
		run.ReadIssue(s)
	}
}

// OnPrepared records t's baseline. For an update, making the branch was all of its work.
func OnPrepared(s *step.Step, t *state.Task, j *state.Job, e job.Prepared) {
	t.Work.Target = cmp.Or(e.MergedTarget.Merged, t.Work.Target)
	if e.Baseline != "" {
		t.Work.Baseline = e.Baseline
		task.SetHead(s, t, e.Head)
		if e.Head != e.Baseline && !t.Updates() {
			t.Work.Placeholder = e.Head
		}
		if t.FollowsUp() {
			takeBranch(s.Run, t, e.Baseline)
		}
		s.Run.Delivery.WantsPull = s.Run.Delivery.WantsPull || s.Run.OnIntegration() && !s.Run.Ended() && e.Head != s.Run.Integration.Start
	}
	switch {
	case t.Updates() && t.Started() && t.Over() && t.Shares(): // nothing is taken back there
		run.RecordTargetMerge(s, e.MergedTarget)
	case t.Updates() && t.Started() && t.Over():
		task.AddRollback(s, t, workflow.Origin{}, false) // it was called off too late to keep the merge from being pushed
	case t.Updates() && t.Started():
		run.RecordTargetMerge(s, e.MergedTarget)
		t.Pass("") // like any merge of results, an update has no review of its own
		task.Decide(s, t, workflow.Decision{Verdict: workflow.Accept, At: s.Now, Commit: t.Work.Head.Commit})
	case t.State() != state.Working:
		t.Work.Obsolete = t.Over() // it was decided or held meanwhile, and nothing was done on the branch
	case e.Failure != nil:
		task.Hold(s, t, e.Failure)
	case j.Then != nil:
		task.SetStatus(s, t, state.StatusHalted(*j.Then))
	case e.Clash != nil:
		run.AwaitConflict(s, t, run.ConflictFor(s, *e.Clash, t))
	default:
		task.Advance(s, t)
	}
}

// takeBranch records the tip on which a follow-up starts. One that starts afresh has the first
// task's baseline for its own.
func takeBranch(r *state.Run, t *state.Task, tip workflow.Commit) {
	t.Work.StartedOn = tip
	if len(t.Work.Rollbacks) == 0 {
		return
	}
	t.Work.Baseline = r.Tasks[0].Work.Baseline
	if t.Work.Rollbacks[0].Discard == tip {
		t.Work.StartedOn = t.Work.Baseline
	}
}

// startTaskUpdate has an undecided task take the target branch into its own. Its baseline moves along, so that its
// diff stays its own.
func startTaskUpdate(s *step.Step, t *state.Task) {
	r := s.Run
	update := job.UpdateTask{
		Ticket: s.Ticket(t), Environment: s.Environment(t), Branch: t.Workspace.Branch, Head: t.Work.Head.Commit,
		Resolver: s.ResolverTurn(t, []*state.Task{t}, ""), Message: run.UpdateMessage(s, t),
	}
	switch {
	case r.OnPersonsPull():
		update.Target, update.CI, update.Message.SkipsCI = r.Workspace.Base, r.CIGuard(t), true
	case t.OnIntegration():
		update.TargetMerge = run.TargetMergeFor(r, t)
	default:
		update.Target, update.Base, update.Baseline, update.Pieces = r.Workspace.Base, t.Workspace.Base, t.Work.Baseline, r.BaselinePieces(t)
		update.CI, t.Work.Target = r.CIGuard(t), r.Target.Commit
	}
	s.StartJob(update)
}

// OnTaskUpdated records t's new baseline and head.
func OnTaskUpdated(s *step.Step, t *state.Task, j *state.Job, e job.TaskUpdated) {
	r := s.Run
	t.Work.Target = cmp.Or(e.MergedTarget.Merged, t.Work.Target)
	t.Work.UpdateDue = e.Failure != nil || e.Clash != nil // it tries again afterwards
	if r.OnPersonsPull() {
		recordMergeForPerson(t, &e)
	}
	if e.Head != "" && t.AcceptedCommit() == "" {
		t.Work.Baseline, t.Output.Changes, t.Work.CIWait = e.Baseline, e.Changes, e.CIWait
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
	afterStep(s, t, j, e.Failure)
	if e.Clash != nil && t.State() == state.Queued && t.Work.UpdateDue {
		run.AwaitConflict(s, t, run.ConflictFor(s, *e.Clash, t))
	}
}

// recordMergeForPerson keeps the person's commit as the baseline. A plain merge is no agent's code, so only a
// resolution is verified, and can make CI wait.
func recordMergeForPerson(t *state.Task, e *job.TaskUpdated) {
	e.Baseline, e.Changes = t.Work.Baseline, nil
	switch {
	case e.Head == "":
	case len(e.Resolved) == 0:
		e.CIWait, t.Route.At = nil, len(t.Route.Stages)
	default:
		t.Output.Summary = "An agent has resolved the conflicts in " + strings.Join(lists.Map(e.Resolved, textutil.Ticked), ", ") + "."
	}
}
