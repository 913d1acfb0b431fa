package workflow

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sluice/textutil"
	"sluice/workflow/command"
)

func (e Asked) apply(s *step) {
	if t := s.task(e.Subject); t != nil && t.State == Working && t.Job != nil && t.Job.ID == e.Job && !t.Job.Killed {
		if e.Form == nil {
			s.withdrawForm(t, true)
		} else {
			s.raise(t, e.Form)
		}
	}
}

// raise opens a form in place of any of its sort that is open.
func (s *step) raise(t *Task, raised *Form) {
	if slices.ContainsFunc(t.OpenForms(), raised.asksTheSameAs) {
		return
	}
	s.withdrawForm(t, raised.Kind.Live())
	t.Forms = append(t.Forms, &Form{
		ID: s.nextID(), Kind: raised.Kind, Detail: raised.Detail, Questions: raised.Questions, State: FormOpen, RaisedAt: s.now,
	})
}

func (f *Form) asksTheSameAs(other *Form) bool {
	return f.Kind == other.Kind && f.Detail == other.Detail && slices.EqualFunc(f.Questions, other.Questions, func(a, b Question) bool {
		return a.Text == b.Text && a.Type == b.Type && a.Required == b.Required && a.Other == b.Other && slices.Equal(a.Options, b.Options)
	})
}

func (s *step) withdrawForm(t *Task, live bool) {
	for _, f := range t.OpenForms() {
		if f.Kind.Live() == live {
			f.State = FormWithdrawn
		}
	}
}

func (s *step) withdrawForms(t *Task) {
	s.withdrawForm(t, true)
	s.withdrawForm(t, false)
}

// closeForm sends the answers, or with none the refusal to give any, into the agent's session.
func (s *step) closeForm(t *Task, f *Form, by string, answers []Answer) {
	f.State, f.By, f.Answers, f.Void = FormAnswered, by, answers, nil
	if answers == nil {
		f.State = FormDeclined
	}
	told := *f
	note := s.keepNote(t, Note{Text: answeredText(f), Form: &told})
	if f.Kind.Live() {
		s.pipe(t, note)
	}
	if t.State == Asking {
		s.advance(t)
	}
}

// answerCommand is a command that would answer f.
func (s *step) answerCommand(t *Task, f *Form) command.Command {
	c := s.on(t, command.Answer)[0]
	if len(t.OpenForms()) > 1 {
		c.Form = f.ID
	}
	if f.AsksConsent() || len(f.Questions) == 0 {
		c.Name = command.Confirm
	} else {
		c.Message = "1: YOUR ANSWER"
	}
	return c
}

// nothingAsked answers an answer that no form waits for, naming whoever came first.
func (s *step) nothingAsked(tasks ...*Task) *refusal {
	var last *Form
	for _, t := range tasks {
		if n := len(t.Forms); n > 0 && (last == nil || t.Forms[n-1].ID > last.ID) {
			last = t.Forms[n-1]
		}
	}
	if last == nil {
		return refuse("Nothing waits for an answer.").try(showStatus)
	}
	return last.closed()
}

func (f *Form) closed() *refusal {
	refused := refuse("That request was already %s by %s, so your answer was not sent.", f.State, f.By)
	if f.State == FormWithdrawn {
		refused = refuse("That request was withdrawn or replaced, so your answer was not sent.")
	}
	return refused.try(showStatus)
}

// takesOptionForTask refuses a `/confirm 2` whose number names no task that has asked, while another waits.
// It is likelier an option's, and must not be lost from the command that is offered.
func (s *step) takesOptionForTask(o Order) *refusal {
	c := o.Command
	if c.Name != command.Confirm || len(c.IDs) != 1 || c.Message != "" || c.Form != 0 {
		return nil
	}
	asking := keep(s.run.Tasks, (*Task).asks)
	if t := s.run.Task(TaskID(c.IDs[0])); len(asking) == 0 || t != nil && len(t.Forms) > 0 {
		return nil
	}
	o.Command.Message = strconv.Itoa(c.IDs[0])
	return refuse("Here the first number names a task, and no task %d waits for an answer. Put the option after the task's id.", c.IDs[0]).
		try(o.forEach(asking)...)
}

// formFor finds the open form that an answer is for.
func (s *step) formFor(t *Task, o Order) (*Form, *refusal) {
	c, forms := o.Command, t.OpenForms()
	if f := t.form(c.Form); f != nil {
		if f.State != FormOpen {
			return nil, f.closed()
		}
		return f, nil
	}
	if len(forms) == 0 {
		return nil, s.nothingAsked(t)
	}
	if fitting := keep(forms, func(f *Form) bool { return f.AsksConsent() == (c.Name != command.Answer) }); len(fitting) == 1 {
		forms = fitting
	}
	if len(forms) > 1 || c.Form != 0 {
		refused := refuse("Say which of the open requests of task %d you mean.", t.ID)
		for _, f := range forms {
			refused.try(o.with(func(c *command.Command) { c.Form = f.ID }))
		}
		return nil, refused
	}
	if o.Origin.At.Before(forms[0].RaisedAt) {
		return nil, refuse("You wrote that before the present request of task %d was made, so it was not sent. Read the new one first.", t.ID).
			try(s.answerCommand(t, forms[0]))
	}
	return forms[0], nil
}

// answersIn reads the answers that a command gives. /decline gives none, unless the form has
// its own way to say no.
func (s *step) answersIn(t *Task, f *Form, o Order) ([]Answer, *refusal) {
	c := o.Command
	if c.Name == command.Decline {
		if no := f.plainOptions(true); len(no) > 0 {
			return []Answer{{Options: no[:1], Text: c.Message}}, nil
		}
		return nil, nil
	}
	var answers []Answer
	var faults []string
	switch yes := f.plainOptions(false); {
	case len(f.Questions) == 0:
		answers = []Answer{} // it asks for nothing but consent
	case o.Origin.Gesture == ByButton && f.pressed(c.Message) >= 0:
		answers = []Answer{{Options: []int{f.pressed(c.Message)}}}
	case c.Name == command.Confirm && !f.AsksConsent():
		faults = []string{"This request has questions, which `/confirm` does not answer."}
	case c.Name == command.Confirm && c.Message == "" && len(yes) == 1:
		answers = []Answer{{Options: yes}}
	default:
		answers, faults = f.read(c.Message)
	}
	if len(faults) == 0 {
		return answers, nil
	}
	refused := refuse("Nothing was sent. %s", strings.Join(faults, " "))
	again := s.answerCommand(t, f)
	if !f.AsksConsent() {
		return nil, refused.try(again)
	}
	for _, option := range f.Questions[0].Options {
		again.Message = option.Label
		refused.try(again)
	}
	return nil, refused
}

// plainOptions returns the options that say no, or else those that say yes, leaving out the
// dangerous ones: those are chosen only by name.
func (f *Form) plainOptions(declining bool) []int {
	if !f.AsksConsent() {
		return nil
	}
	var options []int
	for n, option := range f.Questions[0].Options {
		if option.Declines == declining && !option.Dangerous {
			options = append(options, n)
		}
	}
	return options
}

func (s *step) canAnswer(t *Task, o Order) *refusal {
	f, refused := s.formFor(t, o)
	if refused == nil {
		_, refused = s.answersIn(t, f, o)
	}
	return refused
}

func (s *step) answer(t *Task, o Order) {
	f, _ := s.formFor(t, o)
	answers, _ := s.answersIn(t, f, o)
	s.closeForm(t, f, o.Origin.By, answers)
	if answers == nil && o.Command.Message != "" {
		s.keepNote(t, Note{Text: toldText(o)})
	}
}

// faultsOf names what is missing from the answers, or too much.
func (f *Form) faultsOf(answers []Answer) []string {
	var faults []string
	for n, q := range f.Questions {
		switch given := len(q.Words(answers[n])); {
		case given == 0 && (q.Required || f.AsksConsent()):
			faults = append(faults, fmt.Sprintf("Question %d (%s) needs an answer.", n+1, textutil.Ticked(q.Text)))
		case given > 1 && q.Type == OneChoice:
			faults = append(faults, fmt.Sprintf("Question %d (%s) takes one choice, not %d.", n+1, textutil.Ticked(q.Text), given))
		}
	}
	return faults
}
