package e2e

import (
	"net/http"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/workflow"
)

func TestTheAgentResolvesAClashWithAPersonsPush(t *testing.T) {
	d := openDesk(t, files{".puppet/default.sh": "echo together > both.txt; touch stray.txt"})
	issue := d.gated("echo agent > both.txt; "+rig.OnCue("1"), "true")
	d.cues.Await("1")
	pull, branch := d.Pull(issue, 1), workBranch(issue, 1)
	mine := d.git.Push(branch, files{"both.txt": "mine\n"})
	d.cues.Give("1")
	check := d.AwaitCheck(pull, "Review needed")
	equal(t, "the resolution", d.git.Show(branch, "both.txt"), "together")
	equal(t, "the round's parent", d.git.Git("rev-parse", check.Commit+"^"), mine)
	equal(t, "the files", d.Files(pull), []string{"both.txt"})
}

func TestPeopleRewriteMergeAndDeleteBranchesInUse(t *testing.T) {
	d := openDesk(t, nil)
	d.As("admin").Do(http.MethodPatch, "", rig.Object{"delete_branch_on_merge": true})
	issue := d.gated("echo 1 > one.txt", "echo 2 > two.txt; "+rig.OnCue("2"), "echo 3 > three.txt; "+rig.OnCue("3"), "echo 4 > four.txt")

	// The result is replaced by force while the next round works.
	rewritten, check := d.atGate(issue, 1)
	d.Command(rewritten, "/request-changes @sh touch second.txt; "+rig.OnCue("1"))
	d.cues.Await("1")
	d.git.Switch(runBranch(issue, "base/t1"))
	d.git.Write(files{"uno.txt": "1\n"})
	d.git.Git("push", "-q", "origin", "+"+d.git.CommitTo("mine")+":refs/heads/"+workBranch(issue, 1))
	d.cues.Give("1")
	d.nextGate(rewritten, check)
	equal(t, "the files after a force-push", d.Files(rewritten), []string{"second.txt", "uno.txt"})
	d.Command(rewritten, "/accept")

	// A merge accepts the head, and not what the agent has yet to push.
	d.cues.Await("2")
	merged := d.Pull(issue, 2)
	d.git.Push(workBranch(issue, 2), files{"by-hand.txt": "2\n"})
	d.Merge(merged, "squash")
	d.AwaitCheck(merged, "Accepted")

	d.cues.Await("3")
	deleted := d.Pull(issue, 3)
	d.git.Git("push", "-q", "origin", ":"+workBranch(issue, 3))
	has(t, "the work on a deleted branch", d.restore(deleted).Git("ls-files"), "three.txt")

	// A person may change workflow files, though the App may not.
	ci, check := d.atGate(issue, 4)
	d.git.Push(workBranch(issue, 4), files{".github/workflows/ci.yml": "on: push\n"})
	check = d.nextGate(ci, check)
	d.Command(ci, "/rework")
	has(t, "the snapshot", d.restore(ci).Git("ls-files"), "ci.yml")
	d.nextGate(ci, check)
	d.Merge(ci, "merge")

	delivery := d.Delivered(issue)
	equal(t, "the delivery", d.Files(delivery), []string{"by-hand.txt", "four.txt", "second.txt", "uno.txt"})
	d.Merge(delivery, "merge")
	d.AwaitLabel(issue, workflow.PhaseDone)
	has(t, "the work that the merge cut off", d.restore(merged).Git("ls-files"), "two.txt")
	rig.Eventually(t, "only snapshots to be left", func() bool {
		return len(d.git.Branches("sluice/")) == len(d.git.Branches(runBranch(issue, "snapshots/")))
	})
}

func TestAPersonsChangeToWorkflowFilesIsDelivered(t *testing.T) {
	d := openDesk(t, nil)
	issue := d.gated("echo 1 > one.txt", "1: echo 2 > two.txt")
	pull, check := d.atGate(issue, 1)
	d.git.Push(workBranch(issue, 1), files{".github/workflows/ci.yml": "on: push\n"})
	check = d.nextGate(pull, check)
	d.Command(pull, "/request-changes @sh touch more.txt")
	d.nextGate(pull, check)
	d.Command(pull, "/accept")
	d.atGate(issue, 2)
	d.Command(issue, "/accept")
	equal(t, "the delivery", strings.Join(d.Files(d.Delivered(issue)), " "), ".github/workflows/ci.yml more.txt one.txt two.txt")
}
