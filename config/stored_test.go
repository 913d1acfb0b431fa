package config

import (
	"os"
	"path/filepath"
	"strings"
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

func TestStoringLosesNothingThatWasInTheFolder(t *testing.T) {
	dir := t.TempDir()
	const before = "\ufeff# Mine\r\nexport OTHER = 'o'\r\nKEY=old\r\nSLUICE_APP_ID=3\r\nSAME=s"
	for name, text := range map[string]string{storedSecrets: before, storedKey: "older pem"} {
		if err := WritePrivateFile(filepath.Join(dir, name), text); err != nil {
			t.Fatal(err)
		}
	}
	data := "SLUICE_DATA_DIR=" + dir
	first := mustLoad(t, "", data)
	for range 2 { // An interrupted set-up stores again.
		if err := first.Store(Setup{AppID: 7, PrivateKey: "pem", Agent: "claude", Variables: map[string]string{"KEY": "new", "SAME": "s"}}); err != nil {
			t.Fatal(err)
		}
	}
	kept, _, _ := strings.Cut(readFile(t, filepath.Join(dir, storedSecrets)), "KEY=new")
	equal(t, "# Mine\nexport OTHER = 'o'\n# Before sluice setup: KEY=old\n# Before sluice setup: SLUICE_APP_ID=3\n", kept)
	equal(t, "older pem", readFile(t, filepath.Join(dir, "app.pem.before-7")))
	s := mustLoad(t, "", data, "SAME=s")
	equal(t, []any{int64(7), "pem", "o", "new", 0}, []any{s.AppID, string(s.PrivateKey), s.Getenv("OTHER"), s.Getenv("KEY"), len(s.Overridden)})
	equal(t, []string{"KEY in the environment differs from the one in " + dir + "/secrets.env, and wins: unset it to use the stored one"},
		mustLoad(t, "", data, "KEY=old").Overridden)
}
