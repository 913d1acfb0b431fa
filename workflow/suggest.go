package workflow

import (
	"slices"
	"strings"
	"time"

	"sluice/workflow/command"
)

const (
	mostSuggestions = 6
	mostRefinements = 3 // a command may lack -y, -k and --downstream all at once
)

// owed is a reply that is written at the end of the step, when it is known which commands work.
type owed struct {
	to Origin
	*refusal
}

func (s *step) reply(o Origin, r *refusal) {
	login := strings.ToLower(o.By)
	if r == silence || r.once && slices.Contains(s.issue.Refused, login) {
		return
	}
	if r.once {
		s.issue.Refused = append(s.issue.Refused, login)
	}
	s.replies = append(s.replies, owed{o, r})
}

// acknowledge says that a command took effect.
func (s *step) acknowledge(o Origin) {
	if o.Node != "" {
		s.emit(React{o.Node})
	}
}

func (s *step) sendReplies() {
	for _, reply := range s.replies {
		s.emit(Reply{Thread: reply.to.Thread, To: reply.to.By, Text: reply.text, Try: s.suggest(reply.to, reply.commands)})
	}
}

// suggest writes out those of the commands that would work if the person gave them next.
func (s *step) suggest(to Origin, commands []command.Command) []string {
	next := Origin{Gesture: ByComment, Thread: to.Thread, By: to.By, Writer: true, At: s.now.Add(time.Minute)}
	var all, firsts []string
	for _, c := range commands {
		if forms := s.workingForms(Order{next, c}, mostRefinements); len(forms) > 0 {
			all, firsts = union(all, forms...), union(firsts, forms[0])
		}
	}
	switch {
	case len(all) > mostSuggestions:
		return firsts
	case len(all) == 0 && len(commands) > 0:
		return []string{showStatus.String()}
	}
	return all
}

// workingForms returns a command if it would work, and otherwise the same command with the
// options that its refusal asks for.
func (s *step) workingForms(o Order, refinements int) []string {
	here := s.shownIn(o.Origin.Thread)
	var fits bool
	if o.Command, fits = spelledFor(here, o.Command); !fits {
		return nil
	}
	written := oneLine(o.Command)
	switch submits := o.Command.Name == command.Submit; {
	case submits && !s.takesSubmit(o):
		return nil
	case submits, o.Command.Name == command.Answer: // an answer has to be judged by what its author adds
		return []string{written}
	}
	_, refused := s.judge(o, here)
	if refused == nil {
		return []string{written}
	}
	var forms []string
	for _, c := range refused.commands {
		if c.Name == o.Command.Name && c.Workflow == o.Command.Workflow && refinements > 0 {
			forms = union(forms, s.workingForms(Order{o.Origin, c}, refinements-1)...)
		}
	}
	return forms
}

// takesSubmit reports whether a /submit would work there, with the workflow as it is.
func (s *step) takesSubmit(o Order) bool {
	switch last := s.issue.Latest(); {
	case o.Origin.Thread != s.issue.Number:
		return false
	case !o.Command.Resume:
		return last == nil || last.Ended()
	default:
		return last != nil && last.Resumable() && (last.Ended() || last.mayDecide(o.Origin))
	}
}

// shownIn returns the task whose own pull request the thread is, or zero.
func (s *step) shownIn(thread int) TaskID {
	if s.run != nil {
		if t := find(s.run.Tasks, func(t *Task) bool { return t.Pull.Number == thread }); t != nil {
			return t.ID
		}
	}
	return 0
}

// spelledFor adapts a command to a task's pull request. There leading numbers would be taken for
// the message, so another task has to be named by a selector, which some commands lack.
func spelledFor(here TaskID, c command.Command) (spelled command.Command, fits bool) {
	switch {
	case here == 0 || c.Selector != "" || len(c.IDs) == 0:
	case slices.Equal(c.IDs, []int{int(here)}):
		c.IDs = nil
	case c.Name.TakesSelector():
		c.Selector = command.Only
	default:
		return c, false
	}
	return c, true
}

// oneLine writes a command. A message that does not fit leaves a mark, so that nobody sends the
// command without it.
func oneLine(c command.Command) string {
	if !strings.Contains(c.String(), c.Message) {
		c.Message = "YOUR MESSAGE"
	}
	return c.String()
}
