// Package manifest is what the App asks of GitHub: app.yml.
package manifest

import (
	_ "embed"
	"maps"
	"slices"

	"go.yaml.in/yaml/v4"
)

// Nowhere is the webhook address of an App that GitHub can't reach. GitHub logs events only for
// an App that has an address, and no name under .invalid can ever be registered or resolved.
const Nowhere = "https://sluice.invalid/webhooks"

//go:embed app.yml
var file []byte

// Manifest registers an App.
type Manifest struct {
	Description string            `json:"description" yaml:"description"`
	Public      bool              `json:"public" yaml:"public"`
	Permissions map[string]string `json:"default_permissions" yaml:"default_permissions"`
	Events      []string          `json:"default_events" yaml:"default_events"`

	// These differ from one App to the next, and are not in the file.
	Name         string   `json:"name"`
	URL          string   `json:"url"`
	RedirectURL  string   `json:"redirect_url"`
	CallbackURLs []string `json:"callback_urls"`
	Hook         Hook     `json:"hook_attributes"`
}

// Hook is where GitHub sends an App's events.
type Hook struct {
	URL    string `json:"url"`
	Active bool   `json:"active"`
}

// Read returns app.yml.
func Read() (m Manifest) {
	if err := yaml.Unmarshal(file, &m); err != nil {
		panic(err) // The file is embedded, so only a broken build can fail here.
	}
	return m
}

var levels = map[string]int{"read": 1, "write": 2, "admin": 3}

// Beyond lists the permissions of a that b does not cover, as "contents: write".
func Beyond(a, b map[string]string) (permissions []string) {
	for _, name := range slices.Sorted(maps.Keys(a)) {
		if levels[a[name]] > levels[b[name]] {
			permissions = append(permissions, name+": "+a[name])
		}
	}
	return permissions
}
