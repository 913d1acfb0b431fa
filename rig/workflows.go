package rig

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"
)

// Diamond has a gated task, two that depend on it, and one that depends on both.
const Diamond = `
tasks:
  - {id: 1, title: Specify, prompt: "@sh echo one > one.txt", autoAccepted: none}
  - {id: 2, title: Implement, dependencies: [1], prompt: "@sh cat one.txt > two.txt"}
  - {id: 3, title: Test, dependencies: [1], prompt: "@sh ls > three.txt"}
  - {id: 4, title: Gather, dependencies: [2, 3], run: cat two.txt three.txt > four.txt}
`

// EchoTemplate is a template whose first task writes down its input.
const EchoTemplate = `inputs:
  text:
tasks:
  - {id: 1, title: "Say ${{ inputs.text }}", run: 'printf %s "$INPUT_TEXT" > said.txt', autoAccepted: none}
  - {id: 2, dependencies: [1], run: echo first revision | cat - /dev/null installed.log > revision.txt}
`

// FeedbackEcho starts with a gated task that writes down the feedback that it has had, in order.
const FeedbackEcho = `
queue: none
tasks:
  - {id: 1, title: Echo, run: 'echo "$SLUICE_FEEDBACK" > feedback.txt', autoAccepted: none}
  - {id: 2, title: Later, dependencies: [1], run: touch later.txt}
`

// AwaitFeedback waits until the first task of [FeedbackEcho] has written down just that.
func (w *World) AwaitFeedback(issue int, want string) {
	w.T.Helper()
	git := w.Clone()
	Eventually(w.T, "the feedback "+want, func() bool { return git.Show(RunBranch(issue, "t1-echo"), "feedback.txt") == want })
}

// These prompts make the puppet ask a person.
const (
	AskColour = `@tool ask_questions {"questions": [{"text": "Which colour?", "options": ["Red", "Blue"]}]}`
	AskAll    = `@tool ask_questions {"questions": [{"text": "Which colour?", "options": ["Red", "Blue"], "other": true},` +
		`{"text": "Which walls?", "type": "several", "options": ["North", "South", "East"]},` +
		`{"text": "Prime first?", "type": "yes_no"}, {"text": "Anything else?", "required": false}]}`
	AskToDrop = `@tool request_confirmation {"action": "Drop the table", "detail": "It has 9 rows."}`
)

// RecordPrompt is a script for the puppet. It writes down the prompt, and the earlier ones of its session.
const RecordPrompt = `cp "$PROMPT_FILE" heard.txt; cp "$HISTORY_FILE" history.txt`

// Recording is a repository whose puppet runs [RecordPrompt] for a prompt that has no directive.
func Recording(more Files) Files {
	all := Files{".puppet/default.sh": RecordPrompt}
	maps.Copy(all, more)
	return all
}

// StartRecording is [Start] with cues, and with a [Recording] repository that has a README.
func StartRecording(t *testing.T, more Files) *World {
	t.Helper()
	all := Recording(Files{"README.md": "A repository.\n"})
	maps.Copy(all, more)
	return Start(t, Options{Files: all, Cues: true})
}

// HeardBy waits for a task's gate, and returns the last prompt that its agent wrote down.
func (c Clone) HeardBy(pull int) string {
	c.T.Helper()
	c.w.AwaitCheck(pull, "Review needed")
	return c.FileOf(pull, "heard.txt")
}

// YAMLBlock is a workflow as an issue's body holds it.
func YAMLBlock(text string) string { return "```yaml\n" + strings.TrimSpace(text) + "\n```\n" }

var dependsOn = regexp.MustCompile(`^(?:([\d,]+): )?(.*)`)

// PuppetTasks is a workflow's list of tasks, each titled Work. Each task is given as a shell command
// for the puppet, after the ids that it depends on, as in "1,2: ls".
func PuppetTasks(tasks ...string) string {
	text := "tasks:\n"
	for n, task := range tasks {
		parts := dependsOn.FindStringSubmatch(task)
		text += fmt.Sprintf("  - {id: %d, title: Work, dependencies: [%s], prompt: %q}\n", n+1, parts[1], "@sh "+parts[2])
	}
	return text
}

const allGated = "queue: none\ntaskAutoAccepted: none\n"

// SubmitGated submits [PuppetTasks] outside any queue, with a gate on every task.
func (p Person) SubmitGated(tasks ...string) int {
	p.T.Helper()
	return p.Submit(allGated + PuppetTasks(tasks...))
}

// SubmitPrompts submits independent, gated tasks, one for each prompt, and returns their pull requests.
// Their agents ask before they act.
func (w *World) SubmitPrompts(prompts ...string) (issue int, pulls []int) {
	w.T.Helper()
	text := allGated + "tasks:\n"
	for n, prompt := range prompts {
		text += fmt.Sprintf("  - {id: %d, title: Job %[1]d, mode: ask, prompt: %q}\n", n+1, prompt)
	}
	issue = w.Submit(text)
	if len(prompts) == 1 {
		return issue, []int{w.Delivery(issue)}
	}
	for n := range prompts {
		pulls = append(pulls, w.Pull(issue, n+1))
	}
	return issue, pulls
}

// RunBranch names a branch of an issue's first run.
func RunBranch(issue int, name string) string { return fmt.Sprintf("sluice/%d/%s", issue, name) }

// IntegrationBranch is the branch that an issue's first run delivers.
func IntegrationBranch(issue int) string { return RunBranch(issue, "integration") }

// WorkBranch is the branch of one of [PuppetTasks].
func WorkBranch(issue, task int) string { return RunBranch(issue, fmt.Sprintf("t%d-work", task)) }
