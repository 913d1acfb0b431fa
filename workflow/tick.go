package workflow

import (
	"slices"
	"strings"
)

// apply counts each box by the rights of whoever changed it. The Submit box sends what the
// comment then shows, less what was ticked without the right.
func (e Ticked) apply(s *step) {
	t := s.task(e.Subject)
	if t == nil {
		return
	}
	f := t.form(e.Form)
	if f == nil {
		return
	}
	submits := e.After.Submit && !e.Before.Submit
	added := keep(e.After.Ticks, func(tick Tick) bool { return !slices.Contains(e.Before.Ticks, tick) })
	switch {
	case s.issue.Ignores(e.Origin):
	case !s.mayDecide(e.Origin):
		f.Void = union(f.Void, added...)
		f.Redraws++
		if s.admit(e.Origin) {
			s.reply(e.Origin, s.notApprover())
		} else {
			s.issue.Heard = append(s.issue.Heard, e.Origin.ID)
		}
	case !s.admit(e.Origin):
	case f.State != FormOpen:
		f.Redraws++
		if submits {
			s.reply(e.Origin, f.closed())
		}
	default:
		f.Void = keep(f.Void, func(tick Tick) bool { return !slices.Contains(added, tick) })
		ticks := e.After.Ticks
		if !submits { // edits can be reported out of order, so only what this one changed counts
			removed := func(tick Tick) bool {
				return slices.Contains(e.Before.Ticks, tick) && !slices.Contains(e.After.Ticks, tick)
			}
			ticks = union(slices.DeleteFunc(f.Ticks, removed), added...)
		}
		f.Ticks = keep(ticks, func(tick Tick) bool { return f.has(tick) && !slices.Contains(f.Void, tick) })
		if submits {
			s.submitTicks(t, f, e.Origin)
		}
	}
}

func (f *Form) has(tick Tick) bool {
	return tick.Question >= 0 && tick.Question < len(f.Questions) && tick.Option >= 0 && tick.Option < len(f.Questions[tick.Question].Options)
}

// ticked returns the answers that the form's boxes give.
func (f *Form) ticked() []Answer {
	answers := make([]Answer, len(f.Questions))
	for _, tick := range f.Ticks {
		answers[tick.Question].Options = append(answers[tick.Question].Options, tick.Option)
	}
	return answers
}

func (s *step) submitTicks(t *Task, f *Form, o Origin) {
	answers := f.ticked()
	faults := f.faultsOf(answers)
	if len(faults) == 0 {
		s.closeForm(t, f, o.By, answers)
		return
	}
	f.Redraws++ // clears the Submit box
	s.reply(o, refuse("Nothing was sent. %s Put that right and tick Submit again, or answer in a comment.", strings.Join(faults, " ")).
		try(s.answerCommand(t, f)))
}
