package app

import (
	"encoding/base64"
	"slices"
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
