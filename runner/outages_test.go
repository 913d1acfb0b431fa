package runner_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/standin"
)

func deleteComment(w *rig.World, id int64) {
	w.T.Helper()
	w.Do(http.MethodDelete, fmt.Sprint("/issues/comments/", id), nil)
}

// rounds counts the times that a task's agent was started.
func rounds(w *rig.World, pull int) int {
	return strings.Count(w.Log(w.Check(pull)), "(puppet)")
}

func TestTokensExpireInMidTask(t *testing.T) {
	w := rig.StartRecording(t, nil)
	w.SetFaults(standin.Faults{TokenSeconds: 2})
	w.App.Stop() // It has got a token of the usual life at its start.
	w.Serve()
	issue := w.SubmitGated(rig.WorkThenWait("one"), "1: touch two.txt")
	w.Cues.Await("one")
	later := w.AsApp()
	rig.Eventually(t, "every token so far to expire", func() bool {
		status, _ := later.Try(http.MethodGet, "", nil)
		return status == http.StatusUnauthorized
	})
	w.Cues.Give("one")
	expect.Equal(t, "the delivery", w.DeliverAll(issue, 1, 2), []string{"one.txt", "two.txt"})
	expect.Equal(t, "the rounds", rounds(w, w.Pull(issue, 1)), 1)
}

func TestWritesThatFailAfterTheyTookEffectAreNotRepeated(t *testing.T) {
	w := rig.StartRecording(t, nil)
	git := w.Clone()
	w.SetFaults(standin.Faults{ErrorRate: 0.2})
	issue := w.SubmitGated("echo 1 >> one.txt", "echo 2 >> two.txt")
	pull, _ := w.AtGate(issue, 1)
	// Of so many replies, one all but surely fails in that way.
	const asked = 40
	for range asked {
		w.Comment(pull, "/help")
	}
	expect.Equal(t, "the delivery", w.DeliverAll(issue, 1, 2), []string{"one.txt", "two.txt"})
	rig.Eventually(t, "every reply", func() bool { return len(w.Said(pull, "/arbiter")) >= asked })
	w.SetFaults(standin.Faults{})
	w.AwaitLabel(issue, "ready to merge")
	expect.Equal(t, "the replies", len(w.Said(pull, "/arbiter")), asked)
	expect.Equal(t, "the pull requests", len(w.List("/pulls?state=all")), 3)
	expect.Equal(t, "the status comments", len(w.Said(issue, "## Sluice: ")), 1)
	expect.Equal(t, "the work", git.Show(rig.IntegrationBranch(issue), "one.txt"), "1")
}

func TestARepositoryIsRenamedAndTransferred(t *testing.T) {
	w := rig.Start(t, rig.Options{Cues: true, CuesAlsoIn: []string{"demo/abacus"}})
	issue := w.SubmitGated(rig.WorkThenWait("one"), "1: "+rig.WorkThenWait("two"), "touch three.txt", "touch four.txt", "touch five.txt")
	waiting := map[int]int{}
	for _, task := range []int{3, 4, 5} {
		waiting[task], _ = w.AtGate(issue, task)
	}
	transfer := func(owner string) {
		_, err := w.GitHub.Transfer(owner)
		expect.NoError(t, err)
	}

	w.Cues.Await("one")
	w.As("admin").Do(http.MethodPatch, "", rig.Object{"name": "abacus"})
	w.Cues.Give("one")
	w.Command(waiting[3], "/accept")
	first, _ := w.AtGate(issue, 1)
	w.Command(first, "/accept")

	w.Cues.Await("two")
	transfer("elsewhere")
	w.Cues.Give("two")
	w.Command(waiting[4], "/accept")
	second, _ := w.AtGate(issue, 2)
	expect.Equal(t, "the rounds of the task that worked through the transfer", rounds(w, second), 1)

	// This command names an installation that the repository has left by the time it is read.
	w.App.Stop()
	early := w.Comment(waiting[5], "/accept")
	transfer("further")
	w.SetFaults(standin.Faults{})
	w.Serve()
	rig.Eventually(t, "a thumbs-up for the command from before the transfer", func() bool { return w.ThumbedUp(early) })

	expect.Equal(t, "the delivery", w.DeliverAll(issue, 2), []string{"five.txt", "four.txt", "one.txt", "three.txt", "two.txt"})
	w.AwaitLabel(issue, "ready to merge")
	expect.Equal(t, "the comments on the issue", len(w.Said(issue, "## Sluice: ")), 1)
}

func TestASuspensionOnlyDelaysAWorkingTask(t *testing.T) {
	w := rig.StartRecording(t, nil)
	issue := w.SubmitGated(rig.WorkThenWait("one"), "1: touch two.txt")
	w.Cues.Await("one")
	pull := w.Pull(issue, 1)
	check := w.AwaitCheck(pull, "Working")
	expect.NoError(t, w.GitHub.SetSuspended(true))
	w.Cues.Give("one")
	rig.Eventually(t, "a push to fail", func() bool { return strings.Contains(w.Log(check), "suspended") })
	expect.NoError(t, w.GitHub.SetSuspended(false))
	expect.Equal(t, "the delivery", w.DeliverAll(issue, 1, 2), []string{"one.txt", "two.txt"})
	expect.Equal(t, "the rounds", rounds(w, pull), 1)
}

func TestDeletedBranchesAndCommentsLoseNothing(t *testing.T) {
	w := rig.StartRecording(t, nil)
	git := w.Clone()
	remove := func(branch string) { git.Git("push", "-q", "origin", ":"+branch) }

	// GitHub closes a pull request that loses either branch, and that is a cancel.
	for _, name := range []string{"t1-work", "base/t1"} {
		issue := w.SubmitGated("touch one.txt", "1: touch two.txt")
		pull, _ := w.AtGate(issue, 1)
		remove(rig.RunBranch(issue, name))
		expect.Has(t, "the snapshot after "+name+" was deleted", w.RestoreSnapshot(pull).Git("ls-files"), "one.txt")
		w.AwaitComment(issue, "upstream-cancelled", "/continue")
		w.Command(issue, "/continue --below 1")
		expect.Equal(t, "the delivery", w.DeliverAll(issue, 2), []string{"two.txt"})
	}

	issue := w.SubmitGated("touch one.txt", "1: touch two.txt")
	first, _ := w.AtGate(issue, 1)
	w.Command(first, "/accept")
	w.AwaitPull(first, "merged")
	remove(rig.IntegrationBranch(issue))
	status := w.AwaitComment(issue, "## Sluice: ")
	deleteComment(w, status.ID)
	w.AwaitCommentAfter(issue, status.ID, "## Sluice: ")
	expect.Equal(t, "the delivery after its branch was deleted", w.DeliverAll(issue, 2), []string{"one.txt", "two.txt"})

	issue = w.Submit(fmt.Sprintf("queue: none\ntasks: [{id: 1, title: Ask, autoAccepted: none, prompt: %q}]", rig.AskColour))
	pull := w.Delivery(issue)
	form := w.AwaitComment(pull, "Which colour?")
	deleteComment(w, form.ID)
	w.Tick(w.AwaitCommentAfter(pull, form.ID, "Which colour?").ID, "Blue", "Submit")
	w.AwaitCheck(pull, "Review needed")
	expect.Has(t, "what the agent heard", git.FileOf(pull, "heard.txt"), "Blue")
}

func TestARefusedPushHoldsUntilItsRuleIsLifted(t *testing.T) {
	w := rig.StartRecording(t, nil)
	git := w.Clone()
	var last int64
	held := func(thread int, remedy string, lift func()) {
		t.Helper()
		last = w.AwaitCommentAfter(thread, last, "push-refused", remedy, "/continue").ID
		lift()
		w.Command(thread, "/continue")
	}
	capPushes := func() func() {
		w.GitHub.LimitPushes(1)
		return func() { w.GitHub.LimitPushes(0) }
	}

	uncap := capPushes()
	issue := w.SubmitGated(rig.WorkThenWait("one"), "1: touch two.txt")
	held(issue, "Lift that limit", func() { w.SetFaults(standin.Faults{OldRefLimit: true}) })
	held(issue, "do not allow pushes", uncap)

	w.Cues.Await("one")
	lift := addRuleset(w, "required_signatures", ownBranches, nil, "required_signatures")
	w.Cues.Give("one")
	first := w.Pull(issue, 1)
	held(first, "signed commits", func() {}) // the rules are read again
	w.AwaitCheck(first, "Review needed")
	expect.Equal(t, "what is Verified", verification(w, first), []bool{true})
	lift()
	expect.Has(t, "the files after the hold", strings.Join(w.Files(first), " "), "one.txt")

	lift = addRuleset(w, "non_fast_forward", ownBranches, nil, "non_fast_forward")
	w.Command(first, "/rework")
	check := w.AwaitCheck(first, "On hold: push-refused")
	held(first, "bypass list", lift) // the rollback
	w.NextGate(first, check)
	expect.Equal(t, "the snapshots", len(git.Branches(rig.RunBranch(issue, "snapshots/"))), 1)

	lift = addRuleset(w, "update", ownBranches, nil, "update")
	w.Command(first, "/accept")
	w.AwaitCheck(w.Pull(issue, 2), "On hold: push-refused") // or its refusal could come after the /continue
	held(issue, "bypass list", lift)                        // the merge
	w.AwaitPull(first, "merged")
	// The second task's agent is told of its hold, and records that.
	expect.Equal(t, "the delivery", w.DeliverAll(issue, 2), []string{"heard.txt", "history.txt", "one.txt", "two.txt"})
}

func TestARunOutlastsItsIssueBeingLockedOrDeleted(t *testing.T) {
	w := rig.StartRecording(t, nil)
	git := w.Clone()
	locked, deleted := w.SubmitGated("touch one.txt", "1: touch two.txt"), w.SubmitGated("touch one.txt", "1: touch two.txt")
	for _, issue := range []int{locked, deleted} {
		w.AtGate(issue, 1)
		w.AwaitLabel(issue, "needs you")
	}
	w.Do(http.MethodPut, fmt.Sprint("/issues/", locked, "/lock"), rig.Object{})
	expect.NoError(t, w.GitHub.DeleteIssue(deleted))
	w.Comment(locked, "/status")
	for _, issue := range []int{locked, deleted} {
		expect.Equal(t, "the delivery", w.DeliverAll(issue, 1, 2), []string{"one.txt", "two.txt"})
	}
	w.AwaitLabel(locked, "ready to merge")
	w.Do(http.MethodDelete, fmt.Sprint("/issues/", locked, "/lock"), nil)
	for _, issue := range []int{locked, deleted} {
		w.Merge(w.Delivery(issue), "merge")
		git.AwaitBranches(rig.RunBranch(issue, ""), rig.IntegrationBranch(issue))
	}
	w.AwaitStatus(locked, "2/2")
	rig.Eventually(t, "one status comment", func() bool { return len(w.Said(locked, "## Sluice: ")) == 1 })
}

func TestAShutdownKeepsTheAgentsWorkSoFar(t *testing.T) {
	w := rig.StartRecording(t, nil)
	git := w.Clone()
	issue := w.Submit(rig.PuppetTasks("touch half.txt; "+rig.OnCue("half")+" && touch never.txt", "1: touch two.txt"))
	w.Cues.Await("half")
	pull := w.Pull(issue, 1)
	w.App.Stop()
	expect.Equal(t, "the exit status", w.App.Wait(), 0)
	expect.Equal(t, "the files that were pushed", w.Files(pull), []string{"half.txt"})
	expect.Equal(t, "the pull request's state", w.Get("/pulls/%d", pull).Get("state").Str, "open")
	expect.Equal(t, "the branches of the next task", git.Branches(rig.WorkBranch(issue, 2)), nil)

	w.Cues.Give("half")
	w.Serve()
	files := w.Files(w.Delivered(issue))
	expect.Has(t, "the delivery", strings.Join(files, " "), "half.txt", "two.txt")
	expect.Equal(t, "the rounds", rounds(w, pull), 2)
	expect.Has(t, "the session", git.Show(rig.IntegrationBranch(issue), "history.txt"), "touch half.txt")
}
