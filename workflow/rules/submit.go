package rules

import (
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/effect"
	"sluice/workflow/event"
	"sluice/workflow/plan"
	"sluice/workflow/rules/run"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

func onSubmitted(s *step.Step, e event.Submitted) {
	i, o := s.Issue, e.Origin
	if o.Gesture == workflow.ByEditing && !o.Writer || !s.Admit(o) {
		return
	}
	if faults := faultsUnderRules(i, e); len(faults) > 0 {
		e.Plan, e.Faults = nil, faults
	}
	switch {
	case e.DryRun:
		s.Emit(effect.Report{To: o.By, Faults: e.Faults, Plan: e.Plan, DryRun: true})
		s.Acknowledge(o)
	case e.Resume:
		resumeRun(s, e)
	case i.Live() != nil && e.Resubmit.Mention && i.Live().Decision == nil:
		s.Run = i.Live()
		s.Reply(o, step.Refuse("This issue already has a live run, so your mention started nothing. To reach one of its tasks, give a command.").
			Try(e.Resubmit.Alternatives()...))
	case i.Live() != nil:
		s.Run = i.Live()
		s.Reply(o, stillLive(s))
	case len(e.Faults) > 0:
		if o.Gesture != workflow.ByLabel || !slices.Equal(e.Faults, i.Faults) {
			s.Emit(effect.Report{To: o.By, Faults: e.Faults})
		}
		i.Faults, i.Resubmit, i.Closed = e.Faults, e.Resubmit, false
	default:
		startRun(s, e)
		s.Acknowledge(o)
	}
}

// faultsUnderRules lists the repository's rules that a valid workflow could not run within.
func faultsUnderRules(i *state.Issue, e event.Submitted) []plan.Fault {
	if e.Plan == nil {
		return nil
	}
	last := i.Latest()
	carried := func(t *state.Task) bool { return e.Resume && last != nil && last.Carries(t.ID) != nil }
	obstacles := e.Rules.Obstacles(i.NextRun(e.Plan, e.Rules.Rules()).ForeseenWork(carried))
	return lists.Map(obstacles, func(obstacle string) plan.Fault { return plan.Fault{Message: obstacle} })
}

func onRulesRead(s *step.Step, e event.RulesRead) {
	if s.Enter(e.Run) {
		s.Run.Rules = e.Rules
	}
}

func stillLive(s *step.Step) *step.Refusal {
	const orResume = "Or edit the workflow and say `/submit --resume`, which ends the run and keeps what was accepted."
	if s.Run.Decision != nil && !s.Run.LacksDelivery() {
		return step.Refuse("This issue's run is not over: merge or close its delivery pull request first, then submit again. " + orResume).
			Try(step.SubmitResume)
	}
	return step.Refuse("This issue already has a live run, and can have only one. To start afresh, cancel it first. "+orResume).
		Try(step.CancelWorkflow, step.SubmitResume)
}

func startRun(s *step.Step, e event.Submitted) {
	s.Issue.Faults, s.Issue.Resubmit = nil, command.Command{}
	r := s.Issue.AddRun(e.Plan, e.Rules.Rules(), e.Background, state.Submission{By: e.Origin.By, At: e.Origin.At})
	s.Run = r
	s.TellOfGaps(e.Origin, e.Background.Comments)
	if r.Plan.Queue == "" {
		r.Position.MayStart = true
	} else {
		s.Emit(effect.Arrival{Queue: r.Plan.Queue, Member: workflow.Member{Issue: s.Issue.Number, Run: r.Name, At: r.Submission.At}})
	}
}

// cannotResume says why a submission cannot go on from the current run.
func cannotResume(s *step.Step, e event.Submitted) *step.Refusal {
	last := s.Run
	switch {
	case last == nil:
		return step.Refuse("This issue has had no run, so there is none to resume.").Try(step.Submit)
	case !last.Ended() && !s.Run.MayDecide(e.Origin):
		return s.RefuseNonApprover()
	case last.Integration.Discard:
		return step.Refuse("The work of run %s was discarded, so there is nothing to go on from.", last.Name).Try(step.Submit)
	case len(e.Faults) == 0 && !last.LeavesWork(e.Plan):
		return step.Refuse("Every task of the workflow is already accepted, so nothing would run. Add a task with a new id, and say `/submit --resume` again.")
	}
	return nil
}

// resumeRun ends the last run, and starts one that skips what that accepted.
func resumeRun(s *step.Step, e event.Submitted) {
	last, o := s.Issue.Latest(), e.Origin
	s.Run = last
	if refused := cannotResume(s, e); refused != nil {
		s.Reply(o, refused)
		return
	}
	if len(e.Faults) > 0 {
		s.Emit(effect.Report{To: o.By, Faults: e.Faults, Resume: true})
		return
	}
	if !last.Ended() {
		run.End(s, o)
		startWhatIsDue(s)
	}
	startRun(s, e)
	s.Run.Submission.Resumes = last.Name
	if !last.CarriesAll(e.Plan) { // or it would be decided before it has begun, with nothing to deliver
		run.CarryOver(s, last)
	}
	s.Acknowledge(o)
}
