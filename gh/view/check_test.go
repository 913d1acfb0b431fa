package view

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/plan"
	"sluice/workflow/state"
)

func outline(c Check) string {
	labels := lists.Map(c.Buttons, func(b Button) string { return b.Label })
	return joined(" | ", joined(" ", string(c.Status), string(c.Conclusion)), c.Title, strings.Join(labels, ", "))
}

func TestTaskCheckInEveryState(t *testing.T) {
	want := map[state.State]string{
		state.Blocked:   "in_progress | Working",
		state.Queued:    "in_progress | Queued",
		state.Working:   "in_progress | Working",
		state.Review:    "completed action_required | Review needed | Accept, Request changes, Rework",
		state.Asking:    "completed action_required | Answer needed",
		state.Paused:    "completed action_required | Paused | Continue",
		state.Stopped:   "completed action_required | Stopped | Continue",
		state.Held:      "completed failure | On hold: timeout | Continue",
		state.Accepted:  "completed success | Accepted",
		state.Cancelled: "completed cancelled | Cancelled",
		state.Deferred:  "completed cancelled | Deferred",
		state.Rejected:  "completed cancelled | Rejected",
		state.NotRun:    "completed cancelled | Cancelled: unfinished",
	}
	for st := range looks {
		run := diamond()
		task := finish(run, 1)
		task.Status = statusOf(st)
		wantPull := Open
		switch st {
		case state.Held:
			hold(task, workflow.Timeout, "It took too long.")
		case state.Asking:
			task.Forms = []*workflow.Form{questionnaire()}
		case state.Accepted:
			decide(task, workflow.Accept, "writer")
			wantPull = Merged
		case state.Cancelled, state.Deferred, state.Rejected:
			decide(task, workflow.Verdict(st), "writer")
			wantPull = Closed
		case state.NotRun:
			wantPull = Closed
		default:
		}
		checks, pulls := viewOf(run).Checks(run), viewOf(run).Pulls(run)
		if len(checks) != 1 || outline(checks[0]) != want[st] || checks[0].Name != "sluice/task" || checks[0].Commit != sha(1) {
			t.Errorf("%s: got %+v, want %s", st, checks, want[st])
		}
		if len(pulls) != 1 || pulls[0].Want != wantPull || !pulls[0].Draft {
			t.Errorf("%s: got %+v, want a draft that is %s", st, pulls, wantPull)
		}
	}
}

func TestWorkflowCheckInEveryState(t *testing.T) {
	accepted, conflict := &workflow.Decision{Verdict: workflow.Accept}, &workflow.Hold{Reason: workflow.MergeConflict}
	for _, c := range []struct {
		want   string
		change func(*state.Run)
	}{
		{"in_progress | Working", func(*state.Run) {}},
		{"in_progress | Working", func(r *state.Run) { r.Decision, r.Task(4).Merged.IntoIntegration = accepted, false }},
		{"completed action_required | Review needed | Accept", func(r *state.Run) { r.GateAt = noon }},
		{"completed action_required | Paused | Continue", func(r *state.Run) { r.Halt = state.HaltPaused }},
		{"completed action_required | Stopped | Continue", func(r *state.Run) { r.Halt = state.HaltClosed }},
		{"completed failure | On hold: merge-conflict | Continue", func(r *state.Run) { r.Decision, r.Hold = accepted, conflict }},
		{"completed success | Accepted", func(r *state.Run) { r.Decision = accepted }},
		{"completed success | Accepted", func(r *state.Run) { r.Decision, r.EndedAt = accepted, noon }},
		{"completed cancelled | Cancelled", func(r *state.Run) { r.Decision, r.EndedAt, r.Task(4).Merged.IntoIntegration = accepted, noon, false }},
		{"completed cancelled | Rejected", func(r *state.Run) { r.Decision, r.EndedAt = &workflow.Decision{Verdict: workflow.Reject}, noon }},
	} {
		run := allAccepted()
		c.change(run)
		check, pull := viewOf(run).Checks(run)[4], viewOf(run).Pulls(run)[4]
		if outline(check) != c.want || check.Name != "sluice/workflow" || check.Commit != run.Integration.Head.Commit {
			t.Errorf("got %s %s, want %s", check.Name, outline(check), c.want)
		}
		if pull.Draft == run.Ready() || (pull.Want == Closed) != run.Ended() {
			t.Errorf("%s: draft: %t, %s", c.want, pull.Draft, pull.Want)
		}
	}
}

func TestTheDeliveryIsNotGreenWhileAFollowUpCanChangeIt(t *testing.T) {
	for st := range looks {
		run, added := allAccepted(), taskPlan(5, "Address the review")
		added.FollowUp = plan.ForFeedback
		followUp := run.AppendTask(added)
		followUp.Status = statusOf(st)
		switch st {
		case state.Accepted, state.NotRun:
			continue
		case state.Held:
			hold(followUp, workflow.Timeout, "It took too long.")
		case state.Cancelled, state.Deferred, state.Rejected:
			decide(followUp, workflow.Verdict(st), "writer")
			followUp.Work.Rollbacks = []state.Rollback{{}} // its work is still on the branch
		default:
		}
		run.Decision = &workflow.Decision{Verdict: workflow.Accept}
		check, body := viewOf(run).Checks(run)[4], viewOf(run).Pulls(run)[4].Body
		if check.Conclusion == Success || !strings.Contains(body, "Wait for it before you merge") {
			t.Errorf("%s: the check is %s, and the body:\n%s", st, outline(check), body)
		}
	}
}

func TestSharedWorkspaceShowsItsMostUrgentTask(t *testing.T) {
	run := shared(newRun(taskPlan(1, "One"), taskPlan(2, "Two")))
	finish(run, 2)
	start(run, 1)
	checks := viewOf(run).Checks(run)
	if len(checks) != 1 || outline(checks[0]) != "completed action_required | Review needed (task 2) | Accept, Request changes" || checks[0].ExternalID != "12/12/2/2" {
		t.Errorf("got %+v", checks)
	}
}

func TestOnlyTheAcceptedCommitIsGreen(t *testing.T) {
	run := diamond()
	task := finish(run, 1)
	decide(task, workflow.Accept, "writer")
	task.Work.Head.Commit = sha(9)
	if check := viewOf(run).Checks(run)[0]; check.Commit != sha(1) {
		t.Errorf("green on %s", check.Commit)
	}
}

func TestButtonsReadBack(t *testing.T) {
	run := diamond()
	run.Name = "12-2"
	finish(run, 1)
	start(run, 2).Forms = []*workflow.Form{permission()}
	var got []string
	for _, check := range viewOf(run).Checks(run) {
		for _, button := range append(check.Buttons, Button{}) {
			press, ok := ParseButton(check.ExternalID, button.Identifier)
			got = append(got, fmt.Sprint(ok, press.Subject, press.Epoch, " ", press.Command))
		}
	}
	want := []string{
		"true {12-2 1} 2 /accept", "true {12-2 1} 2 /request-changes", "true {12-2 1} 2 /rework", "true {12-2 1} 2 /continue",
		"true {12-2 2} 1 /answer --form 6 1: 1", "true {12-2 2} 1 /answer --form 6 1: 2", "true {12-2 2} 1 /answer --form 6 1: 3", "true {12-2 2} 1 /continue",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	for _, bad := range [][2]string{{"", ""}, {"12/12/1", "accept"}, {"12/12/1/2", string(command.Reject)}, {"12/12/1/2", "answer:6:0"}} {
		if press, ok := ParseButton(bad[0], bad[1]); ok {
			t.Errorf("%q reads as %+v", bad, press)
		}
	}
}
