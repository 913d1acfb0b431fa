package e2e

import (
	"net/http"
	"testing"

	"sluice/rig"
	"sluice/workflow"
)

func TestCarriedWorkNeedsMoreThanItsFirstSubmittersApproval(t *testing.T) {
	w := start(t, rig.Options{})
	admin := w.As("admin")
	admin.Do(http.MethodPut, "/branches/main/protection",
		rig.Object{"required_pull_request_reviews": rig.Object{"required_approving_review_count": 1}})
	issue := w.Submit("tasks: [{id: 1, run: touch one}, {id: 2, run: touch two}]")
	first := w.Delivery(issue)
	w.AwaitComment(first, "Approval needed")
	w.Close(first)
	w.AwaitLabel(issue, workflow.PhaseDone)

	admin.Command(issue, "/submit --resume")
	w.AwaitStatus(issue, "other than writer and admin")
	pull := int(w.List("/pulls?state=open")[0].Get("number").Int())
	w.Delayed(func() {
		w.Review(pull, "APPROVE", "")
		w.Merge(pull, "merge")
	})()
	w.AwaitComment(pull, "merged without the review", "writer and admin")
}
