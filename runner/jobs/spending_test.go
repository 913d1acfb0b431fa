package jobs_test

import (
	"fmt"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/runner/agent/scripted"
)

func TestTasksThatWorkAtOnceShareTheWorkflowsBudget(t *testing.T) {
	puppet := rig.Object{"command": []string{rig.Puppet}, "state": []string{scripted.State}, "reports": []string{"usd"}}
	w := rig.Start(t, rig.Options{Settings: rig.Object{"agents": rig.Object{"puppet": puppet}}})
	const task = "\n  - {id: %d, prompt: \"@sh touch %[1]d.txt\\n@spend 10 3\\n@hang\"}"
	issue := w.Submit("budget: {usd: 5}\ntasks:" + fmt.Sprintf(task, 1) + fmt.Sprintf(task, 2))
	for n, pull := range []int{w.Pull(issue, 1), w.Pull(issue, 2)} {
		w.AwaitCheck(pull, "On hold: budget-exhausted")
		expect.Equal(t, "a held task's work", w.Files(pull), []string{fmt.Sprint(n+1, ".txt")})
	}
	w.AwaitStatus(issue, "$3.00", "$6.00")

	const spend = "@spend 10 1.25\n@hang" // for the whole session, so a repeat adds nothing
	late := w.Submit(fmt.Sprintf("queue: none\ntasks: [{id: 1, timeout: 3s, prompt: %q}]", spend))
	w.Outlast(w.Delivery(late), rig.Check{}, "/continue\n"+spend, func(check rig.Check) bool {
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

func TestRunsThatWorkAtOnceShareTheMonthsBudget(t *testing.T) {
	puppet := rig.Object{"command": []string{rig.Puppet}, "state": []string{scripted.State}, "reports": []string{"usd"}}
	w := rig.Start(t, rig.Options{Settings: rig.Object{
		"agents":        rig.Object{"puppet": puppet, "silent": rig.Object{"command": []string{rig.Puppet}}},
		"monthlyBudget": rig.Object{"usd": 100}, "repoBudgets": rig.Object{"*": rig.Object{"usd": 1}, "Demo/Calc": rig.Object{"usd": 5}},
		"agent": "puppet",
	}})
	unmeasured := w.Submit("queue: none\ntasks: [{id: 1, agent: silent, prompt: '@sh touch one'}]")
	w.AwaitCard(w.Delivery(unmeasured), "can't be measured for the agent `silent`")

	const workflow = "queue: none\ntasks: [{id: 1, prompt: \"@sh touch one\\n@spend 10 3\\n@hang\"}]"
	first := w.Delivery(w.Submit(workflow))
	w.AwaitLog(first, "Hanging.")
	second := w.Delivery(w.Submit(workflow))
	held := w.AwaitCheck(second, "On hold: budget-exhausted")
	w.AwaitCard(second, "The budget of this repository for", "operator")
	expect.Equal(t, "the held task's work", w.Files(second), []string{"one"})

	w.Command(first, "/stop")
	w.AwaitCheck(first, "Stopped")
	w.Refused(second, "/continue --budget usd=50", "monthly budget", "`/continue`")
	w.Command(second, "/continue @sh touch two")
	w.AwaitNewCheck(second, held, "On hold: budget-exhausted")
	expect.Equal(t, "its work after another try", w.Files(second), []string{"one"})
	w.Delivered(w.Submit("queue: none\ntasks: [{id: 1, run: touch free}]"))
}
