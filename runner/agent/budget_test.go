package agent_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"sluice/runner/agent"
	. "sluice/runner/agent/agenttest"
	"sluice/workflow"
)

func workingCalls(model *Model) int {
	return len(slices.DeleteFunc(model.Requests(), func(r Request) bool { return r.Side }))
}

func stoppedByBudget(t *testing.T, out agent.Outcome) {
	t.Helper()
	if !errors.Is(out.Err, agent.ErrBudget) || out.Session == "" {
		t.Fatalf("outcome %+v", out)
	}
}

func TestRealAgentStopsAtItsAllowanceOfTokens(t *testing.T) {
	eachRealAgent(t, func(t *testing.T, real realAgent, model *Model, k *task) {
		model.Play(func(Request) Step { return Shell("echo coat-$((40+2)) | tee -a shed.txt") })
		out := k.try(t.Context(), agent.Turn{Prompt: "Paint the shed.", Model: real.model, Allowance: workflow.Budget{Tokens: 3 * TokensPerReply}})
		stoppedByBudget(t, out)
		if calls := workingCalls(model); calls < 2 || calls > 3 { // one may go to a title
			t.Errorf("the model got %d calls", calls)
		}
		equal(t, "tokens", out.Tokens, int64(len(model.Requests()))*TokensPerReply)

		k.moveHome()
		model.Play(InOrder())
		k.run(agent.Turn{Prompt: "Go on.", Model: real.model, Session: out.Session})
		remembers(t, model, "Paint the shed.", "coat-42", "Go on.")
	})
}

func TestClaudePricesEachCall(t *testing.T) {
	t.Parallel()
	const perCall = (100*3 + 20*15) / 1e6 // at this model's list price
	model := NewModel(t, func(Request) Step { return Shell("true") })
	k := newTask(t, Real(t, "claude", model))
	write(t, k.spec.Workspace, ".claude/settings.json", `{"env": {"CLAUDE_CODE_ENABLE_TELEMETRY": "0", "OTEL_LOGS_EXPORTER": "none"}}`)
	paid := 0
	costs := func(out agent.Outcome, calls int) {
		t.Helper()
		if paid += calls; len(model.Requests()) != paid || !out.USDKnown || math.Abs(out.USD-float64(calls)*perCall) > perCall/2 {
			t.Errorf("want the cost of %d calls and %d in all, got %d in all and %+v", calls, paid, len(model.Requests()), out)
		}
	}
	turn := agent.Turn{Prompt: "Paint the shed.", Model: "claude-sonnet-4-6", Allowance: workflow.Budget{USD: 2.5 * perCall}}
	out := k.try(t.Context(), turn)
	stoppedByBudget(t, out)
	costs(out, 3) // one is for a title

	// The call that ends the turn may use the allowance up. Nothing is counted twice.
	k.moveHome()
	model.Play(InOrder(Shell("true")))
	turn.Session, turn.SessionUSD = out.Session, out.SessionUSD
	out = k.run(turn)
	costs(out, 3)

	k.moveHome()
	ctx, kill := context.WithCancel(t.Context())
	steps := InOrder(Shell("env > seen.txt"), Hang())
	model.Play(func(r Request) Step {
		step := steps(r)
		if step == Hang() {
			kill()
		}
		return step
	})
	turn.SessionUSD = out.SessionUSD
	if out = k.try(ctx, turn); out.Err == nil || out.USD < perCall*0.9 {
		t.Errorf("a stopped turn gave %+v", out)
	}
	equal(t, "the task's own programs would send their logs to Sluice", strings.Contains(k.file("seen.txt"), "OTEL_"), false)
}

func TestAnAgentWithoutAGatewayStopsAtItsNextStep(t *testing.T) {
	t.Parallel()
	k := newTask(t, Puppet(t))
	turn := agent.Turn{Prompt: "@spend 10 3\n@hang", Allowance: workflow.Budget{USD: 2}}
	out := k.try(t.Context(), turn)
	stoppedByBudget(t, out)
	equal(t, "money", out.USD, 3)

	turn.Prompt, turn.Session, turn.SessionUSD = "@say Painted.\n@spend 10 7", out.Session, out.SessionUSD
	equal(t, "money of a turn that was done", k.run(turn).USD, 4)
}
