package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"syscall"

	"go.yaml.in/yaml/v4"
)

// `sluice setup` writes these files into the data folder.
const (
	storedSettings = "server.yml"
	storedSecrets  = "secrets.env"
	storedKey      = "app.pem"
)

// Setup is a new App, and the operator's answers about it.
type Setup struct {
	AppID                     int64
	PrivateKey, WebhookSecret string
	ClientID, ClientSecret    string

	PublicURL string // empty: GitHub can't reach the server
	Agent     string
	Model     *Agent            // how that agent reaches its model; nil unless a provider was chosen
	Variables map[string]string // such as the model's key
	USD       float64           // the default budget; zero for no limit
	Tokens    int64
}

// storedAgent is the part of an agent's settings that set-up asks for.
type storedAgent struct {
	Provider `yaml:",inline"`
	API      string `yaml:"api,omitempty"`
	URL      string `yaml:"url,omitempty"`
	KeyEnv   string `yaml:"keyEnv,omitempty"`
	Model    string `yaml:"model,omitempty"`
}

// StoredFile is where the settings of `sluice setup` are kept.
func (s Server) StoredFile() string { return filepath.Join(s.DataDir, storedSettings) }

// Getenv returns a variable of the environment, or else of the stored secrets.
func (s Server) Getenv(name string) string { return s.environ[name] }

// Store keeps an App where LoadServer finds it, for this user alone to read.
func (s Server) Store(setup Setup) error {
	var file struct {
		AppID      int64                  `yaml:"appId"`
		ClientID   string                 `yaml:"clientId,omitempty"`
		KeyFile    string                 `yaml:"privateKeyFile"`
		GitHubURL  string                 `yaml:"githubUrl"`
		APIURL     string                 `yaml:"githubApiUrl,omitempty"`
		GraphQLURL string                 `yaml:"githubGraphqlUrl,omitempty"`
		PublicURL  string                 `yaml:"publicUrl,omitempty"`
		Intake     string                 `yaml:"intake"`
		Agent      string                 `yaml:"agent"`
		Agents     map[string]storedAgent `yaml:"agents,omitempty"`
		Defaults   struct {
			Budget struct {
				USD    float64 `yaml:"usd,omitempty"`
				Tokens int64   `yaml:"tokens,omitempty"`
			} `yaml:"budget,omitempty"`
		} `yaml:"defaults,omitempty"`
	}
	file.AppID, file.KeyFile, file.GitHubURL, file.Agent = setup.AppID, storedKey, s.GitHubURL, setup.Agent
	file.ClientID = setup.ClientID
	if m := setup.Model; m != nil {
		file.Agents = map[string]storedAgent{setup.Agent: {m.Provider, m.API, m.URL, m.KeyEnv, m.Model}}
	}
	file.Defaults.Budget.USD, file.Defaults.Budget.Tokens = setup.USD, setup.Tokens
	if _, api, graphQL := endpoints(s.GitHubURL); api != s.APIURL || graphQL != s.GraphQLURL {
		file.APIURL, file.GraphQLURL = s.APIURL, s.GraphQLURL
	}
	file.PublicURL, file.Intake = setup.PublicURL, "webhook"
	if setup.PublicURL == "" {
		file.Intake = "poll"
	}
	settings, err := yaml.Marshal(file)
	if err != nil {
		return err
	}
	set := map[string]string{secrets["webhookSecret"]: setup.WebhookSecret, secrets["clientSecret"]: setup.ClientSecret}
	maps.Copy(set, setup.Variables)
	merged, err := mergeSecrets(s.DataDir, set)
	if err = errors.Join(err, s.keepOtherKey(setup)); err != nil {
		return err
	}
	// The settings go last, since the others count only once they are there.
	write := func(name, text string) error { return WritePrivateFile(filepath.Join(s.DataDir, name), text) }
	if err := errors.Join(write(storedKey, setup.PrivateKey), write(storedSecrets, merged)); err != nil {
		return err
	}
	return write(storedSettings, "# The server's settings. The environment and --config win over these.\n"+string(settings))
}

// keepOtherKey renames another App's key that is in the way, since GitHub gives a key only once.
func (s Server) keepOtherKey(setup Setup) error {
	file := filepath.Join(s.DataDir, storedKey)
	key, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) || string(key) == setup.PrivateKey {
		return nil
	}
	return os.Rename(file, fmt.Sprint(file, ".before-", setup.AppID))
}

// WritePrivateFile writes a file atomically, with mode 0600.
func WritePrivateFile(path, text string) error {
	draft, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(text)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// addStored adds the data folder's settings and secrets at the lowest precedence, unless the other settings
// name another App.
func (l *loader) addStored(dir string) error {
	file := filepath.Join(dir, storedSettings)
	data, err := os.ReadFile(file)
	if dir == "" || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	} else if err != nil {
		return fmt.Errorf("%w: run Sluice as the user who owns its data folder, or set SLUICE_DATA_DIR to another", err)
	}
	stored, _ := (&source{file: file}).parseFile(data).object(serverShape)
	if named, own := l.get("appId"), stored.get("appId"); named.present() && own.present() && named.node.Value != own.node.Value {
		return nil
	}
	l.stored = stored
	return l.addSecrets(dir)
}

// inFiles returns a field of the named file, or else of the stored one.
func (l loader) inFiles(name string) field {
	if f := l.stored.get(name); f.present() && !l.file.get(name).present() {
		return f
	}
	return l.file.get(name)
}

// readDefaults merges field by field, so that defaults in a named file don't remove the stored budget.
func (l loader) readDefaults() object {
	defaults, _ := l.file.get("defaults").object(defaultsShape)
	stored, _ := l.stored.get("defaults").object(defaultsShape)
	maps.Copy(stored.fields, defaults.fields)
	defaults.fields = stored.fields
	return defaults
}

// CheckDataDir makes the data folder, and tries to write to it.
func (s Server) CheckDataDir() error {
	if s.DataDir == "" {
		return errNoDataDir
	}
	err := os.MkdirAll(s.DataDir, 0o700)
	if err == nil {
		var probe string
		if probe, err = os.MkdirTemp(s.DataDir, "probe-"); err == nil {
			return os.Remove(probe)
		}
	}
	return fmt.Errorf("the data folder can't be written (%w): set SLUICE_DATA_DIR to one that this user may write to", err)
}
