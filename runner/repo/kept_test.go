package repo

import (
	"strings"
	"testing"
	"time"
)

func TestKeptFoldersCountTowardsTheCachesSize(t *testing.T) {
	store := must(Open(t.TempDir(), Options{}))(t)
	defer store.Close()
	keep := func(key string) (string, func()) {
		dir, release, err := store.Keep(t.Context(), key, func(dir string) error { return writeFiles(dir, files{"a": strings.Repeat("a", 1<<20)}) })
		check(t, err)
		return dir, release
	}
	busy, _ := keep("busy")
	older, releaseOlder := keep("older")
	newer, releaseNewer := keep("newer")
	releaseOlder()
	releaseNewer()
	store.trim(5<<19, time.Time{})
	equal(t, []bool{exist(busy), exist(older), exist(newer)}, []bool{true, false, true})
}
