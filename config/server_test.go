package config

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustLoad(t *testing.T, file string, environ ...string) Server {
	t.Helper()
	s, err := LoadServer(writeFile(t, "server.yml", file), environ)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func mentions(t *testing.T, err error, words ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error about %v", words)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("no %q in:\n%v", word, err)
		}
	}
	if strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a secret shows in:\n%v", err)
	}
}

func TestServerDefaults(t *testing.T) {
	got, err := LoadServer("", []string{"HOME=/home/op", "SLUICE_WORKERS="})
	want := Server{
		GitHubURL: "https://github.com", APIURL: "https://api.github.com", GraphQLURL: "https://api.github.com/graphql",
		Listen: "127.0.0.1:3000", PublicURL: "http://127.0.0.1:3000", DataDir: "/home/op/.local/state/sluice",
		AgentsDir: "/home/op/.local/state/sluice/agents", Web: true, Worker: true, Workers: 8, Agent: "claude", LogLevel: slog.LevelInfo,
		InputWait: 15 * time.Minute, ModelPatience: 15 * time.Minute, PreviewWait: 30 * time.Minute,
		SweepEvery: 10 * time.Second, ReconcileEvery: 10 * time.Minute, KeepLogs: 30 * 24 * time.Hour, CacheSize: 20 << 30,
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(Server{})); diff != "" || err != nil {
		t.Error(err, diff)
	}
}

func TestTheEnvironmentWins(t *testing.T) {
	s := mustLoad(t, `
workers: 2
inputWait: 1s
listen: ":80"
roles: [web, worker]
dataDir: data
agents: {Mine: {command: [prog, "1.10"], state: [.mine], env: {Mixed_Case: no, EMPTY: ""}}}
sandbox: {memory: 1.5GiB, tools: [/opt], copyOnWrite: false, disk: 2G, reserve: 1G}
registries: {npm: {url: "https://npm.example.com/", authorizationEnv: NPM, repos: Acme/Shop}}`,
		"SLUICE_WORKERS=3", "SLUICE_ROLES= Worker,", "SLUICE_SANDBOX=OFF", "SLUICE_LOG_LEVEL=debug", "NPM=Bearer x", "SLUICE_CACHE_SIZE=512MiB")
	equal(t, []any{3, time.Second, "http://localhost:80", false, true, slog.LevelDebug, true},
		[]any{s.Workers, s.InputWait, s.PublicURL, s.Web, s.Worker, s.LogLevel, strings.HasPrefix(s.DataDir, os.TempDir())})
	equal(t, Defaults{Agent: "mine", Agents: s.Agents}, s.Operator())
	equal(t, Agent{Command: []string{"prog", "1.10"}, State: []string{".mine"}, Env: map[string]string{"Mixed_Case": "no", "EMPTY": ""}}, s.Agents["mine"])
	equal(t, Sandbox{Off: true, Memory: 3 << 29, Tools: []string{"/opt"}, Copies: true, Disk: 2 << 30, Reserve: 1 << 30}, s.Sandbox)
	equal(t, int64(512<<20), s.CacheSize)
	equal(t, Registry{URL: "https://npm.example.com", AuthorizationEnv: "NPM", Authorization: "Bearer x", Repos: []string{"acme/shop"}}, s.Registries["npm"])

	s = mustLoad(t, "defaults: {agent: codex, model: big}", "SLUICE_AGENT=gemini")
	equal(t, Defaults{Agent: "gemini", Agents: map[string]Agent{}}, s.Operator())
}

func TestPollingSweepsOften(t *testing.T) {
	s := mustLoad(t, "{intake: Poll, keepLogs: 7d, logFormat: json, metricsListen: ':9090'}")
	equal(t, []any{true, 3 * time.Second, 7 * 24 * time.Hour, true, ":9090"}, []any{s.Poll, s.SweepEvery, s.KeepLogs, s.LogJSON, s.MetricsListen})
	equal(t, time.Second, mustLoad(t, "intake: poll", "SLUICE_SWEEP_EVERY=1s").SweepEvery)
}

func TestGitHubAddresses(t *testing.T) {
	for variable, want := range map[string]string{
		"SLUICE_GITHUB_URL=https://GitHub.com/":              "https://api.github.com https://api.github.com/graphql",
		"SLUICE_GITHUB_URL=https://acme.ghe.com":             "https://api.acme.ghe.com https://api.acme.ghe.com/graphql",
		"SLUICE_GITHUB_URL=https://git.example.com":          "https://git.example.com/api/v3 https://git.example.com/api/graphql",
		"SLUICE_GITHUB_API_URL=http://127.0.0.1:1/api/v3/":   "http://127.0.0.1:1/api/v3 http://127.0.0.1:1/api/graphql",
		"SLUICE_GITHUB_GRAPHQL_URL=http://127.0.0.1:1/graph": "https://api.github.com http://127.0.0.1:1/graph",
	} {
		s := mustLoad(t, "", variable)
		equal(t, want, s.APIURL+" "+s.GraphQLURL)
	}
}

func TestEveryWrongServerSettingIsNamed(t *testing.T) {
	_, err := LoadServer(writeFile(t, "server.yml", `wokers: 2
webhookSecret: hunter2
agents:
  cluade: {model: big}
  mine: {command: prog --acp, state: [../out], keyEnv: sk-hunter2}
defaults: {budget: 1}
sandbox: {memory: 4}
registries: {npm: {}}`), []string{
		"SLUICE_APP_ID=Iv1.abc", "SLUICE_LISTEN=3000", "SLUICE_ROLES=web,wroker", "SLUICE_SANDBOX=0", "SLUICE_AGENT=nobody", "SLUICE_INPUT_WAIT=15",
		"REDIS_URL=user:hunter2@host", "SLUICE_GITHUB_URL=github.com", "SLUICE_PRIVATE_KEY_FILE=-----BEGIN RSA PRIVATE KEY----- hunter2",
	})
	mentions(t, err, "server.yml:1: `wokers`", "`workers`?", ":2: `webhookSecret` is a secret", "`claude`?", "`command` must be a list",
		"`state`", "`keyEnv` must", "without `api`", "`budget` must name", "`memory`", "needs a `url`", "needs `repos`",
		"SLUICE_APP_ID", "SLUICE_LISTEN", "`worker`?", "SLUICE_SANDBOX", "SLUICE_AGENT", "SLUICE_INPUT_WAIT", "REDIS_URL", "SLUICE_GITHUB_URL", "holds a key")

	_, err = LoadServer(filepath.Join(t.TempDir(), "gone.yml"), nil)
	mentions(t, err, "gone.yml")
}

func TestCheckApp(t *testing.T) {
	mentions(t, mustLoad(t, "registries: {npm: {url: 'https://example.com', authorizationEnv: NPM, repos: a/b}}").CheckApp(),
		"SLUICE_APP_ID", "SLUICE_PRIVATE_KEY", "SLUICE_WEBHOOK_SECRET", "SLUICE_DATA_DIR", "NPM is not set")
	mentions(t, mustLoad(t, "privateKeyFile: gone.pem").CheckApp(), "gone.pem")
	mentions(t, mustLoad(t, "", "SLUICE_PRIVATE_KEY=hunter2").CheckApp(), "no RSA private key")

	key, err := rsa.GenerateKey(rand.Reader, 1024)
	if err != nil {
		t.Fatal(err)
	}
	text := string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
	for _, variable := range []string{
		"SLUICE_PRIVATE_KEY=" + text, "SLUICE_PRIVATE_KEY=" + strings.ReplaceAll(text, "\n", `\n`), "SLUICE_PRIVATE_KEY_FILE=" + writeFile(t, "key.pem", text),
	} {
		if err := mustLoad(t, "appId: 7", variable, "SLUICE_WEBHOOK_SECRET=s", "XDG_STATE_HOME=/state").CheckApp(); err != nil {
			t.Error(err)
		}
	}
}
