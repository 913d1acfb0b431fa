package e2e

import (
	"io/fs"
	"os"
	"testing"

	"sluice/app/e2e/rig"
)

// The route and the loop are written for the demo's repository, and run with the demo's agent.
func TestTheExampleRouteAndLoopRunToTheirEnd(t *testing.T) {
	read := func(path string) string {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(content)
	}
	sample := files{}
	if err := fs.WalkDir(os.DirFS("../demo/sample"), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			sample[path] = read("../demo/sample/" + path)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	w := start(t, rig.Options{Files: sample, Settings: rig.Object{"agent": "scripted"}})

	issue := w.Open("Add division", read("../../examples/route.md"), "sluice")
	pull := w.Delivery(issue)
	w.AwaitCheck(pull, "Review needed: stage look")
	w.Command(pull, "/accept")
	w.AwaitComment(pull, "A criterion is not met or not checked")
	awaitOnCard(w, pull, "Ran `sh test.sh`: passed", "passed by writer")
	w.Command(pull, "/accept")
	w.Close(w.Delivered(issue)) // so that the next one has the queue

	issue = w.Open("Fill the gaps", read("../../examples/loop.md"), "sluice")
	pull = w.Delivery(issue)
	w.AwaitCheck(pull, "Review needed")
	awaitOnCard(w, pull, "round 1 of at most 10", "Ran `sh test.sh`: passed")
	w.Command(pull, "/accept")
	w.Delivered(issue)
}
