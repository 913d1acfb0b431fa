package agent_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/runner/agent"
	. "sluice/runner/agent/agenttest"
)

const (
	// slowTests run until awaitTests lets them pass.
	slowTests  = "until test -e go; do sleep 0.05; done; touch passed"
	awaitTests = "touch go; until test -e passed; do sleep 0.05; done"
	// detachedServer leaves its shell's process group, which some agents end along with the command.
	detachedServer = "setsid sh -c 'touch up; exec sleep 617' >/dev/null 2>&1 & until test -e up; do sleep 0.05; done"
)

func TestRealAgentFinishesItsWorkAndMayLeaveAServer(t *testing.T) {
	eachRealAgent(t, func(t *testing.T, real realAgent, model *Model, k *task) {
		k.writeAll(real.eager)
		check(t, exec.Command("git", "init", "--quiet", k.spec.Workspace).Run())
		start := Background(slowTests)
		if real.name == "claude" { // it is not offered a way of its own
			start = Shell("(" + slowTests + ") &")
		}
		model.Play(InOrder(slices.Concat(real.delegation, []Step{
			start, Say("Tests still running."),
			Shell(awaitTests), Shell(detachedServer), Say("The tests pass.\n\n**Nothing is unfinished.**"),
		})...))
		out := k.run(agent.Turn{Prompt: "Paint the shed."})
		equal(t, "summary", out.Summary, "The tests pass.")
		equal(t, "passed", k.file("passed"), "")
		remembers(t, model, "these are still running")
		equal(t, "reminders", strings.Count(k.log.String(), "these are still running"), 1)
		if real.delegation != nil {
			remembers(t, model, "Child is done.")
			equal(t, "the sub-agent's file", k.file("child"), "")
		}
		for _, tool := range real.withheld {
			equal(t, tool+" is offered", strings.Contains(model.Last().Body, fmt.Sprintf("%q", tool)), false)
		}
	})
}

func TestRealAgentThatLeavesWorkRunningFails(t *testing.T) {
	eachRealAgent(t, func(t *testing.T, _ realAgent, model *Model, k *task) {
		model.Play(InOrder(Shell(detachedServer)))
		out := k.try(t.Context(), agent.Turn{Prompt: "Paint the shed."})
		fails(t, out.Err, "with work still running", "sleep 617")
		remembers(t, model, "you will not be woken")
		equal(t, "delivered", out.Delivered, true)
	})
}

func TestRealAgentsCommandsFollowTheTimeout(t *testing.T) {
	eachRealAgent(t, func(t *testing.T, real realAgent, model *Model, k *task) {
		k.writeAll(real.eager)
		tell := make(chan agent.Message, 1)
		turn := agent.Turn{Prompt: "Paint the shed.", Timeout: 2 * time.Second, Tell: tell}
		model.Play(InOrder(Shell("echo start; sleep 617")))
		if real.name != "codex" {
			k.run(turn)
			remembers(t, model, map[string]string{
				"claude": "timed out after 1s", "gemini": "exceeded the timeout", "opencode": "exceeding timeout 1000 ms",
			}[real.name])
			return
		}
		// Codex ends no command by itself, not even when it is interrupted.
		k.log.when("sleep 617", func() { tell <- agent.Message{Text: "Make it green."} })
		fails(t, k.try(t.Context(), turn).Err, "with work still running", "sleep 617")
	})
}

// leavingACall is an agent that ends its first prompt with a call in progress. It answers each
// later prompt by running onReminder.
func leavingACall(t *testing.T, onReminder string) *task {
	return minimal(t, `
		call='{"jsonrpc":"2.0","method":"session/update","params":{"update":{"sessionUpdate":"tool_call_update","toolCallId":"%s","title":"%s","status":"%s"}}}\n'
		printf "$call" 1 'make test' in_progress; printf "$call" 2 'never started' pending; printf "$say" First.
		for id in 3 4 5 6; do
			echo '{"jsonrpc":"2.0","id":'$id',"result":{"stopReason":"end_turn"}}'
			read -r line || exit; `+onReminder+`
		done; exit`, "")
}

func TestCallInProgressIsUnfinished(t *testing.T) {
	for name, c := range map[string]struct{ onReminder, summary string }{
		"it ends":            {`printf "$call" 1 '' completed; printf "$say" Second.`, "Second."},
		"it does not matter": {`printf "$say" 'Nothing is unfinished.'`, "First."},
	} {
		t.Run(name, func(t *testing.T) {
			k := leavingACall(t, c.onReminder)
			equal(t, "summary", k.run(agent.Turn{}).Summary, c.summary)
			contains(t, k.log.String(), "still running:\n- make test\n\n")
		})
	}
	t.Run("it goes on", func(t *testing.T) {
		k := leavingACall(t, `printf "$say" 'I wish I could say that nothing is unfinished.'`)
		fails(t, k.try(t.Context(), agent.Turn{}).Err, "with work still running: make test")
		equal(t, "reminders", strings.Count(k.log.String(), "these are still running"), 3)
	})
}
