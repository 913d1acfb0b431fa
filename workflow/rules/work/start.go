package work

import (
	"cmp"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/rules/run"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// admitsNew reports whether a task that has not started may start.
func admitsNew(r *state.Run, t *state.Task) bool {
	if t.FollowsUp() {
		return r.Halt == "" && r.Hold == nil && (r.UpdateMayStart() || r.OwnDecided() && r.BranchIsFree())
	}
	// A hold on the integration branch alone leaves the tasks free to go on.
	held := r.Hold != nil && (r.Integration.Start == "" || r.Hold.Reason == workflow.BaseRewritten) || r.Hold.NeedsApprover()
	return r.Position.MayStart && r.Decision == nil && r.Halt == "" && !held
}

// StartTasks fills the free places, first with the tasks that have already started.
func StartTasks(s *step.Step) {
	r := s.Run
	waiting := lists.Keep(r.Tasks, func(t *state.Task) bool {
		return t.State() == state.Queued && t.Job() == nil && (t.Started() && len(t.Work.Rollbacks) == 0 || !t.Started() && admitsNew(r, t)) && !r.AwaitsUpdate(t)
	})
	if len(waiting) == 0 || r.Ended() || r.Pending != nil {
		return
	}
	if r.Integration.Start == "" {
		run.Begin(s)
		return
	}
	places := r.Plan.MaxConcurrency
	if waiting[0].OnIntegration() && !r.LandsMore() {
		places = 1
	}
	places -= len(lists.Keep(r.Tasks, func(t *state.Task) bool { return t.Job() != nil && t.Job().Kind != job.KindFor[job.RollBack]() }))
	waiting = append(lists.Keep(waiting, (*state.Task).Started), lists.Keep(waiting, func(t *state.Task) bool { return !t.Started() })...)
	for _, t := range waiting[:max(0, min(places, len(waiting)))] {
		task.SetStatus(s, t, state.StatusWorking)
		switch {
		case t.Started() && t.Work.UpdateDue && !t.PushesFirst():
			startTaskUpdate(s, t)
		case t.Started() && t.Role() != "" && r.Exhausted(t):
			task.Hold(s, t, r.BudgetHold(t))
			defer StartTasks(s) // its place is still free
		case t.Started():
			startWork(s, t)
		default:
			startPrepare(s, t)
		}
	}
}

// Unblock queues the tasks whose whole upstream is decided.
func Unblock(s *step.Step) {
	s.Run.MarkCleared()
	for _, t := range s.Run.Tasks {
		if t.State() == state.Blocked && s.Run.Unblocked(t) {
			task.SetStatus(s, t, state.StatusQueued)
		}
	}
}

func startPrepare(s *step.Step, t *state.Task) {
	r := s.Run
	prepare := job.Prepare{Ticket: s.Ticket(t), Start: r.Integration.Start, Branch: t.Workspace.Branch, Base: t.Workspace.Base, Message: s.Message(t, 0, t.Plan.Title)}
	switch {
	case t.Updates():
		prepare.Head, prepare.TargetMerge, prepare.Pieces = r.Integration.Head.Commit, run.TargetMergeFor(r, t), r.ResolutionsFor(t)
		if r.LandsMore() {
			prepare.Within, _ = r.Landed()
		}
	case t.OnIntegration():
		prepare.Head = r.Integration.Head.Commit
	default:
		prepare.Start, prepare.Pieces = cmp.Or(r.Integration.From, r.Integration.Start), r.BaselinePieces(t)
		t.Work.Target = r.Target.Commit
	}
	s.StartJob(prepare)
}

func OnPrepared(s *step.Step, t *state.Task, job *state.Job, e job.Prepared) {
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
		s.Run.Delivery.WantsPull = s.Run.Delivery.WantsPull || s.Run.OnIntegration() && !s.Run.Ended()
	}
	switch {
	case t.Updates() && t.Started() && t.Over() && t.Shares(): // nothing is taken back there
		run.RecordTargetMerge(s, e.MergedTarget)
	case t.Updates() && t.Started() && t.Over():
		task.AddRollback(s, t, workflow.Origin{}, false) // it was called off too late to keep the merge from being pushed
	case t.Updates() && t.Started():
		run.RecordTargetMerge(s, e.MergedTarget)
		updated(s, t)
	case t.State() != state.Working:
		t.Work.Obsolete = t.Over() // it was decided or held meanwhile, and nothing was done on the branch
	case e.Failure != nil:
		task.Hold(s, t, e.Failure)
	case job.Then != nil:
		task.SetStatus(s, t, state.StatusHalted(*job.Then))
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

// updated accepts an update. Like any merge of results, it has no review of its own.
func updated(s *step.Step, t *state.Task) {
	t.Pass("")
	task.Decide(s, t, workflow.Decision{Verdict: workflow.Accept, At: s.Now, Commit: t.Work.Head.Commit})
}

func OnRolledBack(s *step.Step, t *state.Task, e job.RolledBack) {
	for _, snapshot := range e.Snapshots {
		task.AnnounceSnapshot(s, t, t.Workspace.Branch, snapshot, false)
	}
	if t.AcceptedCommit() != "" {
		return // a merge accepted the old head meanwhile
	}
	if e.Failure != nil && !t.Over() && !s.Run.Ended() {
		task.Hold(s, t, e.Failure) // the chore stays, for /continue
		return
	}
	if e.Failure != nil && t.FollowsUp() && !s.Run.Ended() {
		run.Hold(s, e.Failure) // the delivery is not ready while it has work that nobody accepted
		return
	}
	t.Work.Rollbacks = t.Work.Rollbacks[1:]
	if e.Failure != nil {
		s.Reply(workflow.Origin{Thread: s.Issue.Thread(s.Run, t)},
			step.Refuse("`%s` could not be rolled back, so it keeps its work. %s", t.Workspace.Branch, e.Failure.Cause))
		return
	}
	t.Work.Placeholder, t.Work.Unpushed, t.Work.Obsolete = e.Placeholder, nil, t.Over()
	if t.Work.Placeholder == task.RollbackCommit(t) {
		t.Work.Placeholder = "" // the commit is not its own to replace
	}
	if s.Run.WorkspaceOf(t).Pull.State != workflow.PullClosed || !t.Over() || t.FollowsUp() {
		task.SetHead(s, t, e.Placeholder)
	}
	if s.Run.Single() || t.FollowsUp() {
		s.Run.Integration.Delivers = task.RollbackCommit(t) != s.Run.Integration.Start
	}
	if t.Over() {
		return
	}
	t.Output.Changes, t.Output.Summary = nil, ""
	if t.State().UnderWay() {
		task.Advance(s, t)
	}
}
