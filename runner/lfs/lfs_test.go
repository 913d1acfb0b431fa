package lfs

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// serve starts an LFS server whose objects are all the given handler's.
func serve(t *testing.T, objects http.HandlerFunc) Client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var b batch
		if signedIn := r.Header.Get("Authorization") != ""; signedIn != (r.URL.Path != "/object") {
			t.Errorf("%s came with the wrong authorization", r.URL.Path)
		} else if !signedIn {
			objects(w, r)
		} else if json.NewDecoder(r.Body).Decode(&b) == nil {
			for n := range b.Objects {
				b.Objects[n].Actions = map[string]action{b.Operation: {Href: "http://" + r.Host + "/object"}}
			}
			_ = json.NewEncoder(w).Encode(b)
		}
	}))
	t.Cleanup(server.Close)
	return Client{server.URL + "/repo.git", func(context.Context) (string, error) { return "Basic token", nil }}
}

func newStore(t *testing.T) Store { return Store(filepath.Join(t.TempDir(), "lfs")) }

func TestAnObjectIsNeverHeldInMemory(t *testing.T) {
	const size = 64 << 20
	first, second := newStore(t), newStore(t)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	p, err := first.Add(io.LimitReader(rand.NewChaCha8([32]byte{}), size))
	remote := newStore(t)
	client := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut {
			_, _ = remote.Add(r.Body)
		} else {
			http.ServeFile(w, r, remote.path(p))
		}
	})
	err = errors.Join(err, client.Upload(t.Context(), first, []Pointer{p}), client.Download(t.Context(), second, []Pointer{p, p}))
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; err != nil || !second.Has(p) || used > size/8 {
		t.Errorf("got %v, with %d bytes allocated", err, used)
	}
}

func TestOtherContentIsNotTakenForAnObject(t *testing.T) {
	store, wanted := newStore(t), Pointer{strings.Repeat("ab", 32), 5}
	client := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "wrong") })
	if err := client.Download(t.Context(), store, []Pointer{wanted}); err == nil || store.Has(wanted) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyARefusalIsFinal(t *testing.T) {
	for message, want := range map[string]struct {
		status int
		final  bool
	}{
		"This repository is over its data quota": {http.StatusForbidden, true},
		"API rate limit exceeded":                {http.StatusForbidden, false},
		"Bad gateway":                            {http.StatusBadGateway, false},
	} {
		client := serve(t, func(w http.ResponseWriter, _ *http.Request) { fail(w, want.status, message) })
		err := client.Download(t.Context(), newStore(t), []Pointer{{strings.Repeat("ab", 32), 5}})
		if _, final := errors.AsType[*Refused](err); err == nil || final != want.final || !strings.Contains(err.Error(), message) {
			t.Errorf("%s: got %v", message, err)
		}
	}
}

func TestTheRelayUploadsNothing(t *testing.T) {
	relay := httptest.NewServer(&Relay{Client: serve(t, func(http.ResponseWriter, *http.Request) { t.Error("an object was reached") })})
	defer relay.Close()
	store := newStore(t)
	p, _ := store.Add(strings.NewReader("content"))
	inside := Client{relay.URL + "/repo.git", func(context.Context) (string, error) { return "", nil }}
	if err := inside.Upload(t.Context(), store, []Pointer{p}); err == nil || !strings.Contains(err.Error(), "downloads only") {
		t.Errorf("got %v", err)
	}
}
