package commands

import (
	"strconv"
	"strings"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/prompt"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// nothingAsked answers an answer that no form waits for, naming whoever came first.
func nothingAsked(s *step.Step, tasks ...*state.Task) *step.Refusal {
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
func takesOptionForTask(s *step.Step, o workflow.Invocation) *step.Refusal {
	c := o.Command
	if c.Name != command.Confirm || len(c.IDs) != 1 || c.Message != "" || c.Form != 0 {
		return nil
	}
	asking := lists.Keep(s.Run.Tasks, (*state.Task).Asks)
	if t := s.Run.Task(workflow.TaskID(c.IDs[0])); len(asking) == 0 || t != nil && len(t.Forms) > 0 {
		return nil
	}
	o.Command.Message = strconv.Itoa(c.IDs[0])
	return step.Refuse("Here the first number names a task, and no task %d waits for an answer. Put the option after the task's id.", c.IDs[0]).
		Try(forEach(o, asking)...)
}

// formFor finds the open form that an answer is for.
func formFor(s *step.Step, t *state.Task, o workflow.Invocation) (*workflow.Form, *step.Refusal) {
	c, forms := o.Command, t.OpenForms()
	if f := t.Form(c.Form); f != nil {
		if f.State != workflow.FormOpen {
			return nil, closed(f)
		}
		return f, nil
	}
	if len(forms) == 0 {
		return nil, nothingAsked(s, t)
	}
	if fitting := lists.Keep(forms, func(f *workflow.Form) bool { return f.AsksConsent() == (c.Name != command.Answer) }); len(fitting) == 1 {
		forms = fitting
	}
	if len(forms) > 1 || c.Form != 0 {
		refused := step.Refuse("Say which of the open requests of task %d you mean.", t.ID)
		for _, f := range forms {
			refused.Try(o.With(func(c *command.Command) { c.Form = f.ID }))
		}
		return nil, refused
	}
	if o.Origin.At.Before(forms[0].RaisedAt) {
		return nil, step.Refuse("You wrote that before the present request of task %d was made, so it was not sent. Read the new one first.", t.ID).
			Try(s.AnswerCommand(t, forms[0]))
	}
	return forms[0], nil
}

// answersIn reads the answers that a command gives. /decline gives none, unless the form has
// its own way to say no.
func answersIn(s *step.Step, t *state.Task, f *workflow.Form, o workflow.Invocation) ([]workflow.Answer, *step.Refusal) {
	c := o.Command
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
	case o.Origin.Gesture == workflow.ByButton && f.Pressed(c.Message) >= 0:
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

func canAnswer(s *step.Step, t *state.Task, o workflow.Invocation) *step.Refusal {
	f, refused := formFor(s, t, o)
	if refused == nil {
		_, refused = answersIn(s, t, f, o)
	}
	return refused
}

func answer(s *step.Step, t *state.Task, o workflow.Invocation) {
	f, _ := formFor(s, t, o)
	answers, _ := answersIn(s, t, f, o)
	task.CloseForm(s, t, f, o.Origin.By, answers)
	if answers == nil && o.Command.Message != "" {
		task.Instruct(s, t, workflow.Instruction{Text: prompt.Told(o)})
	}
}
