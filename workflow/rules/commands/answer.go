package commands

import (
	"slices"
	"strconv"
	"strings"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/event"
	"sluice/workflow/prompt"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// nothingAsked answers an answer that no form waits for, naming whoever came first.
func nothingAsked(tasks ...*state.Task) *step.Refusal {
	var last *workflow.Form
	for _, t := range tasks {
		if n := len(t.Forms); n > 0 && (last == nil || t.Forms[n-1].ID > last.ID) {
			last = t.Forms[n-1]
		}
	}
	if last == nil {
		return step.Refuse("Nothing waits for an answer.").Try(step.ShowStatus)
	}
	return closed(last)
}

func closed(f *workflow.Form) *step.Refusal {
	refused := step.Refuse("That request was already %s by %s, so your answer was not sent.", f.State, f.By)
	if f.State == workflow.FormWithdrawn {
		refused = step.Refuse("That request was withdrawn or replaced, so your answer was not sent.")
	}
	return refused.Try(step.ShowStatus)
}

// takesOptionForTask refuses a `/confirm 2` whose number names no task that has asked, while another waits.
// It is likelier an option's, and must not be lost from the command that is offered.
func takesOptionForTask(s *step.Step, inv workflow.Invocation) *step.Refusal {
	c := inv.Command
	if c.Name != command.Confirm || len(c.IDs) != 1 || c.Message != "" || c.Form != 0 {
		return nil
	}
	asking := lists.Keep(s.Run.Tasks, (*state.Task).Asks)
	if t := s.Run.Task(workflow.TaskID(c.IDs[0])); len(asking) == 0 || t != nil && len(t.Forms) > 0 {
		return nil
	}
	inv.Command.Message = strconv.Itoa(c.IDs[0])
	return step.Refuse("Here the first number names a task, and no task %d waits for an answer. Put the option after the task's id.", c.IDs[0]).
		Try(forEach(inv, asking)...)
}

// formFor finds the open form that an answer is for.
func formFor(s *step.Step, t *state.Task, inv workflow.Invocation) (*workflow.Form, *step.Refusal) {
	c, forms := inv.Command, t.OpenForms()
	if f := t.Form(c.Form); f != nil {
		if f.State != workflow.FormOpen {
			return nil, closed(f)
		}
		return f, nil
	}
	if len(forms) == 0 {
		return nil, nothingAsked(t)
	}
	if fitting := lists.Keep(forms, func(f *workflow.Form) bool { return f.AsksConsent() == (c.Name != command.Answer) }); len(fitting) == 1 {
		forms = fitting
	}
	if len(forms) > 1 || c.Form != 0 {
		refused := step.Refuse("Say which of the open requests of task %d you mean.", t.ID)
		for _, f := range forms {
			refused.Try(inv.With(func(c *command.Command) { c.Form = f.ID }))
		}
		return nil, refused
	}
	if inv.Origin.At.Before(forms[0].RaisedAt) {
		return nil, step.Refuse("You wrote that before the present request of task %d was made, so it was not sent. Read the new one first.", t.ID).
			Try(s.AnswerCommand(t, forms[0]))
	}
	return forms[0], nil
}

// answersIn reads the answers that a command gives. /decline gives none, unless the form has
// its own way to say no.
func answersIn(s *step.Step, t *state.Task, f *workflow.Form, inv workflow.Invocation) ([]workflow.Answer, *step.Refusal) {
	c := inv.Command
	if c.Name == command.Decline {
		if no := f.PlainOptions(true); len(no) > 0 {
			return []workflow.Answer{{Options: no[:1], Text: c.Message}}, nil
		}
		return nil, nil
	}
	var answers []workflow.Answer
	var faults []string
	switch yes := f.PlainOptions(false); {
	case len(f.Questions) == 0:
		answers = []workflow.Answer{} // it asks for nothing but consent
	case inv.Origin.Gesture == workflow.ByButton && f.Pressed(c.Message) >= 0:
		answers = []workflow.Answer{{Options: []int{f.Pressed(c.Message)}}}
	case c.Name == command.Confirm && !f.AsksConsent():
		faults = []string{"This request has questions, which `/confirm` does not answer."}
	case c.Name == command.Confirm && c.Message == "" && len(yes) == 1:
		answers = []workflow.Answer{{Options: yes}}
	default:
		answers, faults = f.Read(c.Message)
	}
	if len(faults) == 0 {
		return answers, nil
	}
	refused := step.Refuse("Nothing was sent. %s", strings.Join(faults, " "))
	again := s.AnswerCommand(t, f)
	if !f.AsksConsent() {
		return nil, refused.Try(again)
	}
	for _, option := range f.Questions[0].Options {
		again.Message = option.Label
		refused.Try(again)
	}
	return nil, refused
}

func canAnswer(s *step.Step, t *state.Task, inv workflow.Invocation) *step.Refusal {
	f, refused := formFor(s, t, inv)
	if refused == nil {
		_, refused = answersIn(s, t, f, inv)
	}
	return refused
}

func answer(s *step.Step, t *state.Task, inv workflow.Invocation) {
	f, _ := formFor(s, t, inv)
	answers, _ := answersIn(s, t, f, inv)
	task.CloseForm(s, t, f, inv.Origin.By, answers)
	if answers == nil && inv.Command.Message != "" {
		task.Instruct(s, t, workflow.Instruction{Text: prompt.Told(inFull(inv))})
	}
}

// OnTicked counts each checkbox by the rights of whoever changed it. The Submit checkbox sends what the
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
	case !s.Run.MayDecide(e.Origin):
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
	f.Redraws++ // clears the Submit checkbox
	s.Reply(o, step.Refuse("Nothing was sent. %s Put that right and tick Submit again, or answer in a comment.", strings.Join(faults, " ")).
		Try(s.AnswerCommand(t, f)))
}
