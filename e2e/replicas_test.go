package e2e

import (
	"fmt"
	"syscall"
	"testing"

	"sluice/queue/queuetest"
	"sluice/rig"
)

// storedRun is a run that starts with a gated task, whose agent writes down what its session remembers.
type storedRun struct {
	*rig.World
	t           *testing.T
	git         rig.Clone
	issue, pull int
	check       rig.Check
	remembered  []string
}

func submitStoredRun(t *testing.T, w *rig.World) *storedRun {
	t.Helper()
	issue := w.Submit(`
tasks:
  - {id: 1, title: Keep, autoAccepted: none, prompt: "@sh echo firstwords > first.txt"}
  - {id: 2, title: After, dependencies: [1], run: touch after.txt}`)
	return &storedRun{World: w, t: t, git: w.Clone(), issue: issue, remembered: []string{"firstwords"}}
}

func (r *storedRun) branch() string { return fmt.Sprintf("sluice/%d/t1-keep", r.issue) }

func (r *storedRun) awaitGate() {
	r.t.Helper()
	r.pull = r.Pull(r.issue, 1)
	r.check = r.AwaitNewCheck(r.pull, r.check, "Review needed")
}

// ask starts a round that runs the command, and leaves a result that no other attempt would.
func (r *storedRun) ask(word, command string) {
	r.t.Helper()
	r.Command(r.pull, fmt.Sprintf("/request-changes\n@sh %s && cp $HISTORY_FILE history.txt && od -N16 /dev/urandom > %s.txt", command, word))
}

// awaitRound waits for the round that ask started, which must go on in the session of all before it.
func (r *storedRun) awaitRound(word string) {
	r.t.Helper()
	r.awaitGate()
	history := r.git.Show(r.branch(), "history.txt")
	has(r.t, "the session in the round "+word, history, r.remembered...)
	lacks(r.t, "the session in the round "+word, history, word+".txt")
	r.remembered = append(r.remembered, word+".txt")
	equal(r.t, "the commits after the round "+word, len(r.List("/pulls/%d/commits", r.pull)), len(r.remembered))
}

func (r *storedRun) round(word string) {
	r.t.Helper()
	r.ask(word, "true")
	r.awaitRound(word)
}

func (r *storedRun) deliver() {
	r.t.Helper()
	r.Command(r.pull, "/accept")
	r.Delivered(r.issue)
	equal(r.t, "the pull requests", len(r.List("/pulls?state=all")), 3)
}

func ownDataDir(t *testing.T) string { return "SLUICE_DATA_DIR=" + t.TempDir() }

func TestReplicasGoOnWithEachOthersWork(t *testing.T) {
	t.Parallel()
	cues := rig.NewCues(t)
	shared := append(queuetest.StartS3(t).Env("sluice"), "REDIS_URL="+queuetest.Start(t).URL)
	w := rig.New(t, rig.Options{NoApp: true, Env: shared, Settings: cues.Settings()})
	worker := func() *rig.Process {
		return w.Serve("SLUICE_ROLES=worker", "SLUICE_PUBLIC_URL=http://"+w.Address, ownDataDir(t))
	}
	w.Serve("SLUICE_ROLES=web", ownDataDir(t))
	r := submitStoredRun(t, w)
	w.AwaitWebhooks()
	equal(t, "the comments while there is no worker", len(w.Comments(r.issue)), 0)

	first := worker()
	r.awaitGate()
	r.ask("killed", rig.OnCue("killed"))
	cues.Await("killed")
	second := worker()
	first.Kill()
	cues.Give("killed")
	r.awaitRound("killed")
	has(t, "the log of both workers, from the web replica", w.Log(r.check), "firstwords", "killed.txt")

	r.ask("frozen", rig.OnCue("frozen"))
	cues.Await("frozen")
	thaw := func() { _ = second.Process.Signal(syscall.SIGCONT) }
	t.Cleanup(thaw)
	if err := second.Process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	cues.Give("frozen")
	worker()
	r.awaitRound("frozen")
	refs, result := r.git.Git("ls-remote", "--heads", "origin"), r.git.Show(r.branch(), "frozen.txt")
	thaw()
	second.Await(`the lease was lost, so another worker goes on" unit=job:`)
	second.Stop()
	equal(t, "the branches after the thaw", r.git.Git("ls-remote", "--heads", "origin"), refs)
	equal(t, "the check after the thaw", w.Check(r.pull).ID, r.check.ID)

	r.round("last")
	r.deliver()
	equal(t, "what the frozen round delivered", r.git.Show("sluice/1/integration", "frozen.txt"), result)
}

func TestARestartOnTheSameFolderPicksUpAWorkingTask(t *testing.T) {
	cues := rig.NewCues(t)
	w := start(t, rig.Options{Settings: cues.Settings()})
	r := submitStoredRun(t, w)
	r.awaitGate()
	r.ask("killed", rig.OnCue("killed"))
	cues.Await("killed")
	w.App.Kill()
	cues.Give("killed")
	w.Serve()
	r.awaitRound("killed")
	r.deliver()
}
