package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"sluice/config"
	"sluice/runner/agent/gateway/credentials"
)

// kind is what all providers of one kind have in common.
type kind struct {
	apis       []API
	keyVar     string             // read unless the settings name another
	cloud      *credentials.Cloud // nil if it takes only keys
	model      string             // what `model` must be, if the agents' defaults are unknown to it
	exampleURL string
	route      func(Settings) (route, error)
}

// route is how one provider serves one API.
type route struct {
	url       string
	keyHeader string               // empty if it takes no key
	scope     string               // of the cloud's credentials
	adapt     func(*request) error // nil if it takes the API's requests as they are
}

var kinds = map[config.ProviderKind]kind{
	config.Vendor:  {apis: []API{Anthropic, OpenAI, Gemini}, route: vendorRoute},
	config.Gateway: {apis: []API{Anthropic, OpenAI, Gemini}, route: gatewayRoute, exampleURL: "https://models.example.com/v1"},
	config.Local: {
		apis: []API{Anthropic, OpenAI}, route: localRoute, exampleURL: "http://localhost:8000/v1", model: "the name of one that the server has",
	},
	config.Bedrock: {
		apis: []API{Anthropic, OpenAI}, route: bedrockRoute, keyVar: "AWS_BEARER_TOKEN_BEDROCK", cloud: credentials.AWS,
		exampleURL: "https://bedrock-runtime.us-east-1.amazonaws.com", model: bedrockModel,
	},
	config.Vertex: {apis: []API{Anthropic, Gemini}, route: vertexRoute, cloud: credentials.Google, exampleURL: "https://aiplatform.googleapis.com"},
	config.Azure: {
		apis: []API{Anthropic, OpenAI}, route: azureRoute, keyVar: "AZURE_API_KEY", cloud: credentials.Azure,
		exampleURL: "https://RESOURCE.services.ai.azure.com", model: "the name of a deployment",
	},
}

// SourceOf says where a provider's credentials come from. The default is never the machine.
func SourceOf(p config.Provider) config.CredentialSource {
	if p.Kind == config.Vertex {
		return cmp.Or(p.Credentials, config.FromEnvironment)
	}
	return cmp.Or(p.Credentials, config.FromKey)
}

// KeyVar is the variable that holds a provider's key by default, if there is one. The vendor's key is never sent to another.
func KeyVar(p config.Provider, api API) string {
	switch {
	case p.Kind == config.Vendor:
		return styles[api].KeyVar
	case SourceOf(p) == config.FromKey:
		return kinds[p.Kind].keyVar
	}
	return ""
}

// CloudVars lists the variables from which a provider's credentials are read, apart from a key.
func CloudVars(p config.Provider) []string {
	if cloud := kinds[p.Kind].cloud; cloud != nil && SourceOf(p) == config.FromEnvironment {
		return cloud.Variables()
	}
	return nil
}

func vendorRoute(s Settings) (route, error) {
	style := styles[s.API]
	return route{url: cmp.Or(s.URL, style.DefaultURL), keyHeader: style.keyHeader}, nil
}

// versionPath is in the address that servers give for OpenAI's clients. The other APIs have it in each request's path.
var versionPath = regexp.MustCompile(`/v1(beta)?$`)

func gatewayRoute(s Settings) (route, error) {
	if s.API != OpenAI {
		s.URL = versionPath.ReplaceAllString(s.URL, "")
	}
	return route{url: s.URL, keyHeader: "Authorization"}, nil
}

func localRoute(s Settings) (route, error) {
	if s.API == OpenAI && strings.Count(s.URL, "/") == len("//") { // It names only a host.
		s.URL += "/v1"
	}
	return gatewayRoute(s)
}

// pastedPath is what the clouds' consoles show after a server's own address.
var pastedPath = regexp.MustCompile(`([^/])/(anthropic|openai|api/projects)([/?].*)?$`)

// apiBelow returns the base URL of an API on Bedrock or Azure, which use the same paths.
func apiBelow(server string, api API) string {
	server = pastedPath.ReplaceAllString(server, "$1")
	switch {
	case api == Anthropic:
		return strings.TrimSuffix(server, "/v1") + "/anthropic"
	case strings.HasSuffix(server, "/v1"): // Most models of bedrock-mantle are served only there.
		return server
	}
	return server + "/openai/v1"
}

func azureRoute(s Settings) (route, error) {
	if s.API == Anthropic {
		return route{url: apiBelow(s.URL, s.API), keyHeader: "X-Api-Key", scope: "https://ai.azure.com/.default"}, nil
	}
	return route{url: apiBelow(s.URL, s.API), keyHeader: "Api-Key", scope: "https://cognitiveservices.azure.com/.default"}, nil
}

const bedrockModel = "Bedrock's id of an inference profile or a model, such as eu.anthropic.claude-sonnet-4-6"

var (
	regionName = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)
	bedrockID  = regexp.MustCompile(`^(arn:|[a-z-]+\.[a-z])`)
)

// bedrockRoute leads to Bedrock's copies of the vendors' APIs. Its own API streams in a binary form that no agent reads.
func bedrockRoute(s Settings) (route, error) {
	if !regionName.MatchString(s.Region) {
		return route{}, errors.New("the provider bedrock needs a `region`, such as eu-central-1")
	}
	for _, name := range append(slices.Sorted(maps.Values(s.Models)), s.nameOf(s.Model)) {
		if !bedrockID.MatchString(name) {
			return route{}, fmt.Errorf("%q is no name of a model on Bedrock: write %s", name, bedrockModel)
		}
	}
	server := cmp.Or(s.URL, "https://bedrock-runtime."+s.Region+".amazonaws.com")
	r := route{url: apiBelow(server, s.API), keyHeader: styles[s.API].keyHeader, scope: "bedrock"}
	if strings.Contains(server, "bedrock-mantle") {
		r.scope = "bedrock-mantle"
	}
	return r, nil
}
