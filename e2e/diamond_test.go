package e2e

import (
	"testing"

	"sluice/rig"
	"sluice/workflow"
)

const diamond = `
tasks:
  - {id: 1, title: Specify, prompt: "@sh echo one > one.txt", autoAccepted: none}
  - {id: 2, title: Implement, dependencies: [1], prompt: "@sh cat one.txt > two.txt"}
  - {id: 3, title: Test, dependencies: [1], prompt: "@sh ls > three.txt"}
  - {id: 4, title: Gather, dependencies: [2, 3], run: cat two.txt three.txt > four.txt}
`

func TestADiamondRunsFromItsIssueToAMergedDelivery(t *testing.T) {
	w := start(t, rig.Options{})
	git := w.Clone()
	main := git.Git("rev-parse", "origin/main")
	issue := w.Submit(diamond)

	first := w.Pull(issue, 1)
	equal(t, "the gate's conclusion", w.AwaitCheck(first, "Review needed").Conclusion, "action_required")
	w.AwaitComment(first, "@writer", "/accept")
	w.AwaitLabel(issue, workflow.PhaseNeedsYou)
	w.AwaitStatus(issue, "0/4", "Blocked")
	equal(t, "the branches at the gate", git.Branches("sluice/"), []string{"sluice/1/base/t1", "sluice/1/integration", "sluice/1/t1-specify"})
	equal(t, "whether it is a draft", w.Get("/pulls/%d", first).Get("draft").Bool(), true)
	equal(t, "its commits", len(w.List("/pulls/%d/commits", first)), 1)

	w.Command(first, "/accept Reads well.")
	delivery := w.Delivered(issue)
	for task, want := range map[workflow.TaskID]string{1: "one.txt", 2: "two.txt", 3: "three.txt", 4: "four.txt"} {
		pull := w.Pull(issue, task)
		w.AwaitPull(pull, workflow.PullMerged)
		equal(t, "an accepted task's conclusion", w.AwaitCheck(pull, "Accepted").Conclusion, "success")
		equal(t, "a task's diff", w.Files(pull), []string{want})
	}
	lacks(t, "what task 3 saw", git.Show("sluice/1/integration", "three.txt"), "two.txt")
	has(t, "the merge into the base branch", git.Git("log", "-1", "--format=%B", "origin/sluice/1/base/t1"),
		"Reads well.", "Accepted-by: writer", "Sluice-Task: 1/1/1")
	equal(t, "the delivery's diff", w.Files(delivery), []string{"four.txt", "one.txt", "three.txt", "two.txt"})
	has(t, "the delivery's body", w.Card(delivery), "Closes #1")
	equal(t, "main", git.Fetch().Git("rev-parse", "origin/main"), main)
	w.AwaitLabel(issue, workflow.PhaseReady)

	w.Merge(delivery, "merge")
	rig.Eventually(t, "the tasks' branches to be deleted", func() bool { return len(git.Branches("sluice/")) == 1 })
	equal(t, "the issue's state", w.Get("/issues/%d", issue).Get("state").Str, "closed")
	equal(t, "Sluice's comments on the issue", len(w.Said(issue)), 1)
}
