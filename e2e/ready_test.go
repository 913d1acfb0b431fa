package e2e

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/workflow"
)

func TestADeliveryIsReadyToMergeOnlyWhileCIIsNotRed(t *testing.T) {
	w := start(t, rig.Options{})
	w.Clone().Push("main", files{".github/sluice.yml": "fixCI: 0\n"})
	issue := w.Submit("tasks: [{id: 1, title: 'Docs [skip ci]', run: touch one}]")
	pull := w.Delivered(issue)
	lacks(t, "the head's message", w.Clone().Fetch().Git("log", "-1", "--format=%B", w.Head(pull)), "[skip ci]")
	w.AwaitLabel(issue, workflow.PhaseReady)

	w.FailStatus(w.Head(pull), "lint", "It is untidy.")
	w.AwaitComment(pull, "CI is failing", "`lint`")
	lacks(t, "the status", w.AwaitStatus(issue, "CI is failing"), "Ready to merge")
	w.AwaitLabel(issue, workflow.PhaseNeedsYou)

	w.CI().Do(http.MethodPost, "/statuses/"+w.Head(pull), rig.Object{"state": "success", "context": "lint"})
	w.AwaitLabel(issue, workflow.PhaseReady)
	w.Merge(pull, "merge")
	w.AwaitLabel(issue, workflow.PhaseDone)
}

func TestARefusedDismissalAndAMergeOnOnesOwnApprovalAreAnnounced(t *testing.T) {
	w := start(t, rig.Options{NoApp: true})
	restricted := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/dismissals") {
			http.Error(reply, `{"message": "Dismissing is restricted"}`, http.StatusUnprocessableEntity)
			return
		}
		w.GitHub.ServeHTTP(reply, r)
	}))
	t.Cleanup(restricted.Close)
	w.Serve("SLUICE_GITHUB_API_URL=" + restricted.URL + "/api/v3")
	w.As("admin").Do(http.MethodPut, "/branches/main/protection",
		rig.Object{"required_pull_request_reviews": rig.Object{"required_approving_review_count": 1}})
	issue := w.Submit("tasks: [{id: 1, run: touch one}]")
	pull := w.Delivery(issue)
	w.AwaitComment(pull, "Approval needed")

	w.Review(pull, "APPROVE", "")
	w.AwaitComment(pull, "@writer", "Dismissing is restricted")
	w.Merge(pull, "merge")
	w.AwaitComment(pull, "@writer", "merged without the review")
	w.AwaitLabel(issue, workflow.PhaseDone)
	equal(t, "the check", w.AwaitCheck(pull, "Review needed").Conclusion, "action_required")
	equal(t, "the notices of the refusal", len(w.Said(pull, "Dismissing is restricted")), 1)
}
