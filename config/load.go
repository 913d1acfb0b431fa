package config

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/caarlos0/env/v11"
	"go.yaml.in/yaml/v4"

	"sluice/workflow/plan"
)

// variables gives the environment variable that overrides each field of the server's file.
var variables = map[string]string{
	"appId":            "SLUICE_APP_ID",
	"clientId":         "SLUICE_CLIENT_ID",
	"privateKeyFile":   "SLUICE_PRIVATE_KEY_FILE",
	"githubUrl":        "SLUICE_GITHUB_URL",
	"githubApiUrl":     "SLUICE_GITHUB_API_URL",
	"githubGraphqlUrl": "SLUICE_GITHUB_GRAPHQL_URL",
	"listen":           "SLUICE_LISTEN",
	"publicUrl":        "SLUICE_PUBLIC_URL",
	"dataDir":          "SLUICE_DATA_DIR",
	"agentsDir":        "SLUICE_AGENTS_DIR",
	"cacheSize":        "SLUICE_CACHE_SIZE",
	"redisUrl":         "REDIS_URL",
	"redisMayLose":     "SLUICE_REDIS_MAY_LOSE",
	"blobUrl":          "SLUICE_BLOB_URL",
	"roles":            "SLUICE_ROLES",
	"sandbox":          "SLUICE_SANDBOX",
	"agent":            "SLUICE_AGENT",
	"workers":          "SLUICE_WORKERS",
	"inputWait":        "SLUICE_INPUT_WAIT",
	"modelPatience":    "SLUICE_MODEL_PATIENCE",
	"previewWait":      "SLUICE_PREVIEW_WAIT",
	"logLevel":         "SLUICE_LOG_LEVEL",
	"logFormat":        "SLUICE_LOG_FORMAT",
	"metricsListen":    "SLUICE_METRICS_LISTEN",
	"intake":           "SLUICE_INTAKE",
	"sweepEvery":       "SLUICE_SWEEP_EVERY",
	"reconcileEvery":   "SLUICE_RECONCILE_EVERY",
	"keepLogs":         "SLUICE_KEEP_LOGS",
}

// secrets may be set only in the environment.
var secrets = map[string]string{"privateKey": "SLUICE_PRIVATE_KEY", "webhookSecret": "SLUICE_WEBHOOK_SECRET", "clientSecret": "SLUICE_CLIENT_SECRET"}

var serverShape = shape{name: "the server's settings", fields: slices.Concat(
	slices.Sorted(maps.Keys(variables)), []string{"agents", "defaults", "registries", "imageRegistries", "mcpServers", "monthlyBudget", "repoBudgets"}, slices.Sorted(maps.Keys(secrets)),
)}

// loader reads each setting from the environment or else from the file, by the same rules.
type loader struct {
	file    object
	stored  object // by `sluice setup`
	environ map[string]string
	fromEnv *source

	overridden []string
}

// LoadServer reads the settings in the environment, in a YAML file if one is named, and in the data folder, in that order of precedence.
// It asks for no credentials: CheckApp does. Its error lists every wrong setting, one a line.
func LoadServer(file string, environ []string) (Server, error) {
	var data []byte
	if file != "" {
		var err error
		if data, err = os.ReadFile(file); err != nil {
			return Server{}, fmt.Errorf("read the server's settings: %w", err)
		}
	}
	root := (&source{file: file}).parseFile(data)
	l := loader{environ: env.ToMap(environ), fromEnv: &source{}}
	l.file, _ = root.object(serverShape)
	l.stored.source = &source{}
	dataDir := cmp.Or(l.get("dataDir").path(), l.stateFolder())
	if err := l.addStored(dataDir); err != nil {
		return Server{}, err
	}

	s := Server{
		AppID:         l.get("appId").positive(63),
		WebhookSecret: l.environ[secrets["webhookSecret"]],
		ClientID:      l.get("clientId").text(),
		ClientSecret:  strings.TrimSpace(l.environ[secrets["clientSecret"]]),
		DataDir:       dataDir,
		AgentsDir:     cmp.Or(l.get("agentsDir").path(), filepath.Join(dataDir, "agents")),
		RedisURL:      l.get("redisUrl").url("redis", "rediss", "unix"),
		RedisMayLose:  l.get("redisMayLose").oneOf("nothing", "last-writes") == "last-writes",
		BlobURL:       l.get("blobUrl").url("file", "s3"),
		CacheSize:     cmp.Or(l.get("cacheSize").size(), 20<<30),
		Workers:       cmp.Or(l.get("workers").count(), 8),
		InputWait:     cmp.Or(l.get("inputWait").duration(), 15*time.Minute),
		ModelPatience: cmp.Or(l.get("modelPatience").duration(), 15*time.Minute),
		PreviewWait:   cmp.Or(l.get("previewWait").duration(), 30*time.Minute),
		LogLevel:      logLevels[l.get("logLevel").oneOf("debug", "info", "warn", "error")],
		LogJSON:       l.get("logFormat").oneOf("text", "json") == "json",
		MetricsListen: l.get("metricsListen").address(),
		KeepLogs:      cmp.Or(l.get("keepLogs").duration(), 30*24*time.Hour),
		Agents:        l.readAllAgents(),
		Sandbox:       l.readSandbox(),
		Registries:    l.readRegistries("registries"),
		MCPServers:    l.readMCPServers(),
		Overridden:    l.overridden,
		MonthlyBudget: l.inFiles("monthlyBudget").budget(),
		RepoBudgets:   l.inFiles("repoBudgets").repoBudgets(),
		environ:       l.environ,

		ImageRegistries: l.readRegistries("imageRegistries"),
	}
	if file != "" {
		s.Files = []string{file}
	}
	s.Files = append(s.Files, l.googleFile()...)
	l.readKey(&s)
	l.readAddresses(&s)
	l.readRoles(&s)
	l.readIntake(&s)
	known := s.Operator().AgentNames()
	s.Defaults = readFields(l.readDefaults(), known)
	s.chooseAgent(l.get("agent").agent(append(known, ScriptedAgent)))
	return s, joinFaults(slices.Concat(l.stored.report(), l.file.report(), l.fromEnv.report()))
}

var logLevels = map[string]slog.Level{"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError}

func (l loader) get(name string) field {
	variable := variables[name]
	if value := strings.TrimSpace(l.environ[variable]); value != "" {
		return field{source: l.fromEnv, name: variable, node: &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}}
	}
	return l.inFiles(name)
}

func (l loader) stateFolder() string {
	if state := l.environ["XDG_STATE_HOME"]; filepath.IsAbs(state) {
		return filepath.Join(state, "sluice")
	}
	if home := l.environ["HOME"]; filepath.IsAbs(home) {
		return filepath.Join(home, ".local", "state", "sluice")
	}
	return ""
}

func (l loader) readKey(s *Server) {
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		if f := l.inFiles(name); f.present() {
			f.wrong("is a secret: remove it from the file, and set %s in the environment.", secrets[name])
		}
	}
	key, file := l.environ[secrets["privateKey"]], l.get("privateKeyFile")
	switch {
	case key != "" && file.source == l.fromEnv:
		file.wrong("and `%s` are both set: remove one.", secrets["privateKey"])
	case key != "":
		// Where a variable can't hold several lines, people write \n.
		s.PrivateKey = []byte(strings.ReplaceAll(key, `\n`, "\n"))
	case file.present() && strings.Contains(file.node.Value, "PRIVATE KEY"): // An error about the path would show the key.
		file.wrong("holds a key, not a path: set `%s` instead.", secrets["privateKey"])
	case file.present():
		s.Files = append(s.Files, file.path())
		s.PrivateKey, s.keyErr = os.ReadFile(file.path())
	}
}

// endpoints returns the default addresses of the GitHub at that address.
func endpoints(address string) (web, api, graphQL string) {
	scheme, host, _ := strings.Cut(strings.ToLower(address), "://")
	host = strings.TrimPrefix(strings.TrimPrefix(host, "www."), "api.")
	if host == "github.com" || strings.HasSuffix(host, ".ghe.com") {
		return scheme + "://" + host, "https://api." + host, "https://api." + host + "/graphql"
	}
	return address, address + "/api/v3", address + "/api/graphql"
}

func (l loader) readAddresses(s *Server) {
	web, api, graphQL := endpoints(cmp.Or(l.get("githubUrl").webURL(), "https://github.com"))
	s.GitHubURL = web
	if named := l.get("githubApiUrl").webURL(); named != "" {
		api, graphQL = named, strings.TrimSuffix(named, "/v3")+"/graphql"
	}
	s.APIURL, s.GraphQLURL = api, cmp.Or(l.get("githubGraphqlUrl").webURL(), graphQL)

	s.Listen = cmp.Or(l.get("listen").address(), "127.0.0.1:3000")
	host, port, _ := net.SplitHostPort(s.Listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	s.PublicURL = cmp.Or(l.get("publicUrl").webURL(), "http://"+net.JoinHostPort(host, port))
}

func (l loader) readRoles(s *Server) {
	roles := l.get("roles")
	for _, item := range roles.list() {
		for role := range strings.FieldsSeq(strings.ReplaceAll(item.text(), ",", " ")) {
			item.node = &yaml.Node{Kind: yaml.ScalarNode, Value: role}
			role = item.oneOf("web", "worker")
			s.Web, s.Worker = s.Web || role == "web", s.Worker || role == "worker"
		}
	}
	if !s.Web && !s.Worker {
		s.Web, s.Worker = true, true
	}
}

func (l loader) readIntake(s *Server) {
	redeliverEvery := 10 * time.Second
	s.Poll = l.get("intake").oneOf("webhook", "poll") == "poll"
	if s.Poll {
		redeliverEvery = 3 * time.Second
	}
	s.SweepEvery = cmp.Or(l.get("sweepEvery").duration(), redeliverEvery)
	s.ReconcileEvery = cmp.Or(l.get("reconcileEvery").duration(), 10*time.Minute)
}

// address reads a host and a port to listen at.
func (f field) address() string {
	return f.matching(func(address string) bool {
		_, port, _ := net.SplitHostPort(address)
		_, err := strconv.ParseUint(port, 10, 16)
		return err == nil
	}, "a host and a port, such as `127.0.0.1:3000`")
}

// url reads a URL with one of the schemes. The fault does not quote a wrong one, since it may hold a password.
func (f field) url(schemes ...string) string {
	text := f.word()
	if text == "" {
		return ""
	}
	u, err := url.Parse(text)
	if err != nil || !slices.Contains(schemes, u.Scheme) || u.Host == "" && (u.Path == "" || u.Scheme != "file" && u.Scheme != "unix") {
		f.wrong("must be a URL that starts with `%s://`.", strings.Join(schemes, "://` or `"))
		return ""
	}
	return text
}

func (f field) webURL() string { return strings.TrimRight(f.url("https", "http"), "/") }

// path reads a path and makes it absolute. A relative one in a file starts from that file's folder.
func (f field) path() string {
	path := f.word()
	if path == "" {
		return ""
	}
	if strings.HasPrefix(path, "~") {
		f.wrong("starts with `~`, which only a shell expands: write the whole path.")
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(f.file), path)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		f.wrong("can't be made absolute: %v.", err)
	}
	return path
}

func joinFaults(faults []plan.Fault) error {
	var errs []error
	for _, fault := range faults {
		place := ""
		if fault.File != "" {
			place = fmt.Sprintf("%s:%d: ", fault.File, max(fault.Line, 1))
		}
		errs = append(errs, errors.New(place+fault.Message))
	}
	return errors.Join(errs...)
}
