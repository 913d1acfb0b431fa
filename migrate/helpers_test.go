package migrate

import (
	"encoding/json"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/redis/go-redis/v9"

	"sluice/queue/queuetest"
)

const dumpsSuffix = ".json.zst"

// dump is all that an old program had in Redis at one moment. testdata/README.md says how they were made.
type dump struct {
	name string // COMMIT/TEST-WRITE
	keys []byte
}

func dumps(t *testing.T) (all []dump) {
	t.Helper()
	for _, file := range must(filepath.Glob("testdata/*" + dumpsSuffix)) {
		var byName map[string]json.RawMessage
		check(t, json.Unmarshal(must(decoder.DecodeAll(must(os.ReadFile(file)), nil)), &byName))
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			all = append(all, dump{strings.TrimSuffix(filepath.Base(file), dumpsSuffix) + "/" + name, byName[name]})
		}
	}
	if len(all) == 0 {
		t.Fatal("testdata has no dumps")
	}
	return all
}

var decoder = must(zstd.NewReader(nil))

// testStore is a Redis of one test's own.
type testStore struct {
	*queuetest.Server
	t      *testing.T
	client *redis.Client
}

func newStore(t *testing.T) testStore {
	t.Helper()
	server := queuetest.Start(t, "--appendfsync", "no")
	return testStore{server, t, server.Client()}
}

func (s testStore) upgradeBy(client *redis.Client) error {
	return (&upgrader{redis: client, log: slog.New(slog.DiscardHandler)}).upgrade(s.t.Context())
}

func (s testStore) upgrade() error { return s.upgradeBy(s.client) }

func (s testStore) keys(pattern string) []string {
	return slices.Sorted(slices.Values(must(s.client.Keys(s.t.Context(), pattern).Result())))
}

var expiry = regexp.MustCompile(`"expiresIn": \d+`)

// contents is a dump that doesn't change as time passes.
func (s testStore) contents() string { return expiry.ReplaceAllString(string(s.Dump()), `"expires"`) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must is for what only a broken test or fixture can make fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
