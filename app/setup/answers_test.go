package setup

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"sluice/config"
	"sluice/rig/expect"
	"sluice/runner/agent/gateway"
)

func TestOnlyOnesOwnGitHubMayBeGivenAPrivateAddress(t *testing.T) {
	faults := func(github, address string) int {
		return len(answers{Agent: "mine", PublicURL: address, Reachable: true}.check(t.Context(), config.Server{GitHubURL: github}, choice{Name: "mine"}, config.Agent{}))
	}
	for _, address := range []string{
		"http://localhost:3000", "http://127.0.0.1", "http://[::1]", "http://0.0.0.0", "http://10.1.2.3", "http://[::ffff:192.168.1.5]",
		"http://[fd00::1]", "http://100.101.1.2", "https://sluice", "https://Box.LOCAL.", "https://sluice.corp.internal",
	} {
		got := []int{faults("https://github.com", address), faults("https://acme.ghe.com", address), faults("https://git.example.com", address)}
		expect.Equal(t, "the faults of "+address, got, []int{1, 1, 0})
	}
	for _, address := range []string{"", "https://sluice.example.com", "https://local.example.com:8443/sluice", "http://203.0.113.7"} {
		expect.Equal(t, "the faults of "+address, faults("https://github.com", address), 0)
	}
}

func TestOnlyARefusalMakesAKeyWrong(t *testing.T) {
	for _, c := range []struct {
		status         int
		body           string
		wrong, unknown bool
	}{
		{status: http.StatusBadRequest, body: "model: Field required"},
		{status: http.StatusBadRequest, body: `{"reason": "API_KEY_INVALID"}`, wrong: true},
		{status: http.StatusUnauthorized, wrong: true},
		{status: http.StatusNotFound, unknown: true},
		{status: http.StatusServiceUnavailable, unknown: true},
	} {
		model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			expect.Equal(t, "the request", r.URL.Path+" "+r.Header.Get("Authorization"), "/v1/responses Bearer typed")
			http.Error(w, c.body, c.status)
		}))
		environment := map[string]string{"OPENAI_API_KEY": "set", "OPENAI_BASE_URL": model.URL + "/v1/"}
		codex, _ := answers{Key: "typed"}.model(choice{Name: "codex", getenv: func(name string) string { return environment[name] }})
		err := codex.checkKey(t.Context())
		model.Close()
		wrong := errors.Is(err, gateway.ErrWrongKey)
		expect.Equal(t, http.StatusText(c.status)+" "+c.body, []bool{wrong, err != nil && !wrong}, []bool{c.wrong, c.unknown})
	}
}

func TestAnAnswerThatLosesIsNamed(t *testing.T) {
	given := answers{Agent: "codex", USD: "5"}
	settings := config.Server{Agent: "codex", Poll: true}
	settings.Defaults.Budget.USD = 5
	expect.Equal(t, "what loses", given.overridden(settings), nil)
	settings.Agent, settings.Defaults.Budget.USD = "claude", 20
	expect.Equal(t, "what loses", given.overridden(settings), []string{"SLUICE_AGENT or --config names the agent claude", "--config has a default budget"})
}
