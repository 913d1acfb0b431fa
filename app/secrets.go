package app

import (
	"net/url"
	"strings"

	"sluice/config"
	"sluice/runner/agent"
	"sluice/runner/jobs"
)

// secretsOf lists what must never appear in a log, a comment or a commit.
func secretsOf(settings config.Server) jobs.Secrets {
	secrets := []string{settings.WebhookSecret, settings.Getenv("AWS_SECRET_ACCESS_KEY")}
	for _, line := range strings.Fields(string(settings.PrivateKey)) {
		if len(line) == pemLine {
			secrets = append(secrets, line)
		}
	}
	for _, known := range agent.Builtin() {
		secrets = append(secrets, settings.Getenv(known.KeyVar))
	}
	for _, own := range settings.Agents {
		secrets = append(secrets, settings.Getenv(own.KeyEnv))
	}
	addresses := []string{settings.RedisURL}
	for _, registry := range settings.Registries {
		_, credential, _ := strings.Cut(registry.Authorization, " ") // after "Bearer" or "Basic"
		secrets, addresses = append(secrets, credential), append(addresses, registry.URL)
	}
	for _, address := range addresses {
		if parsed, err := url.Parse(address); err == nil {
			password, _ := parsed.User.Password()
			secrets = append(secrets, password)
		}
	}
	return jobs.NewSecrets(secrets...)
}

// pemLine is the length of each full line of a key.
const pemLine = 64
