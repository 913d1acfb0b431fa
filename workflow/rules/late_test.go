package rules_test

import (
	"strings"
	"testing"

	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/effect"
	"sluice/workflow/event"
	"sluice/workflow/rules"
	"sluice/workflow/state"
)

// These tests hand in news in orders that a script cannot express.

func given(t *testing.T, script string) *world {
	w := replay(t, strings.Split(script, "\n"))
	w.checked = true
	return w
}

func TestWhoClosedAPullRequestCanBeLearnedLate(t *testing.T) {
	w := given(t, "alice submits: 1; 2")
	ended := event.PullEnded{Subject: workflow.Subject{Run: "12", Task: 1}, Pull: workflow.Pull{Number: w.thread("task 1"), State: workflow.PullClosed}}
	w.send(firstIssue, ended)
	ended.Origin = w.origin(workflow.ByClosing, "alice", ended.Pull.Number)
	w.send(firstIssue, ended)
	if st := w.task("1").State(); st != state.Cancelled {
		t.Errorf("task 1 is %s", st)
	}
}

func TestNewsOfAReplacedPullRequestIsDropped(t *testing.T) {
	w := given(t, "alice submits: 1; 2\neve closes task 1\ngit is slow")
	subject, old := workflow.Subject{Run: "12", Task: 1}, w.task("1").Workspace.Pull
	w.do("alice on task 1: /continue")
	w.send(firstIssue, event.PullOpened{Subject: subject, Number: old.Number})
	w.send(firstIssue, event.PullEnded{Subject: subject, Pull: old})
	w.do("git catches up")
	if pull := w.task("1").Workspace.Pull; pull.Number == old.Number || pull.State != workflow.PullOpen {
		t.Errorf("task 1 has the pull request %v", pull)
	}
}

func TestAPushDuringALandingIsNotForgotten(t *testing.T) {
	w := given(t, "alice submits gated: 1; 2\nagent 1 changes a.txt\ngit is slow\nagent 2 changes b.txt\noutcome 0 arrives\njob 0 runs")
	for _, line := range []string{"alice pushes c.txt to delivery", "alice pushes d.txt to task 2", "git catches up"} {
		w.do(line)
	}
	r, task := w.run(), w.task("2")
	if r.Integration.Head.Commit != w.git.branches[r.Workspace.Branch] || task.Workspace.Pull.State != workflow.PullMerged || len(task.Work.Snapshots) != 1 {
		t.Errorf("the run is at %s, and task 2 has %v and %v", r.Integration.Head.Commit, task.Workspace.Pull, task.Work.Snapshots)
	}
}

func TestAQueueKeepsTheOrderOfSubmission(t *testing.T) {
	var queue rules.Queue
	start := newWorld(t).now
	for _, m := range []workflow.Member{{Issue: 2, Run: "2", At: start.Add(2)}, {Issue: 3, Run: "3", At: start.Add(3)}, {Issue: 1, Run: "1", At: start.Add(1)}} {
		queue.Arrive(m)
		if news := queue.Arrive(m); news != nil {
			t.Errorf("arriving twice gave %v", news)
		}
	}
	// The run that may start stays at the front.
	if got := strings.Join(each(queue.Members, func(m workflow.Member) string { return m.Run }), " "); got != "2 1 3" {
		t.Errorf("the queue is %s", got)
	}
}

func TestARunThatHasLeftItsQueueDoesNotComeBack(t *testing.T) {
	var queue rules.Queue
	queue.Depart(effect.Departure{Run: "1", Downstream: command.Proceed})
	if queue.Arrive(workflow.Member{Issue: 1, Run: "1"}); len(queue.Members) > 0 {
		t.Errorf("the queue holds %v", queue.Members)
	}
}

func TestOnlyObsoleteBranchesAreDeletedAgain(t *testing.T) {
	w := given(t, "alice submits: 1; 2\nagent 1 changes a.txt\nagent 2 changes b.txt\nalice merges delivery")
	stray, kept := w.task("1").Workspace.Branch, w.run().Workspace.Branch
	w.git.branches[stray] = result(w.task("1"))
	w.send(firstIssue, event.BranchesFound{Run: "12", Branches: []string{stray, kept}})
	w.drain()
	if w.git.branches[stray] != "" || w.git.branches[kept] == "" {
		t.Errorf("the branches are %v", w.git.branches)
	}
}

func TestAResultLandsOnlyAfterAnUpstreamWhosePullRequestIsLate(t *testing.T) {
	w := given(t, "alice submits: 1; 2 after=1")
	late := w.task("1").Workspace.Pull
	w.task("1").Workspace.Pull = workflow.Pull{} // as if GitHub had yet to open it
	w.do("git is slow")
	w.do("agent 1 changes a.txt")
	for w.deliver(0) || w.perform(0) {
	}
	w.do("agent 2 changes b.txt")
	w.send(firstIssue, event.PullOpened{Subject: workflow.Subject{Run: "12", Task: 2}, Number: late.Number + 1})
	for w.deliver(0) || w.perform(0) {
	}
	if second := w.task("2"); second.State() != state.Accepted || second.Merged.IntoIntegration {
		t.Fatalf("task 2 is %s, and has landed: %t", second.State(), second.Merged.IntoIntegration)
	}
	w.send(firstIssue, event.PullOpened{Subject: workflow.Subject{Run: "12", Task: 1}, Number: late.Number})
	for w.deliver(0) || w.perform(0) {
	}
	if !w.task("1").Merged.IntoIntegration || !w.task("2").Merged.IntoIntegration {
		t.Error("the results have not both landed")
	}
}

func TestABranchThatAPersonHasTakenOverIsNotLookedAtAgain(t *testing.T) {
	w := given(t, "alice submits: 1; 2\nagent 1 changes a.txt\nagent 2 changes b.txt\nalice merges delivery")
	branch, mine := w.task("1").Workspace.Branch, result(w.task("2"))
	for _, tip := range []workflow.Commit{mine, result(w.task("1"))} {
		w.git.branches[branch] = tip
		w.send(firstIssue, event.BranchesFound{Run: "12", Branches: []string{branch}})
		w.drain()
		if w.git.branches[branch] != tip {
			t.Errorf("the branches are %v", w.git.branches)
		}
	}
}
