package view

import (
	"slices"

	"sluice/workflow"
	"sluice/workflow/state"
)

// look is how one state appears in tables, graphs and checks.
type look struct {
	icon       string
	headline   string
	tone       tone
	conclusion Conclusion // none while work goes on
}

// tone is a class of the graph's nodes.
type tone struct{ name, fill, stroke string }

var (
	toneWaiting   = tone{"waiting", "#f6f8fa", "#8c959f"}
	toneWorking   = tone{"working", "#ddf4ff", "#0969da"}
	toneAttention = tone{"attention", "#fff8c5", "#bf8700"}
	toneHeld      = tone{"held", "#ffebe9", "#cf222e"}
	toneAccepted  = tone{"accepted", "#dafbe1", "#1a7f37"}
	toneDropped   = tone{"dropped", "#d0d7de", "#57606a"}
)

var looks = map[state.State]look{
	state.Blocked:   {"⚪", "Blocked", toneWaiting, ""},
	state.Queued:    {"⚪", "Queued", toneWaiting, ""},
	state.Working:   {"🔵", "Working", toneWorking, ""},
	state.Review:    {"🟡", "Review needed", toneAttention, ActionRequired},
	state.Asking:    {"🟡", "Answer needed", toneAttention, ActionRequired},
	state.Paused:    {"🟡", "Paused", toneAttention, ActionRequired},
	state.Stopped:   {"🟡", "Stopped", toneAttention, ActionRequired},
	state.Held:      {"🔴", "On hold", toneHeld, Failure},
	state.Accepted:  {"🟢", "Accepted", toneAccepted, Success},
	state.Cancelled: {"⚫", "Cancelled", toneDropped, Cancelled},
	state.Deferred:  {"⚫", "Deferred", toneDropped, Cancelled},
	state.Rejected:  {"⚫", "Rejected", toneDropped, Cancelled},
	state.NotRun:    {"⚫", "Not run", toneDropped, Cancelled},
}

// state is where a task, or the workflow, stands as people should see it.
func (r runView) state(t *state.Task) state.State {
	switch {
	case t == nil:
		return workflowState(r.run)
	case t.Over():
		return t.State()
	case r.run.Ended():
		return state.NotRun
	case (t.Started() || t.FollowsUp() || r.run.AwaitsWorker(t)) && (t.State() == state.Queued || t.State() == state.Blocked || t.State() == state.Working):
		if len(t.OpenForms()) > 0 {
			return state.Asking
		} else if r.run.AwaitsWorker(t) || t.Started() && t.Job() == nil && r.waitsFor(t) == freeWorker {
			return state.Queued
		}
		return state.Working
	}
	return t.State()
}

func workflowState(run *state.Run) state.State {
	switch {
	case run.Decision != nil && run.Decision.Verdict != workflow.Accept:
		return state.State(run.Decision.Verdict)
	case run.Ended() && run.Ready():
		return state.Accepted
	case run.Ended():
		return state.Cancelled
	case run.Hold != nil:
		return state.Held
	case run.Halt == state.HaltPaused:
		return state.Paused
	case run.Halt != "":
		return state.Stopped
	case run.Ready():
		return state.Accepted
	case run.AtGate(), run.Decision != nil && run.DeliveryAwaitsCI():
		return state.Review
	case run.OnlyAwaitsWorkers():
		return state.Queued
	}
	return state.Working
}

func (r runView) hold(t *state.Task) *workflow.Hold {
	switch {
	case r.state(t) != state.Held:
		return nil
	case t == nil:
		return r.run.Hold
	}
	return t.Hold()
}

// headline is the state in plain words, such as "On hold: timeout".
func (r runView) headline(t *state.Task) string {
	current := r.state(t)
	words := looks[current].headline
	switch hold := r.hold(t); {
	case hold != nil:
		return words + ": " + string(hold.Reason)
	case t == nil && current == state.Review && r.run.Decision != nil, t != nil && current == state.Review && t.Gate() == state.GateCI:
		return words + ": CI waits"
	case t == nil:
		return words
	case current == state.NotRun && t.Started():
		return "Cancelled: unfinished"
	case current == state.Review && t.Gate() == state.GateOfStage && t.CurrentStage() != nil:
		return words + ": stage " + caption(t.CurrentStage().Name, 40)
	case slices.Contains([]state.State{state.Review, state.Accepted}, current) && t.Started() && t.ZeroOutput():
		return words + ": zero output"
	}
	return words
}

// badge is the headline with its colour, in Markdown.
func (r runView) badge(t *state.Task) string {
	return looks[r.state(t)].icon + " " + inline(r.headline(t))
}
