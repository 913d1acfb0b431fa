package runner_test

import (
	"fmt"
	"net/http"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/standin"
)

func TestCarriedWorkNeedsMoreThanItsFirstSubmittersApproval(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	admin := w.As("admin")
	admin.Do(http.MethodPut, "/branches/main/protection",
		rig.Object{"required_pull_request_reviews": rig.Object{"required_approving_review_count": 1}})
	issue := w.Submit("tasks: [{id: 1, run: touch one}, {id: 2, run: touch two}]")
	first := w.Delivery(issue)
	w.AwaitComment(first, "Approval needed")
	w.Close(first)
	w.AwaitLabel(issue, "done")

	admin.Command(issue, "/submit --resume")
	w.AwaitStatus(issue, "other than writer and admin")
	pull := int(w.List("/pulls?state=open")[0].Get("number").Int())
	w.Delayed(func() {
		w.Review(pull, "APPROVE", "")
		w.Merge(pull, "merge")
	})()
	w.AwaitComment(pull, "merged without the review", "writer and admin")
}

func TestASubmittersOwnApproval(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	admin, git := w.As("admin"), w.Clone()
	for _, branch := range []string{"protected", "ruled/one"} {
		git.Git("push", "-q", "origin", "HEAD:refs/heads/"+branch)
	}
	oneReview := rig.Object{"required_approving_review_count": 1}
	admin.Do(http.MethodPut, "/branches/protected/protection", rig.Object{"required_pull_request_reviews": oneReview})
	admin.Do(http.MethodPost, "/rulesets", rig.Object{
		"name": "Review", "enforcement": "active", "rules": []rig.Object{{"type": "pull_request", "parameters": oneReview}},
		"conditions": rig.Object{"ref_name": rig.Object{"include": []string{"refs/heads/ruled/*"}}},
	})
	approved := func(base string) int {
		pull := w.Delivery(w.Submit("queue: none\nbaseRef: " + base + "\ntasks: [{id: 1, run: touch one, autoAccepted: none}]"))
		w.AwaitCheck(pull, "Review needed")
		w.Review(pull, "APPROVE", "")
		return pull
	}
	verdicts := func(pull int) string { return w.Get("/pulls/%d/reviews", pull).Get("#.state").Raw }
	awaitDismissal := func(pull int) {
		t.Helper()
		rig.Eventually(t, "the approval to be dismissed", func() bool { return verdicts(pull) == `["DISMISSED"]` })
	}

	// By default it passes the gate, and stands unless the base branch requires a review.
	free := approved("main")
	w.AwaitCheck(free, "Accepted")
	var seconded int
	for _, base := range []string{"protected", "ruled/one"} {
		seconded = approved(base)
		w.AwaitComment(seconded, "Approval needed")
		expect.Equal(t, "the check without another's approval", w.Check(seconded).Conclusion, "action_required")
		awaitDismissal(seconded)
	}
	if status, _ := w.Try(http.MethodPut, fmt.Sprint("/pulls/", seconded, "/merge"), rig.Object{}); status < http.StatusBadRequest {
		t.Error("the submitter merged alone")
	}
	w.As("outsider").Review(seconded, "APPROVE", "")
	admin.Review(seconded, "APPROVE", "")
	w.AwaitCheck(seconded, "Accepted")
	expect.Equal(t, "the reviews with other people's", verdicts(seconded), `["DISMISSED","APPROVED","APPROVED"]`)
	admin.Do(http.MethodPut, fmt.Sprintf("/pulls/%d/reviews/%s/dismissals", seconded, w.Get("/pulls/%d/reviews", seconded).Get("2.id")), rig.Object{"message": "Too soon."})
	w.AwaitCheck(seconded, "Review needed")

	git.Push("main", rig.Files{".github/sluice.yml": "selfReview: always\n"})
	trusted := approved("protected")
	w.AwaitCheck(trusted, "Accepted")

	git.Push("main", rig.Files{".github/sluice.yml": "selfReview: never\n"})
	barred := approved("ruled/one")
	awaitDismissal(barred)
	w.AwaitComment(barred, "selfReview: never")
	w.Comment(barred, "/accept")
	w.Press(w.Check(barred), "Accept")
	w.Refused(barred, "/acept", "did you mean") // answered after those
	expect.Has(t, "the check", w.Check(barred).Title, "Review needed")
	admin.Command(barred, "/accept")
	w.AwaitComment(barred, "Approval needed")

	expect.Equal(t, "the review where none is required", verdicts(free), `["APPROVED"]`)
	expect.Equal(t, "the review under selfReview: always", verdicts(trusted), `["APPROVED"]`)
}

func TestAFloodFromOutsidersCostsLittleAndRightsCountAsTheyAreNow(t *testing.T) {
	w := rig.Start(t, rig.Options{FormLabels: []string{"sluice"}, Env: []string{"SLUICE_RECONCILE_EVERY=5s"}})
	outsider := w.As("outsider")
	issue := outsider.Open("A wish", rig.YAMLBlock("taskAutoAccepted: none\ntasks: [{id: 1, run: touch one}, {id: 2, run: touch two}]"))
	w.Command(issue, "/submit")
	first, second := w.Pull(issue, 1), w.Pull(issue, 2)
	w.AwaitCheck(first, "Review needed")
	gate := w.AwaitCheck(second, "Review needed")

	w.MainRepo().AddCollaborator("writer", "pull")
	w.Refused(second, "/accept", "write access")
	w.MainRepo().AddCollaborator("writer", "push")

	// The first wave uses up what outsiders may cost, with acts that never get as far as their rights.
	const wave = 40
	for range wave {
		outsider.Review(first, "COMMENT", "/another-bots-command")
	}
	w.SetFaults(standin.Faults{}) // every webhook has arrived
	w.Command(first, "/logs")
	for range wave {
		outsider.Comment(first, "/accept")
		outsider.Review(first, "APPROVE", "")
		outsider.Review(first, "COMMENT", "/another-bots-command")
		outsider.Open("Another", "", "sluice")
		for _, state := range []string{"closed", "open"} {
			outsider.SetState(issue, state)
		}
	}
	w.Command(first, "/accept")
	w.AwaitCheck(first, "Accepted")
	expect.Equal(t, "the other check", w.Check(second).ID, gate.ID)

	// The reconcile looks at every thread of the flood too.
	reconciled := w.CountCalls("GET", "/git/matching-refs")
	rig.Eventually(t, "a reconcile", func() bool { return w.CountCalls("GET", "/git/matching-refs") > reconciled })
	w.MainRepo().AddCollaborator("reader", "push")
	w.As("reader").Command(second, "/accept")
	w.Delivered(issue)

	for _, cost := range [][]string{{"/collaborators"}, {"/reviews/"}, {"/events"}, {"/graphql"}, {"POST", "/comments"}} {
		if count := w.CountCalls(cost...); count >= wave {
			t.Errorf("%d requests for %q, after %d of each act", count, cost, wave)
		}
	}
}

func TestAFreePlanHasNoRules(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	w.As("admin").Do(http.MethodPatch, "", rig.Object{"private": true})
	w.SetFaults(standin.Faults{FreePlan: true})
	w.Delivered(w.Submit("tasks: [{id: 1, run: touch one}]"))
	rig.Eventually(t, "the rules to be asked for again", func() bool { return w.CountCalls("/rules/branches") > 1 })
}
