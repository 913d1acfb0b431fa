package commands

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"sluice/lists"
	"sluice/textutil"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/event"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

// unseen refuses an act that was about something other than the given head. A decision covers only what its author
// could have seen.
func unseen(o workflow.Origin, what string, head workflow.Head, also workflow.Commit, outcome string) *step.Refusal {
	switch {
	case o.Commit != "" && !slices.Contains([]workflow.Commit{head.Commit, head.Replaced, also}, o.Commit):
		return step.Refuse("That was about commit `%s`, but %s is now at `%s`, so %s. Look at the new commit first.",
			o.Commit.Short(), what, head.Commit.Short(), outcome)
	case o.Commit == "" && o.At.Before(head.At) && head.Previous != "":
		return step.Refuse("You wrote that when %s was at commit `%s`, but `%s` has arrived since, so %s. "+
			"Look at the new commit first.", what, head.Previous.Short(), head.Commit.Short(), outcome)
	case o.Commit == "" && o.At.Before(head.At):
		return step.Refuse("You wrote that before %s had commit `%s`, so %s. Look at it first.", what, head.Commit.Short(), outcome)
	}
	return nil
}

const nothingAccepted = "nothing was accepted"

// unseenOf refuses to accept a head of t that the command's author could not have seen.
func unseenOf(s *step.Step, t *state.Task, inv workflow.Invocation) *step.Refusal {
	if !t.Started() || t.Busy() && inv.Origin.Commit == "" {
		return nil // with -k or -p its author takes whatever there will be
	}
	var tip workflow.Commit
	if t.OnIntegration() {
		tip = s.Run.Integration.Head.Commit // other tasks may have moved the shared branch past its commit
	}
	return unseen(inv.Origin, t.Named(), t.Work.Head, tip, nothingAccepted)
}

// readingTime is how long after a person's decision a command may still have been meant for the same task.
const readingTime = time.Minute

// meantForEarlier refuses a review command with no id that comes on the issue right after a decision. Work ahead brings
// the next task to its gate at once, so the command would take a task that its author may never have seen.
func meantForEarlier(s *step.Step, t *state.Task, inv workflow.Invocation) *step.Refusal {
	r, o := s.Run, inv.Origin
	if !r.Plan.WorkAhead || o.Thread != s.Issue.Number || len(inv.Command.IDs) > 0 {
		return nil
	}
	for _, u := range r.Above(t) {
		if d := u.Decision(); d != nil && d.By != "" && o.At.Sub(d.At) < readingTime {
			return step.Refuse("Task %d has only just been %s by %s. You may have meant that one, so nothing was done. Task %d is next.",
				u.ID, d.Verdict, d.By, t.ID).
				Try(inv.With(func(c *command.Command) { c.IDs = []int{int(t.ID)} }))
		}
	}
	return nil
}

// unseenOfRun refuses to accept a workflow that holds anything the command's author could not have seen.
func unseenOfRun(s *step.Step, inv workflow.Invocation) *step.Refusal {
	r := s.Run
	if inv.Command.Name != command.Accept {
		return nil
	}
	// A bare /accept may have been meant for the last task, which somebody else has just decided.
	switch bare := inv.Origin.Commit == "" && !inv.Command.Workflow; {
	case bare && !r.AtGate():
		return step.Refuse("Every task is decided, but the workflow does not wait for review, so nothing was accepted.")
	case bare && inv.Origin.At.Before(r.GateAt):
		return step.Refuse("You wrote that before the workflow came to its gate at commit `%s`, so nothing was accepted.", r.Integration.Head.Commit.Short())
	case r.AtGate(), inv.Origin.Commit != "" && !inv.Command.Workflow, r.OnIntegration() && !slices.ContainsFunc(r.Tasks, (*state.Task).Busy):
		return unseen(inv.Origin, "the workflow", r.Integration.Head, "", nothingAccepted)
	}
	inv.Origin.Commit = "" // it names one pull request's commit, and says nothing of the others
	for _, t := range r.Undecided() {
		if refused := unseenOf(s, t, inv); refused != nil {
			return refused
		}
	}
	return nil
}

// OnMissedObjection keeps an approver's objection for the next accept.
func OnMissedObjection(s *step.Step, e event.MissedObjection) {
	if r := s.Issue.Latest(); r != nil && r.MayDecide(e.Origin) {
		r.MissedObjections = append(r.MissedObjections, e.Origin)
	}
}

// stopsForMissedObjection refuses the first accept after such objections, unless their webhooks have come by now.
func stopsForMissedObjection(s *step.Step, inv workflow.Invocation) bool {
	if workflow.Verdicts[inv.Command.Name] != workflow.Accept {
		return false
	}
	var names []string
	for _, unheard := range s.Run.MissedObjections {
		if !slices.Contains(s.Issue.Handled, unheard.ID) {
			names = append(names, fmt.Sprintf("%s's %s on #%d at %s", unheard.By, unheard.Gesture, unheard.Thread, unheard.At.UTC().Format("15:04 UTC")))
		}
	}
	s.Run.MissedObjections = nil
	if len(names) > 0 {
		s.Reply(inv.Origin, step.Refuse("Nothing was accepted, because Sluice has missed what may be an objection: %s. Somebody other than its author "+
			"has edited it, so it was not carried out. Read it, and accept again if you still want to.", textutil.Listed(names, "and")).Try(inv.Command))
	}
	return len(names) > 0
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
	for _, item := range t.Feedback.Items { // the news of a merge can come after the round has ended
		if item.By != "" && item.To != "" && item.From == merge.Commit {
			people = lists.Union(people, item.By)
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
