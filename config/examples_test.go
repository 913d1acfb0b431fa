package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"sluice/textutil"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestExamplesAreValidHoweverTheyAreSaved(t *testing.T) {
	for name, tasks := range map[string]int{"diamond.md": 4, "one-task.md": 1, "route.md": 1, "loop.md": 1, "shared-workspace.md": 3, "sluice.yml": 0} {
		t.Run(name, func(t *testing.T) {
			text := readFile(t, filepath.Join("../examples", name))
			want := ValidateFile(name, []byte(text), Defaults{}, nil)
			if len(want.Faults) > 0 || tasks > 0 && len(want.Plan.Tasks) != tasks {
				t.Fatalf("got %+v", want)
			}
			windows := strings.ReplaceAll(text, "\n", "\r\n")
			utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
			for _, saved := range []string{"\ufeff" + windows, utf16} {
				equal(t, want, ValidateFile(name, []byte(saved), Defaults{}, nil))
			}
		})
	}
}

func yamlBlocks(t *testing.T, page string) (blocks []string) {
	t.Helper()
	for _, block := range textutil.Scan(page).Blocks {
		if block.Language == "yaml" {
			blocks = append(blocks, block.Text)
		}
	}
	if len(blocks) == 0 {
		t.Fatal("the page has no example")
	}
	return blocks
}

func TestReferencePagesHoldEveryField(t *testing.T) {
	workflows, settings := readFile(t, "../docs/workflow.md"), readFile(t, "../docs/settings.md")
	for _, s := range []shape{workflowShape, taskShape, stageShape, loopShape, templateShape, inputShape, budgetShape, settingsShape, serverShape, agentShape, sandboxShape, registryShape, mcpServerShape} {
		for _, name := range s.fields {
			if secrets[name] == "" && !strings.Contains(workflows+settings+readFile(t, "../docs/templates.md"), "`"+name) {
				t.Errorf("no page describes %s of %s", name, s.name)
			}
		}
	}
}

func TestValidateFileTellsYAMLFromMarkdown(t *testing.T) {
	for _, name := range []string{"flow.yml", "flow.YAML", "sluice.yml", "flow.txt", "-"} {
		if plan := ValidateFile(name, []byte(clean), Defaults{}, nil).Plan; plan == nil || plan.Tasks[0].Title != "One" {
			t.Errorf("%s gave %+v", name, plan)
		}
	}
	for name, text := range map[string]string{
		"prose.yml": "Do it.", "empty.yml": "", "broken.yml": "a: [", "empty.md": "\n", "latin1.md": "caf\xe9", "sluice.yml": "stup: a",
	} {
		if result := ValidateFile(name, []byte(text), Defaults{}, nil); len(result.Faults) != 1 {
			t.Errorf("%s gave %+v", name, result)
		}
	}
}
