package recovery_test

import (
	"fmt"
	"net/http"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/standin"
)

func TestAnObjectionWhoseWebhookIsLostGoesBeforeALaterAccept(t *testing.T) {
	w := rig.Start(t, rig.Options{Env: []string{"SLUICE_SWEEP_EVERY=1h"}})
	admin := w.As("admin")
	type act func(issue, pull int)
	cancelOnIssue := func(issue, _ int) { w.Comment(issue, "/cancel 1 --downstream hold") }
	requestChanges := func(_, pull int) { w.Review(pull, "REQUEST_CHANGES", "Not yet.") }
	acceptOnPull := func(_, pull int) { admin.Comment(pull, "/accept") }
	acceptOnIssue := func(issue, _ int) { admin.Comment(issue, "/accept 1") }
	approve := func(_, pull int) { admin.Review(pull, "APPROVE", "") }
	cases := []struct {
		objection, accept act
		check             string
	}{
		{cancelOnIssue, acceptOnPull, "Cancelled"},
		{requestChanges, acceptOnIssue, ""},
		{requestChanges, approve, ""},
		{func(_, pull int) {
			rewriteComment(w.Person, w.Comment(pull, "/request-changes Not yet?"), "/request-changes Not yet.")
		}, acceptOnIssue, ""},
		{cancelOnIssue, func(_, pull int) { admin.Press(w.Check(pull), "Accept") }, "Cancelled"},
		{func(_, pull int) { w.Close(pull) }, acceptOnIssue, "Cancelled"},
		{func(issue, _ int) { w.Close(issue) }, approve, "Cancelled"},
		{func(_, pull int) { w.Review(pull, "COMMENT", "", rig.OnLine("feedback.txt", 1, "/reject")) }, acceptOnIssue, "Rejected"},
		{func(issue, pull int) {
			cancelOnIssue(issue, pull)
			for range 100 { // more than one query gives
				w.Comment(issue, "Chatter.")
			}
		}, acceptOnPull, "Cancelled"},
		{func(issue, pull int) { cancelOnIssue(issue, pull); acceptOnPull(issue, pull) }, func(_, pull int) { w.Comment(pull, "/help") }, "Cancelled"},
	}
	issues := make([]int, len(cases))
	for n := range cases {
		issues[n] = w.Submit(rig.FeedbackEcho)
	}
	for n, c := range cases {
		issue := issues[n]
		pull, _ := w.AtGate(issue, 1)
		w.SetFaults(standin.Faults{DropWebhooks: true})
		c.objection(issue, pull)
		w.SetFaults(standin.Faults{})
		c.accept(issue, pull)
		if c.check == "" {
			w.AwaitFeedback(issue, "Not yet.")
			c.check = "Review needed"
		}
		w.AwaitCheck(pull, c.check)
		rig.Eventually(t, "the accept to be refused", func() bool { return len(w.Said(issue, "@admin"))+len(w.Said(pull, "@admin")) > 0 })
	}
}

func rewriteComment(p rig.Person, id int64, body string) {
	p.Do(http.MethodPatch, fmt.Sprint("/issues/comments/", id), rig.Object{"body": body})
}

func TestALostObjectionThatAnotherHasEditedStopsOneAccept(t *testing.T) {
	w := rig.Start(t, rig.Options{Env: []string{"SLUICE_SWEEP_EVERY=1h"}})
	admin, issue := w.As("admin"), w.Submit(rig.FeedbackEcho)
	pull, _ := w.AtGate(issue, 1)
	w.SetFaults(standin.Faults{DropWebhooks: true})
	objection := w.Comment(pull, "/request-changes Not yet.")
	rewriteComment(admin, objection, "/reject")
	w.SetFaults(standin.Faults{})

	w.Command(pull, "/help") // which passes over it first
	admin.Refused(issue, "/accept 1", "Nothing was accepted", fmt.Sprint("comment on #", pull), "`/accept 1`")
	admin.Command(issue, "/accept 1")
	w.AwaitCheck(pull, "Accepted")
	expect.Equal(t, "whether the edited comment was obeyed", w.ThumbedUp(objection), false)
}

func TestALostPressOfAButtonGoesBeforeALaterAccept(t *testing.T) {
	w := rig.Start(t, rig.Options{Env: []string{"SLUICE_SWEEP_EVERY=1h"}})
	pull := w.Pull(w.Submit(rig.FeedbackEcho), 1)
	check := w.AwaitCheck(pull, "Review needed")
	w.SetFaults(standin.Faults{DropWebhooks: true})
	w.Press(check, "Rework")
	w.AwaitWebhooks()
	w.SetFaults(standin.Faults{})
	w.As("admin").Refused(pull, "/accept")
	w.AwaitNewCheck(pull, check, "Review needed")
}
