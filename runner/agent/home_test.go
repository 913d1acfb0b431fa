package agent_test

import (
	"archive/tar"
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"sluice/runner/agent"
	"sluice/runner/agent/agenttest"
)

func keeping(t *testing.T, state ...string) *agent.Agent {
	a, err := agent.New(agent.Settings{Name: "mine", Command: []string{"sh"}, State: state})
	check(t, err)
	return a
}

// files lists all but the folders under dir.
func files(t *testing.T, dir string) (names []string) {
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	}))
	return names
}

func TestOnlyRegularStateFilesTravel(t *testing.T) {
	a, home, outside := keeping(t, ".mine/sessions/", "id", "linked/sessions"), t.TempDir(), t.TempDir()
	write(t, outside, "sessions/private", "")
	for _, name := range []string{".mine/sessions/a/1", ".mine/sessions-old", ".mine/cache", "id"} {
		write(t, home, name, "saved")
	}
	check(t, os.Symlink(outside, filepath.Join(home, "linked")))
	check(t, os.Symlink(outside, filepath.Join(home, ".mine/sessions/out")))
	check(t, os.Symlink("../cache", filepath.Join(home, ".mine/sessions/in")))
	check(t, syscall.Mkfifo(filepath.Join(home, ".mine/sessions/pipe"), 0o600))
	var saved bytes.Buffer
	check(t, a.SaveSession(home, &saved))

	used := t.TempDir()
	write(t, used, "id/stale", "")
	write(t, used, "kept", "")
	check(t, os.Symlink(outside, filepath.Join(used, ".mine")))
	check(t, a.RestoreSession(used, &saved))
	same(t, files(t, used), []string{".mine/sessions/a/1", "id", "kept"})
	same(t, files(t, outside), []string{"sessions/private"})
}

func TestRestoreKeepsToState(t *testing.T) {
	var saved bytes.Buffer
	archive := tar.NewWriter(&saved)
	for _, name := range []string{".mine/../.profile", ".mine/../../up", ".profile", ".mine/ok"} {
		check(t, archive.WriteHeader(&tar.Header{Name: name}))
	}
	check(t, archive.WriteHeader(&tar.Header{Name: ".mine/link", Typeflag: tar.TypeSymlink, Linkname: ".."}))
	check(t, archive.Close())
	home := t.TempDir()
	check(t, keeping(t, ".mine").RestoreSession(home, &saved))
	same(t, files(t, home), []string{".mine/ok"})
}

func TestHugeSessionIsRefused(t *testing.T) {
	home := t.TempDir()
	write(t, home, ".mine/huge", "")
	check(t, os.Truncate(filepath.Join(home, ".mine/huge"), 1<<30))
	fails(t, keeping(t, ".mine").SaveSession(home, io.Discard), "limit of 512 MiB")
}

func TestSettingsAreNotWrittenThroughLinks(t *testing.T) {
	t.Parallel()
	settings := agenttest.Puppet(t)
	settings.Name, settings.Key, settings.URL = "codex", "k", agenttest.NewModel(t, agenttest.InOrder()).URL(agent.OpenAI)
	k, outside := newTask(t, settings), t.TempDir()
	check(t, os.Symlink(outside, filepath.Join(k.spec.Home, ".codex")))
	fails(t, k.try(t.Context(), agent.Turn{}).Err, "mode") // the puppet lacks Codex's modes, and that is not ignored
	same(t, files(t, outside), nil)
	same(t, files(t, k.spec.Home), []string{".codex/config.toml"})
}
