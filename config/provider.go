package config

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// ProviderKind says who serves an agent's model.
type ProviderKind string

// The kinds of provider.
const (
	Vendor  ProviderKind = "" // the maker of the agent's API, or a server that takes keys as it does
	Gateway ProviderKind = "gateway"
	Bedrock ProviderKind = "bedrock"
	Vertex  ProviderKind = "vertex"
	Azure   ProviderKind = "azure"
	Local   ProviderKind = "local"
)

// CredentialSource says where a provider's credentials come from.
type CredentialSource string

// The sources of credentials.
const (
	FromKey         CredentialSource = "key"
	FromEnvironment CredentialSource = "environment" // the cloud's usual variables, and nothing else
	FromMachine     CredentialSource = "machine"     // the identity of the pod or the machine
)

// Provider is how an agent's model is reached. Package gateway checks that the fields fit together.
type Provider struct {
	Kind        ProviderKind      `yaml:"provider,omitempty"`
	Region      string            `yaml:"region,omitempty"`
	Project     string            `yaml:"project,omitempty"`
	Credentials CredentialSource  `yaml:"credentials,omitempty"`
	Headers     map[string]string `yaml:"headers,omitempty"`
	HeadersEnv  map[string]string `yaml:"headersEnv,omitempty"` // the variable that holds each secret header
	Models      map[string]string `yaml:"models,omitempty"`     // the provider's name for each of the agent's
}

// GoogleFileVar names the file with Google's credentials.
const GoogleFileVar = "GOOGLE_APPLICATION_CREDENTIALS"

var providerFields = []string{"provider", "region", "project", "credentials", "headers", "headersEnv", "models"}

// ProviderKinds lists the kinds that the settings can name.
var ProviderKinds = []ProviderKind{Gateway, Bedrock, Vertex, Azure, Local}

var ownFields = map[ProviderKind][]string{
	Bedrock: {"region", "credentials"}, Vertex: {"region", "project", "credentials"}, Azure: {"credentials"},
}

// Takes reports whether this kind has a use for a field that only some kinds have.
func (k ProviderKind) Takes(field string) bool { return slices.Contains(ownFields[k], field) }

func readProvider(agent object) Provider {
	p := Provider{
		Kind:   choiceOf(agent.get("provider"), ProviderKinds...),
		Region: strings.ToLower(agent.get("region").word()), Project: agent.get("project").word(),
		Credentials: choiceOf(agent.get("credentials"), FromKey, FromEnvironment, FromMachine),
		Headers:     agent.get("headers").mapping(field.word),
		HeadersEnv:  agent.get("headersEnv").mapping(field.variable),
		Models:      agent.get("models").mapping(field.model),
	}
	for _, name := range ownFields[Vertex] { // It has them all.
		if agent.lacks("provider") {
			agent.refuse("without `provider`", name)
		} else if p.Kind != Vendor && !p.Kind.Takes(name) {
			agent.refuse("with `provider: "+string(p.Kind)+"`", name)
		}
	}
	return p
}

func choiceOf[T ~string](f field, choices ...T) T {
	var words []string
	for _, choice := range choices {
		words = append(words, string(choice))
	}
	return T(f.oneOf(words...))
}

// mapping reads names that the operator chose, each with a value.
func (f field) mapping(read func(field) string) (all map[string]string) {
	for _, entry := range f.entries() {
		if entry.leftEmpty() {
			entry.wrong("needs a value.")
		}
		if all == nil {
			all = map[string]string{}
		}
		all[entry.name] = read(entry)
	}
	return all
}

// googleFile lists that file, if there is one.
func (l loader) googleFile() []string {
	if file := strings.TrimSpace(l.environ[GoogleFileVar]); file != "" {
		if path, err := filepath.Abs(file); err == nil {
			return []string{path}
		}
	}
	return nil
}

// readAllAgents merges by name, so that agents in a named file don't remove the provider that set-up stored.
func (l loader) readAllAgents() map[string]Agent {
	agents := readAgents(l.stored.get("agents"))
	maps.Copy(agents, readAgents(l.file.get("agents")))
	return agents
}
