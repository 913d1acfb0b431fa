package jobs_test

import (
	"fmt"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/standin"
)

const ciFile = ".github/workflows/ci.yml"

func TestARunGoesOnWhenMainChangesAWorkflowFile(t *testing.T) {
	w := rig.StartRecording(t, rig.Files{ciFile: "name: 1\n", ".puppet/default.sh": "echo both > same.txt"})
	git := w.Clone()
	issue := w.SubmitGated("echo 1 > same.txt", "echo 2 > same.txt", "1,2: touch three.txt", "3: touch four.txt")
	first, check := w.AtGate(issue, 1)
	w.AtGate(issue, 2)
	git.Push("main", rig.Files{ciFile: "name: 2\n"})

	// A snapshot, a conflict's branch, a base and a task's branch are all new, and all behind.
	w.Command(first, "/rework")
	w.NextGate(first, check)
	w.Command(issue, "/accept 1 2")
	third, check := w.AtGate(issue, 3)
	expect.Equal(t, "the task's files", w.Files(third), []string{"three.txt"})
	expect.Equal(t, "the workflow that it works with", git.FileOf(third, ciFile), "name: 1")

	w.Command(third, "/update")
	w.NextGate(third, check)
	git.Push("main", rig.Files{ciFile: "name: 3\n"})
	w.Command(third, "/accept")
	last, _ := w.AtGate(issue, 4)
	w.Command(last, "/accept")
	expect.Equal(t, "the delivery", w.Files(w.Delivered(issue)), []string{"four.txt", "same.txt", "three.txt"})
	expect.Equal(t, "the holds", len(w.Said(issue, "push-refused")), 0)
}

func TestWorkflowFilesThatNoBranchHasAreBroughtUpToDate(t *testing.T) {
	w := rig.StartRecording(t, rig.Files{ciFile: "name: 1\n"})
	git := w.Clone()
	git.Git("push", "-q", "origin", "origin/main:refs/tags/v1")
	git.Push("main", rig.Files{ciFile: "name: 2\n", "later.txt": "later\n"})
	issue := w.Submit("baseRef: v1\ntaskAutoAccepted: none\n" + rig.PuppetTasks("touch one.txt"))
	pull := w.Delivery(issue)
	w.AwaitCheck(pull, "Review needed")
	expect.Equal(t, "what a run from a tag changes", w.Files(pull), []string{ciFile, "one.txt"})
	expect.Equal(t, "its workflow", git.FileOf(pull, ciFile), "name: 2")
	w.Command(pull, "/cancel")

	// The only branch with the old file is deleted, and its work still gets a snapshot.
	issue = w.SubmitGated("touch two.txt")
	pull = w.Delivery(issue)
	w.AwaitCheck(pull, "Review needed")
	git.Push("main", rig.Files{ciFile: "name: 3\n"})
	git.Git("push", "-q", "origin", ":"+rig.IntegrationBranch(issue))
	expect.Has(t, "the snapshot", w.RestoreSnapshot(pull).Git("ls-files"), "two.txt")
}

func TestAPushThatTimesOutIsRepeated(t *testing.T) {
	w := rig.StartRecording(t, rig.Files{ciFile: "name: 1\n"})
	issue := w.SubmitGated("touch one.txt", "1: touch two.txt")
	first, _ := w.AtGate(issue, 1)
	git := w.Clone()
	tip := git.Push("main", rig.Files{ciFile: "name: 2\n"})

	// The next task's branches are stubs already, as a server that died would have left them.
	bot := git.Git("log", "-1", "--format=%an <%ae>", w.Head(first)) + " 0 +0000"
	git.Write(rig.Files{"stub": fmt.Sprintf("tree %s\nparent %s\nauthor %s\ncommitter %[3]s\n\nCreate the branch [skip ci]\n", git.Git("rev-parse", tip+"^{tree}"), tip, bot)})
	stub := git.Git("hash-object", "-w", "-t", "commit", "stub")
	git.Git("push", "-q", "origin", stub+":refs/heads/"+rig.WorkBranch(issue, 2), stub+":refs/heads/"+rig.RunBranch(issue, "base/t2"))

	w.SetFaults(standin.Faults{PushTimeouts: true})
	w.Command(first, "/accept")
	second, _ := w.AtGate(issue, 2)
	expect.Equal(t, "the next task's files", w.Files(second), []string{"two.txt"})
	expect.Equal(t, "whose commit GitHub takes it for", w.Get("/commits/%s", w.Head(second)).Get("author.login").Str, "sluice[bot]")
	w.Command(second, "/rework") // its snapshot takes three pushes in a row
	w.AwaitComment(second, "snapshot")
}
