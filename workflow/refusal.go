package workflow

import (
	"fmt"
	"slices"
	"strings"

	"sluice/workflow/command"
)

// refusal says why a command changed nothing, and which would work.
type refusal struct {
	text     string
	commands []string
}

// silence is a refusal that needs no reply.
var silence = &refusal{}

func refuse(format string, args ...any) *refusal {
	text := fmt.Sprintf(format, args...)
	if strings.HasPrefix(text, "task") || strings.HasPrefix(text, "the ") {
		text = "T" + text[1:]
	}
	return &refusal{text: text}
}

func (r *refusal) try(commands ...command.Command) *refusal {
	for _, c := range commands {
		r.commands = append(r.commands, c.String())
	}
	return r
}

func (s *step) reply(o Origin, r *refusal) {
	if r != silence {
		s.emit(Reply{Thread: o.Thread, To: o.By, Text: r.text, Try: r.commands})
	}
}

// acknowledge says that a command took effect.
func (s *step) acknowledge(o Origin) {
	if o.Node != "" {
		s.emit(React{o.Node})
	}
}

// on returns the named commands for t, as they must be written where the order was given.
func (s *step) on(o Order, t *Task, names ...command.Name) []command.Command {
	commands := make([]command.Command, len(names))
	for n, name := range names {
		commands[n].Name = name
		if !s.run.Single() && (t.Pull.Number == 0 || o.Origin.Thread != t.Pull.Number) {
			commands[n].IDs = []int{int(t.ID)}
		}
	}
	return commands
}

// with returns the order's command with one change.
func (o Order) with(change func(*command.Command)) command.Command {
	c := o.Command
	change(&c)
	return c
}

// admit reports whether an act is new and comes from a writer.
func (s *step) admit(o Origin) bool {
	if s.issue.Ignores(o) {
		return false
	}
	if !o.Writer {
		s.turnAway(o, refuse("Only people with write access to this repository can steer Sluice, so nothing was done. "+
			"You can read everything here, and a writer can act on it."))
		return false
	}
	s.issue.Heard = append(s.issue.Heard, o.ID)
	return true
}

// turnAway tells a person who lacks a right, but only once.
func (s *step) turnAway(o Origin, r *refusal) {
	if login := strings.ToLower(o.By); !slices.Contains(s.issue.Refused, login) {
		s.issue.Refused = append(s.issue.Refused, login)
		s.reply(o, r)
	}
}

// mayDecide reports whether the person may decide and answer in the current run.
func (s *step) mayDecide(o Origin) bool {
	approvers := s.run.Plan.Policy.Approvers
	return o.Writer && (len(approvers) == 0 ||
		slices.ContainsFunc(approvers, func(login string) bool { return strings.EqualFold(login, o.By) }))
}

func (s *step) notApprover() *refusal {
	return refuse("Only this repository's approvers (%s) decide and answer, so nothing was done. It is read-only for you.",
		listed(s.run.Plan.Policy.Approvers, "and"))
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
		what, decision = named([]*Task{t}), t.Decision
	}
	if o.Command.Name == command.Accept && o.Origin.Gesture != ByComment && decision.Verdict == Accept {
		return silence
	}
	const final = "%s was %s, and a final decision never changes. "
	switch {
	case r.Ended():
		return refuse(final+"This run is over; to start another, comment on #%d.", what, decision.said(), s.issue.Number).
			try(command.Command{Name: command.Submit})
	case r.Decision != nil:
		return refuse(final+"To change the result, push to `%s`. To drop it, close the delivery pull request and "+
			"comment on #%d to start another run.", what, decision.said(), r.Integration, s.issue.Number).
			try(command.Command{Name: command.Submit})
	}
	return refuse(final+"To change the result, push to `%s`. To start again, cancel the workflow and submit it anew.",
		what, decision.said(), r.Integration).
		try(command.Command{Name: command.Cancel, Workflow: true, Kill: true, Downstream: command.Proceed})
}

// unseen refuses an act that was about something other than the given head.
func unseen(o Origin, what string, head Head, also Commit) *refusal {
	switch {
	case o.Commit != "" && o.Commit != head.Commit && o.Commit != also:
		return refuse("That was about commit `%s`, but %s is now at `%s`, so nothing was accepted. Look at the new commit first.",
			o.Commit.Short(), what, head.Commit.Short())
	case o.Commit == "" && o.At.Before(head.At) && head.Previous != "":
		return refuse("You wrote that when %s was at commit `%s`, but `%s` has arrived since, so nothing was accepted. "+
			"Look at the new commit first.", what, head.Previous.Short(), head.Commit.Short())
	case o.Commit == "" && o.At.Before(head.At):
		return refuse("You wrote that before %s had commit `%s`, so nothing was accepted. Look at it first.", what, head.Commit.Short())
	}
	return nil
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
func (s *step) unfit(o Order, t *Task, why string) *refusal {
	var fitting []command.Name
	switch {
	case t.State == Review:
		fitting = []command.Name{command.Accept, command.RequestChanges}
	case t.State == Asking:
		return refuse("task %d waits for an answer, %s.", t.ID, why).try(s.answerCommand(o, t, t.OpenForms()[0]))
	case t.halted():
		fitting = []command.Name{command.Continue}
	case t.busy():
		fitting = []command.Name{command.Stop}
	default:
		fitting = []command.Name{command.Pause, command.Defer}
	}
	return refuse("task %d %s, %s.", t.ID, s.run.described(t), why).try(s.on(o, t, fitting...)...)
}
