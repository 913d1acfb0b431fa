package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/standin"
	"sluice/workflow"
)

// deliverAll accepts a run's tasks in order, and returns the files that it delivers.
func (d desk) deliverAll(issue int, tasks ...workflow.TaskID) []string {
	d.T.Helper()
	for _, task := range tasks {
		pull, _ := d.atGate(issue, task)
		d.Command(pull, "/accept")
	}
	return d.Files(d.Delivered(issue))
}

func (d desk) deleteComment(id int64) {
	d.T.Helper()
	d.Do(http.MethodDelete, fmt.Sprint("/issues/comments/", id), nil)
}

// workThenWait is a task that has done its work when it comes to wait for its cue.
func workThenWait(cue string) string { return "touch " + cue + ".txt; " + rig.OnCue(cue) }

// rounds counts the times that a task's agent was started.
func (d desk) rounds(pull int) int {
	return strings.Count(d.Log(d.Check(pull)), "(puppet)")
}

func TestTokensExpireInMidTask(t *testing.T) {
	d := openDesk(t, nil)
	d.SetFaults(standin.Faults{TokenSeconds: 2})
	issue := d.gated(workThenWait("one"), "1: touch two.txt")
	d.cues.Await("one")
	later := d.AsApp()
	rig.Eventually(t, "every token so far to expire", func() bool {
		status, _ := later.Try(http.MethodGet, "", nil)
		return status == http.StatusUnauthorized
	})
	d.cues.Give("one")
	equal(t, "the delivery", d.deliverAll(issue, 1, 2), []string{"one.txt", "two.txt"})
	equal(t, "the rounds", d.rounds(d.Pull(issue, 1)), 1)
}

func TestWritesThatFailAfterTheyTookEffectAreNotRepeated(t *testing.T) {
	d := openDesk(t, nil)
	d.SetFaults(standin.Faults{ErrorRate: 0.2})
	issue := d.gated("echo 1 >> one.txt", "echo 2 >> two.txt")
	pull, _ := d.atGate(issue, 1)
	// Of so many replies, one all but surely fails in that way.
	const asked = 40
	for range asked {
		d.Comment(pull, "/help")
	}
	equal(t, "the delivery", d.deliverAll(issue, 1, 2), []string{"one.txt", "two.txt"})
	rig.Eventually(t, "every reply", func() bool { return len(d.Said(pull, "/arbiter")) >= asked })
	d.SetFaults(standin.Faults{})
	d.AwaitLabel(issue, workflow.PhaseReady)
	equal(t, "the replies", len(d.Said(pull, "/arbiter")), asked)
	equal(t, "the pull requests", len(d.List("/pulls?state=all")), 3)
	equal(t, "the status comments", len(d.Said(issue, "## Sluice: ")), 1)
	equal(t, "the work", d.git.Show(runBranch(issue, "integration"), "one.txt"), "1")
}

func TestARepositoryIsRenamedAndTransferred(t *testing.T) {
	cues := rig.NewCues(t)
	settings := cues.Settings() // a registry is granted to a repository by its name
	settings["registries"].(rig.Object)["cue"].(rig.Object)["repos"] = []string{standin.Repo, "demo/abacus"}
	w := start(t, rig.Options{Settings: settings})
	d := desk{w, w.Clone(), cues}
	issue := d.gated(workThenWait("one"), "1: "+workThenWait("two"), "touch three.txt", "touch four.txt", "touch five.txt")
	waiting := map[workflow.TaskID]int{}
	for _, task := range []workflow.TaskID{3, 4, 5} {
		waiting[task], _ = d.atGate(issue, task)
	}
	transfer := func(owner string) {
		_, err := d.GitHub.Transfer(owner)
		succeeds(t, err)
	}

	d.cues.Await("one")
	d.As("admin").Do(http.MethodPatch, "", rig.Object{"name": "abacus"})
	d.cues.Give("one")
	d.Command(waiting[3], "/accept")
	first, _ := d.atGate(issue, 1)
	d.Command(first, "/accept")

	d.cues.Await("two")
	transfer("elsewhere")
	d.cues.Give("two")
	d.Command(waiting[4], "/accept")
	second, _ := d.atGate(issue, 2)
	equal(t, "the rounds of the task that worked through the transfer", d.rounds(second), 1)

	// This command names an installation that the repository has left by the time it is read.
	d.App.Stop()
	early := d.Comment(waiting[5], "/accept")
	transfer("further")
	d.SetFaults(standin.Faults{})
	d.Serve()
	rig.Eventually(t, "a thumbs-up for the command from before the transfer", func() bool { return d.ThumbedUp(early) })

	equal(t, "the delivery", d.deliverAll(issue, 2), []string{"five.txt", "four.txt", "one.txt", "three.txt", "two.txt"})
	d.AwaitLabel(issue, workflow.PhaseReady)
	equal(t, "the comments on the issue", len(d.Said(issue, "## Sluice: ")), 1)
}

func TestASuspensionOnlyDelaysAWorkingTask(t *testing.T) {
	d := openDesk(t, nil)
	issue := d.gated(workThenWait("one"), "1: touch two.txt")
	d.cues.Await("one")
	pull := d.Pull(issue, 1)
	check := d.AwaitCheck(pull, "Working")
	succeeds(t, d.GitHub.SetSuspended(true))
	d.cues.Give("one")
	rig.Eventually(t, "a push to fail", func() bool { return strings.Contains(d.Log(check), "suspended") })
	succeeds(t, d.GitHub.SetSuspended(false))
	equal(t, "the delivery", d.deliverAll(issue, 1, 2), []string{"one.txt", "two.txt"})
	equal(t, "the rounds", d.rounds(pull), 1)
}

func TestDeletedBranchesAndCommentsLoseNothing(t *testing.T) {
	d := openDesk(t, nil)
	remove := func(branch string) { d.git.Git("push", "-q", "origin", ":"+branch) }

	// GitHub closes a pull request that loses either branch, and that is a cancel.
	for _, name := range []string{"t1-work", "base/t1"} {
		issue := d.gated("touch one.txt", "1: touch two.txt")
		pull, _ := d.atGate(issue, 1)
		remove(runBranch(issue, name))
		has(t, "the snapshot after "+name+" was deleted", d.restore(pull).Git("ls-files"), "one.txt")
		d.AwaitComment(issue, "upstream-cancelled", "/continue")
		d.Command(issue, "/continue --below 1")
		equal(t, "the delivery", d.deliverAll(issue, 2), []string{"two.txt"})
	}

	issue := d.gated("touch one.txt", "1: touch two.txt")
	first, _ := d.atGate(issue, 1)
	d.Command(first, "/accept")
	d.AwaitPull(first, workflow.PullMerged)
	remove(runBranch(issue, "integration"))
	status := d.AwaitComment(issue, "## Sluice: ")
	d.deleteComment(status.ID)
	d.AwaitCommentAfter(issue, status.ID, "## Sluice: ")
	equal(t, "the delivery after its branch was deleted", d.deliverAll(issue, 2), []string{"one.txt", "two.txt"})

	issue = d.Submit(fmt.Sprintf("queue: none\ntasks: [{id: 1, title: Ask, autoAccepted: none, prompt: %q}]", askColour))
	pull := d.Delivery(issue)
	form := d.AwaitComment(pull, "Which colour?")
	d.deleteComment(form.ID)
	d.Tick(d.AwaitCommentAfter(pull, form.ID, "Which colour?").ID, "Blue", "Submit")
	d.AwaitCheck(pull, "Review needed")
	has(t, "what the agent heard", d.git.FileOf(pull, "heard.txt"), "Blue")
}

// forbid makes a ruleset for Sluice's branches, and returns what lifts it.
func (d desk) forbid(rule string) (lift func()) {
	admin := d.As("admin")
	id := admin.Do(http.MethodPost, "/rulesets", rig.Object{
		"name": rule, "enforcement": "active", "rules": []rig.Object{{"type": rule}},
		"conditions": rig.Object{"ref_name": rig.Object{"include": []string{"refs/heads/sluice/**/*"}, "exclude": []string{}}},
	}).Get("id").Int()
	return func() { admin.Do(http.MethodDelete, fmt.Sprint("/rulesets/", id), nil) }
}

func TestARefusedPushHoldsUntilItsRuleIsLifted(t *testing.T) {
	d := openDesk(t, nil)
	var last int64
	held := func(thread int, remedy string, lift func()) {
		t.Helper()
		last = d.AwaitCommentAfter(thread, last, "push-refused", remedy, "/continue").ID
		lift()
		d.Command(thread, "/continue")
	}
	capPushes := func() func() {
		d.GitHub.LimitPushes(1)
		return func() { d.GitHub.LimitPushes(0) }
	}

	lift := d.forbid("creation")
	issue := d.gated(workThenWait("one"), "1: touch two.txt")
	d.AwaitComment(issue, "push-refused")
	uncap := capPushes()
	held(issue, "bypass list", lift) // the run's first branch
	held(issue, "Lift that limit", uncap)

	d.cues.Await("one")
	lift = d.forbid("required_signatures")
	d.cues.Give("one")
	first := d.Pull(issue, 1)
	held(first, "signed commits", lift)
	d.AwaitCheck(first, "Review needed")
	has(t, "the files after the hold", strings.Join(d.Files(first), " "), "one.txt")

	lift = d.forbid("non_fast_forward")
	d.Command(first, "/rework")
	check := d.AwaitCheck(first, "On hold: push-refused")
	held(first, "bypass list", lift) // the rollback
	d.nextGate(first, check)
	equal(t, "the snapshots", len(d.git.Branches(runBranch(issue, "snapshots/"))), 1)

	lift = d.forbid("update")
	d.Command(first, "/accept")
	d.AwaitCheck(d.Pull(issue, 2), "On hold: push-refused") // or its refusal could come after the /continue
	held(issue, "bypass list", lift)                        // the merge
	d.AwaitPull(first, workflow.PullMerged)
	// The second task's agent is told of its hold, and records that.
	equal(t, "the delivery", d.deliverAll(issue, 2), []string{"heard.txt", "history.txt", "one.txt", "two.txt"})
}

func TestARunOutlastsItsIssueBeingLockedOrDeleted(t *testing.T) {
	d := openDesk(t, nil)
	locked, deleted := d.gated("touch one.txt", "1: touch two.txt"), d.gated("touch one.txt", "1: touch two.txt")
	for _, issue := range []int{locked, deleted} {
		d.atGate(issue, 1)
		d.AwaitLabel(issue, workflow.PhaseNeedsYou)
	}
	d.Do(http.MethodPut, fmt.Sprint("/issues/", locked, "/lock"), rig.Object{})
	succeeds(t, d.GitHub.DeleteIssue(deleted))
	d.Comment(locked, "/status")
	for _, issue := range []int{locked, deleted} {
		equal(t, "the delivery", d.deliverAll(issue, 1, 2), []string{"one.txt", "two.txt"})
	}
	d.AwaitLabel(locked, workflow.PhaseReady)
	d.Do(http.MethodDelete, fmt.Sprint("/issues/", locked, "/lock"), nil)
	for _, issue := range []int{locked, deleted} {
		d.Merge(d.Delivery(issue), "merge")
		d.awaitBranches(runBranch(issue, ""), runBranch(issue, "integration"))
	}
	d.AwaitStatus(locked, "2/2")
	rig.Eventually(t, "one status comment", func() bool { return len(d.Said(locked, "## Sluice: ")) == 1 })
}

func TestAShutdownKeepsTheAgentsWorkSoFar(t *testing.T) {
	d := openDesk(t, nil)
	issue := d.Submit(puppetTasks("touch half.txt; "+rig.OnCue("half")+" && touch never.txt", "1: touch two.txt"))
	d.cues.Await("half")
	pull := d.Pull(issue, 1)
	d.App.Stop()
	equal(t, "the exit status", d.App.Wait(), 0)
	equal(t, "the files that were pushed", d.Files(pull), []string{"half.txt"})
	equal(t, "the pull request's state", d.Get("/pulls/%d", pull).Get("state").Str, "open")
	equal(t, "the branches of the next task", d.git.Branches(workBranch(issue, 2)), nil)

	d.cues.Give("half")
	d.Serve()
	files := d.Files(d.Delivered(issue))
	has(t, "the delivery", strings.Join(files, " "), "half.txt", "two.txt")
	equal(t, "the rounds", d.rounds(pull), 2)
	has(t, "the session", d.git.Show(runBranch(issue, "integration"), "history.txt"), "touch half.txt")
}
