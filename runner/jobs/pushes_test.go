package jobs_test

import (
	"net/http"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
)

func TestTheAgentResolvesAClashWithAPersonsPush(t *testing.T) {
	w := rig.StartRecording(t, rig.Files{".puppet/default.sh": "echo together > both.txt; touch stray.txt"})
	git := w.Clone()
	issue := w.SubmitGated("echo agent > both.txt; "+rig.OnCue("1"), "true")
	w.Cues.Await("1")
	pull, branch := w.Pull(issue, 1), rig.WorkBranch(issue, 1)
	mine := git.Push(branch, rig.Files{"both.txt": "mine\n"})
	w.Cues.Give("1")
	check := w.AwaitCheck(pull, "Review needed")
	expect.Equal(t, "the resolution", git.Show(branch, "both.txt"), "together")
	expect.Equal(t, "the round's parent", git.Git("rev-parse", check.Commit+"^"), mine)
	expect.Equal(t, "the files", w.Files(pull), []string{"both.txt"})
}

func TestPeopleRewriteMergeAndDeleteBranchesInUse(t *testing.T) {
	w := rig.StartRecording(t, nil)
	git := w.Clone()
	w.As("admin").Do(http.MethodPatch, "", rig.Object{"delete_branch_on_merge": true})
	issue := w.SubmitGated("echo 1 > one.txt", "echo 2 > two.txt; "+rig.OnCue("2"), "echo 3 > three.txt; "+rig.OnCue("3"), "echo 4 > four.txt")

	// The result is replaced by force while the next round works.
	rewritten, check := w.AtGate(issue, 1)
	w.Command(rewritten, "/request-changes @sh touch second.txt; "+rig.OnCue("1"))
	w.Cues.Await("1")
	git.Switch(rig.RunBranch(issue, "base/t1"))
	git.Write(rig.Files{"uno.txt": "1\n"})
	git.Git("push", "-q", "origin", "+"+git.CommitTo("mine")+":refs/heads/"+rig.WorkBranch(issue, 1))
	w.Cues.Give("1")
	w.NextGate(rewritten, check)
	expect.Equal(t, "the files after a force-push", w.Files(rewritten), []string{"second.txt", "uno.txt"})
	w.Command(rewritten, "/accept")

	// A merge accepts the head, and not what the agent has yet to push.
	w.Cues.Await("2")
	merged := w.Pull(issue, 2)
	git.Push(rig.WorkBranch(issue, 2), rig.Files{"by-hand.txt": "2\n"})
	w.Merge(merged, "squash")
	w.AwaitCheck(merged, "Accepted")

	w.Cues.Await("3")
	deleted := w.Pull(issue, 3)
	git.Git("push", "-q", "origin", ":"+rig.WorkBranch(issue, 3))
	expect.Has(t, "the work on a deleted branch", w.RestoreSnapshot(deleted).Git("ls-files"), "three.txt")

	// A person may change workflow files, though the App may not.
	ci, check := w.AtGate(issue, 4)
	git.Push(rig.WorkBranch(issue, 4), rig.Files{".github/workflows/ci.yml": "on: push\n"})
	check = w.NextGate(ci, check)
	w.Command(ci, "/rework")
	expect.Has(t, "the snapshot", w.RestoreSnapshot(ci).Git("ls-files"), "ci.yml")
	w.NextGate(ci, check)
	w.Merge(ci, "merge")

	delivery := w.Delivered(issue)
	expect.Equal(t, "the delivery", w.Files(delivery), []string{"by-hand.txt", "four.txt", "second.txt", "uno.txt"})
	w.Merge(delivery, "merge")
	w.AwaitLabel(issue, "done")
	expect.Has(t, "the work that the merge cut off", w.RestoreSnapshot(merged).Git("ls-files"), "two.txt")
	rig.Eventually(t, "only snapshots to be left", func() bool {
		return len(git.Branches("sluice/")) == len(git.Branches(rig.RunBranch(issue, "snapshots/")))
	})
}

func TestAPersonsChangeToWorkflowFilesIsDelivered(t *testing.T) {
	w := rig.StartRecording(t, nil)
	git := w.Clone()
	issue := w.SubmitGated("echo 1 > one.txt", "1: echo 2 > two.txt")
	pull, check := w.AtGate(issue, 1)
	git.Push(rig.WorkBranch(issue, 1), rig.Files{".github/workflows/ci.yml": "on: push\n"})
	check = w.NextGate(pull, check)
	w.Command(pull, "/request-changes @sh touch more.txt")
	w.NextGate(pull, check)
	w.Command(pull, "/accept")
	w.AtGate(issue, 2)
	w.Command(issue, "/accept")
	expect.Equal(t, "the delivery", strings.Join(w.Files(w.Delivered(issue)), " "), ".github/workflows/ci.yml more.txt one.txt two.txt")
}
