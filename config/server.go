package config

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"

	"sluice/workflow"
	"sluice/workflow/plan"
)

// Server is the operator's settings.
type Server struct {
	AppID         int64
	PrivateKey    []byte // PEM
	WebhookSecret string
	ClientID      string
	ClientSecret  string
	Files         []string // that these settings were read from, and that no task may see
	Overridden    []string // a sentence for each stored secret that loses to the environment

	// No URL ends in a slash.
	GitHubURL  string
	APIURL     string
	GraphQLURL string
	PublicURL  string

	Listen    string
	DataDir   string // absolute
	AgentsDir string // where `sluice agents install` puts them
	RedisURL  string // empty: a private redis-server
	BlobURL   string // empty: a folder in DataDir
	CacheSize int64  // bytes, for mirrors, LFS objects, images, idle checkouts and what setup made

	RedisMayLose bool // Redis may have a replica in place of an append-only file.

	Web, Worker   bool // this replica's roles
	Workers       int  // agents and commands at work at once
	InputWait     time.Duration
	ModelPatience time.Duration
	PreviewWait   time.Duration

	Poll           bool          // Events come only from the App's delivery log.
	SweepEvery     time.Duration // how often that log is read
	ReconcileEvery time.Duration // how often live runs are compared with GitHub
	KeepLogs       time.Duration

	LogLevel      slog.Level
	LogJSON       bool
	MetricsListen string // empty: no metrics are served

	Agent      string           // the default
	NamedAgent string           // the default, if the operator named one
	Agents     map[string]Agent // those in the file, by their names in lower case
	Defaults   Fields
	Sandbox    Sandbox
	Registries map[string]Registry
	MCPServers map[string]Registry
	// ImageRegistries are apart from Registries, which tasks can reach: there a task could ask for a token to push with.
	ImageRegistries map[string]Registry

	MonthlyBudget workflow.Budget            // of the whole server
	RepoBudgets   map[string]workflow.Budget // see [Server.RepoBudget]

	environ map[string]string
	keyErr  error // why the key's file could not be read
}

// Agent is an ACP agent that the operator added, or changes to a built-in one.
type Agent struct {
	Command  []string
	State    []string // the paths under its home that hold its sessions
	Env      map[string]string
	API      string // anthropic, openai or gemini
	URL      string // of the model
	KeyEnv   string // the variable that holds the model's key
	Model    string
	Provider Provider
	Meters   Meters // beyond what is known of a built-in one
}

// Sandbox is what tasks may see and use. A zero limit is the sandbox's own default.
type Sandbox struct {
	Off          bool
	Tools        []string // folders shown read-only
	PrivateHosts []string // reachable although their addresses are not public
	Memory       int64    // bytes
	Processes    int
	Disk         int64 // bytes
	Reserve      int64 // bytes
	Copies       bool  // Tasks get copies of what setup made, even where overlays work.
}

// Registry is a private source of dependencies or an MCP server, and the repositories that may use it.
type Registry struct {
	URL              string
	AuthorizationEnv string
	Authorization    string   // that variable's value
	Repos            []string // owner/name, in lower case
}

// Serves reports whether a repository may use it.
func (r Registry) Serves(repo workflow.Repo) bool {
	return slices.Contains(r.Repos, strings.ToLower(repo.FullName()))
}

// Operator returns the settings that are needed to read a workflow.
func (s Server) Operator() Defaults {
	return Defaults{Agent: s.Agent, Agents: s.Agents, Workflow: s.Defaults}
}

// SignsIn reports whether people can sign in with GitHub.
func (s Server) SignsIn() bool { return s.ClientID != "" && s.ClientSecret != "" }

var errNoDataDir = errors.New("SLUICE_DATA_DIR is not set, and there is no home folder: name a folder for Sluice's data")

// CheckApp lists every setting that is missing or wrong for running as a GitHub App.
func (s Server) CheckApp() error {
	var errs []error
	need := func(ok bool, format string, args ...any) {
		if !ok {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	need(s.AppID != 0, "SLUICE_APP_ID is not set: run `sluice setup` to register an App, or copy the App ID from the App's settings page on GitHub")
	switch {
	case s.keyErr != nil:
		need(false, "SLUICE_PRIVATE_KEY_FILE can't be read (%w): give the path of the App's .pem file", s.keyErr)
	case len(s.PrivateKey) == 0:
		need(false, "SLUICE_PRIVATE_KEY_FILE (or SLUICE_PRIVATE_KEY) is not set: generate a private key on the App's settings page on GitHub")
	default:
		_, err := jwt.ParseRSAPrivateKeyFromPEM(s.PrivateKey)
		need(err == nil, "SLUICE_PRIVATE_KEY (or SLUICE_PRIVATE_KEY_FILE) holds no RSA private key: "+
			"use the whole .pem file from the App's settings page on GitHub")
	}
	need(s.WebhookSecret != "", "SLUICE_WEBHOOK_SECRET is not set: give it the webhook secret that you entered on the App's settings page on GitHub")
	need(s.DataDir != "", "%w", errNoDataDir)
	needCredentials := func(kind string, all map[string]Registry) {
		for _, name := range slices.Sorted(maps.Keys(all)) {
			need(all[name].AuthorizationEnv == "" || all[name].Authorization != "",
				"%s is not set: give it the Authorization header for the %s %s", all[name].AuthorizationEnv, kind, name)
		}
	}
	needCredentials("registry", s.Registries)
	needCredentials("image registry", s.ImageRegistries)
	needCredentials("MCP server", s.MCPServers)
	return errors.Join(errs...)
}

// chooseAgent sets the default agent, and drops a model and an effort that were set for another.
func (s *Server) chooseAgent(named string) {
	only := ""
	if len(s.Agents) == 1 {
		only = slices.Collect(maps.Keys(s.Agents))[0]
	}
	s.NamedAgent = cmp.Or(named, s.Defaults.Agent.Name)
	s.Agent = cmp.Or(s.NamedAgent, only, defaultAgent)
	if name := s.Defaults.Agent.Name; name != "" && name != s.Agent {
		s.Defaults.Agent = plan.Agent{}
	}
}
