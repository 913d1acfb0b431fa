package workflow

import (
	"cmp"
	"slices"
	"strings"

	"sluice/workflow/command"
)

// pick returns the tasks that a command means, or none if it means the workflow.
func (s *step) pick(o Order, here TaskID) ([]*Task, *refusal) {
	r, c := s.run, o.Command
	if refused := s.namesOthers(o, here); refused != nil {
		return nil, refused
	}
	switch t := r.Task(here); {
	case c.Workflow, c.Retarget, c.Now:
		return nil, nil
	case len(c.IDs) > 0:
		return s.selected(o)
	case t != nil && c.Name == command.Continue && t.Over() && r.Hold != nil:
		return nil, nil // its result waits to be merged, which is the workflow's hold
	case t != nil:
		return []*Task{t}, nil
	case c.Name == command.Pause || c.Name == command.Stop || c.Name == command.Continue:
		return nil, nil
	case r.followUpAtHand(c.Name) != nil && (r.Decision != nil || !ends(c.Name)):
		return []*Task{r.followUpAtHand(c.Name)}, nil
	case r.Single():
		return r.Tasks, nil
	case !slices.ContainsFunc(r.Tasks, undecided) && (ends(c.Name) || c.Name == command.Accept):
		return nil, nil
	case o.Origin.Gesture == ByButton && c.Name == command.Accept:
		return nil, nil
	case ends(c.Name):
		return nil, refuse("Name a task (it could be %s), or add `--workflow` for all that is left.", named(keep(r.Tasks, undecided))).
			try(o.forEach(r.likeliest())...).try(o.with(func(c *command.Command) { c.Workflow = true }))
	}
	return s.meant(o)
}

// namesOthers refuses a command on a task's pull request whose message names other tasks. A final
// decision need only start with one; any other command must have nothing else on its line.
func (s *step) namesOthers(o Order, here TaskID) *refusal {
	if here == 0 || !o.Command.Numbered {
		return nil
	}
	numbers, own := o.Command.Numbers(), o.with(func(c *command.Command) { c.Numbered = false })
	var names []string
	var meant []command.Command
	for _, pullsFirst := range []bool{numbers.Links, false} { // "#5" can be a pull request and an id
		tasks, all := s.run.numbered(numbers.All, pullsFirst)
		others := slices.ContainsFunc(tasks, func(t *Task) bool { return t.ID != here })
		if !others || verdicts[own.Name] == "" && (!numbers.Alone || !all) {
			continue
		}
		c := own
		c.Message, c.Workflow = numbers.Rest, false
		for _, t := range tasks {
			c.IDs = append(c.IDs, int(t.ID))
		}
		names, meant = union(names, named(tasks)), append(meant, c)
	}
	if meant == nil {
		return nil
	}
	if numbers.Alone && numbers.Rest != "" {
		own.Message = numbers.Rest // a suggestion has only one line
	}
	return refuse("On this pull request a command means task %d, and numbers are only its message, so nothing was done. "+
		"If you mean %s, say it on #%d. If you mean task %d, leave the numbers out or put the message after `-m`.",
		here, strings.Join(names, " or "), s.issue.Number, here).try(meant...).try(own)
}

// numbered finds the tasks that have those numbers as their id or their pull request's, and reports whether each had one.
func (r *Run) numbered(numbers []int, pullsFirst bool) (tasks []*Task, all bool) {
	all = true
	for _, n := range numbers {
		first, second := r.Task(TaskID(n)), find(r.Tasks, func(t *Task) bool { return t.Pull.Number == n })
		if pullsFirst {
			first, second = second, first
		}
		if t := cmp.Or(first, second); t != nil {
			tasks = union(tasks, t)
		} else {
			all = false
		}
	}
	return tasks, all
}

// selected follows ids and a selector.
func (s *step) selected(o Order) ([]*Task, *refusal) {
	r, c := s.run, o.Command
	if refused := s.takesOptionForTask(o); refused != nil {
		return nil, refused
	}
	for _, id := range c.IDs {
		if r.Task(TaskID(id)) == nil {
			return nil, refuse("There is no task %d: this workflow has %s. If the number begins your message, put the message "+
				"in `-m \"…\"` or on the next line.", id, named(r.Tasks)).try(o.forEach(r.likeliest())...)
		}
	}
	given := keep(r.Tasks, func(t *Task) bool { return slices.Contains(c.IDs, int(t.ID)) })
	var tasks []*Task
	switch c.Selector {
	case command.Below:
		tasks = r.below(given...)
	case command.Above:
		tasks = r.above(given...)
	case command.From:
		tasks = union(given, r.below(given...)...)
	case command.Upto:
		tasks = union(r.above(given...), given...)
	default:
		tasks = given
	}
	if len(tasks) == 0 {
		return nil, refuse("No task is %s %s.", c.Selector, named(given)).try(o.with(func(c *command.Command) { c.Selector = "" }))
	}
	return tasks, nil
}

// meant finds the one task that a command with no id can mean.
func (s *step) meant(o Order) ([]*Task, *refusal) {
	r, c := s.run, o.Command
	rule := ruleFor(c.Name)
	tasks := keep(r.Tasks, rule.means)
	if len(tasks) == 0 && rule.reviews && (c.Kill || c.AfterStep) {
		tasks = keep(r.Tasks, (*Task).busy)
	}
	open := keep(r.Tasks, undecided)
	switch {
	case len(tasks) == 1:
		return tasks, nil
	case len(tasks) > 1:
		return nil, o.which(tasks)
	case rule.anyTime && len(open) == 0:
		return nil, o.which(r.Tasks)
	case r.Decision != nil:
		return nil, s.final(o, nil)
	case len(open) == 0:
		return nil, refuse("Every task is decided, and a final decision never changes. A change request on the open delivery "+
			"pull request adds a follow-up task.").try(command.Command{Name: command.RequestChanges, Message: "WHAT TO CHANGE"},
			command.Command{Name: command.Accept}, command.Command{Name: command.Cancel}, submitResume)
	}
	refused := o.which(r.likeliest())
	switch {
	case rule.reviews:
		refused.text = "Nothing waits for review. " + refused.text
	case rule.decides && c.Name != command.Apply:
		return nil, s.nothingAsked(r.Tasks...)
	}
	return nil, refused
}

// likeliest returns the tasks that are under way or, failing those, the ones that are left.
func (r *Run) likeliest() []*Task {
	for _, test := range []func(*Task) bool{(*Task).active, undecided} {
		if tasks := keep(r.Tasks, test); len(tasks) > 0 {
			return tasks
		}
	}
	return r.Tasks
}

// which asks which of the tasks the command is for.
func (o Order) which(tasks []*Task) *refusal {
	return refuse("Which task do you mean? It could be %s.", named(tasks)).try(o.forEach(tasks)...)
}

// forEach returns the command once for each of the first few tasks.
func (o Order) forEach(tasks []*Task) []command.Command {
	var commands []command.Command
	for _, t := range tasks[:min(len(tasks), mostSuggestions-1)] {
		commands = append(commands, o.with(func(c *command.Command) { c.IDs = []int{int(t.ID)} }))
	}
	return commands
}

// narrow drops the tasks of a selection that the command passes over, once its author has
// confirmed that with -y where that is needed.
func (s *step) narrow(o Order, rule rule, tasks []*Task) ([]*Task, *refusal) {
	c := o.Command
	open := keep(tasks, undecided)
	if rule.anyTime || len(open) == 0 {
		return tasks, nil
	}
	var surprises []string
	if decided := keep(tasks, (*Task).Over); len(decided) > 0 {
		surprises = append(surprises, named(decided)+", already decided, would be skipped")
	}
	if unrun := keep(open, func(t *Task) bool { return !t.Started() }); c.Name == command.Accept && c.Selector != "" && len(unrun) > 0 {
		surprises = append(surprises, named(unrun)+" would be recorded as accepted without running")
	}
	if len(surprises) > 0 && !c.Yes {
		return nil, refuse("%s. Repeat it with `-y` if you mean that.", strings.Join(surprises, ", and ")).
			try(o.with(func(c *command.Command) { c.Yes = true }))
	}
	// A selector sweeps up tasks in every state, and only some of them can be stopped or continued.
	fitting := keep(open, func(t *Task) bool { return rule.check(s, t, o) == nil })
	if c.Selector != "" && !rule.reviews && len(fitting) > 0 {
		return fitting, nil
	}
	return open, nil
}
