package gateway

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"sluice/config"
)

type provider = config.Provider

// No test here sends anything to the addresses that it names.
func TestEachProvidersAddress(t *testing.T) {
	const google = "https://www.googleapis.com/auth/cloud-platform"
	bedrock := provider{Kind: config.Bedrock, Region: "eu-central-1"}
	vertex := func(region string) provider { return provider{Kind: config.Vertex, Project: "acme", Region: region} }
	for _, c := range []struct {
		provider
		api              API
		url, want, scope string
	}{
		{provider{Kind: config.Gateway}, Anthropic, "https://gw.example/api/v1", "https://gw.example/api", ""},
		{provider{Kind: config.Gateway}, OpenAI, "https://gw.example/api/v1", "https://gw.example/api/v1", ""},
		{provider{Kind: config.Local}, OpenAI, "http://localhost:11434", "http://localhost:11434/v1", ""},
		{bedrock, Anthropic, "", "https://bedrock-runtime.eu-central-1.amazonaws.com/anthropic", "bedrock"},
		{bedrock, OpenAI, "", "https://bedrock-runtime.eu-central-1.amazonaws.com/openai/v1", "bedrock"},
		{bedrock, Anthropic, "https://bedrock-mantle.example/anthropic/v1/messages", "https://bedrock-mantle.example/anthropic", "bedrock-mantle"},
		{bedrock, Anthropic, "https://bedrock-mantle.example/v1", "https://bedrock-mantle.example/anthropic", "bedrock-mantle"},
		{bedrock, OpenAI, "https://bedrock-mantle.example/v1", "https://bedrock-mantle.example/v1", "bedrock-mantle"},
		{vertex("europe-west1"), Anthropic, "", "https://europe-west1-aiplatform.googleapis.com", google},
		{vertex("global"), Gemini, "", "https://aiplatform.googleapis.com", google},
		{vertex("eu"), Anthropic, "", "https://aiplatform.eu.rep.googleapis.com", google},
		{provider{Kind: config.Azure}, Anthropic, "https://acme.example/api/projects/shop", "https://acme.example/anthropic", "https://ai.azure.com/.default"},
		{
			provider{Kind: config.Azure}, OpenAI, "https://openai.example/openai/responses?api-version=preview",
			"https://openai.example/openai/v1", "https://cognitiveservices.azure.com/.default",
		},
	} {
		got, err := kinds[c.Kind].route(Settings{Provider: c.provider, API: c.api, URL: c.url, Model: "acme.large"})
		if err != nil || got.url != c.want || got.scope != c.scope {
			t.Errorf("%+v gives %s for %s: %v", c, got.url, got.scope, err)
		}
	}
}

func TestWrongSettingsAreNamed(t *testing.T) {
	type headers = map[string]string
	gateway := func(plain, secret headers) provider {
		return provider{Kind: config.Gateway, Headers: plain, HeadersEnv: secret}
	}
	bedrock := func(source config.CredentialSource) provider {
		return provider{Kind: config.Bedrock, Region: "eu-west-1", Credentials: source}
	}
	const url, model = "http://127.0.0.1:1", "acme.large"
	for want, s := range map[string]Settings{
		"set `url` to one like":           {Provider: gateway(nil, nil), URL: "models.example.com", Key: key},
		"set keyEnv":                      {Provider: gateway(nil, nil), URL: url},
		"has no valid name":               {Provider: gateway(headers{"X-Token: " + key: "a"}, nil), URL: url, Key: key},
		"Host is Sluice's own":            {Provider: gateway(headers{"host": "a"}, nil), URL: url, Key: key},
		"X-A is given twice":              {Provider: gateway(headers{"x-a": "1", "X-A": "2"}, nil), URL: url, Key: key},
		"a line break":                    {Provider: gateway(headers{"X-A": key + "\r\nX-B: 1"}, nil), URL: url, Key: key},
		"UNSET is not set":                {Provider: gateway(nil, headers{"X-A": "UNSET"}), URL: url, Key: key},
		"Authorization carries":           {Provider: gateway(headers{"authorization": "a"}, nil), URL: url, Key: key},
		"is reached only in":              {Provider: bedrock(""), API: Gemini, Model: model, Key: key},
		"needs a `region`":                {Provider: provider{Kind: config.Bedrock, Region: "a.example/"}, Model: model, Key: key},
		"no name of a model on Bedrock":   {Provider: bedrock(""), Model: "sonnet", Key: key},
		"set AWS_BEARER_TOKEN_BEDROCK":    {Provider: bedrock(""), Model: model},
		"set AWS_ACCESS_KEY_ID and":       {Provider: bedrock(config.FromEnvironment), Model: model},
		"both a key and":                  {Provider: bedrock(config.FromEnvironment), Model: model, Key: key},
		"needs the id of a `project`":     {Provider: provider{Kind: config.Vertex, Region: "global"}},
		"set " + config.GoogleFileVar:     {Provider: provider{Kind: config.Vertex, Region: "global", Project: "acme"}},
		"vertex takes no key":             {Provider: provider{Kind: config.Vertex, Region: "global", Project: "acme", Credentials: config.FromKey}},
		"set `model` to the name of a de": {Provider: provider{Kind: config.Azure}, URL: url, Key: key},
	} {
		if s.Getenv = func(string) string { return "" }; s.API == "" {
			s.API = Anthropic
		}
		if _, err := NewProvider(s); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), key) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestRequestsInVertexsForm(t *testing.T) {
	const at = "/projects/acme/locations/global/publishers"
	for _, c := range []struct {
		api              API
		path, body, want string
	}{
		{Anthropic, "/v1/messages", `{"model":"claude-haiku-4-5-20251001"}`,
			"/v1" + at + `/anthropic/models/claude-haiku-4-5@20251001:rawPredict {"anthropic_version":"vertex-2023-10-16"}`},
		{Anthropic, "/v1/messages/count_tokens", `{"model":"m"}`,
			"/v1" + at + `/anthropic/models/count-tokens:rawPredict {"model":"m","anthropic_version":"vertex-2023-10-16"}`},
		{Anthropic, "/v1/messages", `{"model":"acme/large"}`, "no name of one on Vertex"},
		{Gemini, "/v1beta/models/g:countTokens", `{"generateContentRequest":{"model":"models/g","contents":[]}}`,
			"/v1beta1" + at + `/google/models/g:countTokens {"contents":[]}`},
	} {
		route, _ := vertexRoute(Settings{Provider: provider{Project: "acme", Region: "global"}, API: c.api})
		r, err := (&Provider{route: route}).translate(request{path: c.path, body: []byte(c.body)}, "")
		if got := fmt.Sprintf("%s %s %v", r.path, r.body, err); !strings.Contains(got, c.want) {
			t.Errorf("want %s\ngot  %s", c.want, got)
		}
	}
}

// behind puts the rig's model behind a gateway with a secret header.
func (r *rig) behind(token string) {
	var err error
	r.config.Provider, err = NewProvider(Settings{
		API: OpenAI, URL: r.upstream.URL, Key: key, Getenv: func(string) string { return "Token " + token },
		Provider: provider{Kind: config.Gateway, HeadersEnv: map[string]string{"X-Team": "TEAM"}, Models: map[string]string{"M-1.5": "their-name"}},
	})
	if err != nil {
		r.t.Fatal(err)
	}
}

func TestAProvidersRepliesShowNoCredential(t *testing.T) {
	const token = "team/5d1c08e7"
	for _, status := range []int{http.StatusOK, http.StatusBadRequest} {
		r := newRig(t, OpenAI, 0, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("X-Seen", r.Header.Get("X-Team"))
			if w.WriteHeader(status); status != http.StatusOK {
				fmt.Fprint(w, r.Header.Get("Authorization"), r.Header.Get("X-Team"), strings.ReplaceAll(token, "/", `\/`))
			}
		})
		r.behind(token)
		reply := httptest.NewRecorder()
		r.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, "/responses", strings.NewReader(work)))
		if got := fmt.Sprint(reply.Header(), reply.Body, r.Failure()); reply.Code != status || strings.Contains(got, "5d1c08e7") || strings.Contains(got, key) {
			t.Errorf("%d: the agent got %d and %s", status, reply.Code, got)
		}
	}
}

func TestAProviderGetsItsOwnNamesAndIsAskedToCount(t *testing.T) {
	r := newRig(t, OpenAI, 0, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(body)
	})
	r.behind("token")
	r.config.SideModel = "m-1.5"
	for sent, want := range map[string]string{
		`{"model":"m-1.5"}`:                                        `{"model":"their-name"}`,
		`{"model":"gpt-for-titles"}`:                               `{"model":"their-name"}`,
		`{"model":"gpt-5","tools":[{"type":"custom"}]}`:            `{"model":"gpt-5","tools":[{"type":"custom"}]}`,
		`{"stream":true,"stream_options":{"include_usage":false}}`: `{"stream":true,"stream_options":{"include_usage":true}}`,
	} {
		if _, got := r.send(http.MethodPost, "/chat/completions", sent); got != want {
			t.Errorf("%s arrived as %s", sent, got)
		}
	}
}
