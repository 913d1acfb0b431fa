package runner_test

import (
	"fmt"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
)

func TestWorkflowsWaitInTheirQueue(t *testing.T) {
	w := rig.StartRecording(t, nil)
	git := w.Clone()
	var issues []int
	for n := range 6 {
		issues = append(issues, w.Submit("taskAutoAccepted: none\n"+rig.PuppetTasks(fmt.Sprint("touch file", n))))
	}
	for n, issue := range issues[1:] {
		w.AwaitLabel(issue, "queued")
		w.AwaitStatus(issue, fmt.Sprint("#", issues[n]))
	}
	beside := w.Submit("queue: other\n" + rig.PuppetTasks("touch beside"))
	w.Delivered(beside)
	atFront := func(n int) {
		t.Helper()
		w.AtGate(issues[n], 0)
		expect.Equal(t, "the branches of the next in the queue", git.Branches(rig.RunBranch(issues[n+1], "")), nil)
	}

	atFront(0)
	w.Command(issues[0], "/accept")
	atFront(1)
	w.Refused(issues[1], "/cancel", "Other workflows wait", "--downstream proceed", "--downstream hold", "--downstream cascade")
	w.Command(issues[1], "/cancel --downstream proceed")
	atFront(2)
	w.Command(issues[2], "/defer --downstream hold")
	for _, issue := range issues[3:] {
		w.AwaitComment(issue, "upstream-cancelled", "/continue")
	}
	expect.Equal(t, "the branches of a held workflow", git.Branches(rig.RunBranch(issues[3], "")), nil)
	w.Command(issues[3], "/continue")
	atFront(3)
	w.Command(issues[3], "/reject --downstream cascade")
	for _, issue := range issues[4:] {
		w.AwaitLabel(issue, "rejected")
		expect.Equal(t, "the branches of a workflow that never ran", git.Branches(rig.RunBranch(issue, "")), nil)
	}
	w.Command(issues[5], "/submit")
	w.AtGate(issues[5], 0)
}

func TestTheWorkflowsGate(t *testing.T) {
	w := rig.StartRecording(t, nil)
	git := w.Clone()
	atGate := func(name string) (issue, pull int, check rig.Check) {
		t.Helper()
		issue = w.Submit(fmt.Sprintf("queue: none\ndagAutoAccepted: none\ntasks: [{id: 1, title: A, run: touch %s1}, {id: 2, title: B, run: touch %[1]s2}]", name))
		pull, check = w.AtGate(issue, 0)
		expect.Equal(t, "whether the delivery is a draft", w.Get("/pulls/%d", pull).Get("draft").Bool(), true)
		return issue, pull, check
	}

	issue, pull, check := atGate("approved")
	git.Push(rig.IntegrationBranch(issue), rig.Files{"mine.txt": "mine\n"})
	w.NextGate(pull, check)
	w.Press(check, "Accept")
	w.AwaitComment(pull, "nothing was", check.Commit[:7])
	w.Review(pull, "APPROVE", "")
	expect.Equal(t, "the delivery", w.Files(w.Delivered(issue)), []string{"approved1", "approved2", "mine.txt"})

	issue, pull, _ = atGate("merged")
	w.As("admin").Merge(pull, "merge")
	w.AwaitLabel(issue, "done")
	expect.Has(t, "the check", w.AwaitCheck(pull, "Accepted").Summary, "admin")
	git.AwaitBranches(rig.RunBranch(issue, ""), rig.IntegrationBranch(issue))

	issue, pull, _ = atGate("closed")
	w.Close(pull)
	w.AwaitCheck(pull, "Cancelled")
	git.AwaitBranches(rig.RunBranch(issue, ""), rig.IntegrationBranch(issue))

	issue, pull, _ = atGate("discarded")
	w.Command(pull, "/reject --code discard")
	w.AwaitPull(pull, "closed")
	w.AwaitLabel(issue, "rejected")
	git.AwaitBranches(rig.RunBranch(issue, ""))
}

func TestEndingARunMidway(t *testing.T) {
	w := rig.StartRecording(t, nil)
	git := w.Clone()
	// Task 1 is accepted, task 2 is at work, and task 3 has not started.
	midway := func(name string) (issue, working int) {
		t.Helper()
		issue = w.Submit(fmt.Sprintf("queue: none\ntasks:\n- {id: 1, title: Work, run: touch %s1}\n"+
			"- {id: 2, title: Work, dependencies: [1], run: 'touch %[1]s2; %s'}\n- {id: 3, title: Work, dependencies: [2], run: touch %[1]s3}", name, rig.OnCue(name)))
		w.Cues.Await(name)
		return issue, w.Pull(issue, 2)
	}

	issue, working := midway("accepted")
	w.Refused(issue, "/accept --workflow", "work going on", "-k", "-p")
	w.Command(issue, "/accept --workflow -k")
	w.AwaitPull(working, "merged")
	delivery := w.Delivered(issue)
	expect.Equal(t, "the delivery", w.Files(delivery), []string{"accepted1", "accepted2"})
	expect.Lacks(t, "its body", w.Card(delivery), "Closes #")

	issue, working = midway("closed")
	w.Close(issue)
	w.AwaitCheck(working, "Cancelled")
	expect.Has(t, "the snapshot", w.RestoreSnapshot(working).Git("ls-files"), "closed2")
	git.AwaitBranches(rig.RunBranch(issue, "t"))
	git.AwaitBranches(rig.RunBranch(issue, "base/"))
	expect.Has(t, "the integration branch", strings.Join(git.Paths(rig.IntegrationBranch(issue)), " "), "closed1")
	w.SetState(issue, "open")
	w.Refused(issue, "/continue", "cancelled by writer", "/submit")

	issue, working = midway("fixed")
	git.Switch("main")
	git.Git("commit", "-q", "--allow-empty", "-m", fmt.Sprint("Fixes #", issue))
	git.Git("push", "-q", "origin", "HEAD:main")
	stopped := w.AwaitCheck(working, "Stopped")
	w.AwaitComment(issue, "Reopen it")
	w.SetState(issue, "open")
	w.AwaitNewCheck(working, stopped, "Working")

	git.Write(rig.Files{"other.txt": "other\n"})
	git.CommitTo("other")
	other := w.Do("POST", "/pulls", rig.Object{"title": "Other", "head": "other", "base": "main", "body": fmt.Sprint("Closes #", issue)})
	w.Merge(int(other.Get("number").Int()), "squash")
	w.AwaitCheck(working, "Stopped")
	w.Cues.Give("fixed")
	w.SetState(issue, "open")
	expect.Equal(t, "the delivery", w.Files(w.Delivered(issue)), []string{"fixed1", "fixed2", "fixed3"})
}

func TestASharedWorkspace(t *testing.T) {
	w := rig.StartRecording(t, nil)
	git := w.Clone()
	const shared = "queue: none\nexecutionMode: shared-workspace\n"
	issue := w.Submit(shared + "taskAutoAccepted: none\n" + rig.PuppetTasks("echo one > one.txt", "1: cat one.txt > two.txt", "2: ls > three.txt"))
	pull, check := w.AtGate(issue, 0)
	expect.Equal(t, "the branches", git.Branches("sluice/"), []string{rig.IntegrationBranch(issue)})
	expect.Equal(t, "the files before any review", w.Files(pull), []string{"one.txt"})
	w.Refused(pull, "/rework", "shared workspace", "/request-changes")
	w.Refused(issue, "/cancel 1 --code discard", "shared workspace")
	w.Review(pull, "REQUEST_CHANGES", "", rig.OnLine("one.txt", 1, "@sh echo uno > one.txt"))
	check = w.NextGate(pull, check)
	w.Review(pull, "APPROVE", "")
	check = w.NextGate(pull, check)
	w.Command(issue, "/cancel 2 --downstream proceed")
	w.Press(w.NextGate(pull, check), "Accept")
	expect.Equal(t, "the delivery", w.Files(w.Delivered(issue)), []string{"one.txt", "three.txt", "two.txt"})
	expect.Equal(t, "the cancelled task's file", git.Show(rig.IntegrationBranch(issue), "two.txt"), "uno")
	expect.Equal(t, "the pull requests", len(w.List("/pulls?state=all")), 1)

	// No output does not wait, and a merge stops what is still at work.
	issue = w.Submit(shared + rig.PuppetTasks("true", "1: touch early", "2: touch late; "+rig.OnCue("never")))
	w.Cues.Await("never")
	w.AwaitStatus(issue, "zero output")
	w.Merge(w.Delivery(issue), "merge")
	w.AwaitLabel(issue, "done")
	expect.Equal(t, "what was delivered", git.Paths("main"), []string{".puppet/default.sh", "README.md", "early"})
	rig.Eventually(t, "the stopped work to be kept", func() bool {
		return git.Fetch().Git("log", "--remotes", "--format=%h", "--", "late") != ""
	})
}
