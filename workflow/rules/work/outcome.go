package work

import (
	"fmt"
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/prompt"
	"sluice/workflow/rules/commands"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// OnWorked records what a step did, also one that was killed or came too late, and then takes the task on.
func OnWorked(s *step.Step, t *state.Task, j *state.Job, e job.Worked) {
	cutShort := e.Interrupted && !j.Killed // nobody asked for that, so the step goes on elsewhere
	j.Killed = j.Killed || cutShort
	pushedOver := keepPersonsPush(s, t, j, &e)
	unpushed, summary := t.Work.Unpushed, t.Output.Summary
	recordFiles(s, t, j, e)
	t.Agent.ListBlobs(e.Blobs()...)
	if unpushed != nil && t.Work.Unpushed != unpushed { // another commit has replaced it, and it is stored no longer
		t.Work.Unfinished = lists.Without(t.Work.Unfinished, unpushed.Commit)
	}
	t.Output.RefusedHosts = lists.Union(t.Output.RefusedHosts, e.RefusedHosts...)
	t.Output.Unfetched = workflow.Unfetched(t.Output.Unfetched, e.Fetches...)
	if t.Over() {
		return
	}
	recordWorkspace(s, t, j, e)
	if j.Killed && !cutShort && e.Failure != nil && e.Unpushed == nil && e.Snapshot == nil {
		e.Failure = nil // being stopped is no failure of its own
	}
	if e.Afresh && e.Reached {
		replaceSession(s, t, j)
	}
	startedAfresh := j.Role.Authors() && recordTurn(t, j, e)
	if !e.Released {
		task.WithdrawForm(t, true)
	}
	var hold *workflow.Hold
	switch {
	case t.State() != state.Working: // held or stopped from outside while it worked
		return
	case startedAfresh:
	case e.Unpushed.IsFlagged() && !unpushed.IsFlagged(): // a person is called only if the secret stays
		hold = returnSecret(s, t, j, e.Failure)
	case e.Failure != nil:
		hold = fail(s, t, j, e)
	case j.Killed:
		task.InstructStage(s, t, prompt.InterruptedText)
	case pushedOver && !j.Role.Authors(): // what passed is no longer the head, so the command or the review runs again
	default:
		stage := t.Route.At
		hold = succeed(s, t, j, e)
		if j.Role.Authors() && t.Route.At > stage {
			replyInThreads(s, t)
			answerLaterMention(s, t, e, summary)
		}
	}
	if e.Failure != nil || cutShort {
		task.DropPendingAccepts(s, t)
	}
	afterStep(s, t, j, hold)
}

// keepPersonsPush reports whether a person moved the branch under a step that committed nothing.
// If the step has not noticed, its outcome is put right, so that the head does not move back.
func keepPersonsPush(s *step.Step, t *state.Task, j *state.Job, e *job.Worked) bool {
	r := s.Run
	if e.Committed || e.Head == "" {
		return false
	}
	if j.Pushed && e.Head == e.From && t.Work.Head.Commit != e.From && r.OwnsHead(t) {
		e.Head, e.Changes, e.Delivers = t.Work.Head.Commit, t.Output.Changes, r.Integration.Delivers
	}
	return e.Head != e.From
}

// afterStep goes on from a step. The commands that waited for it come before anything automatic.
func afterStep(s *step.Step, t *state.Task, j *state.Job, hold *workflow.Hold) {
	switch {
	case hold != nil:
		task.Hold(s, t, hold)
	case j.Then != nil:
		task.SetStatus(s, t, state.StatusHalted(*j.Then))
	case len(t.Pending) > 0:
		task.SetStatus(s, t, state.StatusHalted(state.Halted{Halt: state.HaltPaused})) // so that they find it at rest
		commands.CarryOutPending(s, t)
		if t.State() == state.Paused {
			task.Advance(s, t)
		}
	default:
		task.Advance(s, t)
	}
}

// fail handles a step that went wrong. It returns the hold, or nil if the route has a way on.
func fail(s *step.Step, t *state.Task, j *state.Job, e job.Worked) *workflow.Hold {
	hold := *e.Failure
	switch {
	case hold.Monthly:
	case hold.Reason == workflow.BudgetExhausted && s.Run.Exhausted(t):
		return s.Run.BudgetHold(t)
	case hold.Reason == workflow.BudgetExhausted: // the budget has been raised since its agent was refused a call
		task.InstructStage(s, t, prompt.InterruptedText)
		return nil
	case j.Role == "" && (hold.Reason == workflow.CheckFailed || hold.Reason == workflow.Timeout):
		return failCheck(s, t, &hold)
	case hold.Reason == workflow.AgentFailed && !e.Reached &&
		slices.ContainsFunc(t.Agent.Instructions, func(i workflow.Instruction) bool { return i.Feedback }):
		hold.Reason = workflow.DispatchFailed
	}
	return &hold
}

// returnSecret has an agent take out a secret that GitHub has found. It returns the hold if there is no such agent.
func returnSecret(s *step.Step, t *state.Task, j *state.Job, failure *workflow.Hold) *workflow.Hold {
	switch j.Role {
	case "":
		return failCheck(s, t, failure)
	case workflow.Reviewer:
		return failure
	default:
		task.InstructStage(s, t, prompt.SecretFound(failure))
		return nil
	}
}

// keptFailures is how many failed runs of a stage the arbiter gets to read.
const keptFailures = 5

// failCheck handles a command that failed or never ended. It returns the hold, or nil if the
// task went back for another attempt.
func failCheck(s *step.Step, t *state.Task, failure *workflow.Hold) *workflow.Hold {
	stage, progress := t.CurrentStage(), &t.Route.Stages[t.Route.At]
	progress.Result, progress.Commit, progress.Output = state.StageFailed, t.Work.Head.Commit, failure.Output
	progress.Failures = lists.AppendLast(progress.Failures, failure.Output, keptFailures)
	progress.Runs++
	switch {
	case stage.ReturnTo == "":
		return failure
	case progress.Runs >= stage.Attempts:
		return &workflow.Hold{Reason: workflow.RetriesExhausted, Output: failure.Output, Hosts: failure.Hosts,
			Cause: fmt.Sprintf("Stage `%s` failed on attempt %d of %d. %s", stage.Name, progress.Runs, stage.Attempts, failure.Cause)}
	}
	t.ReturnTo(t.StageIndex(stage.ReturnTo))
	task.InstructStage(s, t, prompt.FailedCheck(stage, failure))
	return nil
}

// succeed handles a step that ended well. It returns a hold only for a lead or a reviewer with no verdict.
func succeed(s *step.Step, t *state.Task, j *state.Job, e job.Worked) *workflow.Hold {
	if e.Form != nil {
		task.RaiseForm(s, t, e.Form)
	}
	switch {
	case j.Role == "":
		if stage := t.CurrentStage(); stage.Verifies && stage.Text == s.Run.Plan.Verify && !j.Pushed && t.FilesFor("") == "" {
			s.Run.Delivery.Verified = e.Head
		}
		t.Pass(e.Output)
	case j.Role == workflow.Reviewer:
		return recordReview(s, t, j, e)
	case len(t.OpenForms()) > 0 || len(t.Agent.Instructions) > 0 || e.Released:
		// The same agent has more to hear before its step is done.
	case j.Role == workflow.Lead:
		return recordLeadTurn(t, e)
	case j.Role == workflow.LoopWorker:
		recordWorkerTurn(t, e)
	default:
		if t.Pass(e.Output); t.Mention != nil && len(t.Output.Changes) == 0 {
			t.Route.At = len(t.Route.Stages) // a check that fails on the person's own code must not turn an answer into a repair
		}
	}
	return nil
}

// recordLeadTurn takes the lead's verdict. It returns a hold if there was none.
func recordLeadTurn(t *state.Task, e job.Worked) *workflow.Hold {
	loop := &t.Route.Stages[t.Route.At].Loop
	switch {
	case e.Done:
		loop.Report = ""
		t.Pass(e.Output)
	case e.Assignment != "":
		loop.Report, loop.Assignment = "", e.Assignment
	default:
		return &workflow.Hold{Reason: workflow.AgentFailed, Cause: "The lead neither assigned work nor declared the task done.", Output: e.Output}
	}
	return nil
}

// recordWorkerTurn ends a round, and hands its result to the lead.
func recordWorkerTurn(t *state.Task, e job.Worked) {
	loop := &t.Route.Stages[t.Route.At].Loop
	loop.Rounds++
	loop.Idle++
	if loop.Changed {
		loop.Idle = 0
	}
	loop.Assignment, loop.Report, loop.Changed = "", prompt.WorkerReport(*loop, e.Output), false
}
