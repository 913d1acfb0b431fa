package app

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"sluice/app/web"
	"sluice/gh"
)

// connect signs in to GitHub. It waits out an outage, and fails only for what the operator must change.
func (s *server) connect(ctx context.Context) (*gh.App, error) {
	waiting, stop := context.WithCancel(ctx)
	var answering sync.WaitGroup
	defer answering.Wait()
	defer stop()
	answerMeanwhile := sync.OnceFunc(func() {
		for _, listener := range []net.Listener{s.listener, s.operator} {
			answering.Go(func() { s.answerNotReady(waiting, listener) })
		}
	})
	app, err := backoff.Retry(ctx, func() (*gh.App, error) {
		app, err := gh.Connect(ctx, githubOptions(s.settings))
		if !gh.Unavailable(err) {
			return app, backoff.Permanent(err)
		}
		return nil, err
	}, backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: 250 * time.Millisecond, Multiplier: 1.5, MaxInterval: 10 * time.Second}),
		backoff.WithMaxElapsedTime(0), backoff.WithNotify(func(err error, _ time.Duration) {
			answerMeanwhile()
			s.log.Warn("waiting for GitHub, which does not answer", "address", s.settings.APIURL, "cause", gh.Reason(err))
		}))
	if err == nil || ctx.Err() != nil {
		return app, err
	}
	remedy := "check SLUICE_GITHUB_URL, and any proxy or private CA on the way"
	if gh.Unauthorized(err) {
		remedy = "check SLUICE_APP_ID, the private key and this machine's clock"
	} else if gh.Gone(err) {
		remedy = "check SLUICE_APP_ID and SLUICE_GITHUB_URL"
	}
	return nil, fmt.Errorf("cannot sign in to GitHub as App %d at %s (%s): %s", s.settings.AppID, s.settings.APIURL, gh.Reason(err), remedy)
}

// answerNotReady tells probes that the process lives and why it is not ready. It serves a copy of
// the listener, so that the address stays taken when ctx ends.
func (s *server) answerNotReady(ctx context.Context, listener net.Listener) {
	tcp, ok := listener.(*net.TCPListener)
	if !ok {
		return
	}
	file, err := tcp.File()
	if err == nil {
		listener, err = net.FileListener(file)
		_ = file.Close()
	}
	if err == nil {
		err = web.Serve(ctx, listener, http.HandlerFunc(notReady))
	}
	if err != nil {
		s.log.Warn("cannot answer probes while waiting for GitHub", "error", err)
	}
}

func notReady(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/healthz" {
		fmt.Fprintln(w, "ok")
		return
	}
	http.Error(w, "Sluice waits for GitHub to answer.", http.StatusServiceUnavailable)
}
