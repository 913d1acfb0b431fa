package translate

import (
	"fmt"
	"strings"
	"testing"

	"sluice/lists"
	"sluice/runner/facts"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/act"
	"sluice/workflow/event"
	"sluice/workflow/plan"
	"sluice/workflow/ruleset"
	"sluice/workflow/state"
)

func TestFactsBecomeEventsInOrder(t *testing.T) {
	issue := &state.Issue{Number: 1}
	delivery := issue.AddRun(&plan.Plan{Tasks: []plan.Task{{ID: 1}}}, ruleset.Rules{}, plan.Background{}, state.Submission{}).Subject(nil)
	onIssue := func(kind webhooks.Kind) facts.Hook {
		return facts.Hook{Event: webhooks.Event{Kind: kind, Thread: webhooks.Thread{Number: 1, Open: true}}}
	}
	onPull := func(kind webhooks.Kind, open bool) facts.Hook {
		return facts.Hook{Event: webhooks.Event{Kind: kind, Thread: webhooks.Thread{Number: 2, IsPull: true, Open: open}}, Subject: delivery}
	}
	comment := func(text string, subject workflow.Subject) act.Act {
		return act.Act{Origin: workflow.Origin{Gesture: workflow.ByComment}, Text: text, Subject: subject}
	}
	edit := func(before, after string) facts.Hook {
		hook := onIssue(webhooks.Ticked)
		hook.Comment = webhooks.Comment{Before: before, Body: after + "\n- [x] Submit <!-- submit -->"}
		return hook
	}
	const form, otherForm = "<!-- sluice:form 1/1 1 drawn 0 -->", "<!-- sluice:form 1/1 2 drawn 0 -->"
	commented, none, push := onIssue(webhooks.Commented), workflow.Subject{}, []workflow.Event{event.HeadMoved{}}
	approval := act.Act{Origin: workflow.Origin{Gesture: workflow.ByReview}, Verdict: act.Approves, Subject: delivery}
	for _, test := range []struct {
		name  string
		facts facts.Facts
		want  string
	}{
		{"a push goes before the command", facts.Facts{Hook: commented, Act: comment("/accept", none), Pushes: push}, "HeadMoved Commanded"},
		{"a submission", facts.Facts{Hook: commented, Act: comment("/submit", none)}, "Submitted"},
		{"a plan", facts.Facts{Hook: commented, Act: comment("/plan", none)}, "PlanAsked"},
		{"a wrong option", facts.Facts{Hook: commented, Act: comment("/accept --nonsense", none)}, "BadCommand"},
		{"a forgotten run", facts.Facts{Hook: commented, Act: comment("/accept", workflow.Subject{Run: "1-9"})}, "BadCommand"},
		{"an edited objection", facts.Facts{Hook: commented, Act: comment("/stop", none), Edited: true}, "MissedObjection"},
		{"an approval of the delivery", facts.Facts{Hook: onPull(webhooks.Reviewed, true), Act: approval}, "PullOpened Commanded DeliveryReviewed"},
		{"a last push goes before the closing", facts.Facts{Hook: onPull(webhooks.PullClosed, false), Pushes: push}, "HeadMoved PullEnded"},
		{"a push by Sluice", facts.Facts{Hook: onPull(webhooks.PullPushed, true)}, ""},
		{"a closing that has been undone", facts.Facts{Hook: onIssue(webhooks.IssueClosed), Open: true}, "IssueClosed IssueReopened"},
		{"a reopening that has been undone", facts.Facts{Hook: onIssue(webhooks.IssueReopened)}, ""},
		{"a tick", facts.Facts{Hook: edit(form, form)}, "Ticked"},
		{"a tick that changes the form's marker", facts.Facts{Hook: edit(form, otherForm)}, ""},
	} {
		events := Events(issue, test.facts.Hook, []facts.Facts{test.facts})
		names := lists.Map(events, func(e workflow.Event) string { return strings.TrimPrefix(fmt.Sprintf("%T", e), "event.") })
		if got := strings.Join(names, " "); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}
