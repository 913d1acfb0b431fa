package e2e

import (
	"fmt"
	"testing"

	"sluice/rig"
	"sluice/runner/agent/agenttest"
	"sluice/runner/agent/scripted"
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
		equal(t, "the calls under "+c.budget, len(model.Requests())-before, 4)
		w.AwaitComment(pull, "budget-exhausted", c.spent, "--budget")
		has(t, "the work so far", git.Show(integrationOf(issue), "shed.txt"), "coat-42")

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

func TestTasksThatWorkAtOnceShareTheWorkflowsBudget(t *testing.T) {
	puppet := rig.Object{"command": []string{rig.Puppet}, "state": []string{scripted.State}, "reports": []string{"usd"}}
	w := start(t, rig.Options{Settings: rig.Object{"agents": rig.Object{"puppet": puppet}}})
	const task = "\n  - {id: %d, prompt: \"@sh touch %[1]d.txt\\n@spend 10 3\\n@hang\"}"
	issue := w.Submit("budget: {usd: 5}\ntasks:" + fmt.Sprintf(task, 1) + fmt.Sprintf(task, 2))
	for n, pull := range []int{w.Pull(issue, 1), w.Pull(issue, 2)} {
		w.AwaitCheck(pull, "On hold: budget-exhausted")
		equal(t, "a held task's work", w.Files(pull), []string{fmt.Sprint(n+1, ".txt")})
	}
	w.AwaitStatus(issue, "$3.00", "$6.00")

	const spend = "@spend 10 1.25\n@hang" // for the whole session, so a repeat adds nothing
	late := w.Submit(fmt.Sprintf("queue: none\ntasks: [{id: 1, timeout: 3s, prompt: %q}]", spend))
	outlast(w, w.Delivery(late), rig.Check{}, "/continue\n"+spend, func(check rig.Check) bool {
		return check.Title == "On hold: timeout" && rig.Has(check.Text, "Hanging.")
	})
	w.AwaitStatus(late, "$1.25")

	killed := w.Submit("queue: none\nbudget: {usd: 50}\ntasks:" + fmt.Sprintf(task, 1) + fmt.Sprintf(task, 2))
	pull := w.Pull(killed, 1)
	w.AwaitCheck(pull, "Working")
	w.AwaitLog(pull, "Hanging.")
	w.Command(pull, "/reject Too slow.")
	w.AwaitStatus(killed, "Rejected", "$3.00")
}
