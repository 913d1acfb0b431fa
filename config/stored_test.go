package config

import (
	"os"
	"path/filepath"
	"testing"

	"sluice/workflow"
)

func storedIn(t *testing.T, setup Setup, environ ...string) (variable, dir string) {
	t.Helper()
	dir = t.TempDir()
	if err := mustLoad(t, "", append(environ, "SLUICE_DATA_DIR="+dir)...).Store(setup); err != nil {
		t.Fatal(err)
	}
	return "SLUICE_DATA_DIR=" + dir, dir
}

func TestWhatSetupStoredRanksLast(t *testing.T) {
	data, _ := storedIn(t, Setup{AppID: 7, PrivateKey: "pem", WebhookSecret: "s=1", Agent: "codex", USD: 7.5, Tokens: 900, Variables: map[string]string{"KEY": "k"}},
		"SLUICE_GITHUB_URL=https://acme.ghe.com")
	s := mustLoad(t, "", data, "KEY=")
	equal(t, []any{int64(7), "pem", "s=1", "codex", "k", true, "https://api.acme.ghe.com"},
		[]any{s.AppID, string(s.PrivateKey), s.WebhookSecret, s.Agent, s.Getenv("KEY"), s.Poll, s.APIURL})

	s = mustLoad(t, "{agent: gemini, appId: 7, defaults: {queue: a}}", data, "KEY=newer", "SLUICE_INTAKE=webhook", "SLUICE_PRIVATE_KEY=other")
	equal(t, []any{"other", "s=1", "gemini", "newer", false}, []any{string(s.PrivateKey), s.WebhookSecret, s.Agent, s.Getenv("KEY"), s.Poll})
	equal(t, workflow.Budget{USD: 7.5, Tokens: 900}, s.Defaults.Budget)

	s = mustLoad(t, "", data, "SLUICE_APP_ID=8")
	equal(t, []string{"", "", "", "https://github.com"}, []string{string(s.PrivateKey), s.WebhookSecret, s.Getenv("KEY"), s.GitHubURL})
}

func TestTheStoredFilesMayBeEdited(t *testing.T) {
	data, dir := storedIn(t, Setup{AppID: 7, Agent: "claude", PublicURL: "https://sluice.example.com"}, "SLUICE_GITHUB_API_URL=https://api.example.com")
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write(storedSettings, readFile(t, filepath.Join(dir, storedSettings))+"defaults: {maxConcurrency: 2, queue: a}\n")
	write(storedSecrets, "# a comment\r\n\r\n KEY = \"k\"\r\n")
	s := mustLoad(t, "defaults: {queue: b}", data)
	equal(t, []any{"k", false, "https://sluice.example.com", "https://api.example.com/graphql", 2, "b"},
		[]any{s.Getenv("KEY"), s.Poll, s.PublicURL, s.GraphQLURL, s.Defaults.MaxConcurrency, s.Defaults.Queue})

	write(storedSettings, "wokers: 1")
	_, err := LoadServer("", []string{data})
	mentions(t, err, "server.yml:1: `wokers`")
	write(storedSecrets, "A=b\nhunter2")
	_, err = LoadServer("", []string{data})
	mentions(t, err, "secrets.env:2", "NAME=value")
}
