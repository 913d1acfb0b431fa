package e2e

import (
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
)

func TestADiamondRunsFromItsIssueToAMergedDelivery(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	git := w.Clone()
	main := git.Git("rev-parse", "origin/main")
	issue := w.Submit(rig.Diamond)

	first := w.Pull(issue, 1)
	expect.Equal(t, "the gate's conclusion", w.AwaitCheck(first, "Review needed").Conclusion, "action_required")
	w.AwaitComment(first, "@writer", "/accept")
	w.AwaitLabel(issue, "needs you")
	w.AwaitStatus(issue, "0/4", "Blocked")
	expect.Equal(t, "the branches at the gate", git.Branches("sluice/"), []string{"sluice/1/base/t1", "sluice/1/integration", "sluice/1/t1-specify"})
	expect.Equal(t, "whether it is a draft", w.Get("/pulls/%d", first).Get("draft").Bool(), true)
	expect.Equal(t, "its commits", len(w.List("/pulls/%d/commits", first)), 1)

	w.Command(first, `/accept -m "Reads well."`)
	delivery := w.Delivered(issue)
	for task, want := range map[int]string{1: "one.txt", 2: "two.txt", 3: "three.txt", 4: "four.txt"} {
		pull := w.Pull(issue, task)
		w.AwaitPull(pull, "merged")
		expect.Equal(t, "an accepted task's conclusion", w.AwaitCheck(pull, "Accepted").Conclusion, "success")
		expect.Equal(t, "a task's diff", w.Files(pull), []string{want})
	}
	expect.Lacks(t, "what task 3 saw", git.Show("sluice/1/integration", "three.txt"), "two.txt")
	expect.Has(t, "the merge into the base branch", git.Git("log", "-1", "--format=%B", "origin/sluice/1/base/t1"),
		"Reads well.", "Accepted-by: writer", "Sluice-Task: 1/1/1")
	expect.Equal(t, "the delivery's diff", w.Files(delivery), []string{"four.txt", "one.txt", "three.txt", "two.txt"})
	expect.Has(t, "the delivery's body", w.Card(delivery), "Closes #1")
	expect.Equal(t, "main", git.Fetch().Git("rev-parse", "origin/main"), main)
	w.AwaitLabel(issue, "ready to merge")

	w.Merge(delivery, "merge")
	rig.Eventually(t, "the tasks' branches to be deleted", func() bool { return len(git.Branches("sluice/")) == 1 })
	expect.Equal(t, "the issue's state", w.Get("/issues/%d", issue).Get("state").Str, "closed")
	expect.Equal(t, "Sluice's comments on the issue", len(w.Said(issue)), 1)
}
