package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"sluice/rig"
	"sluice/workflow"
)

func TestARefusedWorkflowWaitsForAPersonWhileItsIssueIsOpen(t *testing.T) {
	w := start(t, rig.Options{})
	issue := w.Open("The playbook fails", "@sh touch fixed\n\n"+yamlBlock("tasks:\n  - name: Install\n    apt: {name: git}"), "sluice")
	w.AwaitComment(issue, "fault", "/submit --prompt")
	w.AwaitLabel(issue, workflow.PhaseNeedsYou)
	w.Command(issue, "/inbox")
	w.AwaitComment(issue, "Waiting for a person: 1", "Not started")

	w.Close(issue)
	rig.Eventually(t, "the label to go", func() bool { return w.Get("/issues/%d", issue).Get("labels.#.name").Raw == `["sluice"]` })
	w.Command(issue, "/inbox")
	w.AwaitComment(issue, "Nothing in this repository waits")

	w.Do(http.MethodPatch, fmt.Sprint("/issues/", issue), rig.Object{"state": "open"})
	w.AwaitLabel(issue, workflow.PhaseNeedsYou)
	w.Command(issue, "/submit --prompt")
	w.AwaitLabel(issue, workflow.PhaseReady)
}
