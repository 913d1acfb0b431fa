package demo

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"sluice/runner/agent/scripted"
)

// subCriterion is how the example's one criterion starts.
const subCriterion = "5 minus 3 is 2"

// showSub checks that, and attaches what the calculator has printed.
func showSub(ctx context.Context, turn *scripted.Turn) error {
	printed, err := turn.Shell(ctx, `for numbers in "5 3" "3 5" "5 x"; do echo "$ calc.sh sub $numbers"; sh calc.sh sub $numbers || true; done`)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "evidence-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	report := filepath.Join(dir, "session.txt")
	if err := os.WriteFile(report, []byte(printed), 0o644); err != nil {
		return err
	}
	_, err = turn.Tool(ctx, "report_evidence", map[string]any{
		"criterion": 1, "met": strings.Contains(printed, "sub 5 3\n2\n"), "evidence": "I ran the calculator three times.", "attachments": []string{report},
	})
	return err
}
