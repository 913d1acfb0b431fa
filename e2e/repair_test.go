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
	"sluice/workflow"
)

// snare is a way to GitHub's API on which chosen requests get stuck.
type snare struct {
	url     string
	wanted  atomic.Pointer[[]string]
	stuck   sync.WaitGroup
	release context.CancelFunc
}

func newSnare(w *rig.World) *snare {
	holding, release := context.WithCancel(w.T.Context())
	s := &snare{release: release}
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

// catch keeps back the first request with all the words that act leads to.
func (s *snare) catch(t *testing.T, act func(), words ...string) {
	t.Helper()
	s.stuck.Add(1)
	s.wanted.Store(&words)
	act()
	rig.Eventually(t, fmt.Sprintf("a request with %q", words), func() bool { return s.wanted.Load() == nil })
}

func TestWhatAFrozenReplicaWritesLateIsPutRight(t *testing.T) {
	cues := rig.NewCues(t)
	w := start(t, rig.Options{NoApp: true, Settings: cues.Settings(),
		Env: []string{"REDIS_URL=" + queuetest.Start(t).URL, "SLUICE_BLOB_URL=file://" + t.TempDir()}})
	d, snare, worker := desk{w, w.Clone(), cues}, newSnare(w), []string{"SLUICE_ROLES=worker", "SLUICE_PUBLIC_URL=http://" + w.Address}
	w.Serve("SLUICE_ROLES=web", ownDataDir(t))
	frozen := w.Serve(append(worker, ownDataDir(t), "SLUICE_GITHUB_API_URL="+snare.url+"/api/v3")...)

	var label, check int
	snare.catch(t, func() { label = d.gated("touch one.txt") }, "POST", "/issues/", "/labels")
	snare.catch(t, func() { check = d.gated("touch one.txt") }, "/check-runs", "Review needed")
	card := d.gated(workThenWait("card"))
	d.AwaitCheck(d.Delivery(card), "Working")
	snare.catch(t, func() { cues.Give("card") }, "PATCH", "/pulls/")
	thaw := func() { _ = frozen.Process.Signal(syscall.SIGCONT) }
	t.Cleanup(thaw)
	succeeds(t, frozen.Process.Signal(syscall.SIGSTOP))

	w.Serve(append(worker, ownDataDir(t))...)
	for _, issue := range []int{label, check, card} {
		pull, _ := d.atGate(issue, 0)
		d.Command(pull, "/accept")
		d.Delivered(issue)
		d.AwaitLabel(issue, workflow.PhaseReady)
	}
	shown := func() []string {
		return []string{d.Get("/issues/%d", label).Get("labels.#.name").Raw, d.Check(d.Delivery(check)).Title, d.Card(d.Delivery(card))}
	}
	right := shown()
	snare.release()
	snare.stuck.Wait()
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

func TestADeletedIssueGivesUpItsTurn(t *testing.T) {
	w := start(t, rig.Options{Env: []string{"SLUICE_RECONCILE_EVERY=300ms"}})
	const gated = "tasks: [{id: 1, run: touch one, autoAccepted: none}]"
	first := w.Submit(gated)
	pull := w.Delivery(first)
	w.AwaitCheck(pull, "Review needed")
	second := w.Submit(gated)
	w.AwaitLabel(second, workflow.PhaseQueued)
	reconciles := w.CountCalls("GET", "/git/matching-refs")
	rig.Eventually(t, "some reconciles", func() bool { return w.CountCalls("GET", "/git/matching-refs") > reconciles+2 })
	equal(t, "the second's pull request while the first has its issue", w.FindPull(second, 0), 0)

	succeeds(t, w.GitHub.DeleteIssue(first))
	w.AwaitCheck(w.Delivery(second), "Review needed")
	w.Command(pull, "/accept")
	w.Delivered(first)
}

// Of several webhooks about one pull request only the last is acted on, and they come in any order.
func TestTheSettingsAreCheckedAtThePresentHead(t *testing.T) {
	w := start(t, rig.Options{})
	git := w.Clone()
	var pull int
	deliverOlder := w.Delayed(func() {
		git.Write(files{".github/sluice.yml": "fixCI: 1"})
		git.CommitTo("settings")
		pull = int(w.Do(http.MethodPost, "/pulls", rig.Object{"title": "Settings", "head": "settings", "base": "main"}).Get("number").Int())
	})
	w.Delayed(func() { git.Push("settings", files{".github/sluice.yml": "fixCI: often"}) })
	deliverOlder()
	awaitConfigCheck(w, pull, "1 fault")
}
