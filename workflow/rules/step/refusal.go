package step

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"sluice/lists"
	"sluice/textutil"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/plan"
	"sluice/workflow/state"
)

// Refusal says why a command changed nothing, and which might work instead.
type Refusal struct {
	Text     string
	Commands []command.Command
	once     bool // its person is told only the first time
}

// Try adds commands to offer. Only those that would work are shown.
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
	Submit         = command.Command{Name: command.Submit}
	SubmitTask     = command.Command{Name: command.Submit, Message: "WHAT TO DO"}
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
	return lists.Map(names, func(name command.Name) command.Command { return s.CommandFor(t, name, "") })
}

// CommandFor returns a command for t, which names the task unless that is needless.
func (s *Step) CommandFor(t *state.Task, name command.Name, message string) command.Command {
	c := command.Command{Name: name, Message: message}
	if !s.Run.Single() && name != command.Status && (!s.Run.OnPersonsPull() || t != s.Run.Current()) {
		c.IDs = []int{int(t.ID)}
	}
	return c
}

// RefuseDecided answers a command on something that is decided. t is nil for the workflow.
func (s *Step) RefuseDecided(inv workflow.Invocation, t *state.Task) *Refusal {
	r, what, decision := s.Run, "the workflow", s.Run.Decision
	if t != nil && t.Decision() != nil {
		what, decision = t.Named(), t.Decision()
	}
	if decision == nil {
		return Refuse("Task %d was dropped, since it is no longer needed.", t.ID).Try(ShowStatus)
	}
	if inv.Command.Name == command.Accept && inv.Origin.Gesture != workflow.ByComment && decision.Verdict == workflow.Accept {
		return Silence
	}
	const final = "%s was %s, and a final decision never changes. "
	switch {
	case r.OnPersonsPull():
		return Refuse(final+"A mention asks for more.", what, decision.Said()).Try(s.NextOnPull())
	case r.Ended() && s.Issue.Live() != nil:
		return Refuse(final+"This run is over, and run %s goes on in #%d.", what, decision.Said(), s.Issue.Live().Name, s.Issue.Number).
			Try(ShowStatus)
	case r.Ended():
		return Refuse(final+"This run is over. You can start another with `/submit` on #%d."+ReopenFirst,
			what, decision.Said(), s.Issue.Number).Try(Submit, SubmitResume)
	case r.LacksDelivery() && (t == nil || r.Single()):
		return Refuse(final+"It has no open delivery pull request. You can end the run without one.", what, decision.Said()).Try(CancelWorkflow)
	case r.TakesFollowUps() && (t == nil || r.Single()) && workflow.Ends(inv.Command.Name):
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
	refused := Refuse("Task %d %s, %s.", t.ID, Describe(s.Run, t), why)
	switch {
	case t.State() == state.Review:
		return refused.Try(s.CommandsFor(t, command.Accept, command.RequestChanges)...)
	case t.State() == state.Asking:
		return refused.Try(s.AnswerCommand(t, t.OpenForms()[0]))
	case t.AwaitsContinue():
		return refused.Try(s.CommandsFor(t, command.Continue)...)
	case t.Busy():
		return refused.Try(s.CommandsFor(t, command.Stop)...)
	case s.Run.Halt != "" || s.Run.Hold != nil:
		refused.Text += " The workflow as a whole waits to be continued."
		return refused.Try(command.Command{Name: command.Continue, Workflow: true})
	}
	return refused.Try(ShowStatus)
}

// AnswerCommand is a command that would answer f.
func (s *Step) AnswerCommand(t *state.Task, f *workflow.Form) command.Command {
	c := s.CommandFor(t, command.Answer, "1: YOUR ANSWER")
	if f.AsksConsent() || len(f.Questions) == 0 {
		c = s.CommandFor(t, command.Confirm, "")
	}
	if len(t.OpenForms()) > 1 {
		c.Form = f.ID
	}
	return c
}

// CheckBudget refuses to start an agent beside t that could not make a single call.
func (s *Step) CheckBudget(t *state.Task) *Refusal {
	if !s.Run.Exhausted(t) {
		return nil
	}
	hold, raise := s.Run.BudgetHold(t), s.CommandFor(t, command.Continue, "")
	if !t.Continuable() && !t.Balance().Empty() {
		raise = command.Command{Name: command.Continue, Workflow: true}
	}
	raise.Budget = hold.Budget
	return Refuse("%s So no agent can start.", hold.Cause).Try(raise)
}

// Admit reports whether an act is new and comes from a writer.
func (s *Step) Admit(o workflow.Origin) bool {
	if s.Issue.Ignores(o) {
		return false
	}
	if !o.Writer {
		// What somebody was told did nothing must not be done when it comes again, though they may be a writer by then.
		// The rest is not kept, so that a flood does not grow the state.
		if (o.Gesture == workflow.ByComment || o.Gesture == workflow.ByReview) && !slices.Contains(s.Issue.ToldNoRight, strings.ToLower(o.By)) {
			s.Issue.Handled = append(s.Issue.Handled, o.ID)
		}
		s.Reply(o, refuseOnce("Only people with write access to this repository can steer Sluice, so nothing was done. "+
			"You can read everything here, and a writer can act on it."))
		return false
	}
	s.Issue.Handled = append(s.Issue.Handled, o.ID)
	return !s.mayBeRepeat(o)
}

// mayBeRepeat turns away an act from before the state was found to be old.
func (s *Step) mayBeRepeat(o workflow.Origin) bool {
	if !o.At.Before(s.Issue.Outdated.At.Truncate(time.Second)) {
		return false
	}
	if o.Gesture != workflow.ByLabel && o.Gesture != workflow.ByEditing {
		s.Reply(o, Refuse("%s, and you did this before that was found. It may have been carried out already, so nothing was done now. "+
			"Do it again if you still want it.", workflow.OlderState))
	}
	return true
}

// ReviewsOwn reports whether the person may not accept, because the workflow is their own.
func (s *Step) ReviewsOwn(o workflow.Origin) bool {
	return s.Run.Plan.Policy.SelfReview == plan.SelfNever && s.Run.SubmittedBy(o.By)
}

// RefuseNonApprover refuses a writer who may not decide.
func (s *Step) RefuseNonApprover() *Refusal {
	return refuseOnce("Only this repository's approvers (%s) decide and answer, so nothing was done. It is read-only for you.",
		textutil.Listed(s.Run.Plan.Policy.Approvers, "and"))
}

// refuseOnce refuses a person who lacks a right. Nobody is told that twice.
func refuseOnce(format string, args ...any) *Refusal {
	refused := Refuse(format, args...)
	refused.once = true
	return refused
}

// NextOnPull is the command to offer for more work on a person's pull request. A task that needs somebody comes first.
func (s *Step) NextOnPull() command.Command {
	if !s.Run.Ended() && s.Run.Current().NeedsPerson() {
		return ShowStatus
	}
	return SubmitTask
}
