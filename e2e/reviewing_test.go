package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/workflow"
)

// desk is a world with what a reviewer has at hand.
type desk struct {
	*rig.World
	git  rig.Clone
	cues *rig.Cues
}

// noteDown makes the puppet keep a prompt that has no directive, and the earlier ones of its session.
const noteDown = `cp "$PROMPT_FILE" heard.txt; cp "$HISTORY_FILE" history.txt`

// recording is a repository whose puppet does that.
func recording(more files) files {
	all := files{".puppet/default.sh": noteDown}
	maps.Copy(all, more)
	return all
}

func openDesk(t *testing.T, repository files) desk {
	t.Helper()
	cues, all := rig.NewCues(t), recording(files{"README.md": "A repository.\n"})
	maps.Copy(all, repository)
	w := start(t, rig.Options{Files: all, Settings: cues.Settings()})
	return desk{w, w.Clone(), cues}
}

// gated submits a workflow outside any queue, whose tasks all wait at their gates. Each task is
// a shell command for the puppet, after the ids that it depends on, as in "1,2: ls".
func (d desk) gated(tasks ...string) int {
	d.T.Helper()
	return d.Submit("queue: none\ntaskAutoAccepted: none\n" + puppetTasks(tasks...))
}

var dependsOn = regexp.MustCompile(`^(?:([\d,]+): )?(.*)`)

func puppetTasks(tasks ...string) string {
	text := "tasks:\n"
	for n, task := range tasks {
		parts := dependsOn.FindStringSubmatch(task)
		text += fmt.Sprintf("  - {id: %d, title: Work, dependencies: [%s], prompt: %q}\n", n+1, parts[1], "@sh "+parts[2])
	}
	return text
}

// atGate waits until a task waits for review.
func (d desk) atGate(issue int, task workflow.TaskID) (pull int, check rig.Check) {
	d.T.Helper()
	pull = d.Pull(issue, task)
	return pull, d.AwaitCheck(pull, "Review needed")
}

// nextGate waits until a pull request waits for review at a commit other than the check's.
func (d desk) nextGate(pull int, old rig.Check) (check rig.Check) {
	d.T.Helper()
	rig.Eventually(d.T, fmt.Sprintf("a new result on #%d", pull), func() bool {
		check = d.Check(pull)
		return check.Commit != old.Commit && strings.HasPrefix(check.Title, "Review needed")
	})
	return check
}

func (d desk) awaitBranches(start string, want ...string) {
	d.T.Helper()
	rig.Eventually(d.T, fmt.Sprintf("the branches under %s to be %q", start, want), func() bool {
		return strings.Join(d.git.Branches(start), " ") == strings.Join(want, " ")
	})
}

func (d desk) setState(thread int, state string) {
	d.T.Helper()
	d.Do(http.MethodPatch, fmt.Sprint("/issues/", thread), rig.Object{"state": state})
}

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)\n```")

// restore runs the line from a thread's latest snapshot notice in a new clone, and returns that clone.
func (d desk) restore(thread int, words ...string) rig.Clone {
	d.T.Helper()
	notice := d.AwaitComment(thread, append(words, "kept as a snapshot")...)
	clone := d.Clone()
	clone.Git("repack", "-adq") // leaves only what the branches hold
	shell(d.T, clone.Dir, nil, shellBlock.FindStringSubmatch(notice.Body)[1])
	return clone
}

func runBranch(issue int, name string) string { return fmt.Sprintf("sluice/%d/%s", issue, name) }

func workBranch(issue int, task workflow.TaskID) string {
	return runBranch(issue, fmt.Sprintf("t%d-work", task))
}

func onLine(path string, line int, body string) rig.Object {
	return rig.Object{"path": path, "line": line, "body": body}
}

func TestReviewsActAsCommands(t *testing.T) {
	d := openDesk(t, nil)
	issue := d.gated("seq 20 > one.txt", "echo two > two.txt; "+rig.OnCue("two"))
	pull, first := d.atGate(issue, 1)
	check, branch := first, workBranch(issue, 1)
	heard := func() string {
		t.Helper()
		check = d.nextGate(pull, check)
		return d.git.Show(branch, "heard.txt")
	}

	d.Review(pull, "REQUEST_CHANGES", "Count further.\r\nAnd quietly.",
		rig.Object{"path": "one.txt", "start_line": 14, "line": 15, "body": "```suggestion\r\nfifteen\r\n```"}, onLine("one.txt", 1, "Start at zero."))
	got := heard()
	has(t, "the request", got, "Count further.\nAnd quietly.", "one.txt, lines 14-15", "+14\n+15\n", "```suggestion\nfifteen\n```", "one.txt, line 1:", "Start at zero.")
	lacks(t, "the request", got, "\r", "+16")
	has(t, "the session", d.git.Show(branch, "history.txt"), "seq 20")

	d.Review(pull, "REQUEST_CHANGES", "", onLine("one.txt", 2, "/status returns 500."))
	has(t, "a request with no body", heard(), "one.txt, line 2", "/status returns 500.")

	d.Review(pull, "COMMENT", "Thinking aloud.", onLine("one.txt", 3, "An aside."))
	d.Review(pull, "COMMENT", "/request-changes See below.", onLine("one.txt", 4, "Four."))
	got = heard()
	has(t, "a comment review with a command", got, "See below.", "line 4", "Four.")
	lacks(t, "what the agent has heard", got+d.git.Show(branch, "history.txt"), "Thinking aloud.", "An aside.")

	d.Review(pull, "COMMENT", "Overall.", onLine("one.txt", 5, "/request-changes Five."), onLine("one.txt", 6, "Six."))
	has(t, "a command in an inline comment", heard(), "Overall.", "line 5", "Five.", "line 6", "Six.")

	d.Review(pull, "APPROVE", "", onLine("one.txt", 7, "/request-changes Seven."))
	d.AwaitComment(pull, "verdict means `/accept`", "`/request-changes`")
	d.Review(pull, "REQUEST_CHANGES", "Too long.\n\n/pause")
	d.AwaitComment(pull, "verdict means `/request-changes`", "`/pause`")
	d.Review(pull, "COMMENT", "/accept", onLine("one.txt", 8, "/rework"))
	d.AwaitComment(pull, "two commands")

	d.Do(http.MethodPost, fmt.Sprint("/pulls/", pull, "/reviews"), rig.Object{"event": "APPROVE", "commit_id": first.Commit})
	d.AwaitComment(pull, "nothing was accepted", first.Commit[:7], check.Commit[:7])
	equal(t, "the commits: one a round", len(d.List("/pulls/%d/commits", pull)), 5)

	d.Review(pull, "APPROVE", "Good enough.")
	d.AwaitPull(pull, workflow.PullMerged)
	has(t, "the merge", d.git.Fetch().Git("log", "-1", "--format=%B", "origin/"+runBranch(issue, "base/t1")), "Good enough.", "Accepted-by: writer")
	before := len(d.Said(pull))
	d.As("admin").Review(pull, "APPROVE", "")
	d.Refused(pull, "/rework", "accepted by writer", "never changes")
	equal(t, "the replies to a second approval and a late command", len(d.Said(pull)), before+1)

	// A request waits for the step of a working task.
	d.cues.Await("two")
	working := d.Pull(issue, 2)
	d.Review(working, "REQUEST_CHANGES", "One more thing.")
	d.Command(issue, "/status")
	d.cues.Give("two")
	d.AwaitCheck(working, "Review needed")
	equal(t, "the work of both rounds", d.Files(working), []string{"heard.txt", "history.txt", "two.txt"})
	has(t, "the second round", d.git.Show(workBranch(issue, 2), "heard.txt"), "One more thing.")

	// An inline command says more exactly what the verdict means.
	d.Review(working, "REQUEST_CHANGES", "", onLine("two.txt", 1, "/rework Not like this."))
	d.AwaitComment(working, "kept as a snapshot")
}

func TestButtonsActAsCommands(t *testing.T) {
	d := openDesk(t, nil)
	issue := d.gated("echo one > one.txt", "test -e mended.txt")
	pull, first := d.atGate(issue, 1)

	d.As("outsider").Press(first, "Accept")
	d.AwaitComment(pull, "@outsider", "write access")
	d.Press(first, "Request changes")
	d.AwaitComment(pull, "What needs to change?")
	equal(t, "the check after a question", d.Check(pull).ID, first.ID)
	d.Press(first, "Rework")
	second := d.nextGate(pull, first)
	d.Press(first, "Accept")
	d.AwaitComment(pull, "earlier check", first.Commit[:7], second.Commit[:7])
	d.Press(second, "Accept")
	d.AwaitPull(pull, workflow.PullMerged)

	failing := d.Pull(issue, 2)
	held := d.AwaitCheck(failing, "On hold: agent-failed")
	d.Press(held, "Continue")
	rig.Eventually(t, "a second failure", func() bool { return len(d.Said(failing, "agent-failed")) == 2 })
	d.git.Push(workBranch(issue, 2), files{"mended.txt": "yes\n"})
	if err := d.GitHub.Rerun("writer", d.AwaitCheck(failing, "On hold").ID); err != nil {
		t.Fatal(err)
	}
	d.AwaitCheck(failing, "Review needed")
}

func TestMergingATasksPullRequestAcceptsIt(t *testing.T) {
	d := openDesk(t, nil)
	issue := d.gated("echo 1 > merge.txt", "echo 2 > squash.txt", "echo 3 > rebase.txt", "1,2,3: cat merge.txt squash.txt rebase.txt > all.txt")
	for n, method := range []string{"merge", "squash", "rebase"} {
		pull, _ := d.atGate(issue, workflow.TaskID(n+1))
		d.As("admin").Merge(pull, method)
		has(t, "the check", d.AwaitCheck(pull, "Accepted").Summary, "admin")
	}
	last, _ := d.atGate(issue, 4)
	equal(t, "the last task's diff", d.Files(last), []string{"all.txt"})
	d.Command(issue, "/accept")
	delivery := d.Delivered(issue)
	equal(t, "the delivery", d.Files(delivery), []string{"all.txt", "merge.txt", "rebase.txt", "squash.txt"})
	d.Merge(delivery, "squash")
	d.awaitBranches("sluice/", runBranch(issue, "integration"))
}

func TestClosingATasksPullRequestCancelsIt(t *testing.T) {
	d := openDesk(t, nil)
	issue := d.gated("echo one > one.txt", "1: ls > two.txt", "echo three > three.txt", "echo four > four.txt; "+rig.OnCue("never"))
	pull, _ := d.atGate(issue, 1)
	d.Close(pull)
	equal(t, "the restored work", d.restore(pull).Git("show", "HEAD:one.txt"), "one")
	d.AwaitCheck(pull, "Cancelled")
	d.AwaitComment(issue, "upstream-cancelled", "/continue --below 1")
	d.Command(issue, "/continue --below 1")
	d.atGate(issue, 2)
	lacks(t, "what task 2 saw", d.git.Show(workBranch(issue, 2), "two.txt"), "one.txt")

	d.cues.Await("never")
	working := d.Pull(issue, 4)
	d.Close(working)
	equal(t, "the work that was cut off", d.restore(working).Git("show", "HEAD:four.txt"), "four")

	// Sluice hears of a person's commit only after its branch is gone.
	deleted, _ := d.atGate(issue, 3)
	d.Delayed(func() {
		d.git.Push(workBranch(issue, 3), files{"mine.txt": "mine\n"})
		d.Close(deleted)
		d.git.Git("push", "-q", "origin", ":"+workBranch(issue, 3))
	})()
	has(t, "the snapshot of a deleted branch", d.restore(deleted).Git("ls-files"), "three.txt", "mine.txt")
}

func TestGesturesOfPeopleWhoMayNotDecide(t *testing.T) {
	d := openDesk(t, files{".github/sluice.yml": "approvers: [admin]\n"})
	admin := d.As("admin")
	issue := d.gated("echo 1 > one.txt", "echo 2 > two.txt", "echo 3 > three.txt", "echo 4 > four.txt")
	var pulls []int
	for task := range workflow.TaskID(4) {
		pull, _ := d.atGate(issue, task+1)
		pulls = append(pulls, pull)
	}
	d.As("outsider").Review(pulls[0], "APPROVE", "")
	d.AwaitComment(pulls[0], "@outsider", "write access")
	d.Review(pulls[0], "APPROVE", "")
	d.AwaitComment(pulls[0], "@writer", "approvers (admin)")
	d.Merge(pulls[0], "merge")
	d.Merge(pulls[1], "squash")
	d.Close(pulls[2])
	d.Close(pulls[3])
	for _, pull := range pulls {
		d.AwaitCheck(pull, "On hold: unauthorized-gesture")
	}

	admin.Command(issue, "/accept 1")
	admin.Command(issue, "/cancel 2")
	admin.Command(issue, "/accept 3")
	admin.Command(issue, "/continue 4")
	rig.Eventually(t, "task 4 to have an open pull request", func() bool {
		return d.Get("/pulls/%d", d.Pull(issue, 4)).Get("state").Str == "open"
	})
	last, _ := d.atGate(issue, 4)
	admin.Review(last, "APPROVE", "")
	delivery := d.Delivered(issue)
	equal(t, "the delivery", d.Files(delivery), []string{"four.txt", "one.txt", "three.txt"})
	admin.Merge(delivery, "merge")
	rig.Eventually(t, "the branches to be cleared up", func() bool {
		return len(d.git.Branches(runBranch(issue, "t")))+len(d.git.Branches(runBranch(issue, "base/"))) == 0
	})
}
