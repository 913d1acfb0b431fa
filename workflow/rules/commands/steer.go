package commands

import (
	"net/url"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/textutil"
	"sluice/textutil/hostrule"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/prompt"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

func canPause(s *step.Step, t *state.Task, _ workflow.Invocation) *step.Refusal {
	if t.State().UnderWay() {
		return nil
	}
	return s.RefuseInState(t, "so there is nothing to pause")
}

func pause(s *step.Step, t *state.Task, inv workflow.Invocation) {
	task.Halt(s, t, state.Halted{Halt: state.HaltPaused, By: inv.Origin.By, Reason: inv.Command.Message})
}

func canStop(s *step.Step, t *state.Task, _ workflow.Invocation) *step.Refusal {
	if t.State().UnderWay() || t.State() == state.Asking || t.State() == state.Paused || t.State() == state.Review && t.Output.Account.ReviewRequest != "" {
		return nil
	}
	return s.RefuseInState(t, "so there is nothing to stop")
}

func stop(s *step.Step, t *state.Task, inv workflow.Invocation) {
	task.Halt(s, t, state.Halted{Halt: state.HaltStopped, By: inv.Origin.By, Reason: inv.Command.Message})
}

func canTell(s *step.Step, t *state.Task, inv workflow.Invocation) *step.Refusal {
	instead := func(name command.Name) command.Command { return inv.With(func(c *command.Command) { c.Name = name }) }
	switch {
	case !t.Plan.HasAgent():
		return step.Refuse("Task %d runs a command, so there is no agent to tell.", t.ID).Try(s.CommandsFor(t, command.Stop)...)
	case t.Busy():
		return nil
	case !t.Started():
		return step.Refuse("Task %d has no agent at work yet.", t.ID).Try(instead(command.Amend))
	case t.State() == state.Asking:
		return s.RefuseInState(t, "so its agent is not at work").Try(instead(command.RequestChanges))
	case t.AwaitsContinue():
		return step.Refuse("Task %d %s, so its agent is not at work.", t.ID, step.Describe(s.Run, t)).Try(instead(command.Continue))
	}
	return step.Refuse("Task %d %s, so its agent is not at work.", t.ID, step.Describe(s.Run, t)).Try(instead(command.RequestChanges))
}

func tell(s *step.Step, t *state.Task, inv workflow.Invocation) {
	t.Feedback.Told = append(t.Feedback.Told, inFull(inv))
	task.Forward(s, t, task.AddWork(s, t, prompt.Told(inFull(inv))))
}

func canAmend(s *step.Step, t *state.Task, inv workflow.Invocation) *step.Refusal {
	if !t.Plan.HasAgent() {
		return step.Refuse("Task %d runs a command, so no agent would read a requirement. Feedback reaches it as `$SLUICE_FEEDBACK`.", t.ID).
			Try(inv.With(func(c *command.Command) { c.Name = command.RequestChanges }))
	}
	return nil
}

// amend adds a requirement. At a gate the person decides whether it calls for another round.
func amend(s *step.Step, t *state.Task, inv workflow.Invocation) {
	t.Feedback.Amended = append(t.Feedback.Amended, inFull(inv))
	if t.Started() && t.State() != state.Review {
		task.AddWork(s, t, prompt.AmendedText)
	}
}

// readHost takes a host out of what people put around it.
func readHost(word string) string {
	word = strings.ToLower(strings.Trim(word, "`'\"“”‘’<>().!"))
	address, err := url.Parse(word)
	if err != nil || address.Host == "" {
		word, _, _ = strings.Cut(word, "/")
	} else {
		word = address.Host
	}
	if strings.HasSuffix(word, "]") {
		return strings.Trim(word, "[]")
	}
	return word
}

// hostsIn reads the message of /allow. A name with no dot or port is likelier a word, unless it was refused.
func hostsIn(r *state.Run, message string) (hosts, others []string) {
	refused := r.RefusedHosts()
	for word := range strings.FieldsFuncSeq(message, func(c rune) bool { return textutil.IsSpace(c) || c == ',' || c == ';' }) {
		switch host := readHost(word); {
		case hostrule.Valid(host) && (strings.ContainsAny(host, ".:") || slices.Contains(refused, host)):
			hosts = lists.Union(hosts, host)
		case !slices.Contains([]string{"", "and", "-"}, host):
			others = append(others, word)
		}
	}
	return hosts, others
}

func judgeAllow(s *step.Step, inv workflow.Invocation) (func(), *step.Refusal) {
	r := s.Run
	hosts, others := hostsIn(r, inv.Command.Message)
	switch {
	case !s.Run.MayDecide(inv.Origin):
		return nil, s.RefuseNonApprover()
	case r.Ended():
		return nil, step.Refuse("This run is over. To allow a host in later runs, add it to `allowHosts` in `.github/sluice.yml`.").Try(step.ShowStatus)
	case len(hosts) == 0 || len(others) > 0:
		if len(hosts) == 0 {
			hosts = r.NotAllowed(r.RefusedHosts())
		}
		return nil, step.Refuse("%s is no host, so nothing was allowed. Write only hosts, each as `host.example`, `host:port` or `*.domain`.",
			textutil.Ticked(append(others, inv.Command.Message)[0])).Try(command.Allowing(lists.First(hosts, mostSuggestions)))
	case len(r.NotAllowed(hosts)) == 0:
		return nil, step.Refuse("That is allowed already. A host that is refused all the same has a private address, " +
			"which only the server's operator can open, with `privateHosts`.").Try(command.Command{Name: command.Continue})
	}
	return func() { allow(s, hosts) }, nil
}

// allow opens the hosts, and has each step that failed without them run again.
func allow(s *step.Step, hosts []string) {
	r := s.Run
	r.AllowedHosts = lists.Union(r.AllowedHosts, hosts...)
	if r.Hold.Lacked(hosts) {
		r.SetHold(nil)
	}
	for _, t := range lists.Keep(r.Tasks, func(t *state.Task) bool { return t.Hold().Lacked(hosts) }) {
		hold := t.Hold()
		if hold.Reason == workflow.RetriesExhausted {
			hold = nil // the failure was not the agent's, so it does not go back there
		}
		continueAfter(s, t, hold, workflow.Invocation{})
		task.InstructStage(s, t, "You may now reach: "+strings.Join(hosts, ", "))
	}
}
