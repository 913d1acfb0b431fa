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
	"sluice/workflow/rules/run"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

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

func judgeAllow(s *step.Step, o workflow.Invocation) (func(), *step.Refusal) {
	r := s.Run
	hosts, others := hostsIn(r, o.Command.Message)
	switch {
	case !s.MayDecide(o.Origin):
		return nil, s.RefuseNonApprover()
	case r.Ended():
		return nil, step.Refuse("This run is over. To allow a host in later runs, add it to `allowHosts` in `.github/sluice.yml`.").Try(step.ShowStatus)
	case len(hosts) == 0 || len(others) > 0:
		if len(hosts) == 0 {
			hosts = r.NotAllowed(r.RefusedHosts())
		}
		return nil, step.Refuse("%s is no host, so nothing was allowed. Write only hosts, each as `host.example`, `host:port` or `*.domain`.",
			textutil.Ticked(append(others, o.Command.Message)[0])).Try(command.Allowing(hosts[:min(len(hosts), mostSuggestions)]))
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
		run.LiftHold(s)
	}
	for _, t := range lists.Keep(r.Tasks, func(t *state.Task) bool { return t.Hold().Lacked(hosts) }) {
		hold := t.Hold()
		if hold.Reason == workflow.RetriesExhausted {
			hold = nil // the failure was not the agent's, so it does not go back there
		}
		continueAfter(s, t, hold, workflow.Invocation{})
		task.InstructStage(s, t, workflow.Instruction{Text: "You may now reach: " + strings.Join(hosts, ", ")})
	}
}
