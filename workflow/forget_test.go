package workflow_test

import (
	"slices"
	"testing"

	"sluice/workflow"
)

// blobsOf lists the stored things that a job reads.
func blobsOf(effect workflow.Effect) []string {
	work, _ := effect.(workflow.Work)
	return []string{turnOf(effect).Session.Blob, work.Files}
}

func (w *world) forget(e workflow.Forget) {
	w.forgotten = append(w.forgotten, e.Blobs...)
	for _, j := range w.jobs {
		w.checkBlobs(j.effect)
	}
}

func (w *world) checkBlobs(effect workflow.Effect) {
	for _, blob := range blobsOf(effect) {
		if slices.Contains(w.forgotten, blob) {
			w.fail("a job needs %q, which has been deleted", blob)
		}
	}
}

func TestASupersededSessionGoesOnceNoQuestionReadsIt(t *testing.T) {
	w := given(t, "alice submits: 1 gated; 2\nagent 1 changes a.txt\nalice on task 1: /ask why")
	first := w.task("1").Asides[0].Session
	w.do("alice on task 1: /request-changes more")
	w.do("agent 1 changes b.txt")
	if slices.Contains(w.forgotten, first) {
		t.Error("the session was deleted under the question")
	}
	w.do("talker 1 says this")
	if stored := w.task("1").Stored; !slices.Contains(w.forgotten, first) || len(stored) != 2 {
		t.Errorf("%q are deleted, and %q are stored", w.forgotten, stored)
	}
	w.do("alice on task 1: /rework anew")
	if stored := w.task("1").Stored; len(stored) > 0 {
		t.Errorf("after a rework, %q are stored", stored)
	}
}
