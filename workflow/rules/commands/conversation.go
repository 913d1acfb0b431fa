package commands

import (
	"fmt"
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/effect"
	"sluice/workflow/event"
	"sluice/workflow/job"
	"sluice/workflow/prompt"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

// Conversations lists the issue and the pull requests whose conversation a command carries to an agent.
func Conversations(i *state.Issue, given workflow.Invocation, subject workflow.Subject) (threads []int) {
	s := &step.Step{Issue: i}
	inv := locate(s, event.Commanded{Invocation: given, Subject: subject})
	switch name := inv.Command.Name; {
	case s.Run == nil || s.Run.Ended():
	case s.Run.OnPersonsPull() && (name == command.Submit || workflow.AsksForChanges(name) || name == command.Continue && inv.HasWords()):
		if t := s.Run.Current(); takesMention(t) || name != command.Submit && t.Active() { // a new task reads it when it starts
			threads = []int{i.Number}
		}
	case workflow.AsksForChanges(name), name == command.Goto, name == command.Continue && inv.HasWords():
		tasks, _ := pick(s, inv, subject.Task)
		if needsFollowUp(s.Run, inv, subject.Task) {
			tasks = []*state.Task{nil}
		}
		for _, t := range tasks {
			threads = lists.Union(threads, i.Number, i.Thread(s.Run, t))
		}
		if len(inv.Origin.Threads) > 0 {
			threads = lists.Union(threads, inv.Origin.Thread)
		}
	case len(inv.Origin.Threads) > 0 && slices.Contains([]command.Name{command.Tell, command.Amend, command.Ask}, name):
		threads = []int{inv.Origin.Thread}
	}
	return threads
}

// takeComments takes in the issue's comments if a command has had them read, in place of an earlier reading that is under way.
func takeComments(s *step.Step, inv workflow.Invocation) {
	if comments, read := inv.Conversations[s.Issue.Number]; read {
		s.Issue.RemoveJobs(state.Running[job.ReadIssue](s.Run))
		s.TellOfGaps(inv.Origin, s.Run.TakeComments(comments.Open(inv.Origin.Threads)))
	}
}

// inFull is a command's message with the review threads that it came with.
func inFull(inv workflow.Invocation) workflow.Remark {
	return workflow.Remark{By: inv.Origin.By, Text: prompt.WithRemarks(inv.Command.Message, inv.InThreads()), Node: inv.Origin.Node}
}

// asksForSomething reports whether a change request on the delivery has anything for an agent.
func asksForSomething(s *step.Step, inv workflow.Invocation) bool {
	onDelivery := inv.Conversations[s.Run.Workspace.Pull.Number].Open(nil)
	return inv.HasWords() || slices.ContainsFunc(s.Run.NewsOnPull(nil, onDelivery), workflow.Remark.Asks)
}

// include records what a writer vouches for. It starts no agent, and interrupts none.
func include(s *step.Step, inv workflow.Invocation) {
	s.Issue.Include(inv.Included)
	if r := s.Issue.Live(); r != nil && r.Readings.Unread == nil {
		r.Readings.Unread = &job.Unread{At: s.Now}
	}
}

// tellOfUnsent answers an approval that has inline comments, since its author may think that an agent reads them.
func tellOfUnsent(s *step.Step, inv workflow.Invocation) {
	o, r := inv.Origin, s.Run
	unsent := len(lists.Keep(o.Threads, func(t workflow.ReviewThread) bool { return t.Comment != o.Under })) // that one is the command
	if inv.Command.Name != command.Accept || unsent == 0 || r.Ended() {
		return
	}
	text, them := "Your approval has an inline comment, which no agent has got: accepting sends nothing. ", "it"
	if unsent > 1 {
		text, them = fmt.Sprintf("Your approval has %d inline comments, which no agent has got: accepting sends nothing. ", unsent), "them"
	}
	reply := effect.Reply{Thread: o.Thread, To: o.By, Try: []string{command.Command{Name: command.RequestChanges}.String()},
		Text: text + "To send " + them + ", ask for changes here, which carries every thread that is not resolved."}
	if t := r.Task(shownIn(s, o.Thread)); t != nil && t.Over() {
		reply.Try, reply.Text = []string{"/include " + o.URL}, fmt.Sprintf("%sTask %d is decided. To send %s to the tasks that have yet to start, say this on #%d. "+
			"For a follow-up, say it on the delivery, and then `/request-changes` there.", text, t.ID, them, s.Issue.Number)
	}
	s.Emit(reply)
}
