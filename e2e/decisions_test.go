package e2e

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"sluice/rig"
	"sluice/rig/manual"
	"sluice/workflow"
)

func TestDownstreamOfATask(t *testing.T) {
	d := openDesk(t, nil)
	issue := d.gated("echo 1 > one.txt", "1: echo 2 > two.txt", "2: ls > three.txt",
		"echo 4 > four.txt", "4: ls > five.txt", "echo 6 > six.txt", "6: ls", "7: ls")
	first, _ := d.atGate(issue, 1)
	d.Command(first, "/accept")
	second, _ := d.atGate(issue, 2)
	d.Refused(second, "/cancel", "--downstream proceed", "--downstream hold", "--downstream cascade")
	d.Command(second, "/Cancel\u00a0—downstream proceed Not needed.")
	d.AwaitPull(second, workflow.PullClosed)
	d.atGate(issue, 3)
	equal(t, "what the task after a cancelled one saw", d.git.Show(workBranch(issue, 3), "three.txt"), "README.md\none.txt\nthree.txt")

	deferred, _ := d.atGate(issue, 4)
	d.Command(issue, "/defer 4 --downstream hold --code discard\r\nNext month.\r\n")
	d.AwaitCheck(deferred, "Deferred")
	d.AwaitComment(issue, "upstream-cancelled", "/continue --below 4")
	equal(t, "the held task's pull request", d.FindPull(issue, 5), 0)
	d.Command(issue, "/continue --below 4")
	d.atGate(issue, 5)

	d.atGate(issue, 6)
	d.Command(issue, "/cancel 6 --downstream cascade")
	d.Refused(issue, "/accept 8", "cancelled by writer")
	d.Refused(issue, "/accept --upto 3", "already decided", "-y")
	d.Command(issue, "/accept --upto 3 -y")
	d.Command(issue, "/accept")
	delivery := d.Delivered(issue)
	equal(t, "the delivery", d.Files(delivery), []string{"five.txt", "one.txt", "three.txt"})
	lacks(t, "the delivery's body", d.Card(delivery), "Closes #")
	equal(t, "the pull requests of the tasks that never ran", d.FindPull(issue, 7)+d.FindPull(issue, 8), 0)

	d.Merge(delivery, "merge")
	d.awaitBranches(runBranch(issue, "base/"))
	d.awaitBranches(runBranch(issue, "t"))
	snapshots := d.git.Branches(runBranch(issue, "snapshots/"))
	equal(t, "the number of snapshots", len(snapshots), 2)
	has(t, "the snapshots", strings.Join(snapshots, " "), "t2-work", "t6-work")
}

func TestWhatBecomesOfTheCode(t *testing.T) {
	d := openDesk(t, nil)
	issue := d.gated(`echo one > one.txt; cp "$HISTORY_FILE" history.txt`, "true")
	pull, check := d.atGate(issue, 1)
	branch := workBranch(issue, 1)
	round := func(command string) {
		t.Helper()
		d.Command(pull, command)
		check = d.nextGate(pull, check)
	}
	commits := func() int { return len(d.List("/pulls/%d/commits", pull)) }

	round("/request_changes Say more.\r\n\r\nSent from my iPhone\r\n\r\nOn Mon, 4 Jan 2027, sluice[bot] <notifications@github.com> wrote:\r\n\r\n> /accept\r\n")
	has(t, "a mailed request", d.git.Show(branch, "heard.txt"), "Say more.")
	lacks(t, "a mailed request", d.git.Show(branch, "heard.txt"), "iPhone", "/accept", "\r")
	round("/request-changes --code none Folded.")
	equal(t, "the commits after a folded round", commits(), 2)
	mine := d.git.Push(branch, files{"mine.txt": "mine\n"})
	check = d.nextGate(pull, check)
	round("/request-changes --code none Not into mine.")
	equal(t, "the parent of a round after a person's commit", d.git.Fetch().Git("rev-parse", check.Commit+"^"), mine)

	old := check.Commit
	round("/rework @sh cp $PROMPT_FILE afresh.txt")
	equal(t, "the files after a rework", d.Files(pull), []string{"afresh.txt", "history.txt", "one.txt"})
	equal(t, "the commits after a rework", commits(), 1)
	equal(t, "the fresh session's past", d.git.Show(branch, "history.txt"), "")
	has(t, "the fresh session's prompt", d.git.Show(branch, "afresh.txt"), "Say more.", "Folded.", "Not into mine.")
	equal(t, "the restored commit", d.restore(pull, "/compare/").Git("rev-parse", "HEAD"), old)
	particular := regexp.MustCompile(`\b[0-9a-f]{7,40}\b|t\d+-[a-z]+|\d`)
	has(t, "the notice, beside the manual's", particular.ReplaceAllString(d.AwaitComment(pull, "/compare/", "kept as a snapshot").Body, ""),
		particular.ReplaceAllString(manual.Take(t, "docs/reviewing.md#branches-and-snapshots", 1)[0], ""))
	round("/rework --code discard")
	equal(t, "the snapshots after a discard", len(d.git.Branches(runBranch(issue, "snapshots/"))), 1)

	round("/revise --code snapshot")
	equal(t, "the files that a person starts from", d.Files(pull), nil)
	equal(t, "the snapshots after a takeover", len(d.git.Branches(runBranch(issue, "snapshots/"))), 2)
	d.git.Push(branch, files{"by-hand.txt": "mine\n"})
	d.Command(pull, "/accept")
	d.AwaitPull(pull, workflow.PullMerged)

	empty, _ := d.atGate(issue, 2)
	d.Command(empty, "/cancel")
	equal(t, "the delivery", d.Files(d.Delivered(issue)), []string{"by-hand.txt"})
	d.Close(d.Delivery(issue))
	d.awaitBranches(runBranch(issue, "t"))
	equal(t, "the snapshots after cancelling no change", len(d.git.Branches(runBranch(issue, "snapshots/"))), 2)
}

func TestADecisionCoversOnlyWhatItsAuthorSaw(t *testing.T) {
	d := openDesk(t, nil)
	issue := d.gated("echo one > one.txt; "+rig.OnCue("one"), "echo two > two.txt")
	other, _ := d.atGate(issue, 2)
	d.cues.Await("one")
	pull, branch := d.Pull(issue, 1), workBranch(issue, 1)
	d.AwaitCheck(pull, "Working")

	deliver := d.Delayed(func() { d.Comment(pull, "/accept") })
	d.cues.Give("one")
	result := d.AwaitCheck(pull, "Review needed")
	deliver()
	d.AwaitComment(pull, "nothing was accepted", result.Commit[:7])

	// The command overtakes the news of the push.
	deliver = d.Delayed(func() { d.Comment(pull, "/accept") })
	var pushed string
	deliverPush := d.Delayed(func() { pushed = d.As("admin").Clone().Push(branch, files{"seen.txt": "later\n"}) })
	deliver()
	d.AwaitComment(pull, "nothing was accepted", result.Commit[:7], pushed[:7])
	deliverPush()

	d.Command(pull, "/accept")
	d.AwaitPull(pull, workflow.PullMerged)
	slipped := d.git.Push(branch, files{"slipped.txt": "too late\n"})
	d.Command(other, "/accept")
	delivery := d.Delivered(issue)
	equal(t, "the delivery", d.Files(delivery), []string{"one.txt", "seen.txt", "two.txt"})
	d.Merge(delivery, "rebase")
	equal(t, "the commit that slipped in", d.restore(pull, "after the decision").Git("rev-parse", "HEAD"), slipped)
}

func TestAPersonPushesWhileTheAgentWorks(t *testing.T) {
	d := openDesk(t, nil)
	issue := d.gated("echo agent > agent.txt; "+rig.OnCue("1"), "echo agent > both.txt; "+rig.OnCue("2"))
	d.cues.Await("1")
	d.cues.Await("2")
	clean, clashing := d.Pull(issue, 1), d.Pull(issue, 2)
	mine := d.git.Push(workBranch(issue, 1), files{"mine.txt": "mine\n"})
	d.git.Push(workBranch(issue, 2), files{"both.txt": "mine\n"})
	d.cues.Give("1")
	d.cues.Give("2")

	check := d.AwaitCheck(clean, "Review needed")
	equal(t, "the round's parent", d.git.Fetch().Git("rev-parse", check.Commit+"^"), mine)
	equal(t, "the files", d.Files(clean), []string{"agent.txt", "mine.txt"})

	d.AwaitCheck(clashing, "On hold: merge-conflict")
	equal(t, "the branch", d.git.Show(workBranch(issue, 2), "both.txt"), "mine")
	clone := d.restore(clashing)
	equal(t, "the agent's side", clone.Git("show", "HEAD:both.txt"), "agent")
	d.git.Push(workBranch(issue, 2), files{"both.txt": "mine and agent\n"})
	d.Command(clashing, "/continue")
	d.AwaitCheck(clashing, "Review needed")
	equal(t, "the resolution", d.git.Show(workBranch(issue, 2), "both.txt"), "mine and agent")
}

// sleepers gives a command that starts children which have left their parent and its session,
// and a count of those that are alive.
func sleepers(t *testing.T) (command string, alive func() int) {
	sleep := fmt.Sprintf("sleep 9999.%d", time.Now().UnixNano())
	return fmt.Sprintf("setsid %[1]s & ( (trap '' HUP INT TERM; exec %[1]s) & ); %[1]s", sleep), func() (count int) {
		out, err := exec.Command("ps", "-A", "-o", "args=").Output()
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(out)) {
			if strings.TrimSpace(line) == sleep {
				count++
			}
		}
		return count
	}
}

func TestKillingEndsTheWholeProcessTree(t *testing.T) {
	d := openDesk(t, nil)
	for _, c := range []struct{ kind, command, check string }{
		{`prompt: "@sh `, "/stop Enough.", "Stopped"},
		{`run: "`, "/kill", "Stopped"},
		{`prompt: "@sh `, "/reject", "Rejected"},
		{`prompt: "@sh `, "/accept -k", "Accepted"},
	} {
		spawn, alive := sleepers(t)
		issue := d.Submit(fmt.Sprintf("queue: none\ntasks:\n- {id: 1, title: Work, %secho so far > early.txt; %s; touch late.txt\"}", c.kind, spawn))
		pull := d.Delivery(issue)
		rig.Eventually(t, "the children to start", func() bool { return alive() == 3 })
		d.Command(pull, c.command)
		d.AwaitCheck(pull, c.check)
		kept := d.git
		if c.check == "Rejected" {
			kept = d.restore(pull)
		} else {
			kept.Switch(runBranch(issue, "integration"))
		}
		equal(t, "the children alive after "+c.command, alive(), 0)
		equal(t, "the work kept after "+c.command, kept.Git("ls-files", "*.txt"), "early.txt")
	}
}

func TestInterruptingAWorkingTask(t *testing.T) {
	d := openDesk(t, nil)
	issue := d.Submit("queue: none\n" + puppetTasks("echo one > one.txt; echo Halfway; "+rig.OnCue("1"), "echo two > two.txt; "+rig.OnCue("2"),
		"echo three > three.txt; "+rig.OnCue("3"), "echo four > four.txt; "+rig.OnCue("4"), "3: ls > five.txt"))
	var pulls [5]int
	for task := 1; task <= 4; task++ {
		d.cues.Await(fmt.Sprint(task))
		pulls[task] = d.Pull(issue, workflow.TaskID(task))
	}
	d.Refused(pulls[1], "/request-changes Other way.", "is working", "/request-changes -k Other way.", "/request-changes -p Other way.")
	d.AwaitLog(pulls[1], "Halfway")
	d.Command(pulls[1], "/logs -n 20")
	d.AwaitComment(pulls[1], "of task 1", "Halfway")
	d.Command(pulls[1], "/request-changes -k Other way.")
	d.AwaitPull(pulls[1], workflow.PullMerged)
	has(t, "the round after the kill", d.git.Show(runBranch(issue, "base/t1"), "heard.txt"), "Other way.")
	has(t, "its files", strings.Join(d.Files(pulls[1]), " "), "one.txt")

	d.Command(pulls[2], "/cancel -p")
	d.cues.Give("2")
	equal(t, "the finished step", d.restore(pulls[2]).Git("show", "HEAD:two.txt"), "two")

	d.Command(pulls[4], "/stop")
	d.AwaitCheck(pulls[4], "Stopped")
	d.Command(pulls[4], "/revise")
	d.AwaitCheck(pulls[4], "Review needed")
	d.git.Push(workBranch(issue, 4), files{"mine.txt": "mine\n"})
	d.Command(pulls[4], "/accept")

	d.Command(issue, "/pause")
	d.cues.Give("3")
	d.AwaitCheck(pulls[3], "Paused")
	old := d.AwaitComment(issue, "## Sluice: ")
	d.Command(issue, "/status")
	d.AwaitCommentAfter(issue, old.ID, "## Sluice: ")
	d.Command(issue, "/help")
	d.AwaitComment(issue, "/request-changes", "--downstream", "--below")
	d.Refused(issue, "/contnue", "/continue")
	equal(t, "the pull request of the task after a pause", d.FindPull(issue, 5), 0)
	d.Command(issue, "/continue")
	equal(t, "the delivery", d.Files(d.Delivered(issue)),
		[]string{"five.txt", "four.txt", "heard.txt", "history.txt", "mine.txt", "one.txt", "three.txt"})
	equal(t, "the status comments", len(d.Said(issue, "## Sluice: ")), 1)
}
