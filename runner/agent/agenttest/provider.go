package agenttest

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"sluice/config"
)

// What a Provider expects, besides Key.
const (
	Region  = "eu-west-1"
	Project = "acme-ai"
	// TeamHeader must hold TeamToken at a gateway.
	TeamHeader, TeamToken = "X-Team-Token", "team-7be04c19"
)

// Provider stands before a Model on loopback. It takes only the paths, credentials and forms of request
// that its kind's maker documents, and only its own models.
type Provider struct {
	URL string
	// Env has the variables with its credentials, apart from Key.
	Env map[string]string

	kind   config.ProviderKind
	models []string
	model  *Model

	mu      sync.Mutex
	refused []string
}

// NewProvider starts a provider of these models, which stops with the test.
func NewProvider(t testing.TB, kind config.ProviderKind, model *Model, models ...string) *Provider {
	p := &Provider{kind: kind, models: models, model: model, Env: map[string]string{}}
	routes := http.NewServeMux()
	routes.HandleFunc("/", p.serve)
	server := httptest.NewServer(routes)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	switch p.URL = server.URL; kind {
	case config.Bedrock:
		p.Env = map[string]string{"AWS_ACCESS_KEY_ID": awsKeyID, "AWS_SECRET_ACCESS_KEY": awsSecret, "AWS_SESSION_TOKEN": awsSession}
	case config.Vertex:
		file := filepath.Join(t.TempDir(), "account.json")
		account := newServiceAccount(t, server.URL+"/token")
		if err := os.WriteFile(file, account.file, 0o600); err != nil {
			t.Fatal(err)
		}
		routes.Handle("POST /token", account)
		p.Env[config.GoogleFileVar] = file
	default:
	}
	return p
}

// Refused lists the requests that did not reach the model, each with its cause.
func (p *Provider) Refused() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.refused)
}

// Secrets lists all that a provider may take as a credential.
func Secrets() []string { return []string{Key, TeamToken, awsSecret, awsSession, googleToken} }

// vendorRequest is a request as the Model takes it. It has no path if the provider has no such route.
type vendorRequest struct {
	path, model string
	body        []byte
	fault       string // of its form
}

func (p *Provider) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	refuse := func(status int, cause string) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.refused = append(p.refused, r.URL.Path+": "+cause)
		http.Error(w, encode(object{"error": object{"message": cause}}), status)
	}
	switch request := p.read(r, body); {
	case !p.admits(r, body):
		refuse(http.StatusUnauthorized, "no right with "+encode(r.Header))
	case request.path == "":
		refuse(http.StatusNotFound, "no such route")
	case request.model != "" && !slices.Contains(p.models, request.model):
		refuse(http.StatusNotFound, "no model "+request.model)
	case request.fault != "":
		refuse(http.StatusBadRequest, request.fault)
	case request.model == "" || !gjson.GetBytes(body, "[messages,input,contents].0").Exists():
		refuse(http.StatusBadRequest, "a model and a prompt are required")
	default:
		r.URL.Path, r.Body = request.path, io.NopCloser(bytes.NewReader(request.body))
		r.Header = http.Header{"X-Api-Key": {Key}, "X-Goog-Api-Key": {Key}, "Authorization": {"Bearer " + Key}}
		p.model.serve(w, r)
	}
}

func (p *Provider) admits(r *http.Request, body []byte) bool {
	// only reports whether the header has the value, and no other has a credential.
	only := func(header, value string) bool {
		return r.Header.Get(header) == value && r.Header.Get("Authorization")+r.Header.Get("X-Api-Key")+r.Header.Get("Api-Key")+r.Header.Get("X-Goog-Api-Key") == value
	}
	anthropic := strings.HasPrefix(r.URL.Path, "/anthropic/")
	switch p.kind {
	case config.Gateway:
		return only("Authorization", "Bearer "+Key) && r.Header.Get(TeamHeader) == TeamToken
	case config.Bedrock:
		return only("Authorization", signatureV4(r, body)) || anthropic && only("X-Api-Key", Key) || !anthropic && only("Authorization", "Bearer "+Key)
	case config.Vertex:
		return only("Authorization", "Bearer "+googleToken)
	case config.Azure:
		return only("Api-Key", Key) || anthropic && only("X-Api-Key", Key)
	default:
		return only("Authorization", "")
	}
}

var (
	cloudPaths = regexp.MustCompile(`^/anthropic(/v1/messages(?:/count_tokens)?)$|^/openai(/v1/(?:responses|chat/completions))$`)
	paths      = map[config.ProviderKind]*regexp.Regexp{
		config.Gateway: regexp.MustCompile(`^(/v1/(?:messages(?:/count_tokens)?|responses|chat/completions)|/v1beta/models/[^/]+)$`),
		config.Local:   regexp.MustCompile(`^(/v1/(?:messages|responses|chat/completions))$`),
		config.Bedrock: cloudPaths, config.Azure: cloudPaths,
	}
	vertexPath = regexp.MustCompile(`^/(v1|v1beta1)/projects/` + Project + `/locations/` + Region + `/publishers/(anthropic|google)/models/([^/:]+):(\w+)$`)
)

func (p *Provider) read(r *http.Request, body []byte) vendorRequest {
	if p.kind == config.Vertex {
		return readVertex(r, body)
	}
	request := vendorRequest{body: body, model: gjson.GetBytes(body, "model").Str}
	if match := paths[p.kind].FindStringSubmatch(r.URL.Path); match != nil {
		request.path = strings.Join(match[1:], "")
	}
	if rest, ok := strings.CutPrefix(request.path, "/v1beta/models/"); ok {
		request.model, _, _ = strings.Cut(rest, ":")
	}
	if strings.HasPrefix(request.path, "/v1/messages") && r.Header.Get("Anthropic-Version") != "2023-06-01" {
		request.fault = "the header anthropic-version is required"
	}
	return request
}

func readVertex(r *http.Request, body []byte) vendorRequest {
	match := vertexPath.FindStringSubmatch(r.URL.Path)
	if match == nil {
		return vendorRequest{}
	}
	publisher, model, method := match[2], match[3], match[4]
	request, field := vendorRequest{model: model, body: body}, gjson.ParseBytes(body).Get
	switch {
	case publisher == "google":
		request.path = "/v1beta/models/" + model + ":" + method
		return request
	case model == "count-tokens" && method == "rawPredict":
		request.path, request.model = "/v1/messages/count_tokens", field("model").Str
		return request
	case method != map[bool]string{false: "rawPredict", true: "streamRawPredict"}[field("stream").Bool()]:
		return request
	case field("model").Exists() || field("anthropic_version").Str != "vertex-2023-10-16":
		request.fault = "the body needs Vertex's anthropic_version, and no model"
	}
	request.path = "/v1/messages"
	request.body, _ = sjson.SetBytes(body, "model", model) // The path is valid.
	return request
}
