package jobs_test

import (
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
)

func TestAWorkspaceIsWhatADevelopersCloneWouldBe(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{
		".github/sluice.yml": "setup: git config team.style tabs && git config --global user.name Builder\n",
		".gitattributes":     "*.cmd text eol=crlf\nNEWS merge=union\n", "build.cmd": "one\ntwo\nthree\n", "NEWS": "old\n",
		"look.sh": `exec > seen.txt
git describe; git branch --show-current; git config team.style; git config user.name
git diff --name-only main origin/release; git diff --name-only release sluice/baseline; git rev-parse origin/HEAD
test "$(git merge-base origin/release HEAD)" = "$(git rev-parse release)"
git fetch -q origin; git log -1 --format=%s origin/side
git push origin HEAD:refs/heads/pushed 2>&1 | head -1
`,
	}})
	git := w.Clone()
	main := git.Git("rev-parse", "HEAD")
	git.Git("tag", "-a", "v1.2.0", "-m", "A release")
	git.Git("push", "-q", "origin", "v1.2.0", "HEAD:refs/heads/side")
	git.Write(rig.Files{"release.txt": ""})
	git.CommitTo("release")

	issue := w.Submit(`
baseRef: release
tasks:
  - {id: 1, run: 'test $(grep -c "$(printf "\r")" build.cmd) = 3; sed -i s/two/2/ build.cmd; echo first >> NEWS'}
  - {id: 2, run: echo second >> NEWS}
  - {id: 3, title: Look, dependencies: [1, 2], run: sh -e look.sh}`)
	w.Delivered(issue)
	seen := strings.Split(git.Show(rig.IntegrationBranch(issue), "seen.txt"), "\n")
	expect.Has(t, "git describe", seen[0], "v1.2.0-")
	expect.Equal(t, "what git told the task", seen[1:], []string{
		rig.RunBranch(issue, "t3-look"), "tabs", "Builder", "release.txt", "NEWS", "build.cmd", main, "Initial commit",
		"remote: Sluice: nothing can be pushed from here. Leave your changes in the working tree.",
	})
	expect.Equal(t, "the lines that changed", git.Git("diff", "--numstat", "origin/release", "origin/"+rig.IntegrationBranch(issue), "--", "build.cmd", "NEWS"),
		"2\t0\tNEWS\n1\t1\tbuild.cmd")
	expect.Equal(t, "branches for conflicts, or of the task's own", append(git.Branches(rig.RunBranch(issue, "conflict")), git.Branches("pushed")...), nil)
}

const lfsAttributes = "*.wav filter=lfs diff=lfs merge=lfs -text\n"

func pointerTo(content string) string {
	return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize %d", sha256.Sum256([]byte(content)), len(content))
}

func TestLargeFilesAreRealInsideAndPointersOutside(t *testing.T) {
	w, elsewhere := rig.Start(t, rig.Options{}), rig.NewRecorder(t)
	w.MainRepo().SetPrivate(true)
	git := w.MainRepo().CloneWithLFS("writer")
	git.Write(rig.Files{".gitattributes": lfsAttributes, "sound.wav": "first take"})
	git.CommitTo("main")
	git.Write(rig.Files{"sound.wav": "second take"})
	git.CommitTo("main")

	issue := w.Submit(fmt.Sprintf(`
tasks:
  - id: 1
    run: |
      test -z "$(git status --porcelain)"; git lfs ls-files -n > listed.txt
      git cat-file --filters main~:sound.wav > new.wav; echo , edited >> sound.wav
  - {id: 2, dependencies: [1], run: 'printf "[lfs]\nurl = http://%s/\n" > .lfsconfig; echo third > third.wav'}
  - {id: 3, dependencies: [2], autoAccepted: none, run: "true"}
  - {id: 4, dependencies: [3], run: rm .lfsconfig; cat new.wav sound.wav third.wav > all.txt}`, elsewhere.Address))
	gate, _ := w.AtGate(issue, 3)
	expect.NoError(t, os.RemoveAll(filepath.Join(w.Dir, "data", "git"))) // so the next task's files come from GitHub
	w.Command(gate, "/accept")
	w.Delivered(issue)

	branch := rig.IntegrationBranch(issue)
	expect.Equal(t, "what the last task read", git.Show(branch, "all.txt"), "first takesecond take, edited\nthird")
	expect.Equal(t, "what git-lfs listed inside", git.Show(branch, "listed.txt"), "sound.wav")
	expect.Equal(t, "a new file's blob", git.Show(branch, "third.wav"), pointerTo("third\n"))
	fresh := w.MainRepo().CloneWithLFS("reader")
	fresh.Switch(branch)
	expect.Equal(t, "the file in a new clone", string(expect.Must[[]byte](t)(os.ReadFile(filepath.Join(fresh.Dir, "sound.wav")))), "second take, edited\n")
	expect.Equal(t, "the requests to the server that .lfsconfig names", elsewhere.Requests(), nil)
}

func TestAConflictInALargeFileIsARealMerge(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{".gitattributes": lfsAttributes, ".puppet/default.sh": "sh $(ls how-* | head -1)"}})
	conflict := func(how string) int {
		return w.Submit(fmt.Sprintf(`
queue: none
tasks:
  - {id: 1, run: echo ours > s.wav; echo '%s' > how-to}
  - {id: 2, run: echo theirs > s.wav}
  - {id: 3, dependencies: [1, 2], run: cp s.wav heard.txt}`, how))
	}
	both := conflict("git checkout --ours s.wav; mv s.wav /tmp; git checkout --theirs s.wav; sort -o s.wav s.wav /tmp/s.wav")
	marked := conflict("echo >> s.wav; git add s.wav || true")
	expect.Equal(t, "both sides", w.Clone().FileOf(w.Delivered(both), "heard.txt"), "ours\ntheirs")
	w.AwaitStatus(marked, "merge-conflict")
}

func TestALargeFileThatIsMissingOrHoldsASecretHolds(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{".gitattributes": lfsAttributes, "lost.wav": pointerTo("lost") + "\n"}})
	issue := w.Submit(fmt.Sprintf("tasks: [{id: 1, title: Work, prompt: '@sh cp lost.wav copy.txt; echo %s | tr A-Za-z N-ZA-Mn-za-m > key.wav'}]", rot13(w.GitHub.WebhookSecret)))
	pull := w.Delivery(issue)
	w.AwaitComment(pull, "environment-unavailable", "`lost.wav`", "git lfs push")
	git := w.MainRepo().Clone("writer")
	git.Git("config", "filter.lfs.process", "git-lfs filter-process")
	git.Write(rig.Files{"again.wav": "lost"})
	git.Git("add", "again.wav")
	git.Git("lfs", "push", "--object-id", "origin", fmt.Sprintf("%x", sha256.Sum256([]byte("lost"))))
	w.Command(pull, "/continue")
	w.AwaitComment(pull, "push-refused", "one of this server's secrets")

	expect.NoError(t, os.RemoveAll(filepath.Join(w.Dir, "data", "git"))) // the withheld file is in storage too
	w.Command(pull, "/continue\n@sh wc -c < key.wav > key.txt; rm key.wav")
	w.Delivered(issue)
	expect.Equal(t, "the content that was uploaded late", git.FileOf(pull, "copy.txt"), "lost")
	expect.Equal(t, "the size of the withheld file", git.FileOf(pull, "key.txt"), fmt.Sprint(len(w.GitHub.WebhookSecret)+1))
}

func rot13(text string) string {
	return strings.Map(func(r rune) rune {
		for _, first := range "aA" {
			if r >= first && r < first+26 {
				return first + (r-first+13)%26
			}
		}
		return r
	}, text)
}

// otherHost serves one repository, as a host that is not GitHub.
func otherHost(t *testing.T) (address, commit string) {
	dir := t.TempDir()
	commit = strings.TrimSpace(rig.Shell(t, dir, nil, "git init -q; echo far > file; git add .; git -c user.name=T -c user.email=t@example.com commit -qm Far; git rev-parse HEAD"))
	return serveElsewhere(t, &cgi.Handler{Path: expect.Must[string](t)(exec.LookPath("git")), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"}}), commit
}

// serveElsewhere listens on a loopback address that a sandbox does not take for its own, and so gives to its proxy.
func serveElsewhere(t *testing.T, handler http.Handler) (address string) {
	server := httptest.NewUnstartedServer(handler)
	expect.NoError(t, server.Listener.Close())
	server.Listener = expect.Must[net.Listener](t)(net.Listen("tcp", "127.0.0.2:0"))
	server.Start()
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func addSubmodule(git rig.Clone, path, url, commit string) {
	git.Git("config", "-f", ".gitmodules", "submodule."+path+".path", path)
	git.Git("config", "-f", ".gitmodules", "submodule."+path+".url", url)
	git.Git("update-index", "--add", "--cacheinfo", "160000,"+commit+","+path)
	expect.NoError(git.T.(*testing.T), os.MkdirAll(filepath.Join(git.Dir, path), 0o755))
}

func headOf(repo rig.Repo) string {
	return repo.Do(http.MethodGet, "/commits/main", nil).Get("sha").Str
}

func TestSubmodulesAreCheckedOutMovedAndAdded(t *testing.T) {
	far, farCommit := otherHost(t)
	w := rig.Start(t, rig.Options{Settings: rig.Object{"sandbox": rig.Object{"privateHosts": []string{far}}}})
	lib, nested, extra := w.PublicRepo("lib", rig.Files{"file": "one\n"}), w.PublicRepo("nested", rig.Files{"file": "deep\n"}), w.PublicRepo("extra", rig.Files{"file": "extra\n"})
	upstream, git := lib.Clone("admin"), w.Clone()
	addSubmodule(upstream, "nested", "git@127.0.0.1:demo/nested.git", headOf(nested))
	addSubmodule(git, "vendor/lib", lib.CloneURL, upstream.CommitTo("main"))
	addSubmodule(git, "far", "http://"+far+"/.git", farCommit)
	git.CommitTo("main")
	upstream.Write(rig.Files{"file": "two\n"})
	newer := upstream.CommitTo("main")

	issue := w.Submit(`
tasks:
  - id: 1
    run: |
      cat vendor/lib/file vendor/lib/nested/file far/file > first.txt; test -z "$(git status --porcelain -- vendor far)"
      git -C vendor/lib fetch -q; git -C vendor/lib checkout -q origin/main; touch far/built
      git submodule add -q ../extra.git extra
  - {id: 2, dependencies: [1], run: cat vendor/lib/file extra/file far/file > second.txt}
  - {id: 3, dependencies: [2], run: echo edit > vendor/lib/file; git -C extra commit -qm Mine --allow-empty; touch kept}`)
	last, _ := w.AtGate(issue, 3)
	expect.Has(t, "the card", w.Card(last), "Not delivered", "`vendor/lib/file`", "`extra/`", "inside a submodule")
	expect.Equal(t, "the last task's result", w.Files(last), []string{"kept"})
	w.Command(last, "/accept")
	w.Delivered(issue)
	branch := rig.IntegrationBranch(issue)
	expect.Equal(t, "what the first task read", git.Show(branch, "first.txt"), "one\ndeep\nfar")
	expect.Equal(t, "what the second task read", git.Show(branch, "second.txt"), "two\nextra\nfar")
	expect.Equal(t, "the delivered submodules", git.Git("rev-parse", "origin/"+branch+":vendor/lib", "origin/"+branch+":extra"), newer+"\n"+headOf(extra))
}

func TestAPrivateSubmoduleIsForThoseWhoMayReadIt(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	named, unnamed := w.PrivateRepo("named", rig.Files{"file": "private\n"}), w.PrivateRepo("unnamed", rig.Files{"file": "off limits\n"})
	unnamed.AddCollaborator("writer", "pull")
	git := w.Clone()
	addSubmodule(git, "lib", "../named.git", headOf(named))
	git.CommitTo("main")

	issue := w.Submit(fmt.Sprintf(`
tasks:
  - id: 1
    run: |
      cp lib/file seen.txt; if git ls-remote "$(git remote get-url origin | sed s/calc/unnamed/)"; then exit 1; fi
      printf '[submodule "more"]\npath = more\nurl = ../unnamed\n' >> .gitmodules; git update-index --add --cacheinfo 160000,%s,more
  - {id: 2, dependencies: [1], run: cp more/file leaked.txt}`, headOf(unnamed)))
	first := w.Pull(issue, 1)
	w.AwaitComment(first, "environment-unavailable", "`demo/named` is private, and this one is public")
	w.MainRepo().SetPrivate(true)
	w.Command(first, "/continue")
	w.AwaitComment(first, "environment-unavailable", "writer, who submitted this workflow, cannot read it")
	named.AddCollaborator("writer", "pull")
	w.Command(first, "/continue")
	w.AwaitPull(first, "merged")
	expect.Equal(t, "what the task read", git.FileOf(first, "seen.txt"), "private")
	w.AwaitComment(w.Pull(issue, 2), "environment-unavailable", "`demo/unnamed`", "starting commit does not name it")
}
