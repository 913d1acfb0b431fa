package commands

import (
	"slices"
	"strings"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/event"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// OnTicked counts each checkbox by the rights of whoever changed it. The Submit box sends what the
// comment then shows, less what was ticked without the right.
func OnTicked(s *step.Step, e event.Ticked) {
	t := s.Task(e.Subject)
	if t == nil {
		return
	}
	f := t.Form(e.Form)
	if f == nil {
		return
	}
	submits := e.After.Submit && !e.Before.Submit
	added := lists.Keep(e.After.Ticks, func(tick workflow.Tick) bool { return !slices.Contains(e.Before.Ticks, tick) })
	switch {
	case s.Issue.Ignores(e.Origin):
	case !s.MayDecide(e.Origin):
		f.Void = lists.Union(f.Void, added...)
		f.Redraws++
		if s.Admit(e.Origin) {
			s.Reply(e.Origin, s.RefuseNonApprover())
		} else {
			s.Issue.Handled = append(s.Issue.Handled, e.Origin.ID)
		}
	case !s.Admit(e.Origin):
	case f.State != workflow.FormOpen:
		f.Redraws++
		if submits {
			s.Reply(e.Origin, closed(f))
		}
	default:
		f.Void = lists.Keep(f.Void, func(tick workflow.Tick) bool { return !slices.Contains(added, tick) })
		ticks := e.After.Ticks
		if !submits { // edits can be reported out of order, so only what this one changed counts
			removed := func(tick workflow.Tick) bool {
				return slices.Contains(e.Before.Ticks, tick) && !slices.Contains(e.After.Ticks, tick)
			}
			ticks = lists.Union(slices.DeleteFunc(f.Ticks, removed), added...)
		}
		f.Ticks = lists.Keep(ticks, func(tick workflow.Tick) bool { return f.Has(tick) && !slices.Contains(f.Void, tick) })
		if submits {
			submitTicks(s, t, f, e.Origin)
		}
	}
}

func submitTicks(s *step.Step, t *state.Task, f *workflow.Form, o workflow.Origin) {
	answers := f.Ticked()
	faults := f.FaultsOf(answers)
	if len(faults) == 0 {
		task.CloseForm(s, t, f, o.By, answers)
		return
	}
	f.Redraws++ // clears the Submit box
	s.Reply(o, step.Refuse("Nothing was sent. %s Put that right and tick Submit again, or answer in a comment.", strings.Join(faults, " ")).
		Try(s.AnswerCommand(t, f)))
}
