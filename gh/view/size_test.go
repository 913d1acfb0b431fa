package view

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"sluice/workflow"
	"sluice/workflow/plan"
	"sluice/workflow/state"
)

// large makes a run whose tasks each depend on up to fanIn of those before them.
func large(tasks, fanIn int) *state.Run {
	plans := make([]plan.Task, tasks)
	for n := range plans {
		plans[n] = taskPlan(workflow.TaskID(n+1), fmt.Sprintf("Move the module number %d over to the new interface of the store", n+1))
		for id := max(1, n+1-fanIn); id <= n; id++ {
			plans[n].Dependencies = append(plans[n].Dependencies, workflow.TaskID(id))
		}
	}
	return newRun(plans...)
}

func TestStatusOf500Tasks(t *testing.T) {
	for _, fanIn := range []int{0, 1, 499} {
		run := large(500, fanIn)
		for _, task := range run.Tasks[:399] {
			decide(finish(run, task.ID), workflow.Accept, "")
		}
		finish(run, 400)
		status := viewOf(run).Status()
		if err := harmless(status); err != nil {
			t.Fatal(err)
		}
		visible, _, _ := strings.Cut(status, "<details>")
		if strings.Count(visible, "\n") > 50 || !strings.Contains(visible, "399/500") || !strings.Contains(visible, "|-|\n| 400. Move") {
			t.Errorf("the task at its gate should lead a short table:\n%s", visible)
		}
		if rows := strings.Count(rendered(status), "<tr>") - 2; rows != 500 || !strings.Contains(status, `t400["`) {
			t.Errorf("%d rows with %d dependencies each, or no node for the task at its gate", rows, fanIn)
		}
	}
}

func TestDeliveryOf500Tasks(t *testing.T) {
	for _, shared := range []bool{false, true} {
		run := large(500, 1)
		run = runOf(plan.Plan{Tasks: run.Plan.Tasks, Shared: shared})
		for _, task := range run.Tasks {
			decide(finish(run, task.ID), workflow.Accept, "writer")
		}
		decide(run.Task(500), workflow.Defer, "writer")
		body := viewOf(run).of(run).deliveryBody()
		if err := harmless(body); err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(body, "| 500. Move") || !strings.Contains(body, "Still to do") || strings.Contains(body, "Closes") {
			t.Errorf("the deferred task is missing (shared: %t)", shared)
		}
		if rows := strings.Count(body, "🟢 Accepted |"); !shared && rows != 499 {
			t.Errorf("%d accepted tasks are listed", rows)
		}
	}
}

func TestLongTextIsShortened(t *testing.T) {
	for name, unit := range map[string]string{"retries-exhausted": "word é ```\n<", "forms": "- > "} {
		long := strings.Repeat(unit, 70_000/len(unit))
		v := situations[name]()
		replaceForeign(reflect.ValueOf(v.Issue), "", func() string { return long })
		bodies := everything(v)
		for _, b := range append(bodies, comments(v, long)...) {
			if err := harmless(b.body); err != nil {
				t.Errorf("%s: %.100s: %v", name, b.place, err)
			}
		}
		if notice := bodies[1].body; !strings.Contains(notice, "Shortened to fit. [The log](https://") || !strings.Contains(notice, "`/") {
			t.Errorf("%s: no link to the whole, or no command:\n%.2000s", name, notice)
		}
	}
	if text := LogText(strings.Repeat("early\n", 100_000) + "the end"); !strings.Contains(text, "the end") {
		t.Error("the log's end is lost")
	}
}

// Memory stands in for time, which a busy machine would blur.
func TestWorkGrowsWithTheTasks(t *testing.T) {
	allocated := func(tasks int) float64 {
		run := large(tasks, 2)
		run.Delivery.WantsPull = true
		for _, task := range run.Tasks {
			finish(run, task.ID)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		everything(viewOf(run))
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	if growth := allocated(240) / allocated(30); growth > 11 {
		t.Errorf("8 times the tasks take %.1f times the memory", growth)
	}
}

func BenchmarkEverythingOf500Tasks(b *testing.B) {
	run := large(500, 2)
	for _, task := range run.Tasks[:499] {
		decide(finish(run, task.ID), workflow.Accept, "")
	}
	for b.Loop() {
		everything(viewOf(run))
	}
}
