package app

import (
	"encoding/base64"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sluice/config"
)

func TestARegistrysCredentialIsASecretInEveryForm(t *testing.T) {
	const token, name = "token-5d1c08e7", "deploy-account"
	encoded := func(pair string) string { return base64.StdEncoding.EncodeToString([]byte(pair)) }
	for _, c := range []struct {
		config.Registry
		sent string
	}{
		{config.Registry{Authorization: token}, token},
		{config.Registry{Authorization: "Bearer " + token}, token},
		{config.Registry{Authorization: "Basic " + encoded(name+":"+token)}, encoded(name + ":" + token)},
		{config.Registry{Authorization: "Basic " + encoded(token+":")}, encoded(token + ":")},
		{config.Registry{URL: "https://" + name + ":" + token + "@example.com"}, encoded(name + ":" + token)},
		{config.Registry{URL: "https://" + token + "@example.com"}, encoded(token + ":")},
	} {
		secrets := secretsOf(config.Server{Registries: map[string]config.Registry{"private": c.Registry}})
		if !slices.Contains(secrets, token) || !slices.Contains(secrets, c.sent) || slices.Contains(secrets, name) {
			t.Errorf("%+v gives the secrets %q", c.Registry, secrets)
		}
	}
}

func TestAProvidersCredentialsAreSecrets(t *testing.T) {
	line := strings.Repeat("k", pemLine)
	account := filepath.Join(folderWith(t, map[string]string{"account.json": `{"private_key": "BEGIN\n` + line + `\nEND"}`}), "account.json")
	settings, err := loadServer(t, "agents: {claude: {provider: bedrock, headersEnv: {X-Team: TEAM}}, codex: {provider: azure}}", config.GoogleFileVar+"="+account,
		"AWS_BEARER_TOKEN_BEDROCK=bedrock-key", "AZURE_API_KEY=azure-key", "AZURE_CLIENT_SECRET=azure-secret", "TEAM=Bearer team-token")
	if err != nil || !slices.Contains(settings.Files, account) {
		t.Fatalf("the sandbox hides only %q: %v", settings.Files, err)
	}
	for _, want := range []string{"bedrock-key", "azure-key", "azure-secret", "team-token", line} {
		if !slices.Contains(secretsOf(settings), want) {
			t.Errorf("%s is no secret", want)
		}
	}
}
