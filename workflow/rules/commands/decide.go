package commands

import (
	"cmp"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/textutil"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/rules/run"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// DecideTask decides t as the order says, and with it the workflow that it is the only task of.
func DecideTask(s *step.Step, t *state.Task, o workflow.Invocation, commit workflow.Commit) {
	d := o.Decision()
	d.Commit = commit
	task.Decide(s, t, d)
	if s.Run.Single() {
		run.Decide(s, d, o.Command)
	}
}

func canAccept(s *step.Step, t *state.Task, o workflow.Invocation) *step.Refusal {
	r := s.Run
	switch {
	case o.Command.Downstream != "" && !r.Single():
		return step.Refuse("Accepting a task always lets the tasks after it go on, so `--downstream` does not apply.").
			Try(o.With(func(c *command.Command) { c.Downstream = "" }))
	case !t.Started() && t.Held():
		return notStarted(s, t, o)
	case !t.Started() && len(o.Command.IDs) == 0 && !t.Busy():
		return step.Refuse("Task %d has not run, so nothing waits for review. Name it to record it as accepted without running.", t.ID).
			Try(o.With(func(c *command.Command) { c.IDs = []int{int(t.ID)} }))
	case o.Origin.At.Before(t.Route.GatePassedAt):
		return step.Refuse("You wrote that when task %d was at a gate that it has passed since, so nothing more was accepted.", t.ID).
			Try(s.CommandsFor(t, command.Accept)...)
	}
	if refused := unseenOf(s, t, o); refused != nil {
		return refused.Try(s.CommandsFor(t, command.Accept)...)
	}
	return nil
}

func accept(s *step.Step, t *state.Task, o workflow.Invocation) {
	if t.Gate() != state.GateOfStage {
		DecideTask(s, t, o, t.Work.Head.Commit)
		return
	}
	t.Route.Stages[t.Route.At].By, t.Route.GatePassedAt = o.Origin.By, s.Now
	t.Pass(o.Command.Message)
	if t.CurrentStage() == nil && task.GateFor(s, t) == "" {
		DecideTask(s, t, o, t.Work.Head.Commit) // the last gate was all that it waited for
	} else {
		task.Advance(s, t)
	}
}

// notStarted refuses a command that needs work to act on.
func notStarted(s *step.Step, t *state.Task, o workflow.Invocation) *step.Refusal {
	refused := step.Refuse("Task %d has not run, so there is no work of it to review. It can be cancelled, deferred or rejected.", t.ID)
	if c := o.Command; workflow.AsksForChanges(c.Name) && c.Message != "" {
		amend := s.CommandsFor(t, command.Amend)[0]
		amend.Message = c.Message
		refused.Try(amend)
	}
	return refused.Try(s.CommandsFor(t, command.Continue, command.Cancel)...)
}

func canEnd(s *step.Step, _ *state.Task, o workflow.Invocation) *step.Refusal {
	if o.Command.Name == command.Reject && o.Command.Code == command.CodeDiscard && !s.Run.Single() {
		return step.Refuse("A rejected task always keeps a snapshot. To keep none, cancel it.").
			Try(o.With(func(c *command.Command) { c.Code = "" }),
				o.With(func(c *command.Command) { c.Name, c.Downstream = command.Cancel, cmp.Or(c.Downstream, command.Cascade) }))
	}
	return nil
}

// downstream says what becomes of whatever waits for the tasks, asking where there is no default.
func downstream(s *step.Step, o workflow.Invocation, tasks []*state.Task) (command.Downstream, *step.Refusal) {
	r, c := s.Run, o.Command
	switch {
	case r.Single() && workflow.Verdicts[c.Name] != "":
		return downstreamOfRun(s, o)
	case !workflow.Ends(c.Name) || c.Downstream != "":
		return c.Downstream, nil
	case c.Name != command.Cancel:
		return command.Cascade, nil
	}
	picked := map[*state.Task]bool{}
	for _, t := range tasks {
		picked[t] = true
	}
	waiting := lists.Keep(r.Below(tasks...), func(t *state.Task) bool { return !t.Over() && !picked[t] })
	if len(waiting) == 0 {
		return command.Proceed, nil
	}
	return "", step.Refuse("Say what becomes of %s, downstream of %s: `proceed` runs them without its result, `hold` keeps them "+
		"until you continue them, and `cascade` cancels them too.", state.Named(waiting), state.Named(tasks)).Try(downstreamChoices(o)...)
}

func downstreamChoices(o workflow.Invocation) []command.Command {
	var choices []command.Command
	for _, value := range []command.Downstream{command.Proceed, command.Hold, command.Cascade} {
		choices = append(choices, o.With(func(c *command.Command) { c.Downstream = value }))
	}
	return choices
}

// EndTask cancels, defers or rejects t.
func EndTask(s *step.Step, t *state.Task, o workflow.Invocation) {
	r := s.Run
	DecideTask(s, t, o, "")
	task.AddRollback(s, t, o.Origin, o.Command.Code == command.CodeDiscard)
	switch o.Command.Downstream {
	case command.Hold:
		for _, next := range r.WaitingOn(t) {
			task.Hold(s, next, &workflow.Hold{Reason: workflow.UpstreamCancelled, Upstream: t.ID,
				Cause: "It depends on " + t.Named() + ", which was " + t.Decision().Said() + "."})
		}
	case command.Cascade:
		d := *t.Decision()
		d.Cause = t.Named()
		for _, below := range lists.Keep(r.Below(t), state.Undecided) {
			task.Decide(s, below, d)
		}
	default:
	}
}

// objections warns a person of what others have asked of the tasks, which they may not have seen.
// It is a sentence with a space after it, or empty.
func objections(o workflow.Origin, tasks ...*state.Task) string {
	var people []string
	for _, t := range tasks {
		people = lists.Union(people, t.Feedback.Objectors...)
		for _, waiting := range t.Pending {
			if workflow.AsksForChanges(waiting.Command.Name) {
				people = lists.Union(people, waiting.Origin.By)
			}
		}
	}
	if people = others(people, o); len(people) == 0 {
		return ""
	}
	return "Changes were requested by " + textutil.Listed(people, "and") + ": read that before you overrule it. "
}

// TellOverruled tells those whose changes to t a merge has not waited for.
func TellOverruled(s *step.Step, t *state.Task, merge workflow.Origin) {
	people := slices.Clone(t.Feedback.Objectors)
	for _, request := range t.Feedback.Items { // the news of a merge can come after the round has ended
		if request.By != "" && request.To != "" && request.From == merge.Commit {
			people = lists.Union(people, request.By)
		}
	}
	for _, login := range others(people, merge) {
		s.Reply(workflow.Origin{Thread: merge.Thread, By: login}, step.Refuse("This pull request was merged by %s before task %d had finished the changes "+
			"that you asked for. If they are still needed, ask for them again on an open delivery or in a new workflow.", merge.By, t.ID))
	}
	t.Feedback.Objectors = nil
}

func others(people []string, o workflow.Origin) []string {
	return lists.Keep(people, func(login string) bool { return !strings.EqualFold(login, o.By) })
}
