package recovery_test

import (
	"net/http"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
)

func TestChecksThatEndDuringASuspensionAreRead(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	w.Clone().Push("main", rig.Files{".github/sluice.yml": "fixCI: 0\n"})
	ready := w.Submit("queue: none\ntasks: [{id: 1, run: touch one}]")
	red := w.Submit("queue: none\ntasks: [{id: 1, run: touch two}]")
	gated := w.Submit("queue: none\ntasks: [{id: 1, run: touch three, autoAccepted: none}]")
	w.AwaitCheck(w.Delivery(gated), "Review needed")
	readyHead, redHead, gatedHead := w.Head(w.Delivered(ready)), w.Head(w.Delivered(red)), w.Head(w.Delivery(gated))
	w.FailStatus(redHead, "lint", "It is untidy.")
	w.AwaitStatus(red, "CI is failing")
	readings := w.CountCalls("GET", gatedHead+"/status")

	expect.NoError(t, w.GitHub.SetSuspended(true))
	w.FailStatus(readyHead, "lint", "It is untidy.")
	w.FailStatus(gatedHead, "lint", "It is untidy.")
	w.CI().Do(http.MethodPost, "/statuses/"+redHead, rig.Object{"state": "success", "context": "lint"})
	expect.NoError(t, w.GitHub.SetSuspended(false))

	w.AwaitStatus(ready, "CI is failing")
	w.AwaitLabel(red, "ready to merge")
	expect.Equal(t, "the readings for a workflow that waits", w.CountCalls("GET", gatedHead+"/status"), readings)
}

func TestTheReconcileReadsTheChecksOfADeliveryThatWasFinishedLater(t *testing.T) {
	w := rig.Start(t, rig.Options{Env: []string{"SLUICE_RECONCILE_EVERY=1s"}})
	w.Clone().Push("main", rig.Files{".github/sluice.yml": "fixCI: 0\n"})
	issue := w.Submit("tasks: [{id: 1, run: touch one, autoAccepted: none}]")
	pull := w.Delivery(issue)
	w.AwaitCheck(pull, "Review needed")
	expect.NoError(t, w.GitHub.SetSuspended(true))
	w.FailStatus(w.Head(pull), "lint", "It is untidy.")
	expect.NoError(t, w.GitHub.SetSuspended(false))

	w.Command(issue, "/accept")
	w.AwaitStatus(issue, "CI is failing")
}
