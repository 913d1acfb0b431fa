package e2e

import "testing"

func TestASharedWorkspaceIsUpdatedWhileATaskWaits(t *testing.T) {
	w := start(t, mending)
	git := w.Clone()
	issue := w.Submit(`
queue: none
executionMode: shared-workspace
tasks:
  - {id: 1, title: First, run: echo ours > a.txt, autoAccepted: none}
  - {id: 2, title: Second, run: cp c.txt b.txt, dependencies: [1]}
`)
	pull := w.Delivery(issue)
	w.AwaitCheck(pull, "Review needed")
	git.Push("main", files{"a.txt": "theirs\n", "c.txt": "c\n"})
	w.Command(pull, "/update")
	w.AwaitStatus(issue, "**1/3**")
	equal(t, "the resolution", git.FileOf(pull, "a.txt"), "ours\ntheirs")
	w.Command(pull, "/accept")
	equal(t, "the delivery's diff", w.Files(w.Delivered(issue)), []string{"a.txt", "b.txt"})
}
