package workflow

import (
	"net/url"
	"slices"
	"strings"

	"sluice/textutil"
	"sluice/textutil/hostrule"
	"sluice/workflow/command"
)

func (r *Run) allowedHosts() []string { return slices.Concat(r.Plan.Policy.AllowHosts, r.Allowed) }

// NotAllowed returns those of the refused hosts that /allow would open. Any other has a private address,
// or has been allowed since.
func (r *Run) NotAllowed(refused []string) []string {
	allowed := r.allowedHosts()
	return keep(refused, func(host string) bool { return !hostrule.Covers(allowed, host) })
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
func (r *Run) hostsIn(message string) (hosts, others []string) {
	refused := r.refusedHosts()
	for word := range strings.FieldsFuncSeq(message, func(c rune) bool { return textutil.IsSpace(c) || c == ',' || c == ';' }) {
		switch host := readHost(word); {
		case hostrule.Valid(host) && (strings.ContainsAny(host, ".:") || slices.Contains(refused, host)):
			hosts = union(hosts, host)
		case !slices.Contains([]string{"", "and", "-"}, host):
			others = append(others, word)
		}
	}
	return hosts, others
}

// refusedHosts lists what the run was refused, first what its holds name.
func (r *Run) refusedHosts() []string {
	held, all := r.Hold.hosts(), []string(nil)
	for _, t := range r.Tasks {
		held, all = union(held, t.Hold.hosts()...), union(all, t.Refused...)
	}
	return union(held, all...)
}

func (h *Hold) hosts() []string {
	if h == nil {
		return nil
	}
	return slices.Clone(h.Hosts)
}

// lacked reports whether the hold came of being refused one of the hosts. A refusal leaves out the web's usual ports.
func (h *Hold) lacked(hosts []string) bool {
	return slices.ContainsFunc(h.hosts(), func(refused string) bool {
		return hostrule.Covers(hosts, refused) || hostrule.Covers(hosts, refused+":443") || hostrule.Covers(hosts, refused+":80")
	})
}

func (s *step) judgeAllow(o Order) (func(), *refusal) {
	r := s.run
	hosts, others := r.hostsIn(o.Command.Message)
	switch {
	case !s.mayDecide(o.Origin):
		return nil, s.notApprover()
	case r.Ended():
		return nil, refuse("This run is over. To allow a host in later runs, add it to `allowHosts` in `.github/sluice.yml`.").try(showStatus)
	case len(hosts) == 0 || len(others) > 0:
		if len(hosts) == 0 {
			hosts = r.NotAllowed(r.refusedHosts())
		}
		return nil, refuse("%s is no host, so nothing was allowed. Write only hosts, each as `host.example`, `host:port` or `*.domain`.",
			textutil.Ticked(append(others, o.Command.Message)[0])).try(Allowing(hosts[:min(len(hosts), mostSuggestions)]))
	case len(r.NotAllowed(hosts)) == 0:
		return nil, refuse("That is allowed already. A host that is refused all the same has a private address, " +
			"which only the server's operator can open, with `privateHosts`.").try(command.Command{Name: command.Continue})
	}
	return func() { s.allow(hosts) }, nil
}

// Allowing is the command that allows the hosts, or as many of them as fit on its line.
func Allowing(hosts []string) command.Command {
	c := command.Command{Name: command.Allow, Message: strings.Join(hosts, " ")}
	if len(hosts) > 1 && !strings.Contains(c.String(), c.Message) {
		return Allowing(hosts[:len(hosts)-1])
	}
	return c
}

// allow opens the hosts, and has each step that failed without them run again.
func (s *step) allow(hosts []string) {
	r := s.run
	r.Allowed = union(r.Allowed, hosts...)
	if r.Hold.lacked(hosts) {
		s.liftHold()
	}
	for _, t := range keep(r.Tasks, func(t *Task) bool { return t.Hold.lacked(hosts) }) {
		if t.heldFor(RetriesExhausted) {
			t.Hold = nil // the failure was not the agent's, so it does not go back there
		}
		s.goOn(t, Order{})
		s.note(t, Note{Text: "You may now reach: " + strings.Join(hosts, ", ")})
	}
}
