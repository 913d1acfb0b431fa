package rules_test

import (
	"slices"
	"testing"

	"sluice/workflow"
	"sluice/workflow/job"
)

// blobsOf lists the stored things that a job reads.
func blobsOf(eff workflow.Effect) []string {
	work, _ := workOf(eff)
	blobs := []string{turnOf(eff).Session.Blob, work.Files}
	switch e := eff.(type) {
	case job.PrepareAhead:
		return e.Bundles
	case job.WorkAhead:
		return append(blobs, e.Bundles...)
	case job.Adopt:
		return e.Done.Blobs()
	}
	return blobs
}

func (w *world) forget(e job.DeleteBlobs) {
	w.forgotten = append(w.forgotten, e.Blobs...)
	for _, j := range w.jobs {
		w.checkBlobs(j.effect)
	}
}

func (w *world) checkBlobs(eff workflow.Effect) {
	for _, blob := range blobsOf(eff) {
		if slices.Contains(w.forgotten, blob) {
			w.fail("a job needs %q, which has been deleted", blob)
		}
	}
}

func TestASupersededSessionGoesOnceNoQuestionReadsIt(t *testing.T) {
	w := given(t, "alice submits: 1 gated; 2\nagent 1 changes a.txt\nalice on task 1: /ask why")
	first := w.run().Readers(w.task("1"))[0].Reads
	w.do("alice on task 1: /request-changes more")
	w.do("agent 1 changes b.txt")
	if slices.Contains(w.forgotten, first) {
		t.Error("the session was deleted under the question")
	}
	w.do("talker 1 says this")
	if stored := w.task("1").Agent.Blobs; !slices.Contains(w.forgotten, first) || len(stored) != 2 {
		t.Errorf("%q are deleted, and %q are stored", w.forgotten, stored)
	}
	w.do("alice on task 1: /rework anew")
	if stored := w.task("1").Agent.Blobs; len(stored) > 0 {
		t.Errorf("after a rework, %q are stored", stored)
	}
}
