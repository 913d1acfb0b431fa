package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"sluice/queue/queuetest"
	"sluice/rig"
	"sluice/rig/expect"
)

// blockingProxy is a way to GitHub's API on which chosen requests get stuck.
type blockingProxy struct {
	url     string
	wanted  atomic.Pointer[[]string]
	stuck   sync.WaitGroup
	release context.CancelFunc
}

func newBlockingProxy(w *rig.World) *blockingProxy {
	holding, release := context.WithCancel(w.T.Context())
	s := &blockingProxy{release: release}
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // GitHub refuses a cut one
		r.Body = io.NopCloser(bytes.NewReader(body))
		if words := s.wanted.Load(); words != nil && rig.Has(r.Method+" "+r.URL.Path+string(body), *words...) && s.wanted.CompareAndSwap(words, nil) {
			defer s.stuck.Done()
			<-holding.Done()
		}
		w.GitHub.ServeHTTP(reply, r)
	}))
	w.T.Cleanup(server.Close)
	s.url = server.URL
	return s
}

// block keeps back the first request with all the words that act leads to.
func (s *blockingProxy) block(t *testing.T, act func(), words ...string) {
	t.Helper()
	s.stuck.Add(1)
	s.wanted.Store(&words)
	act()
	rig.Eventually(t, fmt.Sprintf("a request with %q", words), func() bool { return s.wanted.Load() == nil })
}

func TestWhatAFrozenReplicaWritesLateIsPutRight(t *testing.T) {
	w := rig.Start(t, rig.Options{NoApp: true, Cues: true,
		Env: []string{"REDIS_URL=" + queuetest.Start(t).URL, "SLUICE_BLOB_URL=file://" + t.TempDir()}})
	proxy, worker := newBlockingProxy(w), []string{"SLUICE_ROLES=worker", "SLUICE_PUBLIC_URL=http://" + w.Address}
	w.Serve("SLUICE_ROLES=web", ownDataDir(t))
	frozen := w.Serve(append(worker, ownDataDir(t), "SLUICE_GITHUB_API_URL="+proxy.url+"/api/v3")...)

	var label, check int
	proxy.block(t, func() { label = w.SubmitGated("touch one.txt") }, "POST", "/issues/", "/labels")
	proxy.block(t, func() { check = w.SubmitGated("touch one.txt") }, "/check-runs", "Review needed")
	card := w.SubmitGated(rig.WorkThenWait("card"))
	w.AwaitCheck(w.Delivery(card), "Working")
	proxy.block(t, func() { w.Cues.Give("card") }, "PATCH", "/pulls/")
	thaw := func() { _ = frozen.Process.Signal(syscall.SIGCONT) }
	t.Cleanup(thaw)
	expect.NoError(t, frozen.Process.Signal(syscall.SIGSTOP))

	w.Serve(append(worker, ownDataDir(t))...)
	for _, issue := range []int{label, check, card} {
		pull, _ := w.AtGate(issue, 0)
		w.Command(pull, "/accept")
		w.Delivered(issue)
		w.AwaitLabel(issue, "ready to merge")
	}
	shown := func() []string {
		return []string{w.Get("/issues/%d", label).Get("labels.#.name").Raw, w.Check(w.Delivery(check)).Title, w.Card(w.Delivery(card))}
	}
	right := shown()
	proxy.release()
	proxy.stuck.Wait()
	for n, late := range shown() {
		if late == right[n] {
			t.Errorf("the late write did not change %q", late)
		}
	}
	thaw()
	for n := range right {
		rig.Eventually(t, fmt.Sprintf("%q to be shown again", right[n]), func() bool { return shown()[n] == right[n] })
	}
}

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
	expect.Has(r.t, "the session in the round "+word, history, r.remembered...)
	expect.Lacks(r.t, "the session in the round "+word, history, word+".txt")
	r.remembered = append(r.remembered, word+".txt")
	expect.Equal(r.t, "the commits after the round "+word, len(r.List("/pulls/%d/commits", r.pull)), len(r.remembered))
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
	expect.Equal(r.t, "the pull requests", len(r.List("/pulls?state=all")), 3)
}

func ownDataDir(t *testing.T) string { return "SLUICE_DATA_DIR=" + t.TempDir() }

func TestReplicasGoOnWithEachOthersWork(t *testing.T) {
	t.Parallel()
	shared := append(queuetest.StartS3(t).Env("sluice"), "REDIS_URL="+queuetest.Start(t).URL)
	w := rig.New(t, rig.Options{NoApp: true, Env: shared, Cues: true})
	worker := func() *rig.Process {
		return w.Serve("SLUICE_ROLES=worker", "SLUICE_PUBLIC_URL=http://"+w.Address, ownDataDir(t))
	}
	w.Serve("SLUICE_ROLES=web", ownDataDir(t))
	r := submitStoredRun(t, w)
	w.AwaitWebhooks()
	expect.Equal(t, "the comments while there is no worker", len(w.Comments(r.issue)), 0)

	first := worker()
	r.awaitGate()
	r.ask("killed", rig.OnCue("killed"))
	w.Cues.Await("killed")
	second := worker()
	first.Kill()
	w.Cues.Give("killed")
	r.awaitRound("killed")
	expect.Has(t, "the log of both workers, from the web replica", w.Log(r.check), "firstwords", "killed.txt")

	r.ask("frozen", rig.OnCue("frozen"))
	w.Cues.Await("frozen")
	thaw := func() { _ = second.Process.Signal(syscall.SIGCONT) }
	t.Cleanup(thaw)
	expect.NoError(t, second.Process.Signal(syscall.SIGSTOP))
	w.Cues.Give("frozen")
	worker()
	r.awaitRound("frozen")
	refs, result := r.git.Git("ls-remote", "--heads", "origin"), r.git.Show(r.branch(), "frozen.txt")
	thaw()
	second.Await(`the lease was lost, so another worker goes on" unit=job:`)
	second.Stop()
	expect.Equal(t, "the branches after the thaw", r.git.Git("ls-remote", "--heads", "origin"), refs)
	expect.Equal(t, "the check after the thaw", w.Check(r.pull).ID, r.check.ID)

	r.round("last")
	r.deliver()
	expect.Equal(t, "what the frozen round delivered", r.git.Show("sluice/1/integration", "frozen.txt"), result)
}

func TestARestartOnTheSameFolderPicksUpAWorkingTask(t *testing.T) {
	w := rig.Start(t, rig.Options{Cues: true})
	r := submitStoredRun(t, w)
	r.awaitGate()
	r.ask("killed", rig.OnCue("killed"))
	w.Cues.Await("killed")
	w.App.Kill()
	w.Cues.Give("killed")
	w.Serve()
	r.awaitRound("killed")
	r.deliver()
}
