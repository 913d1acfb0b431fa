package workflow

import (
	"fmt"
	"slices"
	"strings"
)

// advance takes t to whatever its route has next.
func (s *step) advance(t *Task) {
	if !s.run.Direct(t) || s.run.Single() {
		s.run.retire(s.run.pullOf(t), PullClosed)
	}
	switch stage := t.CurrentStage(); {
	case !t.Started():
		s.move(t, Blocked)
	case s.run.Pending != nil: // the workflow's decision comes before anything automatic
		s.move(t, Queued)
	case len(t.OpenForms()) > 0:
		s.move(t, Asking)
	case len(t.Chores) > 0 || t.Refreshing:
		s.move(t, Queued)
	case stage == nil || stage.Kind == GateStage:
		s.arrive(t)
	case stage.Kind == LoopStage:
		s.advanceLoop(t)
	default:
		s.move(t, Queued)
	}
}

// arrive brings t to a gate: a stage's, or its own at the end of the route.
func (s *step) arrive(t *Task) {
	if last := t.lastAgentStage(); len(t.Notes) > 0 && last >= 0 {
		t.returnTo(last) // somebody spoke after the agent's last turn
		s.advance(t)
		return
	}
	if t.Plan.RequirePreview && !t.Revised && !s.previewReady(t) {
		return
	}
	if gate := s.gateFor(t); gate != "" {
		s.move(t, Review)
		t.Gate = gate
	} else {
		s.decide(t, Decision{Verdict: Accept, At: s.now, Commit: t.Head.Commit})
	}
}

// gateFor says why t must wait for review, if it must.
func (s *step) gateFor(t *Task) Gate {
	r := s.run
	switch {
	case t.CurrentStage() != nil:
		return GateOfStage
	case t.Revised:
		return GateRevised
	case t.ZeroOutput() && !r.Plan.Shared:
		return GateZeroOutput
	case slices.ContainsFunc(t.LeftOut, LeftOut.Lost):
		return GateLoss
	case t.Account.ReviewRequest != "":
		return GateRequested
	case slices.ContainsFunc(t.Criteria(), func(c Criterion) bool { return c.Status != Met }):
		return GateCriteria
	case t.Plan.Gated || r.Single() && r.Plan.Gated:
		return GateSetting
	}
	return ""
}

// stageIndex finds a stage by its name in any letter case, or returns -1.
func (t *Task) stageIndex(name string) int {
	return slices.IndexFunc(t.Plan.Stages, func(stage Stage) bool { return strings.EqualFold(stage.Name, name) })
}

// lastAgentStage finds the nearest stage with an agent before the current one, or returns -1.
func (t *Task) lastAgentStage() int {
	for n := t.Stage - 1; n >= 0; n-- {
		if t.Plan.Stages[n].HasAgent() {
			return n
		}
	}
	return -1
}

// feedbackStage is where a person's words go. From the end of the route that is the first
// agent, so that every check runs again, or an earlier stage that a takeover has skipped.
func (t *Task) feedbackStage() int {
	switch stage := t.CurrentStage(); {
	case stage == nil:
		first := max(0, slices.IndexFunc(t.Plan.Stages, Stage.HasAgent))
		skipped := slices.IndexFunc(t.Stages[:first], func(p StageProgress) bool { return p.Result != StagePassed })
		if skipped >= 0 && len(t.Sessions) == 0 { // only a fresh session hears of feedback that went to another stage
			return skipped
		}
		return first
	case stage.HasAgent():
		return t.Stage
	case stage.ReturnTo != "":
		return t.stageIndex(stage.ReturnTo)
	case t.lastAgentStage() >= 0:
		return t.lastAgentStage()
	case stage.Kind == GateStage:
		return 0
	}
	return t.Stage
}

// returnTo goes back to a stage. What passed from there on, and what the agent claimed, was
// about work that is going to change.
func (t *Task) returnTo(stage int) {
	if stage != t.Stage {
		t.Unfinished = nil // the earlier stage takes the work up as it is
	}
	t.Stage, t.Account.Claims = stage, nil
	for n := stage; n < len(t.Stages); n++ {
		progress := &t.Stages[n]
		if progress.Result == StagePassed {
			progress.Result, progress.By = "", ""
		}
		progress.Loop.Assignment, progress.Loop.Idle = "", 0
	}
}

func (t *Task) renewAttempts() {
	for n := range t.Stages {
		t.Stages[n].Runs = 0
	}
}

// pass marks the current stage as passed and goes to the next.
func (t *Task) pass(output string) {
	progress := &t.Stages[t.Stage]
	progress.Result, progress.Commit, progress.Output = StagePassed, t.Head.Commit, output
	t.Stage++
}

// note keeps something for the agent of t's current stage. A command has no use for it.
func (s *step) note(t *Task, note Note) {
	if stage := t.CurrentStage(); stage != nil && stage.HasAgent() {
		s.keepNote(t, note)
	}
}

func (s *step) keepNote(t *Task, note Note) *Note {
	note.ID = s.nextID()
	t.Notes = append(t.Notes, note)
	return &note
}

// keptFailures is how many failed runs of a stage the arbiter gets to read.
const keptFailures = 5

// failCheck handles a command that failed or never ended. It returns the hold, or nil if the
// task went back for another attempt.
func (s *step) failCheck(t *Task, failure *Hold) *Hold {
	stage, progress := t.CurrentStage(), &t.Stages[t.Stage]
	progress.Result, progress.Commit, progress.Output = StageFailed, t.Head.Commit, failure.Output
	progress.Failures = appendLast(progress.Failures, failure.Output, keptFailures)
	progress.Runs++
	switch {
	case stage.ReturnTo == "":
		return failure
	case progress.Runs >= stage.Attempts:
		return &Hold{Reason: RetriesExhausted, Output: failure.Output, Hosts: failure.Hosts,
			Cause: fmt.Sprintf("Stage `%s` failed on attempt %d of %d. %s", stage.Name, progress.Runs, stage.Attempts, failure.Cause)}
	}
	t.returnTo(t.stageIndex(stage.ReturnTo))
	s.note(t, Note{Text: failedCheckText(stage, failure)})
	return nil
}
