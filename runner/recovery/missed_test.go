package recovery_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/standin"
)

func TestTheDiamondPassesWithEveryWebhookDropped(t *testing.T) {
	w := rig.Start(t, rig.Options{Env: []string{"SLUICE_INTAKE=poll", "SLUICE_SWEEP_EVERY=300ms"}})
	w.SetFaults(standin.Faults{DropWebhooks: true})
	issue := w.Submit(rig.Diamond)
	first := w.Pull(issue, 1)
	w.Press(w.AwaitCheck(first, "Review needed"), "Accept")
	delivery := w.Delivered(issue)
	expect.Equal(t, "the delivery's diff", w.Files(delivery), []string{"four.txt", "one.txt", "three.txt", "two.txt"})
	w.Merge(delivery, "squash")
	git := w.Clone()
	rig.Eventually(t, "the tasks' branches to be deleted", func() bool { return len(git.Branches("sluice/")) == 1 })

	quota, listings := w.CountCalls("/repos/"), w.CountCalls("/app/hook/deliveries")
	rig.Eventually(t, "Sluice to go on listing deliveries without touching the repository", func() bool {
		if now := w.CountCalls("/repos/"); now != quota {
			quota, listings = now, w.CountCalls("/app/hook/deliveries")
		}
		return w.CountCalls("/app/hook/deliveries") >= listings+5
	})
}

func TestACommandThatOvertakesAMissedSubmitIsNotLost(t *testing.T) {
	w := rig.Start(t, rig.Options{Env: []string{"SLUICE_SWEEP_EVERY=1h"}})
	issue := w.Open("Second thoughts", "@hang")
	w.Command(issue, "/validate") // by then the first redelivery is over
	w.SetFaults(standin.Faults{DropWebhooks: true})
	w.Comment(issue, "/submit")
	w.SetFaults(standin.Faults{})
	w.AwaitNextSecond()
	reject := w.Comment(issue, "/reject")
	w.AwaitWebhooks()

	w.App.Stop()
	w.Serve()
	w.AwaitLabel(issue, "rejected")
	rig.Eventually(t, "a thumbs-up", func() bool { return w.ThumbedUp(reject) })
}

func TestACommandWhoseWebhookIsLateGoesFirst(t *testing.T) {
	w := rig.Start(t, rig.Options{Env: []string{"SLUICE_SWEEP_EVERY=1h"}})
	issue := w.Submit(rig.FeedbackEcho)
	pull, _ := w.AtGate(issue, 1)

	w.SetFaults(standin.Faults{DropWebhooks: true})
	harmless := w.Comment(pull, "Looks odd.")
	w.Do(http.MethodPatch, fmt.Sprint("/issues/comments/", harmless), rig.Object{"body": "/accept"})
	w.As("reader").Comment(pull, "/accept")
	late := w.Comment(pull, "/request-changes -p first")
	w.SetFaults(standin.Faults{DuplicateWebhooks: true})
	w.Command(pull, "/request-changes -p second")

	w.AwaitFeedback(issue, "first\n\nsecond")
	expect.Equal(t, "whether the late one has its thumbs-up", w.ThumbedUp(late), true)
	expect.Equal(t, "whether the edited one has", w.ThumbedUp(harmless), false)
}

// GitHub keeps no webhooks of the time when an installation is suspended.
func TestTheReconcileRepairsWhatNoDeliveryReports(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	issues := map[string]int{}
	for _, name := range []string{"comment", "review", "merge", "close", "push"} {
		issues[name] = w.Submit(rig.FeedbackEcho)
	}
	pulls := map[string]int{}
	for name, issue := range issues {
		pulls[name] = w.Pull(issue, 1)
		w.AwaitCheck(pulls[name], "Review needed")
		w.AwaitLabel(issue, "needs you")
	}
	git := w.Clone()
	suspend := func(suspended bool) {
		expect.NoError(t, w.GitHub.SetSuspended(suspended))
	}

	suspend(true)
	w.Comment(pulls["comment"], "/request-changes unheard")
	w.Review(pulls["review"], "APPROVE", "")
	w.Merge(pulls["merge"], "squash")
	w.Close(issues["close"])
	pushed := git.Push(fmt.Sprintf("sluice/%d/t1-echo", issues["push"]), rig.Files{"mine.txt": "mine\n"})
	status := w.AwaitComment(issues["push"], "## Sluice: ")
	w.Do(http.MethodDelete, fmt.Sprint("/issues/comments/", status.ID), nil)
	fresh := w.Open("Labelled unheard", "@sh touch new.txt", "sluice")
	suspend(false)

	w.AwaitFeedback(issues["comment"], "unheard")
	w.Delivered(issues["review"])
	w.Delivered(issues["merge"])
	w.AwaitCheck(pulls["close"], "Cancelled")
	expect.Equal(t, "the commit of the check", w.AwaitCheck(pulls["push"], "Review needed").Commit, pushed)
	w.AwaitCommentAfter(issues["push"], status.ID, "## Sluice: ")
	w.Delivered(fresh)
}

func TestStrayBranchesAndTwinCommentsAreClearedAway(t *testing.T) {
	w := rig.Start(t, rig.Options{Env: []string{"SLUICE_RECONCILE_EVERY=500ms"}})
	issue := w.Submit(rig.FeedbackEcho)
	pull, _ := w.AtGate(issue, 1)
	git := w.Clone()
	git.Switch("sluice/1/t1-echo")

	notice := w.AwaitComment(pull, "Review needed")
	w.AsApp().Comment(pull, notice.Body)
	rig.Eventually(t, "the twin to be deleted", func() bool { return len(w.Said(pull, "Review needed")) == 1 })
	expect.Equal(t, "the one that stays", w.Said(pull, "Review needed")[0].ID, notice.ID)

	w.Command(pull, "/accept")
	w.Merge(w.Delivered(issue), "merge")
	cleaned := func() bool { return len(git.Branches("sluice/1/t")) == 0 }
	rig.Eventually(t, "the tasks' branches to be deleted", cleaned)

	git.Git("push", "-q", "origin", "HEAD:refs/heads/sluice/1/t1-echo")
	rig.Eventually(t, "the stray branch to be deleted", cleaned)
	expect.Equal(t, "the snapshots of known work", git.Branches("sluice/1/snapshots/"), nil)

	git.Write(rig.Files{"late.txt": "late\n"})
	mine := git.CommitTo("sluice/1/t1-echo")
	looked := w.CountCalls("matching-refs")
	rig.Eventually(t, "the branches to be looked at again and again", func() bool { return w.CountCalls("matching-refs") > looked+3 })
	expect.Equal(t, "the branches that are left", git.Branches("sluice/1/t"), []string{"sluice/1/t1-echo"})
	expect.Equal(t, "the person's branch", git.Git("rev-parse", "origin/sluice/1/t1-echo"), mine)
	expect.Equal(t, "the snapshots", git.Branches("sluice/1/snapshots/"), nil)
}

func TestADeletedIssueLeavesItsQueue(t *testing.T) {
	w := rig.Start(t, rig.Options{Env: []string{"SLUICE_RECONCILE_EVERY=300ms"}})
	const gated = "tasks: [{id: 1, run: touch one, autoAccepted: none}]"
	first := w.Submit(gated)
	pull := w.Delivery(first)
	w.AwaitCheck(pull, "Review needed")
	second := w.Submit(gated)
	w.AwaitLabel(second, "queued")
	reconciles := w.CountCalls("GET", "/git/matching-refs")
	rig.Eventually(t, "some reconciles", func() bool { return w.CountCalls("GET", "/git/matching-refs") > reconciles+2 })
	expect.Equal(t, "the second's pull request while the first has its issue", w.FindPull(second, 0), 0)

	expect.NoError(t, w.GitHub.DeleteIssue(first))
	w.AwaitCheck(w.Delivery(second), "Review needed")
	w.Command(pull, "/accept")
	w.Delivered(first)
}

func TestARedirectedWebhookIsRecovered(t *testing.T) {
	w := rig.Start(t, rig.Options{NoApp: true, Env: []string{"SLUICE_SWEEP_EVERY=300ms"}})
	elsewhere := httptest.NewServer(http.RedirectHandler("/sign-in", http.StatusFound))
	defer elsewhere.Close()
	w.GitHub.SetWebhookURL(elsewhere.URL)
	issue := w.Open("Behind a proxy", "@hang")
	w.Comment(issue, "/submit") // the reconcile would not find this
	w.AwaitWebhooks()
	w.Serve()
	w.AwaitComment(issue)
	w.Command(issue, "/reject")
}
