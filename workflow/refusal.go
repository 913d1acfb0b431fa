package workflow

import (
	"fmt"
	"strings"

	"sluice/workflow/command"
)

// refusal says why a command changed nothing, and which might work instead.
type refusal struct {
	text     string
	commands []command.Command
	once     bool // its person is told only the first time
}

// reopenFirst goes with an offer of /submit: merging a delivery closes its issue, which the state does not record.
const reopenFirst = " If the issue is closed, reopen it first."

// silence is a refusal that needs no reply.
var silence = &refusal{}

// The commands that refusals most often offer.
var (
	showStatus     = command.Command{Name: command.Status}
	cancelWorkflow = command.Command{Name: command.Cancel, Workflow: true}
	submitResume   = command.Command{Name: command.Submit, Resume: true}
)

// refuse gives a capital letter to a text that starts with a task or "the workflow".
func refuse(format string, args ...any) *refusal {
	text := fmt.Sprintf(format, args...)
	if strings.HasPrefix(text, "task") || strings.HasPrefix(text, "the ") {
		text = "T" + text[1:]
	}
	return &refusal{text: text}
}

func (r *refusal) try(commands ...command.Command) *refusal {
	r.commands = append(r.commands, commands...)
	return r
}

// on returns the named commands for t.
func (s *step) on(t *Task, names ...command.Name) []command.Command {
	commands := make([]command.Command, len(names))
	for n, name := range names {
		commands[n].Name = name
		if !s.run.Single() && name != command.Status {
			commands[n].IDs = []int{int(t.ID)}
		}
	}
	return commands
}

// instead returns another command for the workflow, to be given where the order was.
func (o Order) instead(name command.Name) command.Command {
	return command.Command{Name: name, Workflow: o.Command.Workflow}
}

// with returns the order's command with one change.
func (o Order) with(change func(*command.Command)) command.Command {
	c := o.Command
	change(&c)
	return c
}

// said tells who decided, and when.
func (d *Decision) said() string {
	by := "automatically"
	if d.By != "" {
		by = "by " + d.By
	}
	return fmt.Sprintf("%s %s on %s", d.Verdict, by, d.At.UTC().Format("2006-01-02 at 15:04 UTC"))
}

// final answers a command on something that is decided. t is nil for the workflow.
func (s *step) final(o Order, t *Task) *refusal {
	r, what, decision := s.run, "the workflow", s.run.Decision
	if t != nil && t.Decision != nil {
		what, decision = t.named(), t.Decision
	}
	if decision == nil {
		return refuse("task %d was dropped, since it is no longer needed.", t.ID).try(showStatus)
	}
	if o.Command.Name == command.Accept && o.Origin.Gesture != ByComment && decision.Verdict == Accept {
		return silence
	}
	const final = "%s was %s, and a final decision never changes. "
	switch {
	case r.Ended() && !s.issue.Latest().Ended():
		return refuse(final+"This run is over, and run %s goes on in #%d.", what, decision.said(), s.issue.Latest().Name, s.issue.Number).
			try(showStatus)
	case r.Ended():
		return refuse(final+"This run is over. You can start another with `/submit` on #%d."+reopenFirst,
			what, decision.said(), s.issue.Number).try(command.Command{Name: command.Submit}, submitResume)
	case r.LacksDelivery() && (t == nil || r.Single()):
		return refuse(final+"It has no open delivery pull request. You can end the run without one.", what, decision.said()).try(cancelWorkflow)
	case r.takesFollowUps() && (t == nil || r.Single()) && ends(o.Command.Name):
		return refuse(final+"To drop the work, close #%d without merging it. Or edit the workflow in #%d and say `/submit --resume` there.",
			what, decision.said(), r.Pull.Number, s.issue.Number).try(submitResume)
	case r.takesFollowUps():
		return refuse(final+"To change the result, ask for changes on #%d, which adds a follow-up task. "+
			"Or edit the workflow in #%d and say `/submit --resume` there.", what, decision.said(), r.Pull.Number, s.issue.Number).
			try(command.Command{Name: command.RequestChanges, Message: "WHAT TO CHANGE"}, submitResume)
	}
	return refuse(final+"Once every task is decided, a change request on the delivery pull request adds a follow-up task. "+
		"Or edit the workflow in #%d and say `/submit --resume` there.", what, decision.said(), s.issue.Number).try(submitResume)
}

// described says where an undecided task stands, to follow its name.
func (r *Run) described(t *Task) string {
	switch t.State {
	case Blocked:
		return "has not started: it waits for " + named(keep(r.dependencies(t), func(u *Task) bool { return !u.Settled }))
	case Queued:
		if !t.Started() {
			return "has not started"
		}
		return "is working"
	case Review:
		return "waits for review"
	case Asking:
		return "waits for an answer"
	case Held:
		return fmt.Sprintf("is on hold (`%s`)", t.Hold.Reason)
	default:
		return "is " + string(t.State)
	}
}

// unfit refuses a command that does not suit t's state, and offers those that do.
func (s *step) unfit(t *Task, why string) *refusal {
	var fitting []command.Name
	switch {
	case t.State == Review:
		fitting = []command.Name{command.Accept, command.RequestChanges}
	case t.State == Asking:
		return refuse("task %d waits for an answer, %s.", t.ID, why).try(s.answerCommand(t, t.OpenForms()[0]))
	case t.halted():
		fitting = []command.Name{command.Continue}
	case t.busy():
		fitting = []command.Name{command.Stop}
	case s.run.Halt != "" || s.run.Hold != nil:
		return refuse("task %d %s, %s. The workflow as a whole waits to be continued.", t.ID, s.run.described(t), why).
			try(command.Command{Name: command.Continue, Workflow: true})
	default:
		fitting = []command.Name{command.Status}
	}
	return refuse("task %d %s, %s.", t.ID, s.run.described(t), why).try(s.on(t, fitting...)...)
}
