package rules_test

import (
	"fmt"
	"testing"
	"time"

	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/event"
	"sluice/workflow/job"
	"sluice/workflow/plan"
	"sluice/workflow/rules"
	"sluice/workflow/state"
)

const mostTasks = 500

// shapes say whether a task depends on an earlier one.
var shapes = map[string]func(id, earlier int) bool{
	"chain": func(id, earlier int) bool { return earlier == id-1 },
	"wide":  func(id, _ int) bool { return id == mostTasks },
	"dense": func(int, int) bool { return true },
}

func largePlan(depends func(id, earlier int) bool) *plan.Plan {
	p := readPlan(nil, nil)
	for id := 1; id <= mostTasks; id++ {
		task := readTask(fmt.Sprint(id), "")
		for earlier := 1; earlier < id; earlier++ {
			if depends(id, earlier) {
				task.Dependencies = append(task.Dependencies, workflow.TaskID(earlier))
			}
		}
		p.Tasks = append(p.Tasks, task)
	}
	return p
}

// succeed answers a job at once, with no git behind it.
func succeed(eff workflow.Effect) []workflow.Event {
	switch e := eff.(type) {
	case job.Begin:
		return []workflow.Event{job.Begun{Result: e.Result(), Start: root}}
	case job.Prepare:
		return []workflow.Event{job.Prepared{Result: e.Result(), Baseline: root, Head: "empty"}, event.PullOpened{Subject: e.Subject, Number: 100 + int(e.Subject.Task)}}
	case job.Work:
		head := workflow.Commit(fmt.Sprint("c", e.Job))
		return []workflow.Event{job.Worked{Result: e.Result(), Head: head, Committed: true, Reached: true, Changes: make([]workflow.FileChange, 1)}}
	case job.Probe:
		return []workflow.Event{job.Probed{Result: e.Result(), Head: e.Head}}
	case job.Linearize:
		return []workflow.Event{job.Linearized{Result: e.Result(), Head: e.Head}}
	case job.Land:
		ids := each(e.Landings, func(l job.Landing) workflow.TaskID { return l.Task })
		return []workflow.Event{job.Landed{Result: e.Result(), Head: "tip", Delivers: true, Merged: ids, Landed: ids}}
	}
	return nil
}

// runThrough steps an issue until no job is left, and returns the number of steps.
func runThrough(issue *state.Issue, events ...workflow.Event) (steps int) {
	for ; len(events) > 0; steps++ {
		effects := rules.Step(issue, time.Unix(1, 0), events[0])
		events = events[1:]
		for _, eff := range effects {
			events = append(events, succeed(eff)...)
		}
	}
	return steps
}

func byAlice(id string) workflow.Origin {
	return workflow.Origin{Gesture: workflow.ByComment, ID: id, By: "alice", Writer: true, Thread: firstIssue, At: time.Unix(1, 0)}
}

func TestTheLargestWorkflows(t *testing.T) {
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			issue := &state.Issue{Number: firstIssue}
			steps := runThrough(issue, event.Submitted{Origin: byAlice("submit"), Plan: largePlan(shape)})
			if !issue.Latest().Ready() || steps > 5*mostTasks {
				t.Errorf("after %d steps the run is %s", steps, issue.Latest().Phase())
			}
		})
	}
}

func TestOneCommandEndsTheLargestWorkflows(t *testing.T) {
	for name, shape := range shapes {
		issue, p := &state.Issue{Number: firstIssue}, largePlan(shape)
		p.Queue = "q" // so that nothing starts
		cancel := command.Command{Name: command.Cancel, Selector: command.Upto, IDs: []int{mostTasks}, Downstream: command.Hold}
		runThrough(issue, event.Submitted{Origin: byAlice("submit"), Plan: p},
			event.Commanded{Invocation: workflow.Invocation{Origin: byAlice("cancel"), Command: cancel}})
		if !issue.Latest().Ended() {
			t.Errorf("%s: the run is %s", name, issue.Latest().Phase())
		}
	}
}

func BenchmarkRun(b *testing.B) {
	for name, shape := range shapes {
		b.Run(name, func(b *testing.B) {
			p, steps := largePlan(shape), 0
			for b.Loop() {
				steps += runThrough(&state.Issue{Number: firstIssue}, event.Submitted{Origin: byAlice("submit"), Plan: p})
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(steps), "µs/step")
		})
	}
}
