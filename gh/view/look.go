package view

import (
	"slices"

	"sluice/workflow"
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

var looks = map[workflow.State]look{
	workflow.Blocked:   {"⚪", "Blocked", toneWaiting, ""},
	workflow.Queued:    {"⚪", "Queued", toneWaiting, ""},
	workflow.Working:   {"🔵", "Working", toneWorking, ""},
	workflow.Review:    {"🟡", "Review needed", toneAttention, ActionRequired},
	workflow.Asking:    {"🟡", "Answer needed", toneAttention, ActionRequired},
	workflow.Paused:    {"🟡", "Paused", toneAttention, ActionRequired},
	workflow.Stopped:   {"🟡", "Stopped", toneAttention, ActionRequired},
	workflow.Held:      {"🔴", "On hold", toneHeld, Failure},
	workflow.Accepted:  {"🟢", "Accepted", toneAccepted, Success},
	workflow.Cancelled: {"⚫", "Cancelled", toneDropped, Cancelled},
	workflow.Deferred:  {"⚫", "Deferred", toneDropped, Cancelled},
	workflow.Rejected:  {"⚫", "Rejected", toneDropped, Cancelled},
	workflow.NotRun:    {"⚫", "Not run", toneDropped, Cancelled},
}

// state is where a task, or the workflow, stands as people should see it.
func (r runView) state(t *workflow.Task) workflow.State {
	switch {
	case t == nil:
		return workflowState(r.run)
	case t.Over():
		return t.State
	case r.run.Ended():
		return workflow.NotRun
	case (t.Started() || t.FollowsUp() || r.run.AwaitsPlace(t)) && (t.State == workflow.Queued || t.State == workflow.Blocked || t.State == workflow.Working):
		if len(t.OpenForms()) > 0 {
			return workflow.Asking
		} else if r.run.AwaitsPlace(t) || t.Started() && t.Job == nil && r.waitsFor(t) == freePlace {
			return workflow.Queued
		}
		return workflow.Working
	}
	return t.State
}

func workflowState(run *workflow.Run) workflow.State {
	switch {
	case run.Decision != nil && run.Decision.Verdict != workflow.Accept:
		return workflow.State(run.Decision.Verdict)
	case run.Ended() && run.Ready():
		return workflow.Accepted
	case run.Ended():
		return workflow.Cancelled
	case run.Hold != nil:
		return workflow.Held
	case run.Halt == workflow.HaltPaused:
		return workflow.Paused
	case run.Halt != "":
		return workflow.Stopped
	case run.Ready():
		return workflow.Accepted
	case run.AtGate:
		return workflow.Review
	case run.OnlyAwaitsPlaces():
		return workflow.Queued
	}
	return workflow.Working
}

func (r runView) hold(t *workflow.Task) *workflow.Hold {
	switch {
	case r.state(t) != workflow.Held:
		return nil
	case t == nil:
		return r.run.Hold
	}
	return t.Hold
}

// headline is the state in plain words, such as "On hold: timeout".
func (r runView) headline(t *workflow.Task) string {
	state := r.state(t)
	words := looks[state].headline
	switch hold := r.hold(t); {
	case hold != nil:
		return words + ": " + string(hold.Reason)
	case t == nil:
		return words
	case state == workflow.NotRun && t.Started():
		return "Cancelled: unfinished"
	case state == workflow.Review && t.Gate == workflow.GateOfStage && t.CurrentStage() != nil:
		return words + ": stage " + caption(t.CurrentStage().Name, 40)
	case slices.Contains([]workflow.State{workflow.Review, workflow.Accepted}, state) && t.Started() && t.ZeroOutput():
		return words + ": zero output"
	}
	return words
}

// badge is the headline with its colour, in Markdown.
func (r runView) badge(t *workflow.Task) string {
	return looks[r.state(t)].icon + " " + inline(r.headline(t))
}
