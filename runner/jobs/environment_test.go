package jobs_test

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
)

const registryCredential = "Bearer registry-0c5e71d9"

// privateRegistry serves files to those who have the credential. In them, SELF stands for its address.
func privateRegistry(t *testing.T, contents rig.Files) rig.Object {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch content, found := contents[r.URL.Path]; {
		case r.Header.Get("Authorization") != registryCredential:
			w.WriteHeader(http.StatusUnauthorized)
		case !found:
			w.WriteHeader(http.StatusNotFound)
		case strings.HasPrefix(content, "{"):
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, strings.ReplaceAll(content, "SELF", "http://"+r.Host))
		default:
			fmt.Fprint(w, content)
		}
	}))
	t.Cleanup(server.Close)
	return rig.Object{"url": server.URL, "authorizationEnv": "REGISTRY_AUTHORIZATION", "repos": []string{"demo/calc"}}
}

func npmRegistry(t *testing.T) rig.Object {
	packed := rig.Tarball(t, rig.Files{"package/package.json": `{"name": "answer", "version": "1.0.0"}`, "package/index.js": "module.exports = 42"})
	return privateRegistry(t, rig.Files{"/answer.tgz": packed, "/answer": `{"name": "answer", "dist-tags": {"latest": "1.0.0"},
		"versions": {"1.0.0": {"name": "answer", "version": "1.0.0", "dist": {"tarball": "SELF/answer.tgz"}}}}`})
}

// goRegistry also returns the module's lines for go.sum.
func goRegistry(t *testing.T) (registry rig.Object, sums string) {
	const module = "module answer.test/answer\n"
	contents := rig.Files{"answer.test/answer@v1.0.0/go.mod": module, "answer.test/answer@v1.0.0/answer.go": "package answer\n\nconst It = 42\n"}
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for name, content := range contents {
		file, err := archive.Create(name)
		expect.NoError(t, err)
		fmt.Fprint(file, content)
	}
	expect.NoError(t, archive.Close())
	sum := func(contents rig.Files) string {
		list := sha256.New()
		for _, name := range slices.Sorted(maps.Keys(contents)) {
			fmt.Fprintf(list, "%x  %s\n", sha256.Sum256([]byte(contents[name])), name)
		}
		return "h1:" + base64.StdEncoding.EncodeToString(list.Sum(nil))
	}
	const at = "/answer.test/answer/@v/v1.0.0"
	return privateRegistry(t, rig.Files{at + ".info": `{"Version": "v1.0.0"}`, at + ".mod": module, at + ".zip": packed.String()}),
		fmt.Sprintf("answer.test/answer v1.0.0 %s\nanswer.test/answer v1.0.0/go.mod %s\n", sum(contents), sum(rig.Files{"go.mod": module}))
}

func TestSetupInstallsFromPrivateRegistriesAndTheTaskRunsTheTests(t *testing.T) {
	modules, sums := goRegistry(t)
	w := rig.Start(t, rig.Options{
		Env:      []string{"REGISTRY_AUTHORIZATION=" + registryCredential},
		Settings: rig.Object{"registries": rig.Object{"npm": npmRegistry(t), "go.modules": modules}},
		Files: rig.Files{
			".github/sluice.yml": "setup: sh -e setup.sh\n",
			"setup.sh": `npm install --registry "$SLUICE_REGISTRY_NPM"
				GOPROXY=$SLUICE_REGISTRY_GO_MODULES GOSUMDB=off go mod download
				echo start > "$HOME/set-up-on"; env > "$HOME/setup-env"`,
			".npmrc":       "audit=false\nfund=false\nupdate-notifier=false\n",
			"package.json": `{"dependencies": {"answer": "1.0.0"}, "scripts": {"test": "node -p \"'npm says ' + require('answer')\""}}`,
			"go.mod":       "module calc\n\ngo 1.21\n\nrequire answer.test/answer v1.0.0\n",
			"go.sum":       sums,
			// With no standard package, since the task's empty cache would have to compile it.
			"check.go": "package main\n\nimport \"answer.test/answer\"\n\nfunc main() { println(\"go says\", answer.It) }\n",
		},
	})
	git := w.Clone()
	issue := w.Submit(`
tasks:
  - {id: 1, title: Change the setup, prompt: "@sh echo 'echo changed > $HOME/set-up-on' >> setup.sh"}
  - id: 2
    dependencies: [1]
    run: |
      GOPROXY=off go run -gcflags='all=-N -l' . 2> results
      npm test >> results
      cat $HOME/set-up-on > set-up-on
      env | cat - $HOME/setup-env package-lock.json > seen`)
	expect.Equal(t, "the delivery's diff", w.Files(w.Delivered(issue)), []string{"results", "seen", "set-up-on", "setup.sh"})
	expect.Has(t, "the results", git.Show(rig.IntegrationBranch(issue), "results"), "go says 42", "npm says 42")
	expect.Equal(t, "the commit that setup ran on", git.Show(rig.IntegrationBranch(issue), "set-up-on"), "start")
	expect.Lacks(t, "what the task saw", git.Show(rig.IntegrationBranch(issue), "seen")+w.Log(w.AwaitCheck(w.Pull(issue, 2), "Accepted")), "registry-0c5e71d9")
}

func TestAnNpmLockFileLosesTheLoopbackAddressAndStillInstalls(t *testing.T) {
	w := rig.Start(t, rig.Options{
		Env:      []string{"REGISTRY_AUTHORIZATION=" + registryCredential},
		Settings: rig.Object{"registries": rig.Object{"npm": npmRegistry(t)}},
		Files:    rig.Files{"web/package.json": "{}", "web/.npmrc": "registry=${SLUICE_REGISTRY_NPM}/\naudit=false\nfund=false\n", ".gitignore": "node_modules\n"},
	})
	issue := w.Submit(`
tasks:
  - {id: 1, run: "cd web; npm install answer; cp package-lock.json as-written.json"}
  - {id: 2, dependencies: [1], run: "cd web; npm ci; node -p 'require(\"answer\")' > got"}`)
	w.Delivered(issue)
	git, branch := w.Clone(), rig.IntegrationBranch(issue)
	const source = ",\n" + `      "resolved": "http://127.0.0.1:61000/registry-npm/answer.tgz"`
	written := git.Show(branch, "web/as-written.json")
	expect.Has(t, "what npm wrote", written, source)
	expect.Equal(t, "the lock file", git.Show(branch, "web/package-lock.json"), strings.Replace(written, source, "", 1))
	expect.Equal(t, "what it installs", git.Show(branch, "web/got"), "42")
}

func titled(start string) func(rig.Check) bool {
	return func(check rig.Check) bool { return strings.HasPrefix(check.Title, start) }
}

func TestAFailureHoldsKeepsTheWorkAndCanBeContinued(t *testing.T) {
	w := rig.Start(t, rig.Options{Cues: true})
	git := w.Clone()
	// Each task fails or hangs until it has made its file, and no longer. A command that hangs
	// starts again without its file.
	const hang = "@sh touch agent-slow\n@hang"
	issue := w.Submit(fmt.Sprintf(`
tasks:
  - {id: 1, title: Fail, prompt: "@sh test -e agent-failed || { touch agent-failed; echo No paint$((1+1)); exit 1; }"}
  - {id: 2, title: Hang, prompt: %q, timeout: 3s}
  - {id: 3, run: "test -e command-failed || { touch command-failed; echo No brush$((1+1)); exit 3; }"}
  - {id: 4, run: "test ! -e command-slow; touch command-slow; %s", timeout: 3s}
  - {id: 5, run: cat agent-* command-* > all, dependencies: [1, 2, 3, 4]}`, hang, rig.OnCue("command-slow")))
	for _, c := range []struct {
		pull                int
		reason, cause, file string
	}{
		{w.Pull(issue, 1), "agent-failed", "No paint2", "agent-failed"},
		{w.Pull(issue, 3), "check-failed", "No brush2", "command-failed"},
		{w.Pull(issue, 2), "timeout", "3s", "agent-slow"},
		{w.Pull(issue, 4), "timeout", "3s", "command-slow"},
	} {
		held := w.Outlast(c.pull, rig.Check{}, "/continue\n"+hang, func(check rig.Check) bool {
			return check.Title == "On hold: "+c.reason && w.Files(c.pull) != nil
		})
		expect.Equal(t, "a hold's conclusion", held.Conclusion, "failure")
		w.AwaitComment(c.pull, "@writer", c.reason, c.cause, "/continue")
		expect.Equal(t, "the work that was kept", w.Files(c.pull), []string{c.file})
		expect.Equal(t, "the downstream task's pull request", w.FindPull(issue, 5), 0)
		w.Cues.Give(c.file)
		w.Command(c.pull, "/continue")
		w.Outlast(c.pull, held, "/continue", titled("Accepted"))
	}
	w.Delivered(issue)
	expect.Equal(t, "the delivered files", git.Paths(rig.IntegrationBranch(issue)),
		[]string{"README.md", "agent-failed", "agent-slow", "all", "command-failed", "command-slow"})
}

func TestASetupThatFailsOrHangsHoldsAndCanBeContinued(t *testing.T) {
	var script atomic.Value
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, script.Load()) }))
	t.Cleanup(registry.Close)
	w := rig.Start(t, rig.Options{
		Settings: rig.Object{"registries": rig.Object{"scripts": rig.Object{"url": registry.URL, "repos": []string{"demo/calc"}}}},
		Files:    rig.Files{".github/sluice.yml": "setup: curl -fsS $SLUICE_REGISTRY_SCRIPTS/next > got.sh; sh -e got.sh\n"},
	})
	script.Store("touch half-installed; echo No mirror$((1+1)); exit 1")
	issue := w.Submit("tasks: [{id: 1, run: ls *installed > seen, timeout: 2s}]")
	pull := w.Delivery(issue)
	held := w.Outlast(pull, rig.Check{}, "/continue", func(check rig.Check) bool { return !strings.Contains(check.Summary, "`timeout` of") })
	expect.Equal(t, "the hold", held.Title, "On hold: environment-unavailable")
	notice := w.AwaitComment(pull, "environment-unavailable", "`setup`", "No mirror2")

	script.Store("touch slowly-installed; echo Hanging$((1+1)); sleep 600")
	w.Command(pull, "/continue")
	held = w.Outlast(pull, held, "/continue", func(check rig.Check) bool { return strings.Contains(w.Log(check), "Hanging2") })
	w.AwaitCommentAfter(pull, notice.ID, "`setup`", "`timeout` of 2s")

	script.Store("touch installed")
	w.Command(pull, "/continue")
	w.Outlast(pull, held, "/continue", titled("Accepted"))
	expect.Equal(t, "the diff", w.Files(w.Delivered(issue)), []string{"seen"})
	expect.Equal(t, "what was installed", w.Clone().Show(rig.IntegrationBranch(issue), "seen"), "installed")
}

func TestARefusedHostIsNamedOnTheCard(t *testing.T) {
	host := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a task reached a host that is not allowed") }))
	t.Cleanup(host.Close)
	w := rig.Start(t, rig.Options{})
	issue := w.Submit("tasks: [{id: 1, run: NO_PROXY= no_proxy= git ls-remote " + host.URL + " || touch refused}]")
	expect.Has(t, "the card", w.Card(w.Delivered(issue)), "Hosts that it was refused: `127.0.0.1", "allowHosts")
}
