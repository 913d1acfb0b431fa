package e2e

import (
	"fmt"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/rig/manual"
	"sluice/standin"
)

func TestAnOlderBackupRepeatsNothingUnasked(t *testing.T) {
	t.Parallel()
	for name, env := range map[string]string{"from the delivery log": "SLUICE_INTAKE=poll", "by the reconcile": "SLUICE_RECONCILE_EVERY=1s"} {
		t.Run(name, func(t *testing.T) { restoreAnOlderBackup(t, env) })
	}
}

func restoreAnOlderBackup(t *testing.T, env string) {
	w := rig.Start(t, rig.Options{NoApp: true, Cues: true, Env: []string{env, "SLUICE_SWEEP_EVERY=300ms"}})
	w.SetFaults(standin.Faults{DropWebhooks: strings.HasSuffix(env, "poll")})
	data := shortDataDir(t)
	git := w.Clone()
	w.Serve(data)
	blocks := manual.Take(t, "docs/storage.md#back-up-and-restore", 2)
	backUp, _ := storageScripts(blocks[0])
	restore, _ := storageScripts(blocks[1])

	changed, merged, still := w.SubmitGated("echo 1 >> log", "1: true"), w.SubmitGated("touch one", "1: touch two"), w.SubmitGated("touch one", "touch two")
	working := w.SubmitGated("echo 1 >> log; "+rig.OnCue("round"), "1: true")
	pull, check := w.AtGate(changed, 1)
	_, button := w.AtGate(merged, 1)
	w.AtGate(still, 1)
	w.AtGate(still, 2)
	w.Cues.Await("round")
	w.AwaitCheck(w.Pull(working, 1), "Working")
	one := w.Open("One", rig.YAMLBlock("tasks: [{id: 1, title: One, autoAccepted: none, run: touch only}]"), "sluice")
	onePull := w.Delivery(one)
	w.AwaitCheck(onePull, "Review needed")
	queued := w.Open("Queued", rig.YAMLBlock("tasks: [{id: 1, title: Queued, run: touch queued}]"), "sluice")
	w.AwaitStatus(queued, "queued")
	late := w.SubmitGated("touch late", "touch unwanted")
	w.AtGate(late, 1)
	w.AtGate(late, 2)
	backup := t.TempDir()
	rig.Shell(t, backup, []string{data}, backUp)

	w.Cues.Give("round")
	w.AtGate(working, 1)
	w.Command(pull, "/request-changes @sh echo 2 >> log")
	w.NextGate(pull, check)
	w.Press(button, "Accept")
	_, button = w.AtGate(merged, 2)
	w.Press(button, "Accept")
	w.Merge(w.Delivered(merged), "squash")
	git.AwaitBranches(rig.RunBranch(merged, ""), rig.IntegrationBranch(merged))
	git.Git("push", "-q", "origin", ":"+rig.IntegrationBranch(merged))
	w.Review(onePull, "APPROVE", "")
	w.Merge(w.Delivered(one), "squash")
	queuedPull := w.Delivered(queued)
	w.Merge(queuedPull, "squash")
	w.AwaitStatus(queued, "was delivered")
	w.Command(late, "/cancel 2")
	w.DeliverAll(late, 1)
	latePull := w.Delivered(late)
	cards := func() []string { return []string{w.Card(onePull), w.Card(queuedPull)} }
	unknown := w.Open("After the backup", "@sh touch new", "sluice")
	delivery := w.Delivered(unknown)
	w.App.Kill()
	unheard := w.Comment(changed, "/accept 1")
	w.AwaitNextSecond()
	heads := func() string { return git.Git("ls-remote", "origin", "refs/heads/*") }
	before, pulls, cardsBefore := heads(), len(w.List("/pulls?state=all")), cards()

	data = shortDataDir(t)
	rig.Shell(t, backup, []string{data}, restore)
	w.Serve(data)
	w.AwaitComment(changed, "state-restored", "has been carried out", "/continue")
	w.AwaitCommentAfter(changed, unheard, "@writer", "Do it again")
	w.AwaitComment(late, "state-restored")
	for issue, decided := range map[int]string{merged: "**2/2**", one: "**1/1**", queued: "**1/1**"} {
		// Each issue finds the restore by itself, and refuses a command that is not later than that.
		var asked int64
		rig.Eventually(t, "/status to be carried out", func() bool {
			asked = w.Comment(issue, "/status")
			return !rig.Has(w.AwaitCommentAfter(issue, asked).Body, "Do it again")
		})
		w.AwaitCommentAfter(issue, asked, "Sluice: done", decided, "It was delivered to `main` in #", "Accepted")
		w.AwaitLabel(issue, "done")
		for _, untrue := range []string{"state-restored", "Stopped", "/continue", "Cancelled", "--resume"} {
			expect.Equal(t, "the comments that say "+untrue, len(w.Said(issue, untrue))+len(w.Said(onePull, untrue)), 0)
		}
	}
	expect.Equal(t, "the merged pull requests' cards", cards(), cardsBefore)
	w.AwaitComment(working, "state-restored", "has pushed")
	w.AwaitComment(unknown, "this issue has had a run", "nothing was started again")
	w.Refused(delivery, "/request-changes More.", fmt.Sprint("no memory of run ", unknown))
	expect.Equal(t, "the branches", heads(), before)
	expect.Equal(t, "the pull requests", len(w.List("/pulls?state=all")), pulls)

	w.Merge(latePull, "squash")
	w.AwaitStatus(late, "Sluice: done", "**2/2**", fmt.Sprint("It was delivered to `main` in #", latePull), "Accepted", "Cancelled")
	w.Command(working, "/cancel --workflow")
	w.AwaitLabel(working, "done")
	expect.Equal(t, "what a run that had not moved on delivers", w.DeliverAll(still, 1, 2), []string{"one", "two"})
	w.Command(changed, "/continue")
	w.DeliverAll(changed, 1, 2)
	expect.Equal(t, "the rounds", git.Show(rig.IntegrationBranch(changed), "log"), "1\n2")
}
