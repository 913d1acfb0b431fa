package rules

import (
	"sluice/workflow/rules/ahead"
	"sluice/workflow/rules/commands"
	"sluice/workflow/rules/mention"
	"sluice/workflow/rules/run"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/rules/work"
	"sluice/workflow/state"
)

// startWhatIsDue does whatever has become possible. It runs after every event, so no other rule has
// to know what its change sets off. The order matters: people's waiting commands go before anything automatic.
func startWhatIsDue(s *step.Step) {
	for _, t := range s.Run.Tasks {
		commands.CarryOutPending(s, t)
	}
	commands.CarryOutPendingOnRun(s)
	work.PauseDelayed(s)
	for _, t := range s.Run.Tasks {
		if t.State() == state.Queued && t.Started() && t.Job() == nil {
			task.Advance(s, t) // it may have been waiting for a decision that was called off
		}
	}

	if s.Run.OnPersonsPull() {
		startOnPersonsPull(s)
		return
	}

	// These change the state, and so come before anything is started on the strength of it.
	run.DropStaleRepairs(s)
	run.DropStaleFailure(s)
	run.HoldForTarget(s)
	run.FinishReplay(s)
	work.Unblock(s)
	run.Conclude(s)
	ahead.DropStale(s)
	task.AnnounceUnpushed(s)

	// These start jobs. Of two that lock the same branch, the earlier one here gets it.
	run.DeleteUnusedBlobs(s) // a task that has a job keeps all its blobs, so this goes first
	work.StartRollbacks(s)
	run.StartResolvers(s)
	work.StartReleases(s)
	work.StartTasks(s)
	ahead.Start(s)
	run.StartLanding(s)
	run.StartProbe(s)
	run.StartLinearize(s)
	run.StartRepairs(s)
	run.StartVerify(s)
	run.StartReviews(s)
	run.StartOwners(s)
	run.StartCleanup(s)
}

// startOnPersonsPull leaves out all that a delivery needs, so nothing happens to the person's branch unasked.
func startOnPersonsPull(s *step.Step) {
	work.Unblock(s)
	mention.Conclude(s)
	task.AnnounceUnpushed(s)

	run.DeleteUnusedBlobs(s)
	work.StartRollbacks(s)
	work.StartReleases(s)
	mention.StartAppend(s)
	work.StartTasks(s)
	run.StartOwners(s)
	run.StartCleanup(s)
}

// startResumingRun lets a run begin that was waiting for the current, earlier one to come to rest.
func startResumingRun(s *step.Step) {
	earlier, latest := s.Run, s.Issue.Latest()
	if latest != earlier && latest.Integration.Start == "" && !latest.Archived {
		s.Run = latest
		startWhatIsDue(s)
		s.Run = earlier
	}
}
