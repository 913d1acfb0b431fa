package e2e

import (
	"net/http"
	"testing"

	"sluice/rig"
	"sluice/workflow"
)

func TestChecksThatEndDuringASuspensionAreRead(t *testing.T) {
	w := start(t, rig.Options{})
	w.Clone().Push("main", files{".github/sluice.yml": "fixCI: 0\n"})
	ready := w.Submit("queue: none\ntasks: [{id: 1, run: touch one}]")
	red := w.Submit("queue: none\ntasks: [{id: 1, run: touch two}]")
	gated := w.Submit("queue: none\ntasks: [{id: 1, run: touch three, autoAccepted: none}]")
	w.AwaitCheck(w.Delivery(gated), "Review needed")
	readyHead, redHead, gatedHead := w.Head(w.Delivered(ready)), w.Head(w.Delivered(red)), w.Head(w.Delivery(gated))
	w.FailStatus(redHead, "lint", "It is untidy.")
	w.AwaitStatus(red, "CI is failing")
	readings := w.CountCalls("GET", gatedHead+"/status")

	succeeds(t, w.GitHub.SetSuspended(true))
	w.FailStatus(readyHead, "lint", "It is untidy.")
	w.FailStatus(gatedHead, "lint", "It is untidy.")
	w.CI().Do(http.MethodPost, "/statuses/"+redHead, rig.Object{"state": "success", "context": "lint"})
	succeeds(t, w.GitHub.SetSuspended(false))

	w.AwaitStatus(ready, "CI is failing")
	w.AwaitLabel(red, workflow.PhaseReady)
	equal(t, "the readings for a workflow that waits", w.CountCalls("GET", gatedHead+"/status"), readings)
}

func TestTheReconcileReadsTheChecksOfADeliveryThatWasFinishedLater(t *testing.T) {
	w := start(t, rig.Options{Env: []string{"SLUICE_RECONCILE_EVERY=1s"}})
	w.Clone().Push("main", files{".github/sluice.yml": "fixCI: 0\n"})
	issue := w.Submit("tasks: [{id: 1, run: touch one, autoAccepted: none}]")
	pull := w.Delivery(issue)
	w.AwaitCheck(pull, "Review needed")
	succeeds(t, w.GitHub.SetSuspended(true))
	w.FailStatus(w.Head(pull), "lint", "It is untidy.")
	succeeds(t, w.GitHub.SetSuspended(false))

	w.Command(issue, "/accept")
	w.AwaitStatus(issue, "CI is failing")
}
