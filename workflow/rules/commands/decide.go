package commands

import (
	"cmp"
	"strings"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/job"
	"sluice/workflow/prompt"
	"sluice/workflow/rules/run"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/ruleset"
	"sluice/workflow/state"
)

// DecideTask decides t as the command says, and with it the workflow that it is the only task of.
func DecideTask(s *step.Step, t *state.Task, inv workflow.Invocation, commit workflow.Commit) {
	d := inv.Decision()
	d.Commit = commit
	task.Decide(s, t, d)
	if s.Run.Single() {
		run.Decide(s, d, inv.Command)
	}
}

func canAccept(s *step.Step, t *state.Task, inv workflow.Invocation) *step.Refusal {
	r := s.Run
	switch {
	case inv.Command.Downstream != "" && !r.Single():
		return step.Refuse("Accepting a task always lets the tasks after it go on, so `--downstream` does not apply.").
			Try(inv.With(func(c *command.Command) { c.Downstream = "" }))
	case !t.Started() && t.Held():
		return notStarted(s, t, inv)
	case !t.Started() && len(inv.Command.IDs) == 0 && !t.Busy():
		return step.Refuse("Task %d has not run, so nothing waits for review. Name it to record it as accepted without running.", t.ID).
			Try(inv.With(func(c *command.Command) { c.IDs = []int{int(t.ID)} }))
	case inv.Origin.At.Before(t.Route.GatePassedAt):
		return step.Refuse("You wrote that when task %d was at a gate that it has passed since, so nothing more was accepted.", t.ID).
			Try(s.CommandsFor(t, command.Accept)...)
	}
	if refused := unseenOf(s, t, inv); refused != nil {
		return refused.Try(s.CommandsFor(t, command.Accept)...)
	}
	return breaksRules(s, t, inv)
}

// breaksRules refuses a message that GitHub would refuse later, when the decision is final. Only a job
// knows the App's sign-off, so a pattern about that is left to GitHub.
func breaksRules(s *step.Step, t *state.Task, inv workflow.Invocation) *step.Refusal {
	if !inv.Command.ForCommit {
		return nil
	}
	m := s.Message(t, t.Route.Round, inv.Decision().Message)
	broken := lists.Keep(s.Run.Rules.MessagePatterns().BrokenBy(m.Text+"\n\n"+job.StampKey+m.Stamp+"\n"), func(p ruleset.Pattern) bool {
		return !m.SignOff || !strings.Contains(strings.ToLower(p.Text), "signed-off")
	})
	if len(broken) == 0 {
		return nil
	}
	return step.Refuse("%s Give another, or accept without one.", prompt.MessageRules(broken)).Try(s.CommandsFor(t, command.Accept)...)
}

func accept(s *step.Step, t *state.Task, inv workflow.Invocation) {
	if t.Gate() != state.GateOfStage {
		DecideTask(s, t, inv, t.Work.Head.Commit)
		return
	}
	t.Route.Stages[t.Route.At].By, t.Route.GatePassedAt = inv.Origin.By, s.Now
	d, described := inv.Decision(), &t.Output.Account.Description
	t.Pass(d.Note)
	described.Message = cmp.Or(d.Message, described.Message) // the task may have more stages before its decision
	if wait := s.Run.CIWait(t); wait != nil {
		wait.Released = true
	}
	if t.CurrentStage() == nil && task.GateFor(s, t) == "" {
		DecideTask(s, t, inv, t.Work.Head.Commit) // the last gate was all that it waited for
	} else {
		task.Advance(s, t)
	}
}

// notStarted refuses a command that needs work to act on.
func notStarted(s *step.Step, t *state.Task, inv workflow.Invocation) *step.Refusal {
	refused := step.Refuse("Task %d has not run, so there is no work of it to review. It can be cancelled, deferred or rejected.", t.ID)
	if c := inv.Command; workflow.AsksForChanges(c.Name) && c.Message != "" {
		refused.Try(s.CommandFor(t, command.Amend, c.Message))
	}
	return refused.Try(s.CommandsFor(t, command.Continue, command.Cancel)...)
}

func canEnd(s *step.Step, _ *state.Task, inv workflow.Invocation) *step.Refusal {
	if inv.Command.Name == command.Reject && inv.Command.Code == command.CodeDiscard && !s.Run.Single() {
		return step.Refuse("A rejected task always keeps a snapshot. To keep none, cancel it.").
			Try(inv.With(func(c *command.Command) { c.Code = "" }),
				inv.With(func(c *command.Command) { c.Name, c.Downstream = command.Cancel, cmp.Or(c.Downstream, command.Cascade) }))
	}
	return nil
}

// downstream says what becomes of whatever waits for the tasks, asking where there is no default.
func downstream(s *step.Step, inv workflow.Invocation, tasks []*state.Task) (command.Downstream, *step.Refusal) {
	r, c := s.Run, inv.Command
	switch {
	case r.Single() && workflow.Verdicts[c.Name] != "":
		return downstreamOfRun(s, inv)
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
		"until you continue them, and `cascade` cancels them too.", state.Named(waiting), state.Named(tasks)).Try(downstreamChoices(inv)...)
}

func downstreamChoices(inv workflow.Invocation) []command.Command {
	return lists.Map([]command.Downstream{command.Proceed, command.Hold, command.Cascade}, func(value command.Downstream) command.Command {
		return inv.With(func(c *command.Command) { c.Downstream = value })
	})
}

// EndTask cancels, defers or rejects t, and passes that on downstream as the command says.
func EndTask(s *step.Step, t *state.Task, inv workflow.Invocation) {
	r := s.Run
	DecideTask(s, t, inv, "")
	task.AddRollback(s, t, inv.Origin, inv.Command.Code == command.CodeDiscard)
	switch inv.Command.Downstream {
	case command.Hold:
		for _, next := range r.WaitingOn(t) {
			task.Hold(s, next, &workflow.Hold{Reason: workflow.UpstreamCancelled, Upstream: t.ID,
				Cause: "It depends on " + t.Named() + ", which was " + t.Decision().Said() + "."})
		}
	case command.Cascade:
		d := *t.Decision()
		d.Cause = t.Named()
		for _, below := range lists.Keep(r.Below(t), (*state.Task).Undecided) {
			task.Decide(s, below, d)
		}
	default:
	}
}
