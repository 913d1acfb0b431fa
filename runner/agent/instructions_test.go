package agent

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhichInstructionsAnAgentGets(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(outside, []byte("<secret>"), 0o600); err != nil {
		t.Fatal(err)
	}
	type files = map[string]string // A text that starts with -> makes a link.
	for name, c := range map[string]struct {
		files      files
		has, lacks string
	}{
		"the common file":       {files{"AGENTS.md": "<common>"}, "AGENTS.md follows. Keep to it.\n\n<common>", "CLAUDE"},
		"its own first":         {files{"AGENTS.md": "<common>", "CLAUDE.md": "<own>"}, "<own>", "<common>"},
		"its own is empty":      {files{"AGENTS.md": "<common>", "CLAUDE.md": " \r\n"}, "<common>", "CLAUDE"},
		"its own imports":       {files{"AGENTS.md": "<common>", "CLAUDE.md": "@AGENTS.md\r\n"}, "<common>", "Read the rest"},
		"its own is a link":     {files{"AGENTS.md": "<common>", "CLAUDE.md": "->AGENTS.md"}, "<common>", "AGENTS"},
		"a link that leads out": {files{"AGENTS.md": "<common>", "CLAUDE.md": "->" + outside}, "<common>", "<secret>"},
		"a long one":            {files{"AGENTS.md": strings.Repeat("é", longestInstructions) + "<end>"}, "é\n\n[Read the rest in AGENTS.md.]", "<end>"},
	} {
		dir := t.TempDir()
		for file, text := range c.files {
			var err error
			if target, link := strings.CutPrefix(text, "->"); link {
				err = os.Symlink(target, filepath.Join(dir, file))
			} else {
				err = os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		if got := readInstructions(dir, []string{"CLAUDE.md"}).text; !strings.Contains(got, c.has) || strings.Contains(got, c.lacks) {
			t.Errorf("%s: got %.200q", name, got)
		}
	}
}
