package step

import (
	"time"

	"sluice/textutil"
	"sluice/workflow"
	"sluice/workflow/plan"
)

// Admit reports whether an act is new and comes from a writer.
func (s *Step) Admit(o workflow.Origin) bool {
	if s.Issue.Ignores(o) {
		return false
	}
	if !o.Writer {
		s.Reply(o, refuseOnce("Only people with write access to this repository can steer Sluice, so nothing was done. "+
			"You can read everything here, and a writer can act on it."))
		return false
	}
	s.Issue.Handled = append(s.Issue.Handled, o.ID)
	return !s.mayBeRepeat(o)
}

// mayBeRepeat turns away an act from before the state was found to be old.
func (s *Step) mayBeRepeat(o workflow.Origin) bool {
	if !o.At.Before(s.Issue.Outdated.At.Truncate(time.Second)) {
		return false
	}
	if o.Gesture != workflow.ByLabel && o.Gesture != workflow.ByEditing {
		s.Reply(o, Refuse("%s, and you did this before that was found. It may have been carried out already, so nothing was done now. "+
			"Do it again if you still want it.", workflow.OlderState))
	}
	return true
}

// MayDecide reports whether the person may decide and answer in the current run.
func (s *Step) MayDecide(o workflow.Origin) bool { return s.Run.MayDecide(o) }

// ReviewsOwn reports whether the person may not accept, because the workflow is their own.
func (s *Step) ReviewsOwn(o workflow.Origin) bool {
	return s.Run.Plan.Policy.SelfReview == plan.SelfNever && s.Run.SubmittedBy(o.By)
}

func (s *Step) RefuseNonApprover() *Refusal {
	return refuseOnce("Only this repository's approvers (%s) decide and answer, so nothing was done. It is read-only for you.",
		textutil.Listed(s.Run.Plan.Policy.Approvers, "and"))
}

// refuseOnce refuses a person who lacks a right. Nobody is told that twice.
func refuseOnce(format string, args ...any) *Refusal {
	refused := Refuse(format, args...)
	refused.once = true
	return refused
}
