package sandbox

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"sluice/runner/filetree"
)

func TestSeesOnlyItsOwn(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	elsewhere := t.TempDir()
	neighbour := start(ctx, t, open(t, Options{}, Spec{Workspace: elsewhere}), "touch file /tmp/file; echo canary; sleep 600; echo")
	sb := open(t, Options{}, Spec{})

	for _, path := range []string{elsewhere + "/file", "/tmp/file", "/etc/shadow", "/sys"} {
		denied(t, sb, `test -e "$1"`, path)
	}
	equal(t, sh(t, sb, "ls -A /run"), "")
	equal(t, sh(t, sb, "set -- /proc/[0-9]*; echo $#"), "2") // the supervisor and the shell
	for _, path := range []string{"/new", "/usr/new", "/etc/passwd", "/dev/new", "/task/new", sb.Self()} {
		denied(t, sb, `touch "$1"`, path)
	}
	denied(t, sb, "ls /proc/1/fd")
	equal(t, sh(t, sb, "kill -TERM 1; kill -KILL 1; echo alive"), "alive")
	cancel()
	equal(t, errors.Is(<-neighbour, context.Canceled), true)
}

// Under root, only a sandbox with overlays has user namespaces.
func TestNeverRoot(t *testing.T) {
	t.Run("overlays", func(t *testing.T) { testNeverRoot(t, false) })
	t.Run("copies", func(t *testing.T) { testNeverRoot(t, true) })
}

func testNeverRoot(t *testing.T, copies bool) {
	tools, workspace := t.TempDir(), t.TempDir()
	closed := write(t, tools+"/closed", "canary", 0)
	sb := open(t, Options{Tools: []string{tools}, Copies: copies}, Spec{Workspace: workspace})
	denied(t, sb, `cat "$1"`, closed)
	denied(t, sb, "test -w /proc/sys/kernel/core_pattern")
	equal(t, sh(t, sb, "touch made; id -un"), "agent")
	denied(t, sb, "chown 0 made")
	denied(t, sb, "mount -o remount,rw /usr")
	for _, process := range []string{"1", "self"} {
		fields := sh(t, sb, "grep -E '^(CapPrm|CapEff|NoNewPrivs)' /proc/$1/status | cut -f2", process)
		equal(t, fields, "0000000000000000\n0000000000000000\n1")
	}
	info, err := os.Stat(workspace + "/made")
	check(t, err)
	equal(t, filetree.Stat(info).Uid != 0, true)
}

func TestFoldersGoBothWays(t *testing.T) {
	bothModes(t, func(t *testing.T, opts Options) {
		workspace, home, outside := t.TempDir(), t.TempDir(), t.TempDir()
		canary := write(t, outside+"/canary", "", 0o200)
		check(t, os.Symlink(outside, workspace+"/folder-link"))
		check(t, os.Symlink(canary, workspace+"/file-link"))
		check(t, os.Chmod(workspace, 0o700))
		sb := open(t, opts, Spec{Workspace: workspace, Home: home})
		write(t, workspace+"/src/file", "from Sluice, ", 0o600)
		write(t, home+"/.config/file", "", 0o600)

		sh(t, sb, "echo from the task >>src/file; rm ~/.config/file; mkdir -p ~/a/b; mkfifo fifo; chmod 0 src/file src ~/a/b ~/a ~ .")
		content, err := os.ReadFile(workspace + "/src/file")
		check(t, err)
		equal(t, string(content), "from Sluice, from the task\n")
		equal(t, sh(t, sb, "echo again"), "again")
		check(t, errors.Join(os.RemoveAll(workspace), os.RemoveAll(home)))

		info, err := os.Stat(canary)
		check(t, err)
		equal(t, info.Mode(), 0o200)
		equal(t, int(filetree.Stat(info).Uid), os.Geteuid())
	})
}

func TestReadOnlyWorkspace(t *testing.T) {
	workspace := t.TempDir()
	write(t, workspace+"/file", "text", 0o600)
	sb := open(t, Options{}, Spec{Workspace: workspace, ReadOnly: true})
	equal(t, sh(t, sb, "touch ~/note; cat file"), "text")
	denied(t, sb, "touch file")
}

func TestHide(t *testing.T) {
	tools, links := t.TempDir(), t.TempDir()
	write(t, tools+"/bin/greet", "#!/bin/sh\necho hello", 0o755)
	write(t, tools+"/data/mirror/objects/pack", "objects", 0o644)
	secrets := []string{"/key.pem", "/data/secret", "/data/mirror/config", "/data/mirror/objects/private"}
	for _, name := range secrets {
		write(t, tools+name, "canary", 0o644)
	}
	check(t, os.Symlink(tools, links+"/tools"))
	check(t, os.Symlink(tools+"/key.pem", links+"/key"))
	sb := open(t,
		Options{
			Tools: []string{links + "/tools"},
			Hide:  []string{links + "/key", tools + "/data", tools + "/data/mirror/objects/private", tools + "/later", ""},
		},
		Spec{Mounts: []string{links + "/tools/data/mirror/objects", tools + "/key.pem"}})
	write(t, tools+"/later", "canary", 0o644)

	equal(t, sh(t, sb, `greet; cat "$1"/tools/data/mirror/objects/pack`, links), "hello\nobjects")
	for _, name := range append(secrets, "/later") {
		denied(t, sb, `grep canary "$1"`, tools+name)
		denied(t, sb, `grep canary "$1"`, links+"/tools"+name)
	}
	for _, name := range []string{"/new", "/data/new", "/data/mirror/objects/new"} {
		denied(t, sb, `touch "$1"`, tools+name)
	}
}

func TestGitBorrowsObjects(t *testing.T) {
	data := t.TempDir()
	check(t, os.Chmod(data, 0o700))
	host(t, data, `git init -q mirror; cd mirror; echo text >file; git add file
		git -c user.name=a -c user.email=a@example.com commit -qm first; git clone -q --shared . ../work`)
	sb := open(t, Options{Hide: []string{data}}, Spec{Workspace: data + "/work", Mounts: []string{data + "/mirror/.git/objects"}})
	equal(t, sh(t, sb, "echo more >>file; git commit -qam second; git log --format=%s"), "second\nfirst")
	equal(t, sh(t, sb, `ls -A "$1"/mirror/.git`, data), "objects")
}

func TestHostToolsWork(t *testing.T) {
	t.Parallel()
	workspace := t.TempDir()
	for name, content := range map[string]string{
		"go.mod":       "module example\n",
		"sum/sum.go":   "package sum\nfunc Sum(a, b int) int { return a + b }\n",
		"main.c":       "#include <stdio.h>\nint main() { puts(\"from c\"); }\n",
		"package.json": `{"scripts": {"test": "node -p \"'from ' + os.userInfo().username\""}}`,
	} {
		write(t, workspace+"/"+name, content, 0o644)
	}
	out := sh(t, open(t, Options{}, Spec{Workspace: workspace}), "go build ./sum; gcc main.c -o /tmp/a; /tmp/a; npm test --silent")
	equal(t, strings.HasPrefix(out, "from c\n") && strings.Contains(out, "from agent"), true)
}
