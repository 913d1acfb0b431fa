package step

import (
	"fmt"
	"unicode"
	"unicode/utf8"

	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/state"
)

// Refusal says why a command changed nothing, and which might work instead.
type Refusal struct {
	Text     string
	Commands []command.Command
	once     bool // its person is told only the first time
}

func (r *Refusal) Try(commands ...command.Command) *Refusal {
	r.Commands = append(r.Commands, commands...)
	return r
}

// ReopenFirst goes with an offer of /submit: merging a delivery closes its issue, which the state does not record.
const ReopenFirst = " If the issue is closed, reopen it first."

// Silence is a refusal that needs no reply.
var Silence = &Refusal{}

// The commands that refusals most often offer.
var (
	ShowStatus     = command.Command{Name: command.Status}
	CancelWorkflow = command.Command{Name: command.Cancel, Workflow: true}
	SubmitResume   = command.Command{Name: command.Submit, Resume: true}
)

// Refuse makes a refusal whose text starts with a capital, so that it can start with a task's name.
func Refuse(format string, args ...any) *Refusal {
	text := fmt.Sprintf(format, args...)
	first, size := utf8.DecodeRuneInString(text)
	return &Refusal{Text: string(unicode.ToUpper(first)) + text[size:]}
}

// CommandsFor returns the named commands for t.
func (s *Step) CommandsFor(t *state.Task, names ...command.Name) []command.Command {
	commands := make([]command.Command, len(names))
	for n, name := range names {
		commands[n].Name = name
		if !s.Run.Single() && name != command.Status {
			commands[n].IDs = []int{int(t.ID)}
		}
	}
	return commands
}

// RefuseDecided answers a command on something that is decided. t is nil for the workflow.
func (s *Step) RefuseDecided(o workflow.Invocation, t *state.Task) *Refusal {
	r, what, decision := s.Run, "the workflow", s.Run.Decision
	if t != nil && t.Decision() != nil {
		what, decision = t.Named(), t.Decision()
	}
	if decision == nil {
		return Refuse("Task %d was dropped, since it is no longer needed.", t.ID).Try(ShowStatus)
	}
	if o.Command.Name == command.Accept && o.Origin.Gesture != workflow.ByComment && decision.Verdict == workflow.Accept {
		return Silence
	}
	const final = "%s was %s, and a final decision never changes. "
	switch {
	case r.Ended() && !s.Issue.Latest().Ended():
		return Refuse(final+"This run is over, and run %s goes on in #%d.", what, decision.Said(), s.Issue.Latest().Name, s.Issue.Number).
			Try(ShowStatus)
	case r.Ended():
		return Refuse(final+"This run is over. You can start another with `/submit` on #%d."+ReopenFirst,
			what, decision.Said(), s.Issue.Number).Try(command.Command{Name: command.Submit}, SubmitResume)
	case r.LacksDelivery() && (t == nil || r.Single()):
		return Refuse(final+"It has no open delivery pull request. You can end the run without one.", what, decision.Said()).Try(CancelWorkflow)
	case r.TakesFollowUps() && (t == nil || r.Single()) && workflow.Ends(o.Command.Name):
		return Refuse(final+"To drop the work, close #%d without merging it. Or edit the workflow in #%d and say `/submit --resume` there.",
			what, decision.Said(), r.Workspace.Pull.Number, s.Issue.Number).Try(SubmitResume)
	case r.TakesFollowUps():
		return Refuse(final+"To change the result, ask for changes on #%d, which adds a follow-up task. "+
			"Or edit the workflow in #%d and say `/submit --resume` there.", what, decision.Said(), r.Workspace.Pull.Number, s.Issue.Number).
			Try(command.Command{Name: command.RequestChanges, Message: "WHAT TO CHANGE"}, SubmitResume)
	}
	return Refuse(final+"Once every task is decided, a change request on the delivery pull request adds a follow-up task. "+
		"Or edit the workflow in #%d and say `/submit --resume` there.", what, decision.Said(), s.Issue.Number).Try(SubmitResume)
}

// Describe says where an undecided task stands, to follow its name.
func Describe(r *state.Run, t *state.Task) string {
	switch t.State() {
	case state.Blocked:
		return "has not started: it waits for " + state.Named(r.WaitsFor(t))
	case state.Queued:
		if !t.Started() {
			return "has not started"
		}
		return "is working"
	case state.Review:
		return "waits for review"
	case state.Asking:
		return "waits for an answer"
	case state.Held:
		return fmt.Sprintf("is on hold (`%s`)", t.Hold().Reason)
	default:
		return "is " + string(t.State())
	}
}

// RefuseInState refuses a command that does not suit t's state, and offers those that do.
func (s *Step) RefuseInState(t *state.Task, why string) *Refusal {
	var fitting []command.Name
	switch {
	case t.State() == state.Review:
		fitting = []command.Name{command.Accept, command.RequestChanges}
	case t.State() == state.Asking:
		return Refuse("Task %d waits for an answer, %s.", t.ID, why).Try(s.AnswerCommand(t, t.OpenForms()[0]))
	case t.AwaitsContinue():
		fitting = []command.Name{command.Continue}
	case t.Busy():
		fitting = []command.Name{command.Stop}
	case s.Run.Halt != "" || s.Run.Hold != nil:
		return Refuse("Task %d %s, %s. The workflow as a whole waits to be continued.", t.ID, Describe(s.Run, t), why).
			Try(command.Command{Name: command.Continue, Workflow: true})
	default:
		fitting = []command.Name{command.Status}
	}
	return Refuse("Task %d %s, %s.", t.ID, Describe(s.Run, t), why).Try(s.CommandsFor(t, fitting...)...)
}

// AnswerCommand is a command that would answer f.
func (s *Step) AnswerCommand(t *state.Task, f *workflow.Form) command.Command {
	c := s.CommandsFor(t, command.Answer)[0]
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

// CheckBudget refuses to start an agent beside t that could not make a single call.
func (s *Step) CheckBudget(t *state.Task) *Refusal {
	if !s.Run.Exhausted(t) {
		return nil
	}
	hold, raise := s.Run.BudgetHold(t), s.CommandsFor(t, command.Continue)[0]
	if !t.Continuable() && !t.Balance().Empty() {
		raise = command.Command{Name: command.Continue, Workflow: true}
	}
	raise.Budget = hold.Budget
	return Refuse("%s So no agent can start.", hold.Cause).Try(raise)
}
