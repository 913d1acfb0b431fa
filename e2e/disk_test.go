package e2e

import (
	"fmt"
	"strings"
	"testing"

	"sluice/queue/queuetest"
	"sluice/rig"
	"sluice/rig/expect"
)

// startOnSmallDisk gives the App a data folder of 256 MiB, and returns the test's way into it.
func startOnSmallDisk(t *testing.T, settings rig.Object) (w *rig.World, dataDir string) {
	dir := t.TempDir()
	w = rig.Start(t, rig.Options{NoApp: true, Cues: true, Settings: settings, Env: []string{"SLUICE_DATA_DIR=" + dir, "SLUICE_SWEEP_EVERY=1s"}})
	wrapper := "'" + strings.Join(queuetest.WithSmallDisk(dir, "size=256M"), "' '") + "'"
	w.App = rig.RunScript(t, t.TempDir(), w.Env, "exec "+wrapper+` "$0" serve`)
	w.App.Await("Sluice is ready")
	return w, fmt.Sprint("/proc/", w.App.Process.Pid, "/root", dir)
}

func TestATaskThatWritesWithoutEndHarmsOnlyItself(t *testing.T) {
	w, _ := startOnSmallDisk(t, rig.Object{"sandbox": rig.Object{"disk": "8MiB"}})
	other := w.As("admin").Submit(fmt.Sprintf("tasks: [{id: 1, run: '%s; touch done'}]", rig.OnCue("held")))
	w.Cues.Await("held")

	const endless = "while head -c 1M /dev/zero >>large; do sleep 0.02; done"
	issue := w.Submit(fmt.Sprintf("tasks: [{id: 1, run: '%s'}, {id: 2, title: Work, prompt: '@sh touch edit; %[1]s'}]", endless))
	for _, task := range []int{1, 2} {
		w.AwaitComment(w.Pull(issue, task), "8 MiB of disk space")
	}
	expect.Equal(t, "what is kept of the command", w.Files(w.Pull(issue, 1)), nil)
	expect.Equal(t, "what is kept of the agent", w.Files(w.Pull(issue, 2)), []string{"edit"})
	w.Cues.Give("held")
	expect.Equal(t, "the other run's result", w.Files(w.Delivered(other)), []string{"done"})
}

func TestRunsGoOnOnceAFullDiskHasRoom(t *testing.T) {
	w, dataDir := startOnSmallDisk(t, nil)
	working := w.Submit(fmt.Sprintf("tasks: [{id: 1, run: 'touch one; %s'}, {id: 2, dependencies: [1], run: touch two}]", rig.OnCue("full")))
	w.Cues.Await("full")

	free := queuetest.Fill(t, dataDir)
	opened := w.As("admin").Submit("tasks: [{id: 1, run: touch three}]\n# " + strings.Repeat("More than fits. ", 1000))
	w.App.Await("starting the private Redis again")
	w.Cues.Give("full")
	free()
	expect.Equal(t, "the result of the run that was at work", w.Files(w.Delivered(working)), []string{"one", "two"})
	expect.Equal(t, "the result of the run that came meanwhile", w.Files(w.Delivered(opened)), []string{"three"})
}

func TestAResolverThatRunsOutOfDiskIsNoMergeConflict(t *testing.T) {
	const script = "while head -c 1M /dev/zero >>large; do sleep 0.02; done"
	w := rig.Start(t, rig.Options{Settings: rig.Object{"sandbox": rig.Object{"disk": "8MiB"}}, Files: rig.Files{"colour": "white\n", ".puppet/default.sh": script}})
	issue := w.Submit("tasks: [{id: 1, run: echo red > colour}, {id: 2, run: echo blue > colour}]")
	expect.Lacks(t, "the status", w.AwaitStatus(issue, "environment-unavailable"), "merge-conflict")
}
