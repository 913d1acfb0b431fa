package workflow

import (
	"slices"

	"sluice/textutil"
)

// Ignores reports whether an act would change nothing and get no answer, so that the caller
// need not look anything up for it.
func (i *Issue) Ignores(o Origin) bool {
	switch last := i.Latest(); {
	case slices.Contains(i.Heard, o.ID):
		return true
	case o.Gesture == ByLabel:
		// Opening a labelled issue is reported twice, and the second report can come late.
		return last != nil && (!last.Ended() || !o.At.After(last.EndedAt))
	}
	return o.Gesture == ByEditing && len(i.Faults) == 0
}

// admit reports whether an act is new and comes from a writer.
func (s *step) admit(o Origin) bool {
	if s.issue.Ignores(o) {
		return false
	}
	if !o.Writer {
		s.reply(o, turnAway("Only people with write access to this repository can steer Sluice, so nothing was done. "+
			"You can read everything here, and a writer can act on it."))
		return false
	}
	s.issue.Heard = append(s.issue.Heard, o.ID)
	return !s.mayBeRepeat(o)
}

// mayDecide reports whether the person may decide and answer in the current run.
func (s *step) mayDecide(o Origin) bool { return s.run.mayDecide(o) }

func (r *Run) mayDecide(o Origin) bool {
	approvers := r.Plan.Policy.Approvers
	return o.Writer && (len(approvers) == 0 || hasLogin(approvers, o.By))
}

// needsApprover reports whether lifting the hold amounts to a decision.
func (h *Hold) needsApprover() bool {
	return h != nil && (h.Reason == UpstreamCancelled || h.Reason == UnauthorizedGesture || h.Reason == StateRestored)
}

func (s *step) notApprover() *refusal {
	return turnAway("Only this repository's approvers (%s) decide and answer, so nothing was done. It is read-only for you.",
		textutil.Listed(s.run.Plan.Policy.Approvers, "and"))
}

// turnAway refuses a person who lacks a right. Nobody is told that twice.
func turnAway(format string, args ...any) *refusal {
	refused := refuse(format, args...)
	refused.once = true
	return refused
}
