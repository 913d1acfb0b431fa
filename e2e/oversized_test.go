package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sluice/rig"
)

func TestOversizedWorkflowsAreRefusedCheaply(t *testing.T) {
	t.Parallel()
	crowd, bomb := "tasks:\n", "metadata:\n  a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for n := 1; n <= 501; n++ {
		crowd += fmt.Sprintf("- {id: %d, title: Work, run: ls}\n", n)
	}
	for n := 1; n <= 30; n++ {
		bomb += fmt.Sprintf("  a%d: &a%[1]d [%s]\n", n, strings.Repeat(fmt.Sprintf("*a%d, ", n-1), 9))
	}
	const task = "tasks: [{id: 1, title: Work, run: ls}]\n"
	for _, c := range []struct{ name, yaml, refusal string }{
		{"501 tasks", crowd, "500"},
		{"an alias bomb", task + bomb, "1 MiB"},
		{"101 levels", task + "metadata: " + strings.Repeat("[", 101) + strings.Repeat("]", 101), "100 levels"},
		{"400,000 levels", task + "metadata: " + strings.Repeat("[", 400_000) + strings.Repeat("]", 400_000), "nested"},
	} {
		file := filepath.Join(t.TempDir(), "workflow.yml")
		if err := os.WriteFile(file, []byte(c.yaml), 0o600); err != nil {
			t.Fatal(err)
		}
		// The cap is on data, not on address space, of which the race detector reserves terabytes.
		validate := exec.Command("sh", "-c", `ulimit -d 524288 && exec "$0" validate "$1"`, rig.Sluice, file)
		validate.Env = []string{rig.QuickExit}
		report, err := validate.CombinedOutput()
		equal(t, "the outcome for "+c.name, fmt.Sprint(err), "exit status 1")
		has(t, "the report on "+c.name, string(report), c.refusal)
	}
}
