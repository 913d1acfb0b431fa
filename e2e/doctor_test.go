package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"

	"sluice/app/manifest"
	"sluice/queue/queuetest"
	"sluice/rig"
	"sluice/rig/expect"
	"sluice/runner/agent/agenttest"
	"sluice/standin"
)

// webOnly leaves out the checks of git, the sandbox and the agents.
const webOnly = "SLUICE_ROLES=web"

// diagnose runs the doctor, and wants just these faults: one line for each, with its words.
func diagnose(t *testing.T, w *rig.World, env []string, want ...[]string) string {
	t.Helper()
	p := rig.Run(t, slices.Concat(w.Env, env), "doctor")
	expect.Equal(t, "the exit status", p.Wait(), min(len(want), 1))
	faults := slices.DeleteFunc(strings.Split(p.Output(), "\n"), func(line string) bool { return !strings.HasPrefix(line, "FAULT") })
	if len(faults) != len(want) {
		t.Fatalf("want the faults %q, got:\n%s", want, p.Output())
	}
	for i, words := range want {
		expect.Has(t, "the fault", faults[i], words...)
	}
	return p.Output()
}

type terms = []string

func TestTheDoctorNamesAWrongKeyOrAddress(t *testing.T) {
	w := rig.Start(t, rig.Options{NoApp: true, Env: []string{webOnly}})
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	expect.NoError(t, err)
	other := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	empty := httptest.NewServer(http.NotFoundHandler())
	defer empty.Close()

	diagnose(t, w, terms{"SLUICE_APP_ID=", "SLUICE_PRIVATE_KEY=junk"}, terms{"SLUICE_APP_ID", "sluice setup"}, terms{"no RSA private key", ".pem"})
	diagnose(t, w, terms{"SLUICE_PRIVATE_KEY=" + string(other)}, terms{"refuses the key", "generate a new key"})
	diagnose(t, w, terms{"SLUICE_GITHUB_URL=" + empty.URL}, terms{"knows no App", "SLUICE_GITHUB_URL"})
	diagnose(t, w, terms{"SLUICE_GITHUB_URL=http://" + rig.FreeAddress(t)}, terms{"does not answer", "SLUICE_GITHUB_URL"})

	// Another program at the address, or a proxy before GitHub.
	for status, cause := range map[int]string{http.StatusOK: "names no App", http.StatusForbidden: "403 Forbidden"} {
		stranger := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		defer stranger.Close()
		diagnose(t, w, terms{"SLUICE_GITHUB_URL=" + stranger.URL}, terms{cause, "SLUICE_GITHUB_URL"})
		refusesToStart(t, rig.Run(t, append(slices.Clip(w.Env), "SLUICE_GITHUB_URL="+stranger.URL), "serve"), cause, "SLUICE_GITHUB_URL")
	}

	// The REST API is right, and the addresses for signing in, GraphQL and git are not.
	diagnose(t, w, terms{"SLUICE_ROLES=", "SLUICE_GITHUB_URL=" + empty.URL, "SLUICE_GITHUB_API_URL=" + w.GitHub.URL + "/api/v3", "SLUICE_GITHUB_GRAPHQL_URL=" + empty.URL},
		terms{"sign-in", "SLUICE_GITHUB_URL"}, terms{"GraphQL", "404", "SLUICE_GITHUB_GRAPHQL_URL"}, terms{empty.URL + "/demo/calc.git", "SLUICE_GITHUB_URL"})
}

func TestTheDoctorSaysHowToSetUpSigningIn(t *testing.T) {
	w := rig.Start(t, rig.Options{NoApp: true, Env: []string{webOnly}})
	const public = "SLUICE_PUBLIC_URL=https://sluice.example"
	expect.Has(t, "the report on a local server", diagnose(t, w, terms{"SLUICE_CLIENT_ID="}), "Nobody can sign in")
	diagnose(t, w, terms{"SLUICE_CLIENT_ID=", public}, terms{"SLUICE_CLIENT_SECRET", "https://sluice.example/sign-in/callback"})
	diagnose(t, w, terms{"SLUICE_CLIENT_SECRET=wrong"}, terms{"refuses", "SLUICE_CLIENT_SECRET"})
	diagnose(t, w, terms{public}, terms{"add the callback URL https://sluice.example/sign-in/callback"})
}

func TestTheDoctorNamesABudgetThatLimitsNothing(t *testing.T) {
	budgets := rig.Object{"Demo/Calc": rig.Object{"usd": 5}, "demo/clac": rig.Object{"usd": 1}, "*": rig.Object{"usd": 1}}
	w := rig.Start(t, rig.Options{NoApp: true, Env: []string{webOnly}, Settings: rig.Object{"repoBudgets": budgets}})
	expect.Has(t, "the report", diagnose(t, w, nil), "`repoBudgets` names `demo/clac`, which")
}

// rewriting is a way to the stand-in that changes one thing in the replies under a path, for
// states of GitHub that the stand-in can't be put in.
func rewriting(t *testing.T, w *rig.World, path, old, replacement string) string {
	target, _ := url.Parse(w.GitHub.URL)
	proxy := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		recorded := httptest.NewRecorder()
		r.Header.Del("Accept-Encoding")
		proxy.ServeHTTP(recorded, r)
		body := recorded.Body.String()
		if strings.Contains(r.URL.Path, path) {
			body = strings.ReplaceAll(body, old, replacement)
		}
		reply.WriteHeader(recorded.Code)
		_, _ = reply.Write([]byte(body))
	}))
	t.Cleanup(server.Close)
	return "SLUICE_GITHUB_URL=" + server.URL
}

func TestTheDoctorNamesWhatTheAppLacks(t *testing.T) {
	w := rig.Start(t, rig.Options{NoApp: true, Env: []string{webOnly}})
	weak := manifest.Read()
	weak.Permissions["contents"], weak.Permissions["workflows"] = "read", "write"
	delete(weak.Permissions, "merge_queues")
	w.Restage(standin.Options{Permissions: weak.Permissions, Events: slices.DeleteFunc(weak.Events, func(e string) bool { return e == "issues" || e == "merge_group" }), InactiveHook: true})
	report := diagnose(t, w, nil, terms{"lacks `contents: write`", "`merge_queues: read`", "Permissions & events"}, terms{"`issues`", "`merge_group`", "subscribe"}, terms{"no webhook", "make it active"})
	expect.Has(t, "the report", report, "also has `workflows: write`")

	w.Restage(standin.Options{NotInstalled: true, WebhookURL: manifest.Nowhere})
	diagnose(t, w, nil, terms{"not installed", "/installations/new"}, terms{"leads nowhere", "SLUICE_INTAKE=poll"})

	w.Restage(standin.Options{WebhookURL: manifest.Nowhere})
	const poll = "SLUICE_INTAKE=poll"
	diagnose(t, w, terms{poll, rewriting(t, w, "/installations", `"checks":"write"`, `"checks":"read"`)}, terms{"has not accepted `checks: write`", "review"})
	expect.NoError(t, w.GitHub.SetSuspended(true))
	w.AwaitWebhooks()
	diagnose(t, w, terms{poll, rewriting(t, w, "/deliveries/", `"payload"`, `"withheld"`)},
		terms{"suspended on demo", "unsuspend"}, terms{"lacks the latest event's payload", "public address"})
}

func TestTheDoctorJudgesEachRepositorysRules(t *testing.T) {
	w := rig.Start(t, rig.Options{NoApp: true, Env: []string{webOnly}})
	require := func(repo rig.Repo, branches, rule string) {
		repo.Do(http.MethodPost, "/rulesets", rig.Object{"name": "Has " + rule, "enforcement": "active", "rules": []rig.Object{{"type": rule}},
			"conditions": rig.Object{"ref_name": rig.Object{"include": []string{branches}}}})
	}
	require(w.MainRepo(), "~DEFAULT_BRANCH", "required_signatures")
	require(w.MainRepo(), "~ALL", "required_linear_history")
	require(w.PublicRepo("locked", rig.Files{"one": "1"}), "~ALL", "creation")
	w.AwaitWebhooks()
	report := diagnose(t, w, terms{"SLUICE_INTAKE=poll"}, terms{"demo/locked", "`Has creation`", "Restrict creations", "`sluice/**/*`"})
	expect.Has(t, "the report", report, "demo/calc: Sluice will have its commits signed and keep merges out", "shared-workspace", "1 of demo's 2")
}

func TestTheDoctorReadsTheLatestDelivery(t *testing.T) {
	w := rig.Start(t, rig.Options{NoApp: true, Env: []string{webOnly}})
	deliver := func() {
		w.Open("An event", "")
		w.AwaitWebhooks()
	}
	report := diagnose(t, w, nil)
	expect.Has(t, "the report", report, "no event lately", "None is running at "+w.Address, "note   redis")
	expect.Lacks(t, "the report", report, "ok     redis", "ok     server")
	deliver()
	diagnose(t, w, nil, terms{"did not reach " + w.WebhookURL(), "sluice serve"})

	app := w.Serve("SLUICE_WEBHOOK_SECRET=another")
	deliver()
	diagnose(t, w, nil, terms{"signature", "SLUICE_WEBHOOK_SECRET"})
	w.GitHub.SetWebhookURL("http://" + w.Address + "/hook")
	deliver()
	diagnose(t, w, nil, terms{"got 404", "/webhooks"})

	app.Stop()
	expect.Has(t, "the log of a lone replica without workers", w.Serve().Output(), "no worker", "REDIS_URL")
	w.GitHub.SetWebhookURL(w.WebhookURL())
	deliver()
	expect.Has(t, "the report", diagnose(t, w, nil), "reached "+w.WebhookURL(), "It is ready at "+w.Address, "own Redis answers")
}

func TestTheDoctorNamesWhatTheMachineLacks(t *testing.T) {
	w := rig.Start(t, rig.Options{NoApp: true})
	diagnose(t, w, terms{webOnly, "SLUICE_DATA_DIR=" + settingsFile(t, "") + "/data"}, terms{"can't be written", "SLUICE_DATA_DIR"})
	diagnose(t, w, terms{webOnly, "SLUICE_BLOB_URL=file://" + settingsFile(t, "") + "/blobs"}, terms{"blob store", "let Sluice write"})
	diagnose(t, w, terms{pathWithout(t, "redis-server", "")}, terms{"redis-server", "apt install"})
	diagnose(t, w, terms{pathWithout(t, "git", ""), "REDIS_URL=redis://" + rig.FreeAddress(t)}, terms{"correct REDIS_URL"}, terms{"git does not run", "install git"})
	evicting := queuetest.Start(t, "--maxmemory-policy", "allkeys-lru")
	diagnose(t, w, terms{pathWithout(t, "git", "echo git version 2.30.2"), "REDIS_URL=" + evicting.URL}, terms{"noeviction"}, terms{"2.30 is too old", "2.39"})
	diagnose(t, w, terms{pathWithout(t, "bwrap", "")}, terms{"sandbox cannot start", "apt install bubblewrap"})
	hasty := queuetest.Start(t, "--appendfsync", "no")
	expect.Has(t, "the report", diagnose(t, w, terms{"SLUICE_SANDBOX=off", "REDIS_URL=" + hasty.URL}), "It is off", "Tasks get copies", "appendfsync always")
}

func TestTheDoctorTriesEachAgent(t *testing.T) {
	model := agenttest.NewModel(t, func(agenttest.Request) agenttest.Step { return agenttest.Fail(http.StatusPaymentRequired) })
	codex := agenttest.Real(t, "codex", model)
	w := rig.Start(t, rig.Options{NoApp: true, Env: []string{pathWithout(t, "", ""), "OPENAI_API_KEY=wrong-key"}, Settings: rig.Object{
		"sandbox": rig.Object{"tools": []string{agenttest.Node(t)}},
		"agents": rig.Object{
			"claude": rig.Object{"model": "any"}, "codex": rig.Object{"command": codex.Command, "url": codex.URL},
			"keyless": rig.Object{"command": []string{"sh"}, "api": "openai", "url": codex.URL, "keyEnv": "ITS_KEY"},
			"mute":    rig.Object{"command": []string{"ls"}},
		},
	}})
	others := func(codex terms) [][]string {
		return [][]string{{"sluice agents install claude"}, codex, {"set ITS_KEY"}, {"ended before its turn did", "`command`"}}
	}
	report := diagnose(t, w, nil, others(terms{"401", "valid key"})...)
	expect.Has(t, "the report", report, "puppet", "It starts and answers", "Tasks get copy-on-write views")
	expect.Lacks(t, "the report", report, "wrong-key")
	diagnose(t, w, terms{"OPENAI_API_KEY=" + agenttest.Key}, others(terms{"402", "credit"})...)

	w = rig.New(t, rig.Options{NoApp: true, Env: []string{pathWithNode(t), "OPENAI_API_KEY=key"}, Settings: rig.Object{
		"agents": rig.Object{"codex": rig.Object{"command": codex.Command, "url": "http://" + rig.FreeAddress(t)}},
	}})
	diagnose(t, w, nil, terms{"can't be reached", "the model's URL"})
}

func TestTheDoctorNamesAnAgentWithoutToolsAndTriesEachMCPServer(t *testing.T) {
	// It does no more than ACP's three requests.
	const plain = `jq -c --unbuffered '{jsonrpc, id, result: {protocolVersion: 1, sessionId: "one", stopReason: "end_turn"}}'`
	tracker := agenttest.NewTracker(t)
	server := func(address, variable string) rig.Object {
		return rig.Object{"url": address, "authorizationEnv": variable, "repos": standin.Repo}
	}
	w := rig.Start(t, rig.Options{NoApp: true, Env: []string{"GOOD=Bearer " + agenttest.TrackerToken, "BAD=Bearer revoked-token"}, Settings: rig.Object{
		"agents": rig.Object{"plain": rig.Object{"command": []string{"sh", "-c", plain}}},
		"mcpServers": rig.Object{
			"moved": server(strings.TrimSuffix(tracker.URL, "/"), "GOOD"), "revoked": server(tracker.URL, "BAD"), "tracker": server(tracker.URL, "GOOD"),
		},
	}})
	report := diagnose(t, w, nil, terms{"`moved`", "/mcp/", "redirects"}, terms{"`revoked`", "Unauthorized", "credentials"})
	expect.Has(t, "the report", strings.Join(strings.Fields(report), " "),
		"note plain It starts and answers, but it did not get Sluice's tools", "ok puppet It starts and answers, and gets", "`tracker` has 1 tool.")
	expect.Lacks(t, "the report", report, "revoked-token")
}
