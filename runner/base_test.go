package runner_test

import (
	"strings"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
)

// purge gives main a new history in which secret.txt never was, and in which the given files are new.
func purge(git rig.Clone, more rig.Files) {
	git.Switch("main")
	git.Git("rm", "-q", "secret.txt")
	git.Write(more)
	git.Git("add", "-A")
	git.Git("push", "-q", "--force", "origin", git.Git("commit-tree", "-m", "Purge", git.Git("write-tree"))+":refs/heads/main")
	git.Git("reset", "-q", "--hard")
}

// wantOnTopOfMain checks that a delivery is one commit on top of main, which changes these files.
func wantOnTopOfMain(t *testing.T, w *rig.World, git rig.Clone, delivery int, paths ...string) {
	t.Helper()
	head := w.Head(delivery)
	expect.Equal(t, "the delivery's parents", git.Fetch().Git("rev-parse", head+"^@"), git.Git("rev-parse", "origin/main"))
	expect.Equal(t, "the delivery's diff", strings.Fields(git.Git("diff", "--name-only", "origin/main", head)), paths)
}

func TestAPurgedFileDoesNotComeBack(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{".puppet/default.sh": mender, "a.txt": "start\n", "secret.txt": "secret\n"}})
	git := w.Clone()
	several := w.Submit(`
queue: none
tasks:
  - {id: 1, title: First, run: echo ours > a.txt, autoAccepted: none}
  - {id: 2, title: Second, run: test ! -e secret.txt && cp c.txt b.txt, dependencies: [1]}
`)
	gated := w.Delivery(w.Submit("queue: none\ntasks: [{id: 1, run: echo ours > a.txt, autoAccepted: none}]"))
	ready := w.Delivered(w.Submit("queue: none\ntasks: [{id: 1, run: echo ours > a.txt}]"))
	w.AwaitCheck(w.Pull(several, 1), "Review needed")
	w.AwaitCheck(gated, "Review needed")
	purge(git, rig.Files{"a.txt": "theirs\n", "c.txt": "c\n"})

	expect.Equal(t, "the conclusion", w.AwaitCheck(ready, "On hold: base-rewritten").Conclusion, "failure")
	w.Command(ready, "/continue")
	awaitFollowUp(w, ready, 2)
	wantOnTopOfMain(t, w, git, ready, "a.txt")
	expect.Equal(t, "the resolution", git.FileOf(ready, "a.txt"), "ours\ntheirs")

	w.AwaitCheck(gated, "On hold: base-rewritten")
	w.Command(gated, "/update")
	w.AwaitCheck(gated, "Review needed")
	wantOnTopOfMain(t, w, git, gated, "a.txt")

	w.AwaitComment(several, "## On hold: base-rewritten", "/continue")
	w.Command(several, "/continue")
	w.Command(several, "/accept 1")
	wantOnTopOfMain(t, w, git, w.Delivered(several), "a.txt", "b.txt")
	expect.Equal(t, "the copies of the base", git.Branches("sluice/1/base/copy"), nil)
}

func TestADeletedBaseIsAHoldWithOrWithoutItsWebhook(t *testing.T) {
	w := rig.Start(t, rig.Options{Env: []string{"SLUICE_RECONCILE_EVERY=1s"}})
	git := w.Clone()
	git.Switch("main")
	git.Write(rig.Files{"release.txt": "release\n"})
	release := git.CommitTo("release")
	issue := w.Submit("baseRef: release\n" + twoFiles)
	first := w.Delivered(issue)

	git.Git("push", "-q", "origin", ":release")
	w.AwaitComment(issue, "## On hold: base-deleted", "/continue --retarget")
	expect.Lacks(t, "the status", w.AwaitStatus(issue, "base-deleted"), "Ready to merge")
	git.Git("push", "-q", "origin", release+":refs/heads/release")
	rig.Eventually(t, "a second delivery", func() bool { return w.FindPull(issue, 0) != first })
	second := w.Delivered(issue)
	w.AwaitComment(second, "Ready to merge")
	w.AwaitLabel(issue, "ready to merge")

	w.Delayed(func() { git.Git("push", "-q", "origin", ":release") }) // and never delivered
	w.AwaitStatus(issue, "base-deleted")
	w.Command(issue, "/continue --retarget")
	rig.Eventually(t, "a third delivery", func() bool { return w.FindPull(issue, 0) != second })
	third := w.Delivered(issue)
	expect.Equal(t, "its base", w.Get("/pulls/%d", third).Get("base.ref").Str, "main")
	wantOnTopOfMain(t, w, git, third, "a.txt", "b.txt")

	// A commit that main never held is no rewrite.
	expect.Equal(t, "the diff from a commit", w.Files(w.Delivered(w.Submit("baseRef: "+release+"\n"+twoFiles))), []string{"a.txt", "b.txt", "release.txt"})
}

func TestLaterTasksStartOnTheBaseThatAnUpdateTookIn(t *testing.T) {
	w := rig.Start(t, mending)
	git := w.Clone()
	issue := w.Submit(`
queue: none
tasks:
  - {id: 1, title: First, run: echo ours > a.txt}
  - {id: 2, title: Second, run: touch b.txt, dependencies: [1], autoAccepted: none}
  - {id: 3, title: Third, run: cat a.txt c.txt > d.txt, dependencies: [2]}
`)
	pull := w.Pull(issue, 2)
	seen := w.AwaitCheck(pull, "Review needed")
	w.AwaitPull(w.Pull(issue, 1), "merged")
	git.Push("main", rig.Files{"a.txt": "theirs\n", "c.txt": "c\n"})
	w.Command(pull, "/update")
	w.AwaitNewCheck(pull, seen, "Review needed")
	expect.Equal(t, "the base's file", git.FileOf(pull, "c.txt"), "c")
	expect.Equal(t, "the updated task's diff", w.Files(pull), []string{"b.txt"})
	w.Command(pull, "/accept")
	delivery := w.Delivered(issue)
	expect.Equal(t, "the later task's diff", w.Files(w.Pull(issue, 3)), []string{"d.txt"})
	expect.Equal(t, "what it read", git.FileOf(delivery, "d.txt"), "ours\ntheirs\nc")
	expect.Equal(t, "the delivery's diff", w.Files(delivery), []string{"a.txt", "b.txt", "d.txt"})
	expect.Equal(t, "the conflicts", git.Branches("sluice/1/conflict"), []string{"sluice/1/conflict-1"})
}
