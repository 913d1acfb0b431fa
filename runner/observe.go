package runner

import (
	"log/slog"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/state"
)

// standing is as much of a run as the log and the metrics tell of.
type standing struct {
	run   *state.Run
	phase state.Phase
	hold  *workflow.Hold
	tasks []taskStanding
}

type taskStanding struct {
	state state.State
	hold  *workflow.Hold
}

func standingOf(run *state.Run) standing {
	if run == nil {
		return standing{}
	}
	tasks := lists.Map(run.Tasks, func(t *state.Task) taskStanding { return taskStanding{t.State(), t.Hold()} })
	return standing{run: run, phase: run.Phase(), hold: run.Hold, tasks: tasks}
}

// observe logs and counts what a message changed, once that is stored.
func (h *handling) observe(before standing) {
	after := standingOf(h.issue.Latest())
	if after.run == nil {
		return
	}
	if before.run != after.run {
		before = standing{}
	}
	before.tasks = append(before.tasks, make([]taskStanding, len(after.tasks)-len(before.tasks))...)
	tell := func(message string, hold, earlier *workflow.Hold, attrs ...any) {
		if hold != nil && hold != earlier {
			h.Metrics.Held(hold.Reason)
			attrs = append(attrs, "reason", hold.Reason)
		}
		if h.delivery != "" {
			attrs = append(attrs, "delivery", h.delivery)
		}
		h.Log.Info(message, append([]any{slog.String("repo", h.issue.Repo.FullName()), "run", after.run.Name}, attrs...)...)
	}
	for n, task := range after.tasks {
		if was := before.tasks[n]; task != was && task.state != state.Blocked {
			tell("task", task.hold, was.hold, "task", after.run.Tasks[n].ID, "state", task.state)
		}
	}
	if after.phase != before.phase || after.hold != before.hold {
		tell("workflow", after.hold, before.hold, "phase", after.phase)
	}
}
