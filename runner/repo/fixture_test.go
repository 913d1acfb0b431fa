package repo

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"sluice/runner/lfs"
	"sluice/runner/sandbox"
	"sluice/workflow"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	lfs.Main()
	os.Exit(m.Run())
}

const (
	token = "ghs_thisIsTheTestToken"
	gone  = "<gone>" // as a file's content: remove the file
)

var (
	author = Identity{Name: "sluice[bot]", Email: "bot@example.com"}
	noon   = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)
)

type files = map[string]string

// fixture is a bare repository served over HTTP, with a mirror of it.
type fixture struct {
	*Mirror
	t        *testing.T
	origin   string
	requests atomic.Int64
	// intercept, when set, answers in place of the server, which it is given.
	intercept atomic.Pointer[func(w http.ResponseWriter, r *http.Request, server http.Handler)]
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{t: t, origin: t.TempDir()}
	git(t, f.origin, "", "init", "--bare", "--template=", "--initial-branch=main")
	program, err := exec.LookPath("git")
	check(t, err)
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Dir: f.origin, Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + f.origin, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=app"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.requests.Add(1)
		if _, password, _ := r.BasicAuth(); password != token {
			http.Error(w, "bad credentials: "+password+" "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		} else if intercept := f.intercept.Load(); intercept != nil {
			(*intercept)(w, r, backend)
		} else {
			backend.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	f.Mirror = openMirror(t, t.TempDir(), Remote{URL: server.URL, Token: func(context.Context) (string, error) { return token, nil }})
	return f
}

func openMirror(t *testing.T, dir string, remote Remote) *Mirror {
	store := must(Open(dir, Options{}))(t)
	t.Cleanup(func() { _ = store.Close() })
	return must(store.Mirror(t.Context(), 7, remote))(t)
}

// replica returns an empty mirror of the same remote.
func (f *fixture) replica() *Mirror { return openMirror(f.t, f.t.TempDir(), f.remote) }

// commit makes a commit on the remote, as a person would, and fetches nothing. A content of the
// form "MODE>TEXT" sets the mode.
func (f *fixture) commit(branch string, parent workflow.Commit, changes files) workflow.Commit {
	f.t.Helper()
	return importCommit(f.t, f.origin, branch, parent, changes)
}

// local makes a commit that only the mirror has.
func (f *fixture) local(parent workflow.Commit, changes files) workflow.Commit {
	f.t.Helper()
	return importCommit(f.t, f.dir, "test", parent, changes)
}

func importCommit(t *testing.T, dir, branch string, parent workflow.Commit, changes files) workflow.Commit {
	t.Helper()
	script := "commit refs/heads/" + branch + "\nmark :1\ncommitter Tester <t@example.com> 1700000000 +0000\n" + data(branch)
	if parent != "" {
		script += "from " + string(parent) + "\n"
	}
	for name, content := range changes {
		name = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(name) + `"`
		switch mode, text, _ := strings.Cut(content, ">"); {
		case content == gone:
			script += "D " + name + "\n"
		case mode == "160000":
			script += "M 160000 " + text + " " + name + "\n"
		case mode == "100755" || mode == "120000":
			script += "M " + mode + " inline " + name + "\n" + data(text)
		default:
			script += "M 100644 inline " + name + "\n" + data(content)
		}
	}
	return workflow.Commit(git(t, dir, script+"\nget-mark :1\n", "fast-import", "--quiet", "--force"))
}

func data(text string) string { return "data " + strconv.Itoa(len(text)) + "\n" + text + "\n" }

// filesOf reads a tree back in the form that commit takes.
func (f *fixture) filesOf(tree Tree) files {
	f.t.Helper()
	result := files{}
	for _, entry := range must(f.listTree(f.t.Context(), tree))(f.t) {
		fields := strings.Fields(string(entry))
		mode, content := fields[0], fields[2]
		if !entry.isSubmodule() {
			content = must(f.git("cat-file", "blob", content).output(f.t.Context()))(f.t)
		}
		result[entry.path()] = strings.TrimPrefix(mode+">"+content, "100644>")
	}
	return result
}

func messageOf(t *testing.T, m *Mirror, commit workflow.Commit) string {
	t.Helper()
	return git(t, m.dir, "", "log", "-1", "--format=%B", string(commit))
}

func (f *fixture) branches() map[string]workflow.Commit {
	heads := map[string]workflow.Commit{}
	for line := range strings.Lines(git(f.t, f.origin, "", "for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads")) {
		name, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		heads[name] = workflow.Commit(id)
	}
	return heads
}

// onDisk reads a folder's files, apart from its own .git.
func onDisk(t *testing.T, dir string) files {
	t.Helper()
	result := files{}
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, dir+"/")
		switch {
		case err != nil:
			return err
		case name == ".git":
			return fs.SkipDir
		case entry.Type() == fs.ModeSymlink:
			result[name] = "120000>" + must(os.Readlink(path))(t)
		case entry.Type().IsRegular():
			result[name] = string(must(os.ReadFile(path))(t))
		case !entry.IsDir():
			result[name] = "special"
		}
		return nil
	}))
	return result
}

func git(t *testing.T, dir, stdin string, args ...string) string {
	t.Helper()
	return execute(t, dir, stdin, "git", args...)
}

func sh(t *testing.T, dir, script string) string {
	t.Helper()
	return execute(t, dir, "", "sh", "-ec", script)
}

func execute(t *testing.T, dir, stdin, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(stdin)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "EMAIL=t@example.com", "GIT_AUTHOR_NAME=T", "GIT_COMMITTER_NAME=T"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

func failsWith(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func errorOf[T any](_ T, err error) error { return err }
