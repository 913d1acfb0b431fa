package sandbox

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/runner/filetree"
)

// prepared gives the folders of a sandbox in which a script has run.
func prepared(t *testing.T, script string) Under {
	t.Helper()
	under := Under{Workspace: t.TempDir(), Home: t.TempDir()}
	sh(t, open(t, Options{}, Spec{Workspace: under.Workspace, Home: under.Home}), script)
	return under
}

func TestViewsArePrivate(t *testing.T) {
	t.Parallel()
	under := prepared(t, "mkdir -p deps/a deps/b ~/cache; echo setup | tee deps/a/file deps/b/file gone tool ~/cache/file; chmod 555 ~/cache")
	parent := t.TempDir()
	spec := Spec{Workspace: filepath.Dir(write(t, parent+"/a, b:c/tool", "checkout\n", 0o600)), Home: t.TempDir(), Under: under}
	sb := open(t, Options{}, spec)
	sh(t, sb, "echo task >>deps/a/file; chmod 700 deps/a/file ~/cache; rm -r gone deps/b ~/cache; mkdir deps/b")
	const look = "cat tool deps/*/file; ls . ~"
	const changed = "checkout\nsetup\ntask\n.:\ndeps\ntool\n\n/task/home:"
	equal(t, sh(t, sb, look), changed)
	equal(t, sh(t, open(t, Options{}, Spec{Under: under}), look), "setup\nsetup\nsetup\n.:\ndeps\ngone\ntool\n\n/task/home:\ncache")

	content, err := os.ReadFile(spec.Workspace + "/deps/a/file")
	check(t, err)
	equal(t, string(content), "setup\ntask\n")
	whiteout, err := os.Lstat(spec.Workspace + "/gone")
	check(t, err)
	equal(t, whiteout.Mode()&fs.ModeCharDevice != 0, true)
	siblings, err := os.ReadDir(parent)
	check(t, err)
	equal(t, len(siblings), 1)

	spec.ReadOnly = true
	reader := open(t, Options{}, spec)
	equal(t, sh(t, reader, look+"; touch ~/note"), changed)
	denied(t, reader, "touch deps/a/file")

	write(t, spec.Workspace+"/deps/c/file", "Sluice\n", 0o600)
	equal(t, sh(t, sb, "echo task >>deps/c/file; cat deps/c/file"), "Sluice\ntask")
}

func TestCommandsOverlapInAView(t *testing.T) {
	sb := open(t, Options{}, Spec{Under: Under{Workspace: prepared(t, "touch first second").Workspace}})
	first := start(t.Context(), t, sb, "echo ready; until test -e ~/go; do sleep 0.01; done; echo 1 >>first")
	sh(t, sb, "echo 2 >>second; touch ~/go")
	check(t, <-first)
	equal(t, sh(t, sb, "cat first second"), "1\n2")
}

func TestATaskCanMoveTheFilesOfALowerLayerThatItOwns(t *testing.T) {
	under := t.TempDir()
	write(t, under+"/deps/file", "", 0o600)
	sb := open(t, Options{}, Spec{Under: Under{Workspace: under}})
	check(t, sb.runtime.chownAll(under, sb.uid))
	equal(t, sh(t, sb, "mv deps/file .; ls"), "deps\nfile")
}

func TestWithoutOverlays(t *testing.T) {
	bin, dir := t.TempDir(), t.TempDir()
	bwrap := open(t, Options{}, Spec{}).runtime.bwrap
	refused := func(opts Options, cause string) {
		s := open(t, opts, Spec{}).runtime
		equal(t, s.Overlays(), false)
		_, err := s.Open(Spec{Workspace: dir, Home: dir, Under: Under{Home: bin}})
		mentions(t, err, cause)
	}
	refused(Options{Off: true}, "is off")
	refused(Options{Copies: true}, "copyOnWrite")
	refused(Options{Dir: dir + "/missing"}, "no such file")
	write(t, bin+"/bwrap", "#!/bin/sh\ncase $* in *--overlay*) echo Unknown option >&2; exit 1; esac\nexec "+bwrap+` "$@"`, 0o755)
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	refused(Options{}, "Unknown option")
}

func TestQuickCommandOnlyReads(t *testing.T) {
	for _, under := range []Under{{}, prepared(t, "true")} {
		sb := open(t, Options{}, Spec{Under: under})
		sh(t, sb, "echo text >file")
		added := write(t, sb.spec.Workspace+"/added", "", 0o644)
		check(t, sb.Run(t.Context(), Command{Args: shell("grep text file; if touch file || touch ~/file; then exit 1; fi"), Quick: true}))
		info, err := os.Stat(added)
		check(t, err)
		equal(t, int(filetree.Stat(info).Uid), os.Geteuid())
	}
}

func TestGitIsRedirected(t *testing.T) {
	data := t.TempDir()
	host(t, data, `git init -qb main .; git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m first
		git clone -q --bare . o/r.git; git -C o/r.git update-server-info`)
	bothModes(t, func(t *testing.T, opts Options) {
		sb := open(t, opts, Spec{
			Services:  map[string]http.Handler{"github": http.FileServer(http.Dir(data))},
			Redirects: map[string]string{"git@github.invalid:o/r": "github/o/r", "https://github.invalid/it's a=b/": "github/o/"},
		})
		for _, remote := range []string{"git@github.invalid:o/r.git", "https://github.invalid/it's a=b/r.git", InsideURL("github") + "/o/r.git"} {
			equal(t, strings.HasSuffix(sh(t, sb, `git ls-remote "$1" main`, remote), "refs/heads/main"), true)
		}
	})
}
