package e2e

import (
	"fmt"
	"net/http"
	"os"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/runner/agent/agenttest"
)

func TestABudgetStopsClaudeCodeAtItsNextCall(t *testing.T) {
	w, model := realAgentWorld(t, "claude", agenttest.Key)
	git := w.Clone()
	paintForEver := func(agenttest.Request) agenttest.Step {
		return agenttest.Shell("echo coat-$((40+2)) | tee -a shed.txt")
	}
	const paint = "\nqueue: none\nmodel: claude-sonnet-4-6\ntasks:\n  - {id: 1, prompt: Paint the shed.}"

	// A call takes 120 tokens and costs $0.0006, so the fourth uses each of these up.
	for _, c := range []struct{ budget, more, spent string }{{"tokens: 450", "tokens=100000", "480"}, {"usd: 0.002", "usd=10", "$0.002"}} {
		model.Play(paintForEver)
		before := len(model.Requests())
		issue := w.Submit("budget: {" + c.budget + "}" + paint)
		pull := w.Delivery(issue)
		w.AwaitCheck(pull, "On hold: budget-exhausted")
		expect.Equal(t, "the calls under "+c.budget, len(model.Requests())-before, 4)
		w.AwaitComment(pull, "budget-exhausted", c.spent, "--budget")
		expect.Has(t, "the work so far", git.Show(rig.IntegrationBranch(issue), "shed.txt"), "coat-42")

		model.Play(agenttest.InOrder(agenttest.Say("It is painted.")))
		w.Command(pull, "/continue --budget "+c.more)
		w.Delivered(issue)
		modelWasSent(t, model, true, "Paint the shed.", "coat-42")
	}

	// Each of two tasks is allowed all that is left, and hears of the other's calls a moment after them.
	model.Play(paintForEver)
	before := len(model.Requests())
	issue := w.Submit("budget: {usd: 0.0118}" + paint + "\n  - {id: 2, prompt: Paint the door.}")
	w.AwaitCheck(w.Pull(issue, 1), "On hold: budget-exhausted")
	w.AwaitCheck(w.Pull(issue, 2), "On hold: budget-exhausted")
	if calls := len(model.Requests()) - before; calls < 20 || calls >= 30 {
		t.Errorf("two tasks made %d calls on a budget for 20", calls)
	}
	w.AwaitComment(w.Submit("agent: codex\nbudget: {usd: 5}"+paint), "can't be measured for the agent `codex`")
}

func TestRealAgentsAskAndGoOnInTheSameSession(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"claude", "codex"} {
		t.Run(name, func(t *testing.T) {
			w, model := realAgentWorld(t, name, agenttest.Key)
			model.Play(agenttest.InOrder(
				agenttest.Tool("ask_questions", `{"questions": [{"text": "Which colour?"}]}`), agenttest.Say("I need a colour."),
				agenttest.Permit("touch granted"), agenttest.Permit("touch denied"), agenttest.Say("It is painted."),
			))
			pull := w.Delivery(w.Submit("tasks: [{id: 1, mode: ask, autoAccepted: none, prompt: Paint the shed.}]"))
			w.CardForm(pull)
			w.App.Kill()
			expect.NoError(t, os.RemoveAll(w.Dir+"/data/git"))
			w.Serve()

			w.Command(pull, "/answer Burnt sienna")
			w.AwaitComment(pull, "## Action needed", "touch granted")
			modelWasSent(t, model, true, "Paint the shed.", "I need a colour.", "Burnt sienna")
			w.Command(pull, "/confirm")
			w.AwaitComment(pull, "## Action needed", "touch denied")
			w.Command(pull, "/decline")
			gate := w.AwaitCheck(pull, "Review needed")
			expect.Equal(t, "the files", w.Files(pull), []string{"granted"})
			w.AwaitCard(pull, "It is painted.")

			model.Play(agenttest.InOrder(agenttest.Shell("touch meddled"), agenttest.Say("You chose it.")))
			w.Comment(pull, "/ask Why that colour?")
			w.AwaitComment(pull, "replies", "You chose it.")
			modelWasSent(t, model, true, "Burnt sienna", "Why that colour?", "Read-only file system")
			expect.Equal(t, "the head", w.Check(pull).Commit, gate.Commit)
		})
	}
}

func TestAModelsOutageIsRetriedBeforeTheTaskIsHeld(t *testing.T) {
	w, model := realAgentWorld(t, "claude", agenttest.Key)
	w.App.Stop()
	w.Serve("SLUICE_MODEL_PATIENCE=3s")
	model.Play(func(agenttest.Request) agenttest.Step { return agenttest.Fail(http.StatusServiceUnavailable) })
	pull := w.Delivery(w.Submit("tasks: [{id: 1, autoAccepted: none, prompt: Paint the shed.}]"))
	w.AwaitComment(pull, "On hold: agent-failed", "503")
	if asked := len(model.Requests()); asked < 2 {
		t.Errorf("the model was asked %d times", asked)
	}
	model.Play(agenttest.InOrder(agenttest.Fail(http.StatusTooManyRequests), agenttest.Shell("touch painted")))
	w.Command(pull, "/continue")
	w.AwaitCheck(pull, "Review needed")
	expect.Equal(t, "the files", w.Files(pull), []string{"painted"})
	modelWasSent(t, model, true, "Paint the shed.")
}

// loopRound is what the model says in one round of a loop, first as the lead and then as the worker.
func loopRound(command string) []agenttest.Step {
	return []agenttest.Step{
		agenttest.Tool("assign_work", fmt.Sprintf(`{"instruction": %q}`, "Run "+command)), agenttest.Say("Assigned."),
		agenttest.Shell(command), agenttest.Say("Ran " + command),
	}
}

func finishLoop() []agenttest.Step {
	return []agenttest.Step{agenttest.Tool("finish_task", `{"summary": "All is done."}`), agenttest.Say("Finished.")}
}

func TestALoopStopsAtItsCeilingAndWithoutProgress(t *testing.T) {
	w, model := realAgentWorld(t, "claude", agenttest.Key)
	play := func(parts ...[]agenttest.Step) {
		var steps []agenttest.Step
		for _, part := range parts {
			steps = append(steps, part...)
		}
		model.Play(agenttest.InOrder(steps...))
	}
	play(loopRound("touch one"), finishLoop(), loopRound("true"), loopRound("true"), loopRound("true")[:2])
	pull := w.Delivery(w.Submit("tasks: [{id: 1, autoAccepted: none, loop: {prompt: Build the shed., maxRounds: 1}}]"))
	w.AwaitCheck(pull, "Review needed")
	w.AwaitCard(pull, "round 1 of at most 1", "All is done.")
	modelWasSent(t, model, true, "Build the shed.", "Ran touch one")

	// The request goes to the lead, whose next round is one too many.
	w.Command(pull, "/request-changes Add a window.")
	w.AwaitComment(pull, "On hold: loop-ceiling", "Run true", "--max-rounds 11")
	modelWasSent(t, model, true, "You lead", "Add a window.")
	asked := len(model.Requests())
	w.Refused(pull, "/continue", "higher limit")
	w.Refused(pull, "/continue Please.", "higher limit")
	w.Refused(pull, "/continue --max-rounds 1", "higher limit")
	w.Refused(pull, "/arbiter", "takes no loops")
	w.Press(w.AwaitCheck(pull, "On hold: loop-ceiling"), "Continue")
	rig.Eventually(t, "the button's refusal", func() bool { return len(w.Said(pull, "higher limit")) == 4 })
	expect.Equal(t, "the requests to the model", len(model.Requests()), asked)

	w.Command(pull, "/continue --max-rounds 9")
	w.AwaitComment(pull, "On hold: no-progress")
	w.AwaitCard(pull, "round 3 of at most 9")
	asked = len(model.Requests())
	w.Refused(pull, "/continue --max-rounds 30", "instruction")
	expect.Equal(t, "the requests to the model", len(model.Requests()), asked)
	play(finishLoop())
	w.Command(pull, "/continue Leave the window out.")
	w.AwaitCheck(pull, "Review needed")
	modelWasSent(t, model, true, "You lead", "Leave the window out.")
	expect.Equal(t, "the files", w.Files(pull), []string{"one"})
}
