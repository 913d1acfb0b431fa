package task

import (
	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/job"
	"sluice/workflow/prompt"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

func Instruct(s *step.Step, t *state.Task, note workflow.Instruction) *workflow.Instruction {
	note.ID = s.NextID()
	t.Agent.Instructions = append(t.Agent.Instructions, note)
	return &note
}

// InstructStage keeps something for the agent of t's current stage. A command has no use for it.
func InstructStage(s *step.Step, t *state.Task, note workflow.Instruction) {
	if stage := t.CurrentStage(); stage != nil && stage.HasAgent() {
		Instruct(s, t, note)
	}
}

// AddWork leaves t's agent a note, which it must hear before the work counts as finished.
func AddWork(s *step.Step, t *state.Task, text string) *workflow.Instruction {
	note := Instruct(s, t, workflow.Instruction{Text: text})
	if t.AwaitsPreview() {
		Advance(s, t) // that would be a preview of work that is going to change
	}
	return note
}

// Forward passes a note to t's agent if one is at work. It stays a note until the job reports
// that it got through.
func Forward(s *step.Step, t *state.Task, note *workflow.Instruction) {
	if t.Job() != nil && t.Job().Role != "" && !t.Job().Killed {
		s.Emit(job.Signal{Ticket: t.Job().Ticket, Instruction: note})
	}
}

// SendBack gives t another round from the given stage, with a person's words.
func SendBack(s *step.Step, t *state.Task, stage int, kind state.FeedbackKind, o workflow.Invocation) {
	request := state.FeedbackItem{Kind: kind, By: o.Origin.By, Text: o.Command.Message, URL: o.Origin.URL, Fold: o.Command.Code == command.CodeNone}
	t.Feedback.Items, t.Feedback.Threads = append(t.Feedback.Items, request), lists.Union(t.Feedback.Threads, o.Origin.Threads...)
	if kind != state.Instructed {
		t.Feedback.Objectors = lists.Union(t.Feedback.Objectors, request.By)
	}
	t.Route.TakenOver, t.Work.UpdateDue, t.Output.Account.ReviewRequest = false, false, ""
	WithdrawForms(s, t)
	t.RenewAttempts()
	t.ReturnTo(stage)
	InstructStage(s, t, workflow.Instruction{Text: prompt.Feedback(request), Feedback: true})
	Advance(s, t)
}
