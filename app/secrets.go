package app

import (
	"cmp"
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sluice/config"
	"sluice/runner/agent"
	"sluice/runner/jobs"
)

// secretsOf lists what must never appear in a log, a comment or a commit.
func secretsOf(settings config.Server) jobs.Secrets {
	secrets := []string{settings.WebhookSecret, settings.ClientSecret, settings.Getenv("AWS_SECRET_ACCESS_KEY"), settings.Getenv("AWS_SESSION_TOKEN")}
	secrets = slices.Concat(secrets, keyLines(string(settings.PrivateKey)), modelSecrets(settings))
	values := func(all map[string]config.Registry) []config.Registry { return slices.Collect(maps.Values(all)) }
	for _, registry := range slices.Concat(values(settings.Registries), values(settings.ImageRegistries), values(settings.MCPServers)) {
		secrets = append(secrets, credentialsIn(registry.Authorization)...)
		if address, err := url.Parse(registry.URL); err == nil && address.User != nil {
			password, _ := address.User.Password()
			sent := base64.StdEncoding.EncodeToString([]byte(address.User.Username() + ":" + password))
			secrets = append(secrets, credentialsIn("Basic "+sent)...)
		}
	}
	if address, err := url.Parse(settings.RedisURL); err == nil {
		password, _ := address.User.Password()
		secrets = append(secrets, password, address.Query().Get("password")) // With Sentinel, the query holds the master's password.
	}
	return jobs.NewSecrets(secrets...)
}

// modelSecrets lists the credentials for models, except the tokens that are got with them.
func modelSecrets(settings config.Server) []string {
	secrets := []string{settings.Getenv("AZURE_CLIENT_SECRET")}
	for _, known := range agent.Builtin() {
		secrets = append(secrets, settings.Getenv(known.KeyVar))
	}
	for name, own := range settings.Agents {
		keyVar, _ := agent.Variables(name, own)
		secrets = append(secrets, settings.Getenv(keyVar))
		for _, variable := range own.Provider.HeadersEnv {
			secrets = append(secrets, credentialsIn(settings.Getenv(variable))...)
		}
	}
	google, _ := os.ReadFile(settings.Getenv(config.GoogleFileVar)) // The agent that needs it reports a fault.
	secrets = append(secrets, keyLines(gjson.GetBytes(google, "private_key").Str)...)
	return append(secrets, gjson.GetBytes(google, "refresh_token").Str, gjson.GetBytes(google, "client_secret").Str)
}

// keyLines returns the full lines of a key in PEM.
func keyLines(key string) []string {
	return slices.DeleteFunc(strings.Fields(key), func(line string) bool { return len(line) != pemLine })
}

// credentialsIn returns the secret parts of an Authorization header, which may lack a scheme.
// A user's name with no password is a token.
func credentialsIn(header string) []string {
	header = strings.TrimSpace(header)
	credential := header[strings.LastIndexByte(header, ' ')+1:]
	user, password, _ := (&http.Request{Header: http.Header{"Authorization": {header}}}).BasicAuth()
	return []string{credential, cmp.Or(password, user)}
}

// pemLine is the length of each full line of a key.
const pemLine = 64
