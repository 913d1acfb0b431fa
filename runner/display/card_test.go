package display_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
)

func TestWhatPeopleSeeOfATask(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{"kept": "1\n", "dropped": "a\nb\n", "moved": "The same words.\n"}})
	issue := int(w.Do(http.MethodPost, "/issues", rig.Object{
		"title": "Tidy up", "labels": []string{"sluice"}, "assignees": []string{"admin"}, "body": rig.YAMLBlock(`
maxConcurrency: 1
tasks:
  - {id: 1, title: Tidy, prompt: "@hang", autoAccepted: none}
  - {id: 2, title: Beside, run: touch beside}
  - {id: 3, title: After, run: touch after, dependencies: [1]}`),
	}).Get("number").Int())

	pull := w.Pull(issue, 1)
	w.AwaitLog(pull, "Hanging.")
	expect.Equal(t, "a working task's status", w.AwaitCheck(pull, "Working").Status, "in_progress")
	expect.Equal(t, "its diff", w.Files(pull), nil)
	w.AwaitLabel(issue, "working")
	w.AwaitStatus(issue, "0/3", "Working", "Queued", "Blocked", "```mermaid")
	expect.Equal(t, "the pull request of a task with no free worker", w.FindPull(issue, 2), 0)
	expect.Equal(t, "the comments while nobody is needed", w.Said(pull), nil)

	w.Command(pull, "/request-changes -k\n@sh echo 2 >> kept; rm dropped; mv moved there; echo new > made\n@say All tidy.")
	gate := w.AwaitCheck(pull, "Review needed")
	expect.Has(t, "the end of the log", gate.Text, "All tidy.")
	expect.Lacks(t, "the call for a review", w.AwaitComment(pull, "@admin", "All tidy.", "/accept", "/files").Body, "@writer")
	rig.Eventually(t, "the assignee's review to be requested", func() bool {
		return w.Get("/pulls/%d", pull).Get("requested_reviewers.#.login").Raw == `["admin"]`
	})
	rig.Eventually(t, "the card", func() bool { return rig.Has(w.Card(pull), "Review needed") })
	expect.Has(t, "the card", w.Card(pull), "All tidy.", "`kept` | modified | +1 -0", "`dropped` | removed | +0 -2",
		"`there` | renamed from `moved`", "`made` | added | +1 -0", "what that round changed")
	expect.Equal(t, "the commits, the empty one being replaced", len(w.List("/pulls/%d/commits", pull)), 1)

	w.AwaitStatus(issue, "1/3") // a task at its gate takes no worker
	old := w.Said(issue)[0]
	w.Command(issue, "/status")
	w.AwaitCommentAfter(issue, old.ID, "## Sluice: ", "1/3")
	rig.Eventually(t, "one status comment", func() bool { return len(w.Said(issue, "## Sluice: ")) == 1 })
}

func TestTheLargestWorkflowHasAStatusComment(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	text := "tasks:\n- {id: 1, title: First, run: touch one, autoAccepted: none}\n"
	for id := 2; id <= 500; id++ {
		text += fmt.Sprintf("- {id: %d, title: Move the part numbered %d to the new interface, run: ls, dependencies: [%d]}\n", id, id, id/2)
	}
	issue := w.Submit(text)
	pull := w.Pull(issue, 1)
	status := w.AwaitStatus(issue, "0/500", "Review needed", fmt.Sprint("#", pull), "/accept")
	expect.Equal(t, "unclosed folds", strings.Count(status, "<details")-strings.Count(status, "</details>"), 0)
	expect.Equal(t, "unclosed fences", strings.Count(status, "```")%2, 0)
	w.Command(issue, "/reject 1")
	w.AwaitLabel(issue, "rejected")
	w.AwaitStatus(issue, "500")
}
