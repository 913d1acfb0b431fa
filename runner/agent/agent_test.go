package agent_test

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sluice/runner/agent"
	"sluice/runner/agent/agenttest"
	"sluice/runner/sandbox"
	"sluice/runner/tasklog"
	"sluice/workflow"
)

func newPuppet(t *testing.T) *task {
	t.Parallel()
	return newTask(t, agenttest.Puppet(t))
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestFaultySettingsAreNamed(t *testing.T) {
	sh := []string{"sh"}
	for want, settings := range map[string]agent.Settings{
		"needs a command":                  {Name: "mine"},
		"no-such-program":                  {Name: "mine", Command: []string{"no-such-program"}},
		"sluice agents install codex":      {Name: "codex", Command: []string{"no-such-program"}, Key: "k"},
		"set ANTHROPIC_API_KEY":            {Name: "claude", Command: sh, Key: " "},
		"one of [anthropic]":               {Name: "claude", Command: sh, Key: "k", API: agent.OpenAI},
		"one of [anthropic openai gemini]": {Name: "mine", Command: sh, Key: "k"},
		"URL is not valid":                 {Name: "mine", Command: sh, Key: "k", API: "OpenAI", URL: "models.example"},
		`state "../x"`:                     {Name: "mine", Command: sh, State: []string{"../x"}},
		`state "~/.mine"`:                  {Name: "mine", Command: sh, State: []string{"~/.mine"}},
		`"A=B" in its env`:                 {Name: "mine", Command: sh, Env: map[string]string{"A=B": ""}},
	} {
		_, err := agent.New(settings)
		fails(t, err, "agent "+settings.Name, want)
	}
}

func TestTurnAndItsLog(t *testing.T) {
	k := newPuppet(t)
	out := k.run(agent.Turn{Prompt: "@say First.\r\n@sh echo $MODEL $EFFORT\n> @say Last.\n@spend 7 0.25", Model: "Large", Effort: "low"})
	same(t, out, agent.Outcome{
		Session: out.Session, Delivered: true, Summary: "Last.",
		Tokens: 7, TokensKnown: true, USD: 0.25, USDKnown: true, SessionUSD: 0.25,
	})
	contains(t, tasklog.Plain(k.log.String()), "[Agent]\nFirst.\n\n[Tool]\necho $MODEL $EFFORT\n=> completed\nlarge low\n\n[Agent]\nLast.\n")
}

func TestAnAddedAgentGetsTheInstructionsOnceASession(t *testing.T) {
	k := newPuppet(t)
	write(t, k.spec.Workspace, "AGENTS.md", houseRule)
	session := k.run(agent.Turn{Prompt: "Paint the shed."}).Session
	k.run(agent.Turn{Prompt: "@sh cat $HISTORY_FILE $PROMPT_FILE > all", Session: session})
	equal(t, "how often it has them", strings.Count(k.file("all"), houseRule), 1)
}

func TestSessionGoesOnFromSavedState(t *testing.T) {
	k := newPuppet(t)
	session := k.run(agent.Turn{Prompt: "Remember this."}).Session
	k.moveHome()
	write(t, k.spec.Workspace, ".puppet/default.sh", "cat $HISTORY_FILE $PROMPT_FILE > all")
	k.run(agent.Turn{Prompt: " And this.", Session: session})
	equal(t, "history", k.file("all"), "Remember this. And this.")

	k.spec.Home = t.TempDir()
	equal(t, "lost", errors.Is(k.try(t.Context(), agent.Turn{Session: session}).Err, agent.ErrNoSession), true)
}

func TestFailuresAreErrors(t *testing.T) {
	k := newPuppet(t)
	for want, turn := range map[string]agent.Turn{
		"it reported an error: out of paint":            {Prompt: "@fail out of paint"},
		"ended before its turn did: exit status 137":    {Prompt: "@sh kill -9 $PPID"},
		`has no model "huge": use one of small, large`:  {Model: "huge"},
		`has no effort "all": use one of low, medium, `: {Effort: "all"},
	} {
		fails(t, k.try(t.Context(), turn).Err, want)
	}
}

func TestStoppedTurnKeepsSessionAndCost(t *testing.T) {
	k := newPuppet(t)
	paused := errors.New("paused")
	ctx, pause := context.WithCancelCause(t.Context())
	k.log.when("Hanging.", func() { pause(paused) })
	out := k.try(ctx, agent.Turn{Prompt: "@spend 1 0.5\n@hang"})
	if !errors.Is(out.Err, paused) || out.Session == "" || !out.Delivered || out.USD != 0.5 {
		t.Errorf("outcome %+v", out)
	}
}

func TestTellInterrupts(t *testing.T) {
	k := newPuppet(t)
	tell := make(chan agent.Message, 1)
	tell <- agent.Message{ID: 1, Text: "Waiting already."}
	k.log.when("Hanging.", func() {
		tell <- agent.Message{ID: 2, Text: "@sh cp $HISTORY_FILE history"}
		close(tell)
	})
	out := k.run(agent.Turn{Prompt: "@hang", Tell: tell})
	same(t, out.Told, []int{1, 2})
	equal(t, "history", k.file("history"), "@hang\n\nWaiting already.")
}

func TestToolsWorkWithAndWithoutSandbox(t *testing.T) {
	k := newPuppet(t)
	off, err := sandbox.New(t.Context(), sandbox.Options{Off: true})
	check(t, err)
	for _, k.sandbox = range []*sandbox.Runtime{k.sandbox, off} {
		out := k.run(agent.Turn{Role: workflow.Lead, Criteria: 1, Prompt: `
			@tool report_evidence {"criterion": 1, "met": true, "evidence": "Ran it."}
			@tool finish_task {"summary": "All painted."}`})
		same(t, out.Account.Claims, []workflow.Claim{{Criterion: 1, Met: true, Evidence: "Ran it."}})
		equal(t, "done", out.Done, true)
		equal(t, "summary", out.Summary, "All painted.")
	}
	fails(t, k.try(t.Context(), agent.Turn{Role: workflow.Talker, Prompt: "@tool request_review {}"}).Err, "no tools")
}

// minimal is the least that an ACP agent can be: a shell script with no options and no sessions
// to go on with. It runs onPrompt, and then replies with a stop reason.
func minimal(t *testing.T, onPrompt, stop string) *task {
	t.Parallel()
	script := `echo 'Welcome!'
		read -r line; echo '{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":1}}'
		read -r line; echo '{"jsonrpc":"2.0","id":2,"result":{"sessionId":"s"}}'
		say='{"jsonrpc":"2.0","method":"session/update","params":{"update":{"sessionUpdate":"agent_message_chunk","content":{"text":"%s"}}}}\n'
		read -r line; ` + onPrompt + `
		echo '{"jsonrpc":"2.0","id":3,"result":{"stopReason":"` + stop + `"}}'`
	return newTask(t, agent.Settings{Name: "mine", Command: []string{"sh", "-c", script}, Env: map[string]string{"WORD": "hello"}})
}

func TestMinimalAgent(t *testing.T) {
	k := minimal(t, `printf "$say" $WORD`, "end_turn")
	same(t, k.run(agent.Turn{AsksFirst: true}), agent.Outcome{Session: "s", Delivered: true, Summary: "hello", MissedTools: true})
	contains(t, k.log.String(), "Welcome!")
	fails(t, k.try(t.Context(), agent.Turn{Model: "large"}).Err, `mine offers no choice of model, so it can't use "large"`)
	equal(t, "lost", errors.Is(k.try(t.Context(), agent.Turn{Session: "s"}).Err, agent.ErrNoSession), true)
}

func TestOtherStopReasonIsAnError(t *testing.T) {
	fails(t, minimal(t, "", "max_tokens").try(t.Context(), agent.Turn{}).Err, `"max_tokens"`)
}

func TestCrashQuotesStderr(t *testing.T) {
	fails(t, minimal(t, "echo no licence >&2; exit 3", "").try(t.Context(), agent.Turn{}).Err, "exit status 3", "no licence")
}

func TestFloodOfOutputIsBounded(t *testing.T) {
	k := minimal(t, `head -c 11000000 /dev/zero; echo; yes "$(printf "$say" 0123456789)" | head -n 10000`, "end_turn")
	equal(t, "summary's length", len(k.run(agent.Turn{}).Summary), 64<<10)
	contains(t, k.log.String(), "Skipped a message")
	equal(t, "chunks logged", strings.Count(k.log.String(), "0123456789"), 10000)
}

func TestBurstOfNotificationsWithANullIDIsPassedOver(t *testing.T) {
	k := minimal(t, `yes '{"jsonrpc":"2.0","id":null,"method":"progress"}' | head -n 50000; printf "$say" $WORD`, "end_turn")
	equal(t, "summary", k.run(agent.Turn{}).Summary, "hello")
}

func TestAgentThatIgnoresCancelIsKilled(t *testing.T) {
	k := minimal(t, `printf "$say" Deaf; sleep 600`, "end_turn")
	ctx, cancel := context.WithCancel(t.Context())
	k.log.when("Deaf", cancel)
	if out := k.try(ctx, agent.Turn{}); !errors.Is(out.Err, context.Canceled) || out.Session != "s" {
		t.Errorf("outcome %+v", out)
	}
}

func TestOnlyTheTextOfMessagesIsRedacted(t *testing.T) {
	const call = `{"jsonrpc":"2.0","method":"session/update","params":{"update":{"sessionUpdate":"tool_call","toolCallId":"1",` +
		`"title":"Use end_turn","status":"completed","rawInput":{"id":"end_turn","end_turn":[1,null,"end_turn"]}}}}`
	k := minimal(t, `echo '`+call+`'; printf "$say" 'It is end_'; printf "$say" turn.`, "end_turn")
	out := k.run(agent.Turn{Redact: func(text []byte) []byte { return bytes.ReplaceAll(text, []byte("end_turn"), []byte("[secret]")) }})
	equal(t, "summary", out.Summary, "It is [secret].")
	contains(t, k.log.String(), "Use [secret]", `{"id":"[secret]","[secret]":[1,null,"[secret]"]}`)
}

func TestAnAgentThatDiesOverItsSessionHasLostIt(t *testing.T) {
	t.Parallel()
	const script = `read -r line; echo '{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":1,"agentCapabilities":{"loadSession":true}}}'
		read -r line; exit 3`
	k := newTask(t, agent.Settings{Name: "mine", Command: []string{"sh", "-c", script}})
	equal(t, "lost", errors.Is(k.try(t.Context(), agent.Turn{Session: "s"}).Err, agent.ErrNoSession), true)
	equal(t, "lost without one", errors.Is(k.try(t.Context(), agent.Turn{}).Err, agent.ErrNoSession), false)
}
