package workflow

import "slices"

// Lost stands for the outcome of a job that has ended without one that could be handled.
// The job counts as failed, so that nothing waits for it for ever.
type Lost struct {
	Ticket
	Hold Hold `json:"hold"`
}

func (e Lost) apply(s *step) {
	if e.Ticket == s.plannerTicket() {
		Studied{Ticket: e.Ticket, Failure: &e.Hold}.apply(s)
	} else if r := s.issue.Run(e.Subject.Run); r != nil {
		if failure := r.failureOf(e.Ticket, &e.Hold); failure != nil {
			failure.apply(s)
		}
	}
}

// failureOf is the outcome with which the job would have failed, or nil if nothing waits for it.
func (r *Run) failureOf(ticket Ticket, hold *Hold) Event {
	t, id := r.Task(ticket.Subject.Task), ticket.Job
	own := t != nil && t.Job != nil && t.Job.ID == id
	switch {
	case own && t.Job.Kind == Preparing:
		return Prepared{Ticket: ticket, Hold: hold}
	case own && t.Job.Kind == Tidying:
		return Tidied{Ticket: ticket, Hold: hold}
	case own && t.Refreshing && t.Job.Role == "":
		return Refreshed{Ticket: ticket, Hold: hold}
	case own:
		return Worked{Ticket: ticket, Failure: hold}
	case t != nil && slices.ContainsFunc(t.Asides, func(a Aside) bool { return a.Job == id }):
		return Consulted{Ticket: ticket, Failure: hold}
	case slices.ContainsFunc(r.Conflicts, func(c *Conflict) bool { return c.Job == id }):
		return Resolved{Ticket: ticket, Hold: hold}
	case slices.ContainsFunc(r.Red, func(red *Red) bool { return red.Job == id && red.Quiet }):
		return CIRead{Ticket: ticket, Outdated: true} // nothing has said that CI fails
	case slices.ContainsFunc(r.Red, func(red *Red) bool { return red.Job == id }):
		return CIRead{Ticket: ticket, Failures: []CIFailure{{Name: "CI", Output: "Its output could not be read. " + hold.Cause}}}
	case r.Verifying != nil && r.Verifying.Ticket == ticket:
		return Verified{Ticket: ticket, Failure: hold}
	case r.Approval.Job == id:
		return ReviewsRead{Ticket: ticket, Hold: hold}
	case r.Probe == id:
		return Probed{Ticket: ticket, Hold: hold}
	case r.Job != id:
		return nil
	case r.Ended() && !slices.ContainsFunc(r.Tasks, r.usesBranches):
		return Swept{Ticket: ticket}
	case r.Start == "":
		return Begun{Ticket: ticket, Hold: hold}
	}
	return Landed{Ticket: ticket, Hold: hold}
}
