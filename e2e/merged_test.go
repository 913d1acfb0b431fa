package e2e

import (
	"testing"

	"sluice/rig"
)

func TestResultsThatFailTogetherAreFixedBeforeTheDeliveryIsReady(t *testing.T) {
	w := start(t, rig.Options{Files: files{
		".github/sluice.yml": "verify: sh test.sh\n",
		"test.sh":            "if [ -e a.txt ] && [ -e b.txt ] && [ ! -e both.txt ]; then echo They clash.; exit 1; fi\n",
		".puppet/default.sh": `if grep -q 'They clash' "$PROMPT_FILE"; then touch both.txt; fi`,
	}})
	git := w.Clone()
	delivery := w.Delivered(w.Submit(twoFiles))
	awaitFollowUp(w, delivery, 3)
	equal(t, "the delivery's diff", w.Files(delivery), []string{"a.txt", "b.txt", "both.txt"})
	equal(t, "the calls to merge", len(w.Said(delivery, "Ready to merge")), 1)

	git.Switch(integrationOf(1))
	git.Git("rm", "-q", "both.txt")
	git.CommitTo(integrationOf(1))
	awaitFollowUp(w, delivery, 4)
	equal(t, "the diff after a push that fails", w.Files(delivery), []string{"a.txt", "b.txt", "both.txt"})
}
