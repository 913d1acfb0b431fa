package workflow_test

import (
	"strings"
	"testing"

	"sluice/workflow"
	"sluice/workflow/command"
)

// These tests hand in news in orders that a script cannot express.

func given(t *testing.T, script string) *world {
	w := replay(t, strings.Split(script, "\n"))
	w.checked = true
	return w
}

func TestWhoClosedAPullRequestCanBeLearnedLate(t *testing.T) {
	w := given(t, "alice submits: 1; 2")
	ended := workflow.PullEnded{Subject: workflow.Subject{Run: "12", Task: 1}, Pull: workflow.Pull{Number: w.thread("task 1"), State: workflow.PullClosed}}
	w.send(firstIssue, ended)
	ended.Origin = w.origin(workflow.ByClosing, "alice", ended.Pull.Number)
	w.send(firstIssue, ended)
	if state := w.task("1").State; state != workflow.Cancelled {
		t.Errorf("task 1 is %s", state)
	}
}

func TestNewsOfAReplacedPullRequestIsDropped(t *testing.T) {
	w := given(t, "alice submits: 1; 2\neve closes task 1\ngit is slow")
	subject, old := workflow.Subject{Run: "12", Task: 1}, w.task("1").Pull
	w.do("alice on task 1: /continue")
	w.send(firstIssue, workflow.PullOpened{Subject: subject, Number: old.Number})
	w.send(firstIssue, workflow.PullEnded{Subject: subject, Pull: old})
	w.do("git catches up")
	if pull := w.task("1").Pull; pull.Number == old.Number || pull.State != workflow.PullOpen {
		t.Errorf("task 1 has the pull request %v", pull)
	}
}

func TestAPushDuringALandingIsNotForgotten(t *testing.T) {
	w := given(t, "alice submits gated: 1; 2\nagent 1 changes a.txt\ngit is slow\nagent 2 changes b.txt\noutcome 0 arrives\njob 0 runs")
	for _, line := range []string{"alice pushes c.txt to delivery", "alice pushes d.txt to task 2", "git catches up"} {
		w.do(line)
	}
	r, task := w.run(), w.task("2")
	if r.Head.Commit != w.git.branches[r.Integration] || task.Pull.State != workflow.PullMerged || len(task.Snapshots) != 1 {
		t.Errorf("the run is at %s, and task 2 has %v and %v", r.Head.Commit, task.Pull, task.Snapshots)
	}
}

func TestALineKeepsTheOrderOfSubmission(t *testing.T) {
	var line workflow.Line
	start := newWorld(t).now
	for _, m := range []workflow.Member{{Issue: 2, Run: "2", At: start.Add(2)}, {Issue: 3, Run: "3", At: start.Add(3)}, {Issue: 1, Run: "1", At: start.Add(1)}} {
		line.Arrive(m)
		if news := line.Arrive(m); news != nil {
			t.Errorf("arriving twice gave %v", news)
		}
	}
	// The run that has its turn keeps it.
	if got := strings.Join(each(line.Members, func(m workflow.Member) string { return m.Run }), " "); got != "2 1 3" {
		t.Errorf("the line is %s", got)
	}
}

func TestARunThatHasLeftItsLineDoesNotComeBack(t *testing.T) {
	var line workflow.Line
	line.Depart(workflow.Departure{Leaver: "1", Downstream: command.Proceed})
	if line.Arrive(workflow.Member{Issue: 1, Run: "1"}); len(line.Members) > 0 {
		t.Errorf("the line holds %v", line.Members)
	}
}

func TestOnlySweptBranchesAreSweptAgain(t *testing.T) {
	w := given(t, "alice submits: 1; 2\nagent 1 changes a.txt\nagent 2 changes b.txt\nalice merges delivery")
	stray, kept := w.task("1").Branch, w.run().Integration
	w.git.branches[stray] = result(w.task("1"))
	w.send(firstIssue, workflow.Strayed{Run: "12", Branches: []string{stray, kept}})
	w.settle()
	if w.git.branches[stray] != "" || w.git.branches[kept] == "" {
		t.Errorf("the branches are %v", w.git.branches)
	}
}

func TestAResultLandsOnlyAfterAnUpstreamWhosePullRequestIsLate(t *testing.T) {
	w := given(t, "alice submits: 1; 2 after=1")
	late := w.task("1").Pull
	w.task("1").Pull = workflow.Pull{} // as if GitHub had yet to open it
	w.do("git is slow")
	w.do("agent 1 changes a.txt")
	for w.deliver(0) || w.perform(0) {
	}
	w.do("agent 2 changes b.txt")
	w.send(firstIssue, workflow.PullOpened{Subject: workflow.Subject{Run: "12", Task: 2}, Number: late.Number + 1})
	for w.deliver(0) || w.perform(0) {
	}
	if second := w.task("2"); second.State != workflow.Accepted || second.Landed {
		t.Fatalf("task 2 is %s, and has landed: %t", second.State, second.Landed)
	}
	w.send(firstIssue, workflow.PullOpened{Subject: workflow.Subject{Run: "12", Task: 1}, Number: late.Number})
	for w.deliver(0) || w.perform(0) {
	}
	if !w.task("1").Landed || !w.task("2").Landed {
		t.Error("the results have not both landed")
	}
}

func TestABranchThatAPersonHasTakenOverIsNotLookedAtAgain(t *testing.T) {
	w := given(t, "alice submits: 1; 2\nagent 1 changes a.txt\nagent 2 changes b.txt\nalice merges delivery")
	branch, mine := w.task("1").Branch, result(w.task("2"))
	for _, tip := range []workflow.Commit{mine, result(w.task("1"))} {
		w.git.branches[branch] = tip
		w.send(firstIssue, workflow.Strayed{Run: "12", Branches: []string{branch}})
		w.settle()
		if w.git.branches[branch] != tip {
			t.Errorf("the branches are %v", w.git.branches)
		}
	}
}
