package commands

import (
	"slices"
	"strings"
	"time"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/effect"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

const (
	mostSuggestions = 6
	mostRefinements = 3 // a command may lack -y, -k and --downstream all at once
)

// SendReplies writes the step's replies. It comes last, since the commands that they offer must work in the new
// state.
func SendReplies(s *step.Step) {
	for _, reply := range s.Replies {
		s.Emit(effect.Reply{Thread: reply.To.Thread, Under: reply.To.Under, To: reply.To.By, Text: reply.Text, Try: suggest(s, reply.To, reply.Commands)})
	}
}

// suggest writes out those of the commands that would work if the person gave them next.
func suggest(s *step.Step, to workflow.Origin, commands []command.Command) []string {
	next := workflow.Origin{Gesture: workflow.ByComment, Thread: to.Thread, By: to.By, Writer: true, Team: to.Team, At: s.Now.Add(time.Minute)}
	var all, firsts []string
	for _, c := range commands {
		if forms := workingForms(s, workflow.Invocation{Origin: next, Command: c}, mostRefinements); len(forms) > 0 {
			all, firsts = lists.Union(all, forms...), lists.Union(firsts, forms[0])
		}
	}
	switch {
	case len(all) > mostSuggestions:
		return firsts
	case len(all) == 0 && len(commands) > 0:
		return []string{step.ShowStatus.String()}
	}
	return all
}

// workingForms returns a command if it would work, and otherwise the same command with the
// options that its refusal asks for.
func workingForms(s *step.Step, inv workflow.Invocation, refinements int) []string {
	here := shownIn(s, inv.Origin.Thread)
	var fits bool
	if inv.Command, fits = spelledFor(here, inv.Command); !fits {
		return nil
	}
	written := oneLine(inv.Command)
	switch submits := inv.Command.Name == command.Submit; {
	case submits && !takesSubmit(s, inv):
		return nil
	case submits, inv.Command.Name == command.Answer: // an answer has to be judged by what its author adds
		return []string{written}
	}
	_, refused := judge(s, inv, here)
	if refused == nil {
		return []string{written}
	}
	var forms []string
	for _, c := range refused.Commands {
		if c.Name == inv.Command.Name && c.Workflow == inv.Command.Workflow && refinements > 0 {
			forms = lists.Union(forms, workingForms(s, workflow.Invocation{Origin: inv.Origin, Command: c}, refinements-1)...)
		}
	}
	return forms
}

// takesSubmit reports whether a /submit would work there, with the workflow as it is.
func takesSubmit(s *step.Step, inv workflow.Invocation) bool {
	switch last := s.Issue.Latest(); {
	case inv.Origin.Thread != s.Issue.Number:
		return false
	case s.Issue.IsPull:
		return !inv.Command.Resume
	case !inv.Command.Resume:
		return s.Issue.Live() == nil
	default:
		return last != nil && last.Resumable() && (last.Ended() || last.MayDecide(inv.Origin))
	}
}

// shownIn returns the task whose own pull request the thread is, or zero.
func shownIn(s *step.Step, thread int) workflow.TaskID {
	if s.Run != nil {
		if t := lists.Find(s.Run.Tasks, func(t *state.Task) bool { return t.Workspace.Pull.Number == thread }); t != nil {
			return t.ID
		}
	}
	return 0
}

// spelledFor adapts a command to a task's pull request. There leading numbers would be taken for
// the message, so another task has to be named by a selector, which some commands lack.
func spelledFor(here workflow.TaskID, c command.Command) (spelled command.Command, fits bool) {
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
