package rules_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

const indent = "    "

func TestScenarios(t *testing.T) {
	files, _ := filepath.Glob("testdata/scenarios/*.txt")
	if len(files) == 0 {
		t.Fatal("no scenarios found")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			golden(t, file, func(script string) string { return play(t, script) })
		})
	}
}

// play returns the script with each line's output below it.
func play(t *testing.T, script string) string {
	var out strings.Builder
	var w *world
	for line := range strings.Lines(script) {
		if strings.HasPrefix(line, indent) {
			continue
		}
		out.WriteString(line)
		switch line = strings.TrimSpace(line); {
		case strings.HasPrefix(line, "== "):
			w = newWorld(t)
		case line != "" && !strings.HasPrefix(line, "#"):
			for _, result := range w.transcribe(line) {
				out.WriteString(strings.TrimRight(indent+result, " ") + "\n")
			}
		}
	}
	return out.String()
}

// golden compares a file with what it is rewritten to.
func golden(t *testing.T, file string, rewrite func(string) string) {
	want, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	got := rewrite(string(want))
	if *update {
		if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(strings.Split(string(want), "\n"), strings.Split(got, "\n")); diff != "" {
		t.Errorf("%s differs (-want +got); if that is right, run `go test ./workflow/rules -update`:\n%s", file, diff)
	}
}
