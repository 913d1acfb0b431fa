package manual

import (
	"maps"
	"slices"
	"testing"

	"go.yaml.in/yaml/v4"

	"sluice/config"
)

// Kind says what a block of YAML is for.
type Kind int

// The kinds.
const (
	Workflow Kind = iota
	Template
	RepositorySettings
	ServerSettings
	GitHubActions
	ChartValues
)

// YAML is an example in that language.
type YAML struct {
	Place, Text string
	Kind        Kind
	Fields      map[string]any
	Files       map[string]string // for a workflow that uses a template: the example above it
}

// YAMLs lists a page's blocks of YAML, and tells their kinds by their fields.
func YAMLs(t testing.TB, page string) (all []YAML) {
	t.Helper()
	for _, section := range Sections(t, page) {
		for _, block := range section.Blocks {
			if block.Language != "yaml" {
				continue
			}
			example := YAML{Place: section.Place(), Text: block.Text}
			if err := yaml.Unmarshal([]byte(block.Text), &example.Fields); err != nil {
				t.Fatalf("%s: %v", example.Place, err)
			}
			example.Kind = kindOf(slices.Collect(maps.Keys(example.Fields)))
			if name, uses := example.Fields["uses"].(string); uses && len(all) > 0 {
				example.Files = map[string]string{config.TemplateFolder + "/" + name + ".yml": all[len(all)-1].Text}
			}
			all = append(all, example)
		}
	}
	return all
}

func kindOf(fields []string) Kind {
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(fields, name) })
	}
	switch {
	case has("jobs", "if"):
		return GitHubActions
	case has("settings"):
		return ChartValues
	case has("agents", "defaults", "sandbox", "registries", "imageRegistries", "mcpServers", "monthlyBudget"):
		return ServerSettings
	case has("inputs"):
		return Template
	case has("tasks", "uses"):
		return Workflow
	}
	return RepositorySettings
}
