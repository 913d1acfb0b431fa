package task

import (
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/job"
	"sluice/workflow/prompt"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

// Instruct keeps an instruction for t's agent, and returns it with its id.
func Instruct(s *step.Step, t *state.Task, instruction workflow.Instruction) *workflow.Instruction {
	instruction.ID = s.NextID()
	t.Agent.Instructions = append(t.Agent.Instructions, instruction)
	return &instruction
}

// InstructStage keeps a text for the agent of t's current stage. A command has no use for it.
func InstructStage(s *step.Step, t *state.Task, text string) {
	if t.InAgentStage() {
		Instruct(s, t, workflow.Instruction{Text: text})
	}
}

// AddWork leaves t's agent an instruction, which it must hear before the work counts as finished.
func AddWork(s *step.Step, t *state.Task, text string) *workflow.Instruction {
	instruction := Instruct(s, t, workflow.Instruction{Text: text})
	if t.AwaitsPreview() {
		Advance(s, t) // that would be a preview of work that is going to change
	}
	return instruction
}

// Forward passes an instruction to t's agent if one is at work. It is kept until the job reports that it got
// through.
func Forward(s *step.Step, t *state.Task, instruction *workflow.Instruction) {
	if t.Job() != nil && t.Job().Role.Authors() && !t.Job().Killed {
		s.Emit(job.Signal{Ticket: t.Job().Ticket, Instruction: instruction})
	}
}

// SendBack gives t another round from the given stage, with a person's words and all that is new in the conversation.
func SendBack(s *step.Step, t *state.Task, stage int, kind state.FeedbackKind, inv workflow.Invocation) {
	o := inv.Origin
	t.Feedback.Items = append(t.Feedback.Items, state.FeedbackItem{
		Kind: kind, By: o.By, Text: inv.Command.Message, Node: o.Node, URL: o.URL, Fold: inv.Command.Code == command.CodeNone,
	})
	item := &t.Feedback.Items[len(t.Feedback.Items)-1]
	item.Conversation = s.Run.NewsOnPull(t, carried(s, t, inv))
	s.TellOfGaps(o, item.Conversation)
	t.Feedback.Threads = lists.Union(t.Feedback.Threads, append(item.Conversation.Threads(), o.Threads...)...)
	if kind != state.Instructed {
		t.Feedback.Objectors = lists.Union(t.Feedback.Objectors, item.By)
	}
	t.Route.TakenOver, t.Work.UpdateDue, t.Output.Account.ReviewRequest = false, false, ""
	WithdrawForms(t)
	t.RenewAttempts()
	t.ReturnTo(stage)
	if t.InAgentStage() {
		passOnFindings(s, t)
		InstructWithFeedback(s, t)
	}
	Advance(s, t)
}

// passOnFindings gives t's agent what the person who sends it back had before them. For a new follow-up, that was the delivery's review.
func passOnFindings(s *step.Step, t *state.Task) {
	reviewed := t
	if !t.Started() {
		reviewed = nil
	}
	reviews, head := s.Run.ReviewsOf(reviewed)
	// A person's own push need not have dealt with what was found in the agent's last round.
	open := lists.Keep(reviews.Open(), func(r workflow.AgentReview) bool { return r.Commit == head || r.Commit == t.Work.LastRound })
	if len(open) > 0 && len(t.Agent.Instructions) == 0 && len(t.Work.Rollbacks) == 0 {
		Instruct(s, t, workflow.Instruction{Text: prompt.OpenFindings(open, s.Run.CriteriaOf(reviewed))})
	}
}

// carried returns the open conversation of t's pull request, and the threads of a review that was given on another.
// The issue's own conversation is in the run's background.
func carried(s *step.Step, t *state.Task, inv workflow.Invocation) (c workflow.Conversation) {
	pull := s.Issue.Thread(s.Run, t)
	if pull != s.Issue.Number {
		c = inv.Conversations[pull].Open(inv.Origin.Threads)
	}
	if pull != inv.Origin.Thread {
		c = append(c, inv.InThreads()...)
	}
	return c
}

// InstructWithFeedback keeps t's latest feedback for its agent, with the issue's comments that the agent has not had.
func InstructWithFeedback(s *step.Step, t *state.Task) {
	Instruct(s, t, workflow.Instruction{Text: prompt.Feedback(t.Feedback.Items[len(t.Feedback.Items)-1], TakeIssueNews(s, t)), Feedback: true})
}

// TakeIssueNews returns the issue's comments that t's agent has not had, for an instruction that is going to hold them.
func TakeIssueNews(s *step.Step, t *state.Task) workflow.Conversation {
	news := s.Run.NewsOnIssue(t)
	t.Feedback.Reading, t.Feedback.Threads = s.Run.Readings.Count, lists.Union(t.Feedback.Threads, news.Threads()...)
	return news
}

// OnAsked opens or withdraws the live form of an agent that is still at work.
func OnAsked(s *step.Step, e job.Asked) {
	switch t := s.Task(e.Subject); {
	case t == nil || t.State() != state.Working || t.Job() == nil || t.Job().Job != e.Job || t.Job().Killed:
	case e.Form == nil:
		WithdrawForm(t, true)
	default:
		RaiseForm(s, t, e.Form)
	}
}

// RaiseForm opens a form, and withdraws any of its sort that is open.
func RaiseForm(s *step.Step, t *state.Task, raised *workflow.Form) {
	if slices.ContainsFunc(t.OpenForms(), raised.AsksTheSameAs) {
		return
	}
	WithdrawForm(t, raised.Kind.Live())
	t.Forms = append(t.Forms, &workflow.Form{
		ID: s.NextID(), Kind: raised.Kind, Detail: raised.Detail, Questions: raised.Questions, State: workflow.FormOpen, RaisedAt: s.Now,
	})
}

// WithdrawForm withdraws t's open live form, or else the other one.
func WithdrawForm(t *state.Task, live bool) {
	for _, f := range t.OpenForms() {
		if f.Kind.Live() == live {
			f.State = workflow.FormWithdrawn
		}
	}
}

// WithdrawForms withdraws both of t's open forms.
func WithdrawForms(t *state.Task) {
	WithdrawForm(t, true)
	WithdrawForm(t, false)
}

// CloseForm sends the answers, or with none the refusal to give any, into the agent's session.
func CloseForm(s *step.Step, t *state.Task, f *workflow.Form, by string, answers []workflow.Answer) {
	f.State, f.By, f.Answers, f.Void = workflow.FormAnswered, by, answers, nil
	if answers == nil {
		f.State = workflow.FormDeclined
	}
	told := *f
	instruction := Instruct(s, t, workflow.Instruction{Text: prompt.Answered(f), Form: &told})
	if f.Kind.Live() {
		Forward(s, t, instruction)
	}
	if t.State() == state.Asking {
		Advance(s, t)
	}
}
