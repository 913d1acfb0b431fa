package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"sluice/rig"
)

func TestADeliveryThatIsReopenedAndMergedHasDelivered(t *testing.T) {
	w := start(t, rig.Options{})
	git := w.Clone()
	issue := w.Submit("tasks: [{id: 1, run: touch one}, {id: 2, run: touch two}]")
	pull := w.Delivered(issue)
	w.Close(pull)
	w.AwaitStatus(issue, "Nothing was delivered", "/submit --resume")
	rig.Eventually(t, "the branches to be deleted", func() bool { return len(git.Branches("sluice/")) == 1 })

	w.Do(http.MethodPatch, fmt.Sprint("/pulls/", pull), rig.Object{"state": "open"})
	w.AwaitComment(pull, "is over", "Merging it delivers")
	w.AwaitStatus(issue, "has been reopened")
	w.Merge(pull, "squash")
	status := w.AwaitStatus(issue, "It was delivered")
	for _, text := range []string{status, w.Card(pull)} {
		if rig.Has(text, "Nothing was delivered") || rig.Has(text, "--resume") {
			t.Errorf("after the merge Sluice says:\n%s", text)
		}
	}
}
