package task

import (
	"slices"

	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/prompt"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

func OnAsked(s *step.Step, e job.Asked) {
	if t := s.Task(e.Subject); t != nil && t.State() == state.Working && t.Job() != nil && t.Job().Job == e.Job && !t.Job().Killed {
		if e.Form == nil {
			WithdrawForm(s, t, true)
		} else {
			RaiseForm(s, t, e.Form)
		}
	}
}

// RaiseForm opens a form in place of any of its sort that is open.
func RaiseForm(s *step.Step, t *state.Task, raised *workflow.Form) {
	if slices.ContainsFunc(t.OpenForms(), raised.AsksTheSameAs) {
		return
	}
	WithdrawForm(s, t, raised.Kind.Live())
	t.Forms = append(t.Forms, &workflow.Form{
		ID: s.NextID(), Kind: raised.Kind, Detail: raised.Detail, Questions: raised.Questions, State: workflow.FormOpen, RaisedAt: s.Now,
	})
}

func WithdrawForm(s *step.Step, t *state.Task, live bool) {
	for _, f := range t.OpenForms() {
		if f.Kind.Live() == live {
			f.State = workflow.FormWithdrawn
		}
	}
}

func WithdrawForms(s *step.Step, t *state.Task) {
	WithdrawForm(s, t, true)
	WithdrawForm(s, t, false)
}

// CloseForm sends the answers, or with none the refusal to give any, into the agent's session.
func CloseForm(s *step.Step, t *state.Task, f *workflow.Form, by string, answers []workflow.Answer) {
	f.State, f.By, f.Answers, f.Void = workflow.FormAnswered, by, answers, nil
	if answers == nil {
		f.State = workflow.FormDeclined
	}
	told := *f
	note := Instruct(s, t, workflow.Instruction{Text: prompt.Answered(f), Form: &told})
	if f.Kind.Live() {
		Forward(s, t, note)
	}
	if t.State() == state.Asking {
		Advance(s, t)
	}
}
