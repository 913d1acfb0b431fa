package rules_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/effect"
)

// states brings task 2 into every state that a task can have.
var states = []struct{ name, script string }{
	{"blocked", "alice submits: 1; 2 after=1; 3"},
	{"queued", "alice submits max=1: 1; 2; 3"},
	{"paused before its start", "alice submits: 1; 2 after=1; 3\nalice on issue: /pause 2"},
	{"held before its start: upstream-cancelled", "alice submits: 1; 2 after=1; 3\nalice on issue: /reject 1 --downstream hold"},
	{"held before its start: merge-conflict", "alice submits: 1; 2 after=1,3; 3\nagent 1 changes a.txt\nagent 3 changes a.txt\nresolver 2 fails"},
	{"working", "alice submits: 2; 3\nagent 2 edits a.txt"},
	{"working, with a live request", "alice submits: 2; 3\nagent 2 awaits permission"},
	{"waiting for its preview", "alice submits: 2 preview; 3\nagent 2 changes a.txt"},
	{"at its gate", "alice submits: 2 gated; 3\nagent 2 changes a.txt"},
	{"at a stage's gate", "alice submits: 2 route=prompt:work,gate:look,prompt:docs; 3\nagent 2 changes a.txt"},
	{"asking", "alice submits: 2; 3\nagent 2 asks confirmation"},
	{"paused", "alice submits: 2 gated; 3\nalice on task 2: /pause\nagent 2 changes a.txt"},
	{"stopped", "alice submits: 2; 3\nagent 2 edits a.txt\nalice on task 2: /stop"},
	{"held: agent-failed, with a proposal", "alice submits arbiter: 2; 3\nagent 2 edits a.txt and fails\narbiter 2 says Retry."},
	{"held: retries-exhausted", "alice submits: 2 route=prompt:work,run:test>work; 3\n" + strings.Repeat("agent 2 changes a.txt\ncommand 2 fails\n", 2)},
	{"held: no-progress", "alice submits: 2 route=loop:work; 3\n" + strings.Repeat("agent 2 assigns it\nagent 2 changes nothing\n", 2) + "agent 2 assigns it"},
	{"held: push-refused", "alice submits: 2; 3\nthe next push fails with push-refused\nagent 2 changes a.txt"},
	{"held: check-failed", "alice submits: 2 route=run:work; 3\ncommand 2 fails"},
	{"held: loop-ceiling", "alice submits: 2 route=loop:work rounds=1; 3\nagent 2 assigns it\nagent 2 changes a.txt\nagent 2 assigns more"},
	{"held: unauthorized-gesture", "alice submits: 2 gated; 3\nagent 2 changes a.txt\neve closes task 2"},
	{"a follow-up, working", "alice submits: 1\nagent 1 changes a.txt\nalice on delivery: /request-changes more"},
	{"a follow-up, at its gate", "alice submits: 1\nagent 1 changes a.txt\nalice on delivery: /request-changes more\nagent 2 changes nothing"},
	{"a follow-up, held by red CI", "alice submits fixCI=1: 1\nagent 1 changes a.txt\nCI fails test on delivery\nagent 2 changes nothing\nCI fails test on delivery"},
	{"an update, held: merge-conflict", "alice submits: 1\nagent 1 changes a.txt\nalice pushes a.txt to main\nresolver 2 fails"},
	{"accepted", "alice submits: 2; 3\nagent 2 changes a.txt"},
	{"cancelled", "alice submits: 2; 3\nalice on task 2: /cancel -k"},
	{"not run", "alice submits: 1; 2 after=1\nalice on issue: /reject --workflow"},
}

// taskCommands returns every command that acts on a task, also with -k and -p.
func taskCommands() []string {
	messages := map[command.Name]string{command.Goto: " work why", command.Answer: ` -m "1: 2"`}
	var all []string
	for _, spec := range only(command.Table, func(spec command.Spec) bool { return spec.Target != command.NoTask }) {
		waits := []string{""}
		if slices.ContainsFunc(spec.Options, func(o command.Option) bool { return o.Short == "k" }) {
			waits = []string{"", " -k", " -p"}
		}
		for _, wait := range waits {
			all = append(all, fmt.Sprintf("/%s 2%s%s", spec.Name, wait, when(spec.NeedsText, cmp.Or(messages[spec.Name], " text"))))
		}
	}
	return all
}

// Besides recording each outcome, this checks what every world does: that a refusal changes
// nothing, and that the commands which it suggests work.
func TestEveryCommandInEveryState(t *testing.T) {
	t.Parallel()
	golden(t, "testdata/matrix.txt", func(string) string {
		var out strings.Builder
		out.WriteString("# What each command does to task 2 in each state. Commands with the same outcome share an entry.\n")
		for _, situation := range states {
			var outcomes []string
			commands := map[string][]string{}
			for _, text := range taskCommands() {
				outcome := outcomeOf(t, situation.script, text)
				if commands[outcome] = append(commands[outcome], strings.Replace(text, " 2", "", 1)); len(commands[outcome]) == 1 {
					outcomes = append(outcomes, outcome)
				}
			}
			fmt.Fprintf(&out, "\n== %s\n", situation.name)
			for _, outcome := range outcomes {
				fmt.Fprintf(&out, "%s\n%s%s\n", strings.Join(commands[outcome], ", "), indent, outcome)
			}
		}
		return out.String()
	})
}

func outcomeOf(t *testing.T, script, text string) string {
	w := replay(t, strings.Split(strings.TrimSpace(script), "\n"))
	w.checked = true
	lines := only(w.transcribe("alice on issue: "+text), func(line string) bool { return !strings.HasPrefix(line, "workflow") })
	if len(lines) == 0 {
		t.Errorf("%s gets no answer after %q", text, script)
	}
	return strings.NewReplacer("reply to alice: ", "", ";   try", " Try").Replace(strings.Join(lines, "; "))
}

func TestEveryCommandWithoutATask(t *testing.T) {
	for _, name := range []command.Name{command.Status, command.Inbox, command.Help} {
		w := replay(t, []string{"alice submits: 1"})
		if effects := w.write(w.origin(workflow.ByComment, "alice", firstIssue), "/"+string(name)); len(ofType[effect.React](effects)) != 1 {
			t.Errorf("/%s had the effects %v", name, effects)
		}
	}
}
