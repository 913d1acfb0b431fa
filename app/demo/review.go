package demo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"sluice/runner/agent/scripted"
)

// review finds the one gap in the example's specification. It passes no criterion, since it can judge none.
func review(ctx context.Context, turn *scripted.Turn, title string) (err error) {
	call := func(tool string, args map[string]any) {
		_, failed := turn.Tool(ctx, tool, args)
		err = errors.Join(err, failed)
	}
	summary, lookFirst := "Nothing. A real agent would read the change and run the tests.", "Anywhere, since I have not read the change."
	if spec, unread := os.ReadFile(filepath.Join(turn.Dir, specification)); unread == nil && title == "Specify sub" {
		summary, lookFirst = "I looked for what the specification leaves open.", "Line 3 of "+specification+": the code and the tests will both rest on it."
		if !strings.Contains(strings.ToLower(string(spec)), "negative") && strings.HasPrefix(string(spec), scriptedTasks[title].content) {
			call("report_finding", map[string]any{
				"file": specification, "start_line": 3, "severity": "minor", "text": "It does not say whether A, B or the result may be negative.",
			})
		}
	}
	for n := range max(strings.Count(criteria.FindString(turn.Prompt), "\n")-2, 0) {
		call("judge_criterion", map[string]any{"criterion": n + 1, "verdict": "cannot tell", "evidence": "I am scripted, and have checked nothing."})
	}
	call("finish_review", map[string]any{"summary": summary + disclaimer, "look_first": lookFirst})
	return err
}
