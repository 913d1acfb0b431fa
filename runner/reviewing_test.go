package runner_test

import (
	"fmt"
	"net/http"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
)

func TestReviewsActAsCommands(t *testing.T) {
	w := rig.StartRecording(t, nil)
	git := w.Clone()
	issue := w.SubmitGated("seq 20 > one.txt", "echo two > two.txt; "+rig.OnCue("two"))
	pull, first := w.AtGate(issue, 1)
	check, branch := first, rig.WorkBranch(issue, 1)
	heard := func() string {
		t.Helper()
		check = w.NextGate(pull, check)
		return git.Show(branch, "heard.txt")
	}

	w.Review(pull, "REQUEST_CHANGES", "Count further.\r\nAnd quietly.",
		rig.Object{"path": "one.txt", "start_line": 14, "line": 15, "body": "```suggestion\r\nfifteen\r\n```"}, rig.OnLine("one.txt", 1, "Start at zero."))
	got := heard()
	expect.Has(t, "the request", got, "Count further.\nAnd quietly.", "one.txt, lines 14-15", "+14\n+15\n", "```suggestion\nfifteen\n```", "one.txt, line 1:", "Start at zero.")
	expect.Lacks(t, "the request", got, "\r", "+16")
	expect.Has(t, "the session", git.Show(branch, "history.txt"), "seq 20")

	w.Review(pull, "REQUEST_CHANGES", "", rig.OnLine("one.txt", 2, "/status returns 500."))
	expect.Has(t, "a request with no body", heard(), "one.txt, line 2", "/status returns 500.")

	w.Review(pull, "COMMENT", "Thinking aloud.", rig.OnLine("one.txt", 3, "An aside."))
	w.Review(pull, "COMMENT", "/request-changes See below.", rig.OnLine("one.txt", 4, "Four."))
	got = heard()
	expect.Has(t, "a comment review with a command", got, "See below.", "line 4", "Four.", "Thinking aloud.", "An aside.")
	expect.Lacks(t, "a comment review with a command", got, "Start at zero.", "Count further.")

	w.Review(pull, "COMMENT", "Overall.", rig.OnLine("one.txt", 5, "/request-changes Five."), rig.OnLine("one.txt", 6, "Six."))
	expect.Has(t, "a command in an inline comment", heard(), "Overall.", "line 5", "Five.", "line 6", "Six.")

	w.Review(pull, "APPROVE", "", rig.OnLine("one.txt", 7, "/request-changes Seven."))
	w.AwaitComment(pull, "verdict means `/accept`", "`/request-changes`")
	w.Review(pull, "REQUEST_CHANGES", "Too long.\n\n/pause")
	w.AwaitComment(pull, "verdict means `/request-changes`", "`/pause`")
	w.Review(pull, "COMMENT", "/accept", rig.OnLine("one.txt", 8, "/rework"))
	w.AwaitComment(pull, "two commands")

	w.Do(http.MethodPost, fmt.Sprint("/pulls/", pull, "/reviews"), rig.Object{"event": "APPROVE", "commit_id": first.Commit})
	w.AwaitComment(pull, "nothing was accepted", first.Commit[:7], check.Commit[:7])
	expect.Equal(t, "the commits: one a round", len(w.List("/pulls/%d/commits", pull)), 5)

	w.Review(pull, "APPROVE", "Good enough.")
	w.AwaitPull(pull, "merged")
	expect.Has(t, "the merge", git.Fetch().Git("log", "-1", "--format=%B", "origin/"+rig.RunBranch(issue, "base/t1")), "Accepted-by: writer")
	w.AwaitCard(pull, "writer accepted task 1 with a note:\n\n> Good enough.")
	before := len(w.Said(pull))
	w.As("admin").Review(pull, "APPROVE", "")
	w.Refused(pull, "/rework", "accepted by writer", "never changes")
	expect.Equal(t, "the replies to a second approval and a late command", len(w.Said(pull)), before+1)

	// A request waits for the step of a working task.
	w.Cues.Await("two")
	working := w.Pull(issue, 2)
	w.Review(working, "REQUEST_CHANGES", "One more thing.")
	w.Command(issue, "/status")
	w.Cues.Give("two")
	w.AwaitCheck(working, "Review needed")
	expect.Equal(t, "the work of both rounds", w.Files(working), []string{"heard.txt", "history.txt", "two.txt"})
	expect.Has(t, "the second round", git.Show(rig.WorkBranch(issue, 2), "heard.txt"), "One more thing.")

	// An inline command says more exactly what the verdict means.
	w.Review(working, "REQUEST_CHANGES", "", rig.OnLine("two.txt", 1, "/rework Not like this."))
	w.AwaitComment(working, "kept as a snapshot")
}

func TestButtonsActAsCommands(t *testing.T) {
	w := rig.StartRecording(t, nil)
	git := w.Clone()
	issue := w.SubmitGated("echo one > one.txt", "test -e mended.txt")
	pull, first := w.AtGate(issue, 1)

	w.As("outsider").Press(first, "Accept")
	w.AwaitComment(pull, "@outsider", "write access")
	w.Press(first, "Request changes")
	w.AwaitComment(pull, "What needs to change?")
	expect.Equal(t, "the check after a question", w.Check(pull).ID, first.ID)
	w.Press(first, "Rework")
	second := w.NextGate(pull, first)
	w.Press(first, "Accept")
	w.AwaitComment(pull, "earlier check", first.Commit[:7], second.Commit[:7])
	w.Press(second, "Accept")
	w.AwaitPull(pull, "merged")

	failing := w.Pull(issue, 2)
	held := w.AwaitCheck(failing, "On hold: agent-failed")
	w.Press(held, "Continue")
	rig.Eventually(t, "a second failure", func() bool { return len(w.Said(failing, "agent-failed")) == 2 })
	expect.NoError(t, w.GitHub.RerunAll("writer", w.AwaitNewCheck(failing, held, "On hold").ID))
	rig.Eventually(t, "a third failure", func() bool { return len(w.Said(failing, "agent-failed")) == 3 })
	git.Push(rig.WorkBranch(issue, 2), rig.Files{"mended.txt": "yes\n"})
	expect.NoError(t, w.GitHub.Rerun("writer", w.AwaitCheck(failing, "On hold").ID))
	w.AwaitCheck(failing, "Review needed")
}

func TestMergingATasksPullRequestAcceptsIt(t *testing.T) {
	w := rig.StartRecording(t, nil)
	git := w.Clone()
	issue := w.SubmitGated("echo 1 > merge.txt", "echo 2 > squash.txt", "echo 3 > rebase.txt", "1,2,3: cat merge.txt squash.txt rebase.txt > all.txt")
	for n, method := range []string{"merge", "squash", "rebase"} {
		pull, _ := w.AtGate(issue, n+1)
		w.As("admin").Merge(pull, method)
		expect.Has(t, "the check", w.AwaitCheck(pull, "Accepted").Summary, "admin")
	}
	last, _ := w.AtGate(issue, 4)
	expect.Equal(t, "the last task's diff", w.Files(last), []string{"all.txt"})
	w.Command(issue, "/accept")
	delivery := w.Delivered(issue)
	expect.Equal(t, "the delivery", w.Files(delivery), []string{"all.txt", "merge.txt", "rebase.txt", "squash.txt"})
	w.Merge(delivery, "squash")
	git.AwaitBranches("sluice/", rig.IntegrationBranch(issue))
}

func TestClosingATasksPullRequestCancelsIt(t *testing.T) {
	w := rig.StartRecording(t, nil)
	git := w.Clone()
	issue := w.SubmitGated("echo one > one.txt", "1: ls > two.txt", "echo three > three.txt", "echo four > four.txt; "+rig.OnCue("never"))
	pull, _ := w.AtGate(issue, 1)
	w.Close(pull)
	expect.Equal(t, "the restored work", w.RestoreSnapshot(pull).Git("show", "HEAD:one.txt"), "one")
	w.AwaitCheck(pull, "Cancelled")
	w.AwaitComment(issue, "upstream-cancelled", "/continue --below 1")
	w.Command(issue, "/continue --below 1")
	w.AtGate(issue, 2)
	expect.Lacks(t, "what task 2 saw", git.Show(rig.WorkBranch(issue, 2), "two.txt"), "one.txt")

	w.Cues.Await("never")
	working := w.Pull(issue, 4)
	w.Close(working)
	expect.Equal(t, "the work that was cut off", w.RestoreSnapshot(working).Git("show", "HEAD:four.txt"), "four")

	// Sluice hears of a person's commit only after its branch is gone.
	deleted, _ := w.AtGate(issue, 3)
	w.Delayed(func() {
		git.Push(rig.WorkBranch(issue, 3), rig.Files{"mine.txt": "mine\n"})
		w.Close(deleted)
		git.Git("push", "-q", "origin", ":"+rig.WorkBranch(issue, 3))
	})()
	expect.Has(t, "the snapshot of a deleted branch", w.RestoreSnapshot(deleted).Git("ls-files"), "three.txt", "mine.txt")
}

func TestGesturesOfPeopleWhoMayNotDecide(t *testing.T) {
	w := rig.StartRecording(t, rig.Files{".github/sluice.yml": "approvers: [admin]\n"})
	git := w.Clone()
	admin := w.As("admin")
	issue := w.SubmitGated("echo 1 > one.txt", "echo 2 > two.txt", "echo 3 > three.txt", "echo 4 > four.txt")
	var pulls []int
	for task := range 4 {
		pull, _ := w.AtGate(issue, task+1)
		pulls = append(pulls, pull)
	}
	w.As("outsider").Review(pulls[0], "APPROVE", "")
	w.AwaitComment(pulls[0], "@outsider", "write access")
	w.Review(pulls[0], "APPROVE", "")
	w.AwaitComment(pulls[0], "@writer", "approvers (admin)")
	w.Merge(pulls[0], "merge")
	w.Merge(pulls[1], "squash")
	w.Close(pulls[2])
	w.Close(pulls[3])
	for _, pull := range pulls {
		w.AwaitCheck(pull, "On hold: unauthorized-gesture")
	}

	admin.Command(issue, "/accept 1")
	admin.Command(issue, "/cancel 2")
	admin.Command(issue, "/accept 3")
	admin.Command(issue, "/continue 4")
	rig.Eventually(t, "task 4 to have an open pull request", func() bool {
		return w.Get("/pulls/%d", w.Pull(issue, 4)).Get("state").Str == "open"
	})
	last, _ := w.AtGate(issue, 4)
	admin.Review(last, "APPROVE", "")
	delivery := w.Delivered(issue)
	expect.Equal(t, "the delivery", w.Files(delivery), []string{"four.txt", "one.txt", "three.txt"})
	admin.Merge(delivery, "merge")
	rig.Eventually(t, "the branches to be cleared up", func() bool {
		return len(git.Branches(rig.RunBranch(issue, "t")))+len(git.Branches(rig.RunBranch(issue, "base/"))) == 0
	})
}
