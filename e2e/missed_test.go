package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"sluice/rig"
	"sluice/standin"
	"sluice/workflow"
)

// feedbackEcho is a gated task that writes down the feedback that it has had, in order.
const feedbackEcho = `
queue: none
tasks:
  - {id: 1, title: Echo, run: 'echo "$SLUICE_FEEDBACK" > feedback.txt', autoAccepted: none}
  - {id: 2, title: Later, dependencies: [1], run: touch later.txt}
`

func awaitFeedback(w *rig.World, issue int, want string) {
	w.T.Helper()
	git := w.Clone()
	rig.Eventually(w.T, "the feedback "+want, func() bool {
		return git.Show(fmt.Sprintf("sluice/%d/t1-echo", issue), "feedback.txt") == want
	})
}

func TestTheDiamondPassesWithEveryWebhookDropped(t *testing.T) {
	w := start(t, rig.Options{Env: []string{"SLUICE_INTAKE=poll", "SLUICE_SWEEP_EVERY=300ms"}})
	w.SetFaults(standin.Faults{DropWebhooks: true})
	issue := w.Submit(diamond)
	first := w.Pull(issue, 1)
	w.Press(w.AwaitCheck(first, "Review needed"), "Accept")
	delivery := w.Delivered(issue)
	equal(t, "the delivery's diff", w.Files(delivery), []string{"four.txt", "one.txt", "three.txt", "two.txt"})
	w.Merge(delivery, "squash")
	git := w.Clone()
	rig.Eventually(t, "the tasks' branches to be deleted", func() bool { return len(git.Branches("sluice/")) == 1 })

	quota, sweeps := w.CountCalls("/repos/"), w.CountCalls("/app/hook/deliveries")
	rig.Eventually(t, "Sluice to go on sweeping without touching the repository", func() bool {
		if now := w.CountCalls("/repos/"); now != quota {
			quota, sweeps = now, w.CountCalls("/app/hook/deliveries")
		}
		return w.CountCalls("/app/hook/deliveries") >= sweeps+5
	})
}

func TestCommandsSentWhileSluiceWasDownTakeEffectOnceAndInOrder(t *testing.T) {
	w := start(t, rig.Options{})
	issue := w.Submit(feedbackEcho)
	pull := w.Pull(issue, 1)
	w.AwaitCheck(pull, "Review needed")

	w.App.Kill()
	w.Comment(pull, "/request-changes -p first")
	w.Review(pull, "REQUEST_CHANGES", "second")
	last := w.Comment(pull, "/request-changes -p third")
	other := w.Open("Made while it was down", "@sh touch new.txt", "sluice")
	w.SetFaults(standin.Faults{})
	w.Serve()

	awaitFeedback(w, issue, "first\n\nsecond\n\nthird")
	rig.Eventually(t, "a thumbs-up", func() bool { return w.ThumbedUp(last) })
	w.Delivered(other)

	w.AwaitCheck(pull, "Review needed")
	w.App.Stop()
	w.Serve()
	w.Command(pull, "/request-changes -p fourth")
	awaitFeedback(w, issue, "first\n\nsecond\n\nthird\n\nfourth")
}

func TestMissedCommandsOnAPullRequestAndItsIssueKeepTheirOrder(t *testing.T) {
	w := start(t, rig.Options{})
	issue := w.Submit(feedbackEcho)
	pull := w.Pull(issue, 1)
	w.AwaitCheck(pull, "Review needed")

	w.App.Kill()
	w.Comment(pull, "/reject It is unsafe.")
	w.AwaitWebhooks()
	w.As("admin").Comment(issue, "/accept 1")
	w.AwaitWebhooks()
	w.Serve()

	w.AwaitCheck(pull, "Rejected")
	w.AwaitComment(issue, "@admin", "rejected", "writer")
}

func TestACommandThatOvertakesAMissedSubmitIsNotLost(t *testing.T) {
	w := start(t, rig.Options{Env: []string{"SLUICE_SWEEP_EVERY=1h"}})
	issue := w.Open("Second thoughts", "@hang")
	w.Command(issue, "/validate") // by then the first sweep is over
	w.SetFaults(standin.Faults{DropWebhooks: true})
	w.Comment(issue, "/submit")
	w.SetFaults(standin.Faults{})
	w.Delayed(func() {}) // for the next second
	reject := w.Comment(issue, "/reject")
	w.AwaitWebhooks()

	w.App.Stop()
	w.Serve()
	w.AwaitLabel(issue, workflow.PhaseRejected)
	rig.Eventually(t, "a thumbs-up", func() bool { return w.ThumbedUp(reject) })
}

func TestACommandWhoseWebhookIsLateGoesFirst(t *testing.T) {
	w := start(t, rig.Options{Env: []string{"SLUICE_SWEEP_EVERY=1h"}})
	issue := w.Submit(feedbackEcho)
	pull := w.Pull(issue, 1)
	w.AwaitCheck(pull, "Review needed")

	w.SetFaults(standin.Faults{DropWebhooks: true})
	harmless := w.Comment(pull, "Looks odd.")
	w.Do(http.MethodPatch, fmt.Sprint("/issues/comments/", harmless), rig.Object{"body": "/accept"})
	w.As("reader").Comment(pull, "/accept")
	late := w.Comment(pull, "/request-changes -p first")
	w.SetFaults(standin.Faults{DuplicateWebhooks: true})
	w.Command(pull, "/request-changes -p second")

	awaitFeedback(w, issue, "first\n\nsecond")
	equal(t, "whether the late one has its thumbs-up", w.ThumbedUp(late), true)
	equal(t, "whether the edited one has", w.ThumbedUp(harmless), false)
}

// GitHub keeps no webhooks of the time when an installation is suspended.
func TestTheReconcileRepairsWhatNoDeliveryReports(t *testing.T) {
	w := start(t, rig.Options{})
	issues := map[string]int{}
	for _, name := range []string{"comment", "review", "merge", "close", "push"} {
		issues[name] = w.Submit(feedbackEcho)
	}
	pulls := map[string]int{}
	for name, issue := range issues {
		pulls[name] = w.Pull(issue, 1)
		w.AwaitCheck(pulls[name], "Review needed")
		w.AwaitLabel(issue, workflow.PhaseNeedsYou)
	}
	git := w.Clone()
	suspend := func(suspended bool) {
		if err := w.GitHub.SetSuspended(suspended); err != nil {
			t.Fatal(err)
		}
	}

	suspend(true)
	w.Comment(pulls["comment"], "/request-changes unheard")
	w.Review(pulls["review"], "APPROVE", "")
	w.Merge(pulls["merge"], "squash")
	w.Close(issues["close"])
	pushed := git.Push(fmt.Sprintf("sluice/%d/t1-echo", issues["push"]), files{"mine.txt": "mine\n"})
	status := w.AwaitComment(issues["push"], "## Sluice: ")
	w.Do(http.MethodDelete, fmt.Sprint("/issues/comments/", status.ID), nil)
	fresh := w.Open("Labelled unheard", "@sh touch new.txt", "sluice")
	suspend(false)

	awaitFeedback(w, issues["comment"], "unheard")
	w.Delivered(issues["review"])
	w.Delivered(issues["merge"])
	w.AwaitCheck(pulls["close"], "Cancelled")
	equal(t, "the commit of the check", w.AwaitCheck(pulls["push"], "Review needed").Commit, pushed)
	w.AwaitCommentAfter(issues["push"], status.ID, "## Sluice: ")
	w.Delivered(fresh)
}

func TestStrayBranchesAndTwinCommentsAreClearedAway(t *testing.T) {
	w := start(t, rig.Options{Env: []string{"SLUICE_RECONCILE_EVERY=500ms"}})
	issue := w.Submit(feedbackEcho)
	pull := w.Pull(issue, 1)
	w.AwaitCheck(pull, "Review needed")
	git := w.Clone()
	git.Switch("sluice/1/t1-echo")

	notice := w.AwaitComment(pull, "Review needed")
	w.AsApp().Comment(pull, notice.Body)
	rig.Eventually(t, "the twin to be deleted", func() bool { return len(w.Said(pull, "Review needed")) == 1 })
	equal(t, "the one that stays", w.Said(pull, "Review needed")[0].ID, notice.ID)

	w.Command(pull, "/accept")
	w.Merge(w.Delivered(issue), "merge")
	swept := func() bool { return len(git.Branches("sluice/1/t")) == 0 }
	rig.Eventually(t, "the tasks' branches to be deleted", swept)

	git.Git("push", "-q", "origin", "HEAD:refs/heads/sluice/1/t1-echo")
	rig.Eventually(t, "the stray branch to be deleted", swept)
	equal(t, "the snapshots of known work", git.Branches("sluice/1/snapshots/"), nil)

	git.Write(files{"late.txt": "late\n"})
	mine := git.CommitTo("sluice/1/t1-echo")
	looked := w.CountCalls("matching-refs")
	rig.Eventually(t, "the branches to be looked at again and again", func() bool { return w.CountCalls("matching-refs") > looked+3 })
	equal(t, "the branches that are left", git.Branches("sluice/1/t"), []string{"sluice/1/t1-echo"})
	equal(t, "the person's branch", git.Git("rev-parse", "origin/sluice/1/t1-echo"), mine)
	equal(t, "the snapshots", git.Branches("sluice/1/snapshots/"), nil)
}
