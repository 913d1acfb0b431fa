package demo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sluice/runner/agent/scripted"
	"sluice/workflow"
	"sluice/workflow/prompt"
)

const disclaimer = "\n(The demo's agent is scripted. It uses no model, and understands nothing that it is told.)"

var marker = regexp.MustCompile(`(?m)^(?:<{7}|={7}|>{7})(?: .*)?\n`)

// scriptedTask is what the scripted agent does for a task: it writes one file.
type scriptedTask struct {
	file, content, summary string
	description            workflow.Description
}

const specification = "docs/sub.md"

// scriptedTasks are those of the example, by their tasks' titles.
var scriptedTasks = map[string]scriptedTask{
	"Specify sub": {specification, `# sub

` + "`calc.sh sub A B`" + ` prints A minus B.

## Errors

- With more or fewer than two numbers, it prints its usage and exits with 2.
- If A or B is not a whole number, it says which and exits with 1.
`, "I described `sub` in `docs/sub.md`, with its two errors.", workflow.Description{
		Message: "Specify sub and its errors\n\nThe code and its tests are written side by side, so both need one source.",
	}},
	"Implement sub": {"ops/sub.sh", "echo $(($1 - $2))\n", "I added `ops/sub.sh`. `calc.sh` already handles both errors.", workflow.Description{
		Message: "Add the sub operation\n\ncalc.sh already checks the arguments, so the operation only subtracts.",
		Title:   "Let the calculator subtract",
		Body: "The calculator could only add. `calc.sh sub A B` now prints A minus B, as `docs/sub.md` specifies.\n\n" +
			"`calc.sh` already refuses a wrong count of arguments and anything but whole numbers, so `ops/sub.sh` needs no checks for those.\n\n" +
			"## How it was checked\n\nThe task's `verify` runs `sh calc.sh sub 5 3`. The tests are another task's.",
	}},
	"Test sub": {"test/sub.sh", `[ "$(sh calc.sh sub 5 3)" = 2 ]
[ "$(sh calc.sh sub 5 -3)" = 8 ]
[ "$(sh calc.sh sub 5 x 2>&1)" = "not a whole number: x" ]
`, "I wrote three tests from `docs/sub.md`. I have not run them: `sub` is another task's.", workflow.Description{
		Message: "Test sub against its specification\n\nThe tests cover a negative operand, and one that is no number.",
	}},
}

const (
	question     = "What should `sub 3 5` do? The specification does not say."
	refuseAnswer = "Fail with an error"
	refusingSub  = `[ "$1" -ge "$2" ] || { echo "the result would be negative" >&2; exit 1; }` + "\n"
)

const examplePlan = "Whatever the issue says, I propose the same two tasks.\n\n```yaml" + `
tasks:
  - {id: 1, title: Outline the change, prompt: Outline what the issue asks for., autoAccepted: none}
  - {id: 2, title: Make the change, dependencies: [1], prompt: Follow the outline., verify: "true"}
` + "```\n"

// Play is a turn of the demo's agent. It knows the example's tasks. For any other it writes a
// note, so that there is something to review.
func Play(ctx context.Context, turn *scripted.Turn) error {
	turn.Spend(0, 0)
	prompts := slices.Concat(turn.History, []string{turn.Prompt})
	id, title := presentTask(prompts)
	onlyTalks := strings.HasPrefix(turn.Prompt, "A reviewer has a question") || strings.HasPrefix(turn.Prompt, "A task has stalled")
	switch paths := conflicting.FindStringSubmatch(turn.Prompt); {
	case strings.HasPrefix(turn.Prompt, prompt.ReviewerText):
		return review(ctx, turn, title)
	case paths != nil:
		return keepBothSides(turn, strings.Split(strings.TrimSpace(paths[1]), "\n- "))
	case strings.HasPrefix(turn.Prompt, "You plan a change"):
		turn.Say(examplePlan + disclaimer)
		return nil
	case !onlyTalks && strings.HasPrefix(prompts[0], prompt.MentionText):
		return helpOnPull(ctx, turn)
	case onlyTalks || id == "":
		turn.Say("A real agent would read the code and answer here. Start the demo with `--agent claude` to see that." + disclaimer)
		return nil
	case strings.HasPrefix(prompts[0], "You lead"):
		return lead(ctx, turn)
	case title == "Implement sub" && len(turn.History) == 0:
		turn.Say("I have a question before I write the code.")
		_, err := turn.Tool(ctx, "ask_questions", map[string]any{"questions": []map[string]any{
			{"text": question, "type": "one", "options": []string{"Print -2", refuseAnswer}, "required": true},
		}})
		return err
	}
	task, known := scriptedTasks[title]
	if !known {
		task = scriptedTask{"notes/task-" + id + ".md", "# " + title + "\n\nA real agent would have done this task.\n",
			"I only know the example's tasks, so I wrote a note in place of the work.", workflow.Description{}}
	}
	if strings.Contains(turn.Prompt, "Answer: "+refuseAnswer) {
		task.content = refusingSub + task.content
	}
	return deliver(ctx, turn, task, peoplesWords(turn.Prompt))
}

// deliver writes the task's file, with the feedback at its end. It always changes the file,
// since an earlier issue may have left the same one, and a turn that changes nothing is put on hold.
func deliver(ctx context.Context, turn *scripted.Turn, task scriptedTask, feedback []string) error {
	if d := task.description; d.Message != "" {
		if _, err := turn.Tool(ctx, "describe_change", map[string]string{"commit_message": d.Message, "title": d.Title, "body": d.Body}); err != nil {
			return err
		}
	}
	path, isScript := filepath.Join(turn.Dir, task.file), strings.HasSuffix(task.file, ".sh")
	remark := func(text string) string {
		prefix := "> "
		if isScript {
			prefix = "# "
		}
		return "\n" + prefix + strings.ReplaceAll(text, "\n", "\n"+prefix) + "\n"
	}
	content, summary := task.content, task.summary
	switch old, err := os.ReadFile(path); {
	case err != nil:
	case len(feedback) > 0:
		content = string(old)
	case isScript || strings.Contains(string(old), task.content):
		content, summary = string(old)+remark("Gone over again."), fmt.Sprintf("`%s` was there already, so I only added a line to it.", task.file)
	default:
		content = string(old) + "\n" + task.content
	}
	for _, said := range feedback {
		content, summary = content+remark("Feedback: "+said), fmt.Sprintf("I added your feedback to `%s`.", task.file)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		return err
	}
	if strings.Contains(turn.Prompt, "1. "+subCriterion) {
		if err := showSub(ctx, turn); err != nil {
			return err
		}
	}
	turn.Say(summary + disclaimer)
	return nil
}

func keepBothSides(turn *scripted.Turn, paths []string) error {
	for _, path := range paths {
		path = filepath.Join(turn.Dir, path)
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := os.WriteFile(path, marker.ReplaceAll(content, nil), 0o644); err != nil {
			return err
		}
	}
	turn.Say("I kept the lines of both sides." + disclaimer)
	return nil
}

func lead(ctx context.Context, turn *scripted.Turn) (err error) {
	if strings.Contains(turn.Prompt, "## The worker's report") {
		_, err = turn.Tool(ctx, "finish_task", map[string]string{"summary": "The worker has done one round." + disclaimer})
	} else {
		instruction := "Do the task."
		for _, said := range peoplesWords(turn.Prompt) {
			instruction += "\n\nA reviewer says:\n\n" + said
		}
		_, err = turn.Tool(ctx, "assign_work", map[string]string{"instruction": instruction})
	}
	return err
}
