package workflow

import (
	"slices"

	"sluice/workflow/command"
)

// A decision covers only what its author could have seen.

// unseen refuses an act that was about something other than the given head.
func unseen(o Origin, what string, head Head, also Commit) *refusal {
	switch {
	case o.Commit != "" && o.Commit != head.Commit && o.Commit != also:
		return refuse("That was about commit `%s`, but %s is now at `%s`, so nothing was accepted. Look at the new commit first.",
			o.Commit.Short(), what, head.Commit.Short())
	case o.Commit == "" && o.At.Before(head.At) && head.Previous != "":
		return refuse("You wrote that when %s was at commit `%s`, but `%s` has arrived since, so nothing was accepted. "+
			"Look at the new commit first.", what, head.Previous.Short(), head.Commit.Short())
	case o.Commit == "" && o.At.Before(head.At):
		return refuse("You wrote that before %s had commit `%s`, so nothing was accepted. Look at it first.", what, head.Commit.Short())
	}
	return nil
}

// unseenOf refuses to accept a head of t that the order's author could not have seen.
func (s *step) unseenOf(t *Task, o Order) *refusal {
	if !t.Started() || t.busy() && o.Origin.Commit == "" {
		return nil // with -k or -p its author takes whatever there will be
	}
	var tip Commit
	if s.run.Direct(t) {
		tip = s.run.Head.Commit // other tasks may have moved the shared branch past its commit
	}
	return unseen(o.Origin, t.named(), t.Head, tip)
}

// unseenOfRun refuses to accept a workflow that holds anything the order's author could not have seen.
func (s *step) unseenOfRun(o Order) *refusal {
	r := s.run
	if o.Command.Name != command.Accept {
		return nil
	}
	// A bare /accept may have been meant for the last task, which somebody else has just decided.
	switch bare := o.Origin.Commit == "" && !o.Command.Workflow; {
	case bare && !r.AtGate:
		return refuse("Every task is decided, but the workflow does not wait for review, so nothing was accepted.")
	case bare && o.Origin.At.Before(r.GateAt):
		return refuse("You wrote that before the workflow came to its gate at commit `%s`, so nothing was accepted.", r.Head.Commit.Short())
	case r.AtGate, o.Origin.Commit != "" && !o.Command.Workflow, r.OnIntegration() && !slices.ContainsFunc(r.Tasks, (*Task).busy):
		return unseen(o.Origin, "the workflow", r.Head, "")
	}
	o.Origin.Commit = "" // it names one pull request's commit, and says nothing of the others
	for _, t := range keep(r.Tasks, undecided) {
		if refused := s.unseenOf(t, o); refused != nil {
			return refused
		}
	}
	return nil
}
