// Package queuetest gives tests a real Redis of their own, and a real blob store.
package queuetest

import (
	"log/slog"
	"net/url"
	"os"
	"testing"

	"sluice/queue"
)

// Open returns a queue on a new private Redis. Both end with the test.
func Open(t testing.TB) *queue.Queue {
	t.Helper()
	return OpenWith(t, queue.Options{Dir: t.TempDir()})
}

// OpenWith returns a queue that logs to the test and ends with it.
func OpenWith(t testing.TB, options queue.Options) *queue.Queue {
	t.Helper()
	if options.Log == nil {
		options.Log = slog.New(slog.NewTextHandler(t.Output(), nil))
	}
	q, err := queue.Open(t.Context(), options)
	must(t, err)
	t.Cleanup(func() { must(t, q.Close()) })
	return q
}

// Blobs returns an empty blob store that ends with the test.
func Blobs(t testing.TB) *queue.Blobs {
	t.Helper()
	blobs, err := queue.OpenBlobs(t.Context(), (&url.URL{Scheme: "file", Path: t.TempDir()}).String(), os.Getenv)
	must(t, err)
	t.Cleanup(func() { must(t, blobs.Close()) })
	return blobs
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
