package e2e

import (
	"fmt"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/rig/manual"
	"sluice/standin"
	"sluice/workflow"
)

func TestAnOlderBackupRepeatsNothingUnasked(t *testing.T) {
	for name, env := range map[string]string{"from the delivery log": "SLUICE_INTAKE=poll", "by the reconcile": "SLUICE_RECONCILE_EVERY=1s"} {
		t.Run(name, func(t *testing.T) { restoreAnOlderBackup(t, env) })
	}
}

func restoreAnOlderBackup(t *testing.T, env string) {
	cues := rig.NewCues(t)
	w := start(t, rig.Options{NoApp: true, Settings: cues.Settings(), Env: []string{env, "SLUICE_SWEEP_EVERY=300ms"}})
	w.SetFaults(standin.Faults{DropWebhooks: strings.HasSuffix(env, "poll")})
	d, data := desk{w, w.Clone(), cues}, shortDataDir(t)
	w.Serve(data)
	blocks := manual.Take(t, "docs/storage.md#back-up-and-restore", 2)
	backUp, _ := storageScripts(blocks[0])
	restore, _ := storageScripts(blocks[1])

	changed, merged, still := d.gated("echo 1 >> log", "1: true"), d.gated("touch one", "1: touch two"), d.gated("touch one", "touch two")
	working := d.gated("echo 1 >> log; "+rig.OnCue("round"), "1: true")
	pull, check := d.atGate(changed, 1)
	_, button := d.atGate(merged, 1)
	d.atGate(still, 1)
	d.atGate(still, 2)
	cues.Await("round")
	d.AwaitCheck(d.Pull(working, 1), "Working")
	one := d.Open("One", yamlBlock("tasks: [{id: 1, title: One, autoAccepted: none, run: touch only}]"), "sluice")
	onePull := d.Delivery(one)
	d.AwaitCheck(onePull, "Review needed")
	queued := d.Open("Queued", yamlBlock("tasks: [{id: 1, title: Queued, run: touch queued}]"), "sluice")
	d.AwaitStatus(queued, "queued")
	late := d.gated("touch late", "touch unwanted")
	d.atGate(late, 1)
	d.atGate(late, 2)
	backup := t.TempDir()
	shell(t, backup, []string{data}, backUp)

	cues.Give("round")
	d.atGate(working, 1)
	d.Command(pull, "/request-changes @sh echo 2 >> log")
	d.nextGate(pull, check)
	d.Press(button, "Accept")
	_, button = d.atGate(merged, 2)
	d.Press(button, "Accept")
	d.Merge(d.Delivered(merged), "squash")
	d.awaitBranches(runBranch(merged, ""), runBranch(merged, "integration"))
	d.git.Git("push", "-q", "origin", ":"+runBranch(merged, "integration"))
	d.Review(onePull, "APPROVE", "")
	d.Merge(d.Delivered(one), "squash")
	queuedPull := d.Delivered(queued)
	d.Merge(queuedPull, "squash")
	d.AwaitStatus(queued, "was delivered")
	d.Command(late, "/cancel 2")
	d.deliverAll(late, 1)
	latePull := d.Delivered(late)
	cards := func() []string { return []string{d.Card(onePull), d.Card(queuedPull)} }
	unknown := d.Open("After the backup", "@sh touch new", "sluice")
	delivery := d.Delivered(unknown)
	w.App.Kill()
	unheard := d.Comment(changed, "/accept 1")
	d.Delayed(func() {})
	heads := func() string { return d.git.Git("ls-remote", "origin", "refs/heads/*") }
	before, pulls, cardsBefore := heads(), len(d.List("/pulls?state=all")), cards()

	data = shortDataDir(t)
	shell(t, backup, []string{data}, restore)
	w.Serve(data)
	d.AwaitComment(changed, "state-restored", "has been carried out", "/continue")
	d.AwaitCommentAfter(changed, unheard, "@writer", "Do it again")
	d.AwaitComment(late, "state-restored")
	for issue, decided := range map[int]string{merged: "**2/2**", one: "**1/1**", queued: "**1/1**"} {
		d.AwaitCommentAfter(issue, d.Comment(issue, "/status"), "Sluice: done", decided, "It was delivered to `main` in #", "Accepted")
		d.AwaitLabel(issue, workflow.PhaseDone)
		for _, untrue := range []string{"state-restored", "Stopped", "/continue", "Cancelled", "--resume"} {
			equal(t, "the comments that say "+untrue, len(d.Said(issue, untrue))+len(d.Said(onePull, untrue)), 0)
		}
	}
	equal(t, "the merged pull requests' cards", cards(), cardsBefore)
	d.AwaitComment(working, "state-restored", "has pushed")
	d.AwaitComment(unknown, "this issue has had a run", "nothing was started again")
	d.Refused(delivery, "/request-changes More.", fmt.Sprint("no memory of run ", unknown))
	equal(t, "the branches", heads(), before)
	equal(t, "the pull requests", len(d.List("/pulls?state=all")), pulls)

	d.Merge(latePull, "squash")
	d.AwaitStatus(late, "Sluice: done", "**2/2**", fmt.Sprint("It was delivered to `main` in #", latePull), "Accepted", "Cancelled")
	d.Command(working, "/cancel --workflow")
	d.AwaitLabel(working, workflow.PhaseDone)
	equal(t, "what a run that had not moved on delivers", d.deliverAll(still, 1, 2), []string{"one", "two"})
	d.Command(changed, "/continue")
	d.deliverAll(changed, 1, 2)
	equal(t, "the rounds", d.git.Show(runBranch(changed, "integration"), "log"), "1\n2")
}
