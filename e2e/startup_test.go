package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
)

// pathWithout is a PATH with every program that Sluice needs but one. If a script is given, that takes its place.
func pathWithout(t *testing.T, missing, script string) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{"git", "bwrap", "redis-server", "sh", "ls", "sed", "touch"} {
		program, err := exec.LookPath(name)
		switch {
		case err != nil:
		case name != missing:
			err = os.Symlink(program, filepath.Join(dir, name))
		case script != "":
			err = os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o700)
		}
		if err != nil {
			t.Fatalf("%v: run `make tools`", err)
		}
	}
	return "PATH=" + dir
}

const noNamespaces = "echo 'bwrap: No permissions to create new namespace' >&2; exit 1"

func settingsFile(t *testing.T, text string) string { return rig.TempFile(t, "server.yml", text) }

func refusesToStart(t *testing.T, p *rig.Process, words ...string) {
	t.Helper()
	expect.Equal(t, "the exit status", p.Wait(), 1)
	expect.Has(t, "the refusal", p.Output(), words...)
}

func TestWhatIsMissingStopsStartUpWithItsRemedy(t *testing.T) {
	w := rig.Start(t, rig.Options{NoApp: true})
	config := func(text string) string { return "SLUICE_CONFIG=" + settingsFile(t, text) }
	for _, c := range []struct{ env, words []string }{
		{[]string{pathWithout(t, "git", "")}, []string{"git", "install"}},
		{[]string{pathWithout(t, "git", "echo git version 2.30.2")}, []string{"2.30 is too old", "2.39"}},
		{[]string{pathWithout(t, "bwrap", "")}, []string{"bwrap", "apt install bubblewrap"}},
		{[]string{pathWithout(t, "bwrap", noNamespaces)}, []string{"No permissions", "--security-opt", "SLUICE_SANDBOX=off"}},
		{[]string{pathWithout(t, "redis-server", "")}, []string{"redis-server", "install", "REDIS_URL"}},
		{[]string{pathWithout(t, "", ""), config(""), "ANTHROPIC_API_KEY=key"}, []string{"sluice agents install claude"}},
		{[]string{config("agents: {claude: {command: [" + rig.Puppet + "]}}")}, []string{"claude", "set ANTHROPIC_API_KEY"}},
		{[]string{config("agents: {mine: {command: [no-such-agent]}}")}, []string{"mine", "no-such-agent"}},
		{[]string{config("wokers: 2")}, []string{"server.yml:1", "`workers`"}},
		{[]string{"SLUICE_APP_ID=", "SLUICE_PRIVATE_KEY=", "SLUICE_WEBHOOK_SECRET="},
			[]string{"SLUICE_APP_ID", "SLUICE_PRIVATE_KEY_FILE", "SLUICE_WEBHOOK_SECRET", "settings page"}},
		{[]string{"SLUICE_APP_ID=987654"}, []string{"App 987654", "check SLUICE_APP_ID"}},
		{[]string{"REDIS_URL=unix://" + filepath.Join(w.Dir, "absent")}, []string{"Redis", "REDIS_URL"}},
		{[]string{"SLUICE_LISTEN=" + w.GitHub.URL[len("http://"):]}, []string{"already in use", "SLUICE_LISTEN"}},
	} {
		refusesToStart(t, rig.Run(t, slices.Concat(w.Env, c.env), "serve"), c.words...)
	}
	expect.Has(t, "the log", w.Serve(pathWithout(t, "bwrap", ""), "SLUICE_SANDBOX=off").Output(), "the sandbox is off")
}

func TestEachCommandExplainsItself(t *testing.T) {
	t.Parallel()
	for command, words := range map[string][]string{
		"help":     {"demo", "serve", "validate"},
		"demo":     {"--listen", "--empty", "--config", "--no-app", "--info", "--agent", "--repo"},
		"serve":    {"SLUICE_APP_ID", "REDIS_URL", "--config"},
		"validate": {"FILE", "exit status"},
	} {
		args := slices.DeleteFunc([]string{command, "--help"}, func(arg string) bool { return arg == "help" })
		expect.Has(t, "the help of "+command, exits(t, 0, nil, args...), words...)
	}
	refusesToStart(t, rig.Run(t, nil, "dmeo"), "Did you mean", "demo")
	refusesToStart(t, rig.Run(t, nil, "demo", "--novelty"), "--novelty", "sluice demo --help")
	refusesToStart(t, rig.Run(t, nil, "agents", "install"), "claude, codex", "sluice agents install NAME")
	refusesToStart(t, rig.Run(t, nil, "schema", "setings"), "setings", "settings, template")
	refusesToStart(t, rig.Run(t, nil, "validate"), "sluice validate FILE")
	refusesToStart(t, rig.Run(t, nil, "validate", "absent.md"), "absent.md", "no such file")
}
