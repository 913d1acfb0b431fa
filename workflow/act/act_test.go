package act_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"sluice/workflow"
	"sluice/workflow/act"
	"sluice/workflow/command"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// onIssue returns an act of alice's on issue 1.
func onIssue(gesture workflow.Gesture, text string) act.Act {
	return act.Act{Origin: workflow.Origin{Gesture: gesture, Node: "whole", Thread: 1, By: "alice", At: noon}, Issue: 1, Text: text, Slug: "sluice"}
}

// onPull returns an act of alice's on pull request 5, which is task 2's.
func onPull(gesture workflow.Gesture, text string) act.Act {
	a := onIssue(gesture, text)
	a.Thread, a.OnPull, a.Subject = 5, true, workflow.Subject{Run: "1", Task: 2}
	return a
}

func comment(text string) act.Act { return onPull(workflow.ByComment, text) }

// review returns a review whose inline comments are on the whole of a.go, b.go and so on.
func review(verdict act.Verdict, text string, inline ...string) act.Act {
	a := onPull(workflow.ByReview, text)
	a.Verdict = verdict
	for n, body := range inline {
		path := string(rune('a'+n)) + ".go"
		a.Inline = append(a.Inline, act.InlineComment{Node: path, Path: path, Body: body, Thread: int64(n + 1)})
	}
	return a
}

// persons moves an act to a pull request that is not Sluice's.
func persons(a *act.Act) { a.Subject = workflow.Subject{} }

func standsFor(gesture workflow.Gesture, name command.Name) act.Act {
	a := onIssue(gesture, "")
	a.Command = &command.Command{Name: name}
	return a
}

func with(a act.Act, change func(*act.Act)) act.Act {
	change(&a)
	return a
}

func closed(a *act.Act) { a.Closed = true }
func byBot(a *act.Act)  { a.ByBot = true }

func TestReadFindsTheCommand(t *testing.T) {
	changes := func(message string) *command.Command {
		return &command.Command{Name: command.RequestChanges, AfterStep: true, Message: message}
	}
	for name, c := range map[string]struct {
		act  act.Act
		want *command.Command
	}{
		"a comment without a command": {comment("Looks good."), nil},
		"a comment with one":          {comment("/accept"), &command.Command{Name: command.Accept}},
		"an id on the issue":          {onIssue(workflow.ByComment, "/accept 3"), &command.Command{Name: command.Accept, IDs: []int{3}}},
		"a button":                    {standsFor(workflow.ByButton, command.Stop), &command.Command{Name: command.Stop}},
		"a label":                     {standsFor(workflow.ByLabel, command.Submit), &command.Command{Name: command.Submit}},
		"a label on a closed issue":   {with(standsFor(workflow.ByLabel, command.Submit), closed), nil},
		"validating a closed issue":   {with(onIssue(workflow.ByComment, "/validate"), closed), &command.Command{Name: command.Validate}},

		"a mention on the issue":   {onIssue(workflow.ByComment, "@sluice go"), &command.Command{Name: command.Submit, Message: "go", Mention: true}},
		"several in a review":      {with(review(act.Comments, "@sluice one", "Odd.", "@sluice two"), persons), &command.Command{Name: command.Submit, Message: "one\n\ntwo", Mention: true}},
		"a mention in an approval": {review(act.Approves, "Thanks, @sluice"), &command.Command{Name: command.Accept, Message: "Thanks, @sluice"}},

		"an approval":                   {review(act.Approves, "Nice.", "A nit."), &command.Command{Name: command.Accept, Message: "Nice."}},
		"a request for changes":         {review(act.RequestsChanges, "Not yet.\r\nSee why."), changes("Not yet.\nSee why.")},
		"one with inline comments":      {review(act.RequestsChanges, "Not yet.", "Rename.", "Drop."), changes("Not yet.")},
		"one that kills does not wait":  {review(act.RequestsChanges, "/request-changes -k"), &command.Command{Name: command.RequestChanges, Kill: true}},
		"one with another objection":    {review(act.RequestsChanges, "/rework Start again."), &command.Command{Name: command.Rework, Message: "Start again."}},
		"a review that only comments":   {review(act.Comments, "Hm.", "Why?"), nil},
		"an inline command":             {review(act.Comments, "Hm.", "Odd.", "/ask Why?"), &command.Command{Name: command.Ask, Message: "Why?"}},
		"read-only without a verdict":   {review(act.Comments, "/status"), &command.Command{Name: command.Status}},
		"read-only beside a verdict":    {review(act.RequestsChanges, "/status returns 500"), changes("/status returns 500")},
		"read-only in an inline remark": {review(act.RequestsChanges, "", "/logs"), changes("")},
	} {
		t.Run(name, func(t *testing.T) {
			if got := c.act.Read(); got.Problem != nil || !reflect.DeepEqual(got.Command, c.want) {
				t.Errorf("got %#v and the problem %+v, want %#v", got.Command, got.Problem, c.want)
			}
		})
	}
}

func TestReadSaysWhatIsWrong(t *testing.T) {
	for name, c := range map[string]struct {
		act        act.Act
		cause, try string
	}{
		"a command in the body and one inline": {review(act.Comments, "/pause", "/stop"), "two commands", "/pause, /stop"},
		"two inline commands":                  {review(act.Comments, "", "/accept", "/rework"), "two commands", "/accept, /rework"},
		"an approval that objects":             {review(act.Approves, "/rework"), "verdict means `/accept`", "/rework, /accept"},
		"a request for changes that accepts":   {review(act.RequestsChanges, "", "/accept"), "verdict means `/request-changes`", "/accept, /request-changes"},
		"submitting on a task's pull request":  {comment("/submit"), "Say this on #1.", "/submit"},
		"planning there":                       {comment("/plan"), "Say this on #1.", "/plan"},
		"planning on a person's pull request":  {with(comment("/plan"), persons), "Open an issue", "/plan"},
		"a mention on one that is closed":      {with(with(comment("@sluice go"), persons), closed), "no longer open", ""},
		"a mention on a task's":                {comment("@sluice go"), "starts nothing", "/request-changes go, /ask go, /tell go"},
		"submitting a closed issue":            {with(onIssue(workflow.ByComment, "/submit"), closed), "Reopen it", "/submit"},
	} {
		t.Run(name, func(t *testing.T) {
			got := c.act.Read()
			if got.Command != nil || got.Problem == nil || !strings.Contains(got.Problem.Cause, c.cause) || strings.Join(got.Problem.Try, ", ") != c.try {
				t.Errorf("got %v and the problem %+v, want one that says %q and offers %s", got.Command, got.Problem, c.cause, c.try)
			}
		})
	}
}

func TestAnInlineCommandGetsTheReactionAndKeepsItsThread(t *testing.T) {
	got := review(act.Comments, "Hm.", "Odd.", "/tell Use a map.").Read()
	threads := []workflow.ReviewThread{{Pull: 5, Comment: 1, Path: "a.go"}, {Pull: 5, Comment: 2, Path: "b.go"}}
	if got.Origin.Node != "b.go" || got.Origin.Under != 2 || !reflect.DeepEqual(got.Origin.Threads, threads) {
		t.Errorf("the reaction goes to %s, the answer under %d, and the threads are %+v", got.Origin.Node, got.Origin.Under, got.Origin.Threads)
	}
	if got.Command.Message != "Hm." {
		t.Errorf("the message is %q, though the thread has the command's own words", got.Command.Message)
	}
}

func TestPrecedes(t *testing.T) {
	later := func(a *act.Act) { a.At, a.Number = a.At.Add(time.Second), -1 }
	next := func(a *act.Act) { a.Number++ }
	accept, stop := standsFor(workflow.ByButton, command.Accept), standsFor(workflow.ByButton, command.Stop)
	for name, c := range map[string]struct {
		first, second act.Act
		ordered       bool
	}{
		"the time comes before all else":    {comment("/accept"), with(comment("/rework"), later), true},
		"then ids of one kind":              {comment("/accept"), with(comment("/rework"), next), true},
		"a comment goes before an approval": {with(comment("/rework"), next), review(act.Approves, ""), true},
		"a review goes before an accept":    {review(act.Comments, ""), comment("/accept"), true},
		"the ids of buttons say nothing":    {with(stop, next), accept, true},
		"a merge closes its issue":          {onPull(workflow.ByMerging, ""), onIssue(workflow.ByClosing, ""), true},
		"two accepts have no order":         {comment("/accept"), review(act.Approves, ""), false},
		"nor have two objections":           {comment("/rework"), review(act.RequestsChanges, ""), false},
		"nor have a merge and an accept":    {onPull(workflow.ByMerging, ""), comment("/accept"), false},
	} {
		t.Run(name, func(t *testing.T) {
			if forth, back := c.first.Precedes(c.second), c.second.Precedes(c.first); forth != c.ordered || back {
				t.Errorf("the first precedes: %t, and the second: %t", forth, back)
			}
		})
	}
}

func TestWhatMayBeFinalAndWhatMayObject(t *testing.T) {
	type may struct{ beFinal, beFinalOnceDecided, object bool }
	for name, c := range map[string]struct {
		act  act.Act
		want may
	}{
		"plain words":                 {comment("No."), may{}},
		"a question":                  {comment("/ask Why?"), may{}},
		"an accept":                   {comment("/accept"), may{true, true, false}},
		"a rejection":                 {comment("/reject"), may{true, true, true}},
		"a rework":                    {comment("/rework"), may{false, false, true}},
		"a pause":                     {comment("/pause"), may{false, false, true}},
		"the stop button":             {standsFor(workflow.ByButton, command.Stop), may{false, false, true}},
		"an approval":                 {review(act.Approves, ""), may{true, true, false}},
		"a request for changes":       {review(act.RequestsChanges, ""), may{true, true, true}},
		"a review that only comments": {review(act.Comments, "Hm."), may{true, true, true}},
		"a merge":                     {onPull(workflow.ByMerging, ""), may{true, true, false}},
		"a bot's merge":               {with(onPull(workflow.ByMerging, ""), byBot), may{}},
		"closing a pull request":      {onPull(workflow.ByClosing, ""), may{true, true, true}},
		"closing the issue":           {onIssue(workflow.ByClosing, ""), may{true, false, true}},
		"a bot closing the issue":     {with(onIssue(workflow.ByClosing, ""), byBot), may{false, false, true}},
	} {
		t.Run(name, func(t *testing.T) {
			if got := (may{c.act.MayBeFinal(false), c.act.MayBeFinal(true), c.act.MayObject()}); got != c.want {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
			if c.act.SurvivesEditBy("alice") != c.want.object || c.act.SurvivesEditBy("bob") {
				t.Error("only an objection survives an edit, and only its author's")
			}
		})
	}
}
