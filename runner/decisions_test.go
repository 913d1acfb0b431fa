package runner_test

import (
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/rig/manual"
	"sluice/standin"
)

func TestDownstreamOfATask(t *testing.T) {
	w := rig.StartRecording(t, nil)
	git := w.Clone()
	issue := w.SubmitGated("echo 1 > one.txt", "1: echo 2 > two.txt", "2: ls > three.txt",
		"echo 4 > four.txt", "4: ls > five.txt", "echo 6 > six.txt", "6: ls", "7: ls")
	first, _ := w.AtGate(issue, 1)
	w.Command(first, "/accept")
	second, _ := w.AtGate(issue, 2)
	w.Refused(second, "/cancel", "--downstream proceed", "--downstream hold", "--downstream cascade")
	w.Command(second, "/Cancel\u00a0—downstream proceed Not needed.")
	w.AwaitPull(second, "closed")
	w.AtGate(issue, 3)
	expect.Equal(t, "what the task after a cancelled one saw", git.Show(rig.WorkBranch(issue, 3), "three.txt"), "README.md\none.txt\nthree.txt")

	deferred, _ := w.AtGate(issue, 4)
	w.Command(issue, "/defer 4 --downstream hold --code discard\r\nNext month.\r\n")
	w.AwaitCheck(deferred, "Deferred")
	w.AwaitComment(issue, "upstream-cancelled", "/continue --below 4")
	expect.Equal(t, "the held task's pull request", w.FindPull(issue, 5), 0)
	w.Command(issue, "/continue --below 4")
	w.AtGate(issue, 5)

	w.AtGate(issue, 6)
	w.Command(issue, "/cancel 6 --downstream cascade")
	w.Refused(issue, "/accept 8", "cancelled by writer")
	w.Refused(issue, "/accept --upto 3", "already decided", "-y")
	w.Command(issue, "/accept --upto 3 -y")
	w.Command(issue, "/accept")
	delivery := w.Delivered(issue)
	expect.Equal(t, "the delivery", w.Files(delivery), []string{"five.txt", "one.txt", "three.txt"})
	expect.Lacks(t, "the delivery's body", w.Card(delivery), "Closes #")
	expect.Equal(t, "the pull requests of the tasks that never ran", w.FindPull(issue, 7)+w.FindPull(issue, 8), 0)

	w.Merge(delivery, "merge")
	git.AwaitBranches(rig.RunBranch(issue, "base/"))
	git.AwaitBranches(rig.RunBranch(issue, "t"))
	snapshots := git.Branches(rig.RunBranch(issue, "snapshots/"))
	expect.Equal(t, "the number of snapshots", len(snapshots), 2)
	expect.Has(t, "the snapshots", strings.Join(snapshots, " "), "t2-work", "t6-work")
}

func TestWhatBecomesOfTheCode(t *testing.T) {
	w := rig.StartRecording(t, nil)
	git := w.Clone()
	issue := w.SubmitGated(`echo one > one.txt; cp "$HISTORY_FILE" history.txt`, "true")
	pull, check := w.AtGate(issue, 1)
	branch := rig.WorkBranch(issue, 1)
	round := func(command string) {
		t.Helper()
		w.Command(pull, command)
		check = w.NextGate(pull, check)
	}
	commits := func() int { return len(w.List("/pulls/%d/commits", pull)) }

	round("/request_changes Say more.\r\n\r\nSent from my iPhone\r\n\r\nOn Mon, 4 Jan 2027, sluice[bot] <notifications@github.com> wrote:\r\n\r\n> /accept\r\n")
	expect.Has(t, "a mailed request", git.Show(branch, "heard.txt"), "Say more.")
	expect.Lacks(t, "a mailed request", git.Show(branch, "heard.txt"), "iPhone", "/accept", "\r")
	round("/request-changes --code none Folded.")
	expect.Equal(t, "the commits after a folded round", commits(), 2)
	mine := git.Push(branch, rig.Files{"mine.txt": "mine\n"})
	check = w.NextGate(pull, check)
	round("/request-changes --code none Not into mine.")
	expect.Equal(t, "the parent of a round after a person's commit", git.Fetch().Git("rev-parse", check.Commit+"^"), mine)

	old := check.Commit
	round("/rework @sh cp $PROMPT_FILE afresh.txt")
	expect.Equal(t, "the files after a rework", w.Files(pull), []string{"afresh.txt", "history.txt", "one.txt"})
	expect.Equal(t, "the commits after a rework", commits(), 1)
	expect.Equal(t, "the fresh session's past", git.Show(branch, "history.txt"), "")
	expect.Has(t, "the fresh session's prompt", git.Show(branch, "afresh.txt"), "Say more.", "Folded.", "Not into mine.")
	expect.Equal(t, "the restored commit", w.RestoreSnapshot(pull, "/compare/").Git("rev-parse", "HEAD"), old)
	particular := regexp.MustCompile(`\b[0-9a-f]{7,40}\b|t\d+-[a-z]+|\d`)
	expect.Has(t, "the notice, beside the manual's", particular.ReplaceAllString(w.AwaitComment(pull, "/compare/", "kept as a snapshot").Body, ""),
		particular.ReplaceAllString(manual.Take(t, "docs/reviewing.md#branches-and-snapshots", 1)[0], ""))
	round("/rework --code discard")
	expect.Equal(t, "the snapshots after a discard", len(git.Branches(rig.RunBranch(issue, "snapshots/"))), 1)

	round("/revise --code snapshot")
	expect.Equal(t, "the files that a person starts from", w.Files(pull), nil)
	expect.Equal(t, "the snapshots after a takeover", len(git.Branches(rig.RunBranch(issue, "snapshots/"))), 2)
	git.Push(branch, rig.Files{"by-hand.txt": "mine\n"})
	w.Command(pull, "/accept")
	w.AwaitPull(pull, "merged")

	empty, _ := w.AtGate(issue, 2)
	w.Command(empty, "/cancel")
	expect.Equal(t, "the delivery", w.Files(w.Delivered(issue)), []string{"by-hand.txt"})
	w.Close(w.Delivery(issue))
	git.AwaitBranches(rig.RunBranch(issue, "t"))
	expect.Equal(t, "the snapshots after cancelling no change", len(git.Branches(rig.RunBranch(issue, "snapshots/"))), 2)
}

func TestADecisionCoversOnlyWhatItsAuthorSaw(t *testing.T) {
	w := rig.StartRecording(t, nil)
	git := w.Clone()
	issue := w.SubmitGated("echo one > one.txt; "+rig.OnCue("one"), "echo two > two.txt")
	other, _ := w.AtGate(issue, 2)
	w.Cues.Await("one")
	pull, branch := w.Pull(issue, 1), rig.WorkBranch(issue, 1)
	w.AwaitCheck(pull, "Working")

	deliver := w.Delayed(func() { w.Comment(pull, "/accept") })
	w.Cues.Give("one")
	result := w.AwaitCheck(pull, "Review needed")
	deliver()
	w.AwaitComment(pull, "nothing was accepted", result.Commit[:7])

	// The command overtakes the news of the push.
	deliver = w.Delayed(func() { w.Comment(pull, "/accept") })
	var pushed string
	deliverPush := w.Delayed(func() { pushed = w.As("admin").Clone().Push(branch, rig.Files{"seen.txt": "later\n"}) })
	deliver()
	w.AwaitComment(pull, "nothing was accepted", result.Commit[:7], pushed[:7])
	deliverPush()

	w.Command(pull, "/accept")
	w.AwaitPull(pull, "merged")
	slipped := git.Push(branch, rig.Files{"slipped.txt": "too late\n"})
	w.Command(other, "/accept")
	delivery := w.Delivered(issue)
	expect.Equal(t, "the delivery", w.Files(delivery), []string{"one.txt", "seen.txt", "two.txt"})
	w.Merge(delivery, "rebase")
	expect.Equal(t, "the commit that slipped in", w.RestoreSnapshot(pull, "after the decision").Git("rev-parse", "HEAD"), slipped)
}

func TestAPersonPushesWhileTheAgentWorks(t *testing.T) {
	w := rig.StartRecording(t, nil)
	git := w.Clone()
	issue := w.SubmitGated("echo agent > agent.txt; "+rig.OnCue("1"), "echo agent > both.txt; "+rig.OnCue("2"))
	w.Cues.Await("1")
	w.Cues.Await("2")
	clean, clashing := w.Pull(issue, 1), w.Pull(issue, 2)
	mine := git.Push(rig.WorkBranch(issue, 1), rig.Files{"mine.txt": "mine\n"})
	git.Push(rig.WorkBranch(issue, 2), rig.Files{"both.txt": "mine\n"})
	w.Cues.Give("1")
	w.Cues.Give("2")

	check := w.AwaitCheck(clean, "Review needed")
	expect.Equal(t, "the round's parent", git.Fetch().Git("rev-parse", check.Commit+"^"), mine)
	expect.Equal(t, "the files", w.Files(clean), []string{"agent.txt", "mine.txt"})

	w.AwaitCheck(clashing, "On hold: merge-conflict")
	expect.Equal(t, "the branch", git.Show(rig.WorkBranch(issue, 2), "both.txt"), "mine")
	clone := w.RestoreSnapshot(clashing)
	expect.Equal(t, "the agent's side", clone.Git("show", "HEAD:both.txt"), "agent")
	git.Push(rig.WorkBranch(issue, 2), rig.Files{"both.txt": "mine and agent\n"})
	w.Command(clashing, "/continue")
	w.AwaitCheck(clashing, "Review needed")
	expect.Equal(t, "the resolution", git.Show(rig.WorkBranch(issue, 2), "both.txt"), "mine and agent")
}

// sleepers gives a command that starts children which have left their parent and its session,
// and a count of those that are alive.
func sleepers(t *testing.T) (command string, alive func() int) {
	sleep := fmt.Sprintf("sleep 9999.%d", time.Now().UnixNano())
	return fmt.Sprintf("setsid %[1]s & ( (trap '' HUP INT TERM; exec %[1]s) & ); %[1]s", sleep), func() (count int) {
		out, err := exec.Command("ps", "-A", "-o", "args=").Output()
		expect.NoError(t, err)
		for line := range strings.Lines(string(out)) {
			if strings.TrimSpace(line) == sleep {
				count++
			}
		}
		return count
	}
}

func TestKillingEndsTheWholeProcessTree(t *testing.T) {
	w := rig.StartRecording(t, nil)
	git := w.Clone()
	for _, c := range []struct{ kind, command, check string }{
		{`prompt: "@sh `, "/stop Enough.", "Stopped"},
		{`run: "`, "/kill", "Stopped"},
		{`prompt: "@sh `, "/reject", "Rejected"},
		{`prompt: "@sh `, "/accept -k", "Accepted"},
	} {
		spawn, alive := sleepers(t)
		issue := w.Submit(fmt.Sprintf("queue: none\ntasks:\n- {id: 1, title: Work, %secho so far > early.txt; %s; touch late.txt\"}", c.kind, spawn))
		pull := w.Delivery(issue)
		rig.Eventually(t, "the children to start", func() bool { return alive() == 3 })
		w.Command(pull, c.command)
		w.AwaitCheck(pull, c.check)
		kept := git
		if c.check == "Rejected" {
			kept = w.RestoreSnapshot(pull)
		} else {
			kept.Switch(rig.IntegrationBranch(issue))
		}
		expect.Equal(t, "the children alive after "+c.command, alive(), 0)
		expect.Equal(t, "the work kept after "+c.command, kept.Git("ls-files", "*.txt"), "early.txt")
	}
}

func TestInterruptingAWorkingTask(t *testing.T) {
	w := rig.StartRecording(t, nil)
	git := w.Clone()
	issue := w.Submit("queue: none\n" + rig.PuppetTasks("echo one > one.txt; echo Halfway; "+rig.OnCue("1"), "echo two > two.txt; "+rig.OnCue("2"),
		"echo three > three.txt; "+rig.OnCue("3"), "echo four > four.txt; "+rig.OnCue("4"), "3: ls > five.txt"))
	var pulls [5]int
	for task := 1; task <= 4; task++ {
		w.Cues.Await(fmt.Sprint(task))
		pulls[task] = w.Pull(issue, task)
	}
	w.Refused(pulls[1], "/request-changes Other way.", "is working", "/request-changes -k Other way.", "/request-changes -p Other way.")
	w.AwaitLog(pulls[1], "Halfway")
	w.Command(pulls[1], "/logs -n 20")
	w.AwaitComment(pulls[1], "of task 1", "Halfway")
	w.Command(pulls[1], "/request-changes -k Other way.")
	w.AwaitPull(pulls[1], "merged")
	expect.Has(t, "the round after the kill", git.Show(rig.RunBranch(issue, "base/t1"), "heard.txt"), "Other way.")
	expect.Has(t, "its files", strings.Join(w.Files(pulls[1]), " "), "one.txt")

	w.Command(pulls[2], "/cancel -p")
	w.Cues.Give("2")
	expect.Equal(t, "the finished step", w.RestoreSnapshot(pulls[2]).Git("show", "HEAD:two.txt"), "two")

	w.Command(pulls[4], "/stop")
	w.AwaitCheck(pulls[4], "Stopped")
	w.Command(pulls[4], "/revise")
	w.AwaitCheck(pulls[4], "Review needed")
	git.Push(rig.WorkBranch(issue, 4), rig.Files{"mine.txt": "mine\n"})
	w.Command(pulls[4], "/accept")

	w.Command(issue, "/pause")
	w.Cues.Give("3")
	w.AwaitCheck(pulls[3], "Paused")
	old := w.AwaitComment(issue, "## Sluice: ")
	w.Command(issue, "/status")
	w.AwaitCommentAfter(issue, old.ID, "## Sluice: ")
	w.Command(issue, "/help")
	w.AwaitComment(issue, "/request-changes", "--downstream", "--below")
	w.Refused(issue, "/contnue", "/continue")
	expect.Equal(t, "the pull request of the task after a pause", w.FindPull(issue, 5), 0)
	w.Command(issue, "/continue")
	expect.Equal(t, "the delivery", w.Files(w.Delivered(issue)),
		[]string{"five.txt", "four.txt", "heard.txt", "history.txt", "mine.txt", "one.txt", "three.txt"})
	expect.Equal(t, "the status comments", len(w.Said(issue, "## Sluice: ")), 1)
}

// People act faster than jobs report and webhooks arrive.
func TestQuickActsMeetWorkUnderWay(t *testing.T) {
	w := rig.Start(t, rig.Options{Cues: true, Env: []string{"SLUICE_SWEEP_EVERY=1h"}})
	git := w.Clone()

	// A push during a check is checked too, and reaches the next task.
	issue := w.Submit(fmt.Sprintf(`
queue: none
tasks:
  - {id: 1, title: Build, prompt: "@sh touch built.txt", verify: %q}
  - {id: 2, title: List, dependencies: [1], run: ls > seen.txt}`, rig.OnCue("check")+"; echo checked $(ls)"))
	w.Cues.Await("check")
	git.Push(fmt.Sprintf("sluice/%d/t1-build", issue), rig.Files{"mine.txt": "mine\n"})
	w.Cues.Give("check")
	delivery := w.Delivered(issue)
	expect.Has(t, "what the next task saw", git.FileOf(delivery, "seen.txt"), "mine.txt")
	w.AwaitLog(w.Pull(issue, 1), "built.txt mine.txt")

	// A submission comes before the news that the delivery was closed.
	w.SetFaults(standin.Faults{DropWebhooks: true})
	w.Close(delivery)
	w.SetFaults(standin.Faults{})
	w.Command(issue, "/submit")
	w.AwaitStatus(issue, fmt.Sprintf("Run %d-2", issue))

	// A command from before the run does not act on it.
	issue = w.Open("Later", "```yaml"+rig.FeedbackEcho+"```")
	w.Command(issue, "/validate")
	w.Comment(issue, "/cancel --workflow -k")
	w.Do(http.MethodPost, fmt.Sprint("/issues/", issue, "/labels"), rig.Object{"labels": []string{"sluice"}})
	pull, _ := w.AtGate(issue, 1)
	w.Command(issue, "/pause")

	// An /accept does not overtake an earlier request for changes.
	w.SetFaults(standin.Faults{DropWebhooks: true})
	w.Review(pull, "REQUEST_CHANGES", "Not yet.")
	w.SetFaults(standin.Faults{})
	w.Refused(pull, "/accept", "is working")
	w.AwaitFeedback(issue, "Not yet.")

	// Once its tasks are seen to, a paused workflow says that it still waits.
	w.AwaitCheck(pull, "Review needed")
	w.Command(pull, "/accept")
	w.AwaitComment(issue, "## Paused", "/continue")
	w.Command(issue, "/continue")
	w.Delivered(issue)

	// A resumed one-task workflow goes on with its named branch.
	const named = "```yaml\nqueue: none\ntasks: [{id: %d, title: Named, branchName: feature, run: touch %[1]d.txt}]\n```"
	issue = w.Open("Named", fmt.Sprintf(named, 1), "sluice")
	first := w.Delivered(issue)
	w.Rewrite(issue, fmt.Sprintf(named, 2))
	w.Command(issue, "/submit --resume")
	w.AwaitPull(first, "closed")
	rig.Eventually(t, "the second delivery", func() bool { return w.FindPull(issue, 0) != first })
	expect.Equal(t, "the resumed delivery", w.Files(w.Delivered(issue)), []string{"1.txt", "2.txt"})
}
