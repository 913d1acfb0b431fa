package web

import (
	"context"
	"net"
	"net/http"
	"time"
)

// Serve serves until ctx ends, and gives the requests that are under way a moment more.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	// GitHub waits 30 seconds for an answer at the very most.
	pages := &http.Server{Handler: handler, ReadTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- pages.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if pages.Shutdown(grace) != nil {
		return pages.Close()
	}
	return nil
}
