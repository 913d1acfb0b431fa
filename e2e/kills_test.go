package e2e

import (
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/standin"
)

func TestCommandsSentWhileSluiceWasDownTakeEffectOnceAndInOrder(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	issue := w.Submit(rig.FeedbackEcho)
	pull, _ := w.AtGate(issue, 1)

	w.App.Kill()
	w.Comment(pull, "/request-changes -p first")
	w.Review(pull, "REQUEST_CHANGES", "second")
	last := w.Comment(pull, "/request-changes -p third")
	other := w.Open("Made while it was down", "@sh touch new.txt", "sluice")
	w.SetFaults(standin.Faults{})
	w.Serve()

	w.AwaitFeedback(issue, "first\n\nsecond\n\nthird")
	rig.Eventually(t, "a thumbs-up", func() bool { return w.ThumbedUp(last) })
	w.Delivered(other)

	w.AwaitCheck(pull, "Review needed")
	w.App.Stop()
	w.Serve()
	w.Command(pull, "/request-changes -p fourth")
	w.AwaitFeedback(issue, "first\n\nsecond\n\nthird\n\nfourth")
}

func TestMissedCommandsOnAPullRequestAndItsIssueKeepTheirOrder(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	issue := w.Submit(rig.FeedbackEcho)
	pull, _ := w.AtGate(issue, 1)

	w.App.Kill()
	w.Comment(pull, "/reject It is unsafe.")
	w.AwaitWebhooks()
	w.As("admin").Comment(issue, "/accept 1")
	w.AwaitWebhooks()
	w.Serve()

	w.AwaitCheck(pull, "Rejected")
	w.AwaitComment(issue, "@admin", "rejected", "writer")
}

func TestALiveRequestOutlastsACrash(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	_, pulls := w.SubmitPrompts("@permit touch first\n@permit touch second")
	pull := pulls[0]
	w.LiveForm(pull)
	w.Command(pull, "/confirm")
	w.AwaitComment(pull, "## Action needed", "touch second")
	w.App.Kill()
	w.Serve()
	w.Command(pull, "/confirm")
	w.AwaitCheck(pull, "Review needed")
	expect.Equal(t, "the files", w.Files(pull), []string{"first", "second"})
	expect.Equal(t, "the requests", len(w.Said(pull, "sluice:form")), 2)
}
