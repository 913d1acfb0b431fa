package doctor

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sluice/config"
	"sluice/queue"
	"sluice/rig/expect"
)

func TestSentencesKeepWhatAnAgentPrinted(t *testing.T) {
	if got, want := sentence("it failed\n✖ no model.\n\nécrit"), "It failed. ✖ no model. Écrit. "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhatHangsIsAFault(t *testing.T) {
	dir := t.TempDir()
	redis := expect.Must[net.Listener](t)(net.Listen("unix", filepath.Join(dir, "redis.sock")))
	defer redis.Close()
	server := expect.Must[net.Listener](t)(net.Listen("tcp", "127.0.0.1:0"))
	defer server.Close()
	var out strings.Builder
	d := Doctor{Settings: config.Server{Web: true, Listen: server.Addr().String()}, Queue: queue.Options{Dir: dir}, Out: &out}
	for _, check := range []func(context.Context){d.checkRedis, d.checkServer} {
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		check(ctx)
		cancel()
	}
	expect.Has(t, "the report", out.String(), "own Redis does not answer", "It does not answer at "+server.Addr().String())
	expect.Equal(t, "the faults", d.faults, 2)
}

func TestOnlyAReadySluiceIsOK(t *testing.T) {
	for status, want := range map[int]string{http.StatusServiceUnavailable: "not ready. Redis does not answer.", http.StatusOK: "Another program"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "Redis does not answer.", status) }))
		var out strings.Builder
		(&Doctor{Settings: config.Server{MetricsListen: server.Listener.Addr().String()}, Out: &out}).checkServer(t.Context())
		server.Close()
		expect.Has(t, "the report", out.String(), "FAULT", want)
	}
}
