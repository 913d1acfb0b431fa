package commands

import (
	"cmp"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

// pick returns the tasks that a command means, or none if it means the workflow.
func pick(s *step.Step, inv workflow.Invocation, here workflow.TaskID) ([]*state.Task, *step.Refusal) {
	r, c := s.Run, inv.Command
	if refused := namesOthers(s, inv, here); refused != nil {
		return nil, refused
	}
	switch t := r.Task(here); {
	case c.Workflow, c.Retarget, c.Now:
		return nil, nil
	case len(c.IDs) > 0:
		return selected(s, inv)
	case t != nil && c.Name == command.Continue && t.Over() && r.Hold != nil:
		return nil, nil // its result waits to be merged, which is the workflow's hold
	case t != nil:
		return []*state.Task{t}, nil
	case c.Name == command.Pause || c.Name == command.Stop || c.Name == command.Continue:
		return nil, nil
	case currentFollowUp(r, c.Name) != nil && (r.Decision != nil || !workflow.Ends(c.Name)):
		return []*state.Task{currentFollowUp(r, c.Name)}, nil
	case r.Single():
		return r.Tasks, nil
	case len(r.Undecided()) == 0 && (workflow.Ends(c.Name) || c.Name == command.Accept):
		return nil, nil
	case inv.Origin.Gesture == workflow.ByButton && c.Name == command.Accept:
		return nil, nil
	case workflow.Ends(c.Name):
		return nil, step.Refuse("Name a task (it could be %s), or add `--workflow` for all that is left.", state.Named(r.Undecided())).
			Try(forEach(inv, r.Likeliest())...).Try(inv.With(func(c *command.Command) { c.Workflow = true }))
	}
	return meant(s, inv)
}

// namesOthers refuses a command on a task's pull request whose message names other tasks. A final
// decision need only start with one; any other command must have nothing else on its line.
func namesOthers(s *step.Step, inv workflow.Invocation, here workflow.TaskID) *step.Refusal {
	if here == 0 || !inv.Command.Numbered {
		return nil
	}
	numbers, own := inv.Command.Numbers(), inv.With(func(c *command.Command) { c.Numbered = false })
	var names []string
	var meant []command.Command
	for _, pullsFirst := range []bool{numbers.Links, false} { // "#5" can be a pull request and an id
		tasks, all := numbered(s.Run, numbers.All, pullsFirst)
		others := slices.ContainsFunc(tasks, func(t *state.Task) bool { return t.ID != here })
		if !others || workflow.Verdicts[own.Name] == "" && (!numbers.Alone || !all) {
			continue
		}
		c := own
		c.Message, c.Workflow = numbers.Rest, false
		for _, t := range tasks {
			c.IDs = append(c.IDs, int(t.ID))
		}
		names, meant = lists.Union(names, state.Named(tasks)), append(meant, c)
	}
	if meant == nil {
		return nil
	}
	if numbers.Alone && numbers.Rest != "" {
		own.Message = numbers.Rest // a suggestion has only one line
	}
	return step.Refuse("On this pull request a command means task %d, and numbers are only its message, so nothing was done. "+
		"If you mean %s, say it on #%d. If you mean task %d, leave the numbers out or put the message after `-m`.",
		here, strings.Join(names, " or "), s.Issue.Number, here).Try(meant...).Try(own)
}

// numbered finds the tasks that have those numbers as their id or their pull request's, and reports whether each had one.
func numbered(r *state.Run, numbers []int, pullsFirst bool) (tasks []*state.Task, all bool) {
	all = true
	for _, n := range numbers {
		first, second := r.Task(workflow.TaskID(n)), lists.Find(r.Tasks, func(t *state.Task) bool { return t.Workspace.Pull.Number == n })
		if pullsFirst {
			first, second = second, first
		}
		if t := cmp.Or(first, second); t != nil {
			tasks = lists.Union(tasks, t)
		} else {
			all = false
		}
	}
	return tasks, all
}

// selected follows ids and a selector.
func selected(s *step.Step, inv workflow.Invocation) ([]*state.Task, *step.Refusal) {
	r, c := s.Run, inv.Command
	if refused := takesOptionForTask(s, inv); refused != nil {
		return nil, refused
	}
	for _, id := range c.IDs {
		if r.Task(workflow.TaskID(id)) == nil {
			return nil, step.Refuse("There is no task %d: this workflow has %s. If the number begins your message, put the message "+
				"in `-m \"…\"` or on the next line.", id, state.Named(r.Tasks)).Try(forEach(inv, r.Likeliest())...)
		}
	}
	given := lists.Keep(r.Tasks, func(t *state.Task) bool { return slices.Contains(c.IDs, int(t.ID)) })
	tasks := given
	switch c.Selector {
	case command.Below:
		tasks = r.Below(given...)
	case command.Above:
		tasks = r.Above(given...)
	case command.From:
		tasks = lists.Union(given, r.Below(given...)...)
	case command.Upto:
		tasks = lists.Union(r.Above(given...), given...)
	default:
	}
	if len(tasks) == 0 {
		return nil, step.Refuse("No task is %s %s.", c.Selector, state.Named(given)).Try(inv.With(func(c *command.Command) { c.Selector = "" }))
	}
	return tasks, nil
}

// meant finds the one task that a command with no id can mean.
func meant(s *step.Step, inv workflow.Invocation) ([]*state.Task, *step.Refusal) {
	r, c := s.Run, inv.Command
	rule := taskRules[c.Name]
	tasks := lists.Keep(r.Tasks, rule.means)
	if len(tasks) == 0 && rule.reviews && (c.Kill || c.AfterStep) {
		tasks = lists.Keep(r.Tasks, (*state.Task).Busy)
	}
	open := r.Undecided()
	switch {
	case len(tasks) == 1:
		return tasks, nil
	case len(tasks) > 1:
		return nil, which(inv, tasks)
	case rule.anyTime && len(open) == 0:
		return nil, which(inv, r.Tasks)
	case r.Decision != nil:
		return nil, s.RefuseDecided(inv, nil)
	case len(open) == 0:
		return nil, step.Refuse("Every task is decided, and a final decision never changes. A change request on the open delivery "+
			"pull request adds a follow-up task.").Try(command.Command{Name: command.RequestChanges, Message: "WHAT TO CHANGE"},
			command.Command{Name: command.Accept}, command.Command{Name: command.Cancel}, step.SubmitResume)
	}
	refused := which(inv, r.Likeliest())
	switch {
	case rule.reviews:
		refused.Text = "Nothing waits for review. " + refused.Text
	case rule.decides && c.Name != command.Apply:
		return nil, nothingAsked(r.Tasks...)
	}
	return nil, refused
}

// which asks which of the tasks the command is for.
func which(inv workflow.Invocation, tasks []*state.Task) *step.Refusal {
	return step.Refuse("Which task do you mean? It could be %s.", state.Named(tasks)).Try(forEach(inv, tasks)...)
}

// forEach returns the command once for each of the first few tasks.
func forEach(inv workflow.Invocation, tasks []*state.Task) []command.Command {
	return lists.Map(lists.First(tasks, mostSuggestions-1), func(t *state.Task) command.Command {
		return inv.With(func(c *command.Command) { c.IDs = []int{int(t.ID)} })
	})
}

const aheadNeedsGate = "which counts only once the gates before it are passed"

// narrow drops the tasks of a selection that the command passes over, once its author has
// confirmed that with -y where that is needed.
func narrow(s *step.Step, inv workflow.Invocation, rule rule, tasks []*state.Task) ([]*state.Task, *step.Refusal) {
	c := inv.Command
	open := lists.Keep(tasks, (*state.Task).Undecided)
	if rule.anyTime || len(open) == 0 {
		return tasks, nil
	}
	var surprises []string
	if decided := lists.Keep(tasks, (*state.Task).Over); len(decided) > 0 {
		surprises = append(surprises, state.Named(decided)+", already decided, would be skipped")
	}
	if unrun := lists.Keep(open, func(t *state.Task) bool { return !t.Started() }); c.Name == command.Accept && len(unrun) > 0 {
		if idle := lists.Keep(unrun, func(t *state.Task) bool { return !t.Busy() }); s.Run.Plan.WorkAhead && len(c.IDs) > 0 && len(idle) > 0 {
			surprises = append(surprises, state.Named(idle)+" would be recorded as accepted with none of the work done ahead, "+aheadNeedsGate)
		} else if c.Selector != "" {
			surprises = append(surprises, state.Named(unrun)+" would be recorded as accepted without running")
		}
	}
	if len(surprises) > 0 && !c.Yes {
		return nil, step.Refuse("%s. Repeat it with `-y` if you mean that.", strings.Join(surprises, ", and ")).
			Try(inv.With(func(c *command.Command) { c.Yes = true }))
	}
	// A selector takes in tasks in every state, and only some of them can be stopped or continued.
	fitting := lists.Keep(open, func(t *state.Task) bool { return rule.check(s, t, inv) == nil })
	if c.Selector != "" && !rule.reviews && len(fitting) > 0 {
		return fitting, nil
	}
	return open, nil
}

// currentFollowUp returns the undecided follow-up that a command with no id means, or nil.
func currentFollowUp(r *state.Run, name command.Name) *state.Task {
	open := lists.Keep(r.FollowUps(), func(t *state.Task) bool { return !t.Over() && (!workflow.AsksForChanges(name) || t.Plan.HasAgent()) })
	if len(open) == 0 || !r.OwnDecided() {
		return nil
	}
	return open[max(0, slices.IndexFunc(open, func(t *state.Task) bool { return t.Started() || t.Busy() }))]
}
