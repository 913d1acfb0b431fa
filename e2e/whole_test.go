package e2e

import (
	"fmt"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/workflow"
)

func TestWorkflowsWaitInTheirQueue(t *testing.T) {
	d := openDesk(t, nil)
	var issues []int
	for n := range 6 {
		issues = append(issues, d.Submit("taskAutoAccepted: none\n"+puppetTasks(fmt.Sprint("touch file", n))))
	}
	for n, issue := range issues[1:] {
		d.AwaitLabel(issue, workflow.PhaseQueued)
		d.AwaitStatus(issue, fmt.Sprint("#", issues[n]))
	}
	beside := d.Submit("queue: other\n" + puppetTasks("touch beside"))
	d.Delivered(beside)
	turn := func(n int) {
		t.Helper()
		d.atGate(issues[n], 0)
		equal(t, "the branches of the next in line", d.git.Branches(runBranch(issues[n+1], "")), nil)
	}

	turn(0)
	d.Command(issues[0], "/accept")
	turn(1)
	d.Refused(issues[1], "/cancel", "Other workflows wait", "--downstream proceed", "--downstream hold", "--downstream cascade")
	d.Command(issues[1], "/cancel --downstream proceed")
	turn(2)
	d.Command(issues[2], "/defer --downstream hold")
	for _, issue := range issues[3:] {
		d.AwaitComment(issue, "upstream-cancelled", "/continue")
	}
	equal(t, "the branches of a held workflow", d.git.Branches(runBranch(issues[3], "")), nil)
	d.Command(issues[3], "/continue")
	turn(3)
	d.Command(issues[3], "/reject --downstream cascade")
	for _, issue := range issues[4:] {
		d.AwaitLabel(issue, workflow.PhaseRejected)
		equal(t, "the branches of a workflow that never ran", d.git.Branches(runBranch(issue, "")), nil)
	}
	d.Command(issues[5], "/submit")
	d.atGate(issues[5], 0)
}

func TestTheWorkflowsGate(t *testing.T) {
	d := openDesk(t, nil)
	atGate := func(name string) (issue, pull int, check rig.Check) {
		t.Helper()
		issue = d.Submit(fmt.Sprintf("queue: none\ndagAutoAccepted: none\ntasks: [{id: 1, title: A, run: touch %s1}, {id: 2, title: B, run: touch %[1]s2}]", name))
		pull, check = d.atGate(issue, 0)
		equal(t, "whether the delivery is a draft", d.Get("/pulls/%d", pull).Get("draft").Bool(), true)
		return issue, pull, check
	}

	issue, pull, check := atGate("approved")
	d.git.Push(runBranch(issue, "integration"), files{"mine.txt": "mine\n"})
	d.nextGate(pull, check)
	d.Press(check, "Accept")
	d.AwaitComment(pull, "nothing was", check.Commit[:7])
	d.Review(pull, "APPROVE", "")
	equal(t, "the delivery", d.Files(d.Delivered(issue)), []string{"approved1", "approved2", "mine.txt"})

	issue, pull, _ = atGate("merged")
	d.As("admin").Merge(pull, "merge")
	d.AwaitLabel(issue, workflow.PhaseDone)
	has(t, "the check", d.AwaitCheck(pull, "Accepted").Summary, "admin")
	d.awaitBranches(runBranch(issue, ""), runBranch(issue, "integration"))

	issue, pull, _ = atGate("closed")
	d.Close(pull)
	d.AwaitCheck(pull, "Cancelled")
	d.awaitBranches(runBranch(issue, ""), runBranch(issue, "integration"))

	issue, pull, _ = atGate("discarded")
	d.Command(pull, "/reject --code discard")
	d.AwaitPull(pull, workflow.PullClosed)
	d.AwaitLabel(issue, workflow.PhaseRejected)
	d.awaitBranches(runBranch(issue, ""))
}

func TestEndingARunMidway(t *testing.T) {
	d := openDesk(t, nil)
	// Task 1 is accepted, task 2 is at work, and task 3 has not started.
	midway := func(name string) (issue, working int) {
		t.Helper()
		issue = d.Submit(fmt.Sprintf("queue: none\ntasks:\n- {id: 1, title: Work, run: touch %s1}\n"+
			"- {id: 2, title: Work, dependencies: [1], run: 'touch %[1]s2; %s'}\n- {id: 3, title: Work, dependencies: [2], run: touch %[1]s3}", name, rig.OnCue(name)))
		d.cues.Await(name)
		return issue, d.Pull(issue, 2)
	}

	issue, working := midway("accepted")
	d.Refused(issue, "/accept --workflow", "work going on", "-k", "-p")
	d.Command(issue, "/accept --workflow -k")
	d.AwaitPull(working, workflow.PullMerged)
	delivery := d.Delivered(issue)
	equal(t, "the delivery", d.Files(delivery), []string{"accepted1", "accepted2"})
	lacks(t, "its body", d.Card(delivery), "Closes #")

	issue, working = midway("closed")
	d.Close(issue)
	d.AwaitCheck(working, "Cancelled")
	has(t, "the snapshot", d.restore(working).Git("ls-files"), "closed2")
	d.awaitBranches(runBranch(issue, "t"))
	d.awaitBranches(runBranch(issue, "base/"))
	has(t, "the integration branch", strings.Join(d.git.Paths(runBranch(issue, "integration")), " "), "closed1")
	d.setState(issue, "open")
	d.Refused(issue, "/continue", "cancelled by writer", "/submit")

	issue, working = midway("fixed")
	d.git.Switch("main")
	d.git.Git("commit", "-q", "--allow-empty", "-m", fmt.Sprint("Fixes #", issue))
	d.git.Git("push", "-q", "origin", "HEAD:main")
	stopped := d.AwaitCheck(working, "Stopped")
	d.AwaitComment(issue, "Reopen it")
	d.setState(issue, "open")
	d.AwaitNewCheck(working, stopped, "Working")

	d.git.Write(files{"other.txt": "other\n"})
	d.git.CommitTo("other")
	other := d.Do("POST", "/pulls", rig.Object{"title": "Other", "head": "other", "base": "main", "body": fmt.Sprint("Closes #", issue)})
	d.Merge(int(other.Get("number").Int()), "squash")
	d.AwaitCheck(working, "Stopped")
	d.cues.Give("fixed")
	d.setState(issue, "open")
	equal(t, "the delivery", d.Files(d.Delivered(issue)), []string{"fixed1", "fixed2", "fixed3"})
}

func TestASharedWorkspace(t *testing.T) {
	d := openDesk(t, nil)
	const shared = "queue: none\nexecutionMode: shared-workspace\n"
	issue := d.Submit(shared + "taskAutoAccepted: none\n" + puppetTasks("echo one > one.txt", "1: cat one.txt > two.txt", "2: ls > three.txt"))
	pull, check := d.atGate(issue, 0)
	equal(t, "the branches", d.git.Branches("sluice/"), []string{runBranch(issue, "integration")})
	equal(t, "the files before any review", d.Files(pull), []string{"one.txt"})
	d.Refused(pull, "/rework", "shared workspace", "/request-changes")
	d.Refused(issue, "/cancel 1 --code discard", "shared workspace")
	d.Review(pull, "REQUEST_CHANGES", "", onLine("one.txt", 1, "@sh echo uno > one.txt"))
	check = d.nextGate(pull, check)
	d.Review(pull, "APPROVE", "")
	check = d.nextGate(pull, check)
	d.Command(issue, "/cancel 2 --downstream proceed")
	d.Press(d.nextGate(pull, check), "Accept")
	equal(t, "the delivery", d.Files(d.Delivered(issue)), []string{"one.txt", "three.txt", "two.txt"})
	equal(t, "the cancelled task's file", d.git.Show(runBranch(issue, "integration"), "two.txt"), "uno")
	equal(t, "the pull requests", len(d.List("/pulls?state=all")), 1)

	// No output does not wait, and a merge stops what is still at work.
	issue = d.Submit(shared + puppetTasks("true", "1: touch early", "2: touch late; "+rig.OnCue("never")))
	d.cues.Await("never")
	d.AwaitStatus(issue, "zero output")
	d.Merge(d.Delivery(issue), "merge")
	d.AwaitLabel(issue, workflow.PhaseDone)
	equal(t, "what was delivered", d.git.Paths("main"), []string{".puppet/default.sh", "README.md", "early"})
	rig.Eventually(t, "the stopped work to be kept", func() bool {
		return d.git.Fetch().Git("log", "--remotes", "--format=%h", "--", "late") != ""
	})
}
