package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sluice/app/install"
	"sluice/rig"
	"sluice/rig/expect"
)

// agentRegistry returns the variable that points npm at a loopback registry. That holds only the
// pinned release of one agent, whose program says who it is and fails.
func agentRegistry(t *testing.T, name, program string) string {
	pinned, _ := install.Lookup(name)
	pkg := strings.TrimSuffix(pinned.Packages[0], "@"+pinned.Version())
	fields := fmt.Sprintf(`"name":%q,"version":%q,"bin":{%q:"main.js"},"scripts":{"postinstall":"exit 1"}`, pkg, pinned.Version(), program)
	packed := rig.Tarball(t, rig.Files{"package/package.json": "{" + fields + "}",
		"package/main.js": "#!/usr/bin/env node\nconsole.error('The installed one.'); process.exit(3)"})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/" + pkg:
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"name":%q,"versions":{%q:{%s,"dist":{"tarball":"http://%s/agent.tgz"}}}}`, pkg, pinned.Version(), fields, r.Host)
		case "/agent.tgz":
			fmt.Fprint(w, packed)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return "npm_config_registry=" + server.URL
}

// oldNode is a folder with a Node.js that only knows its version.
func oldNode(t *testing.T) string {
	return filepath.Dir(rig.TempFile(t, "node", "#!/bin/sh\necho v20.1.0"))
}

func TestAnInstalledAgentIsTheOneThatTasksRun(t *testing.T) {
	w := rig.Start(t, rig.Options{NoApp: true, Env: []string{
		pathWithNode(t), agentRegistry(t, "gemini", "gemini"), "GEMINI_API_KEY=key", "GOOGLE_GEMINI_BASE_URL=http://" + rig.FreeAddress(t),
	}})
	run := func(status int, env string, args ...string) string {
		t.Helper()
		return exits(t, status, append(slices.Clip(w.Env), env), args...)
	}
	expect.Has(t, "an unknown name", run(1, "", "agents", "install", "gemeni"), "claude, codex, gemini, opencode")
	expect.Has(t, "an old Node.js", run(1, pathWithNode(t, oldNode(t)), "agents", "install", "gemini"), "v20.1.0", "version 22 or later")
	expect.Has(t, "a package that npm can't get", run(1, "", "agents", "install", "claude"), "cannot install claude", "404")
	expect.Has(t, "installing", run(0, "", "agents", "install", "Gemini"), "Installing @google/gemini-cli@", "is installed in")
	expect.Lacks(t, "installing again", run(0, "", "agents", "install", "gemini"), "Installing")
	folders, _ := os.ReadDir(filepath.Join(w.Dir, "data", "agents"))
	expect.Equal(t, "the folders, with none left by the failure", len(folders), 1)
	if data, err := os.Stat(filepath.Join(w.Dir, "data")); err != nil || data.Mode().Perm() != 0o700 {
		t.Errorf("the data folder is open to others: %v, %v", data, err)
	}

	w.Serve()
	issue := w.Submit("tasks: [{id: 1, prompt: Go., agent: gemini}]")
	w.AwaitComment(w.Delivery(issue), "The installed one.")

	broken := "SLUICE_AGENT=gemini"
	expect.Has(t, "the doctor", run(1, broken, "doctor"), "The installed one.", "sluice agents install gemini")
	w.Env = append(w.Env, pathWithNode(t, oldNode(t)))
	expect.Has(t, "the doctor, with an old Node.js", run(1, broken, "doctor"), "v20.1.0", "version 22 or later")
}
