package runner_test

import (
	"fmt"
	"regexp"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
)

func TestARouteReturnsFailuresAndFeedbackToTheirStage(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{".puppet/default.sh": rig.RecordPrompt + "; echo x >> turns.txt"}})
	git := w.Clone()
	pull := w.Delivery(w.Submit(`
tasks:
  - id: 1
    criteria: [It is dry, It is red, It is tall]
    stages:
      - {name: build, prompt: Build the shed.}
      - {name: test, run: 'test $(wc -l < turns.txt) -gt 1 || { echo leak-$((6*7)); exit 1; }', returnTo: build}
      - {name: look, gate: true, returnTo: build}
      - name: docs
        prompt: |
          @sh cat $PROMPT_FILE $HISTORY_FILE > docs.txt
          @tool report_evidence {"criterion": 1, "met": true, "evidence": "I hosed it."}
          @tool report_evidence {"criterion": 2, "met": false, "evidence": "It is blue."}`))

	gate := w.AwaitCheck(pull, "Review needed: stage look")
	expect.Has(t, "what the agent heard", git.FileOf(pull, "heard.txt"), "leak-42", "did not pass")
	expect.Has(t, "its session", git.FileOf(pull, "history.txt"), "Build the shed.")
	w.AwaitCard(pull, "after 1 failed attempt", "What Sluice ran", "not reached", "**not checked**")

	w.Command(pull, "/request-changes Add a window.")
	gate = w.AwaitNewCheck(pull, gate, "Review needed: stage look")
	expect.Has(t, "the feedback", git.FileOf(pull, "heard.txt"), "Add a window.")

	w.Refused(pull, "/goto docs Skip it.", "only goes back")
	w.Refused(pull, "/goto nowhere", "no stage of that name")
	w.Command(pull, "/goto Build The door sticks.")
	gate = w.AwaitNewCheck(pull, gate, "Review needed: stage look")
	expect.Has(t, "the reason", git.FileOf(pull, "heard.txt"), "The door sticks.")

	w.Review(pull, "APPROVE", "A note for the record.")
	w.AwaitCard(pull, "passed by writer", "met (claim)", "I hosed it.", "**not met**", "It is blue.", "**not checked**", "nothing is accepted automatically")
	expect.Equal(t, "the conclusion at the task's own gate", w.AwaitNewCheck(pull, gate, "Review needed").Conclusion, "action_required")
	expect.Lacks(t, "all that the agent was told", git.FileOf(pull, "docs.txt"), "for the record")
}

func TestAttemptsRunOutAndTheArbiterOnlyProposes(t *testing.T) {
	// The arbiter is the puppet too. It reads this output of the check, and the doer passes it over.
	const meddle = `@sh grep -q "an arbite[r]" $PROMPT_FILE || exit 0; ! touch fixed && ! git commit --allow-empty -m x`
	w := rig.Start(t, rig.Options{Files: rig.Files{
		"check.sh": "test -e fixed && exit\necho '" + meddle + "'\necho '@say Create the file.'\nexit 1",
	}})
	git := w.Clone()
	const route = `
queue: none
tasks:
  - id: 1
    autoAccepted: none
    criteria: [It is dry]
    stages:
      - {name: build, prompt: Build the shed.}
      - {name: test, run: sh check.sh, returnTo: build, attempts: 2}`
	pull := w.Delivery(w.Submit(route))
	held := w.AwaitCheck(pull, "On hold: retries-exhausted")
	expect.Equal(t, "the conclusion", held.Conclusion, "failure")
	notice := w.AwaitComment(pull, "retries-exhausted", "attempt 2 of 2", "Work that remains", "It is dry", "/continue", "/arbiter", "/goto")
	w.Refused(pull, "/apply", "no proposal")

	w.Command(pull, "/continue")
	w.AwaitCommentAfter(pull, notice.ID, "retries-exhausted", "attempt 2 of 2")
	held = w.AwaitNewCheck(pull, held, "On hold: retries-exhausted")
	expect.Equal(t, "the runs of the check", len(regexp.MustCompile(`\$ sh check.sh`).FindAllString(w.Log(held), -1)), 4)
	expect.Equal(t, "proposals that nobody asked for", len(w.Said(pull, "The arbiter proposes")), 0)

	w.Comment(pull, "/arbiter")
	w.AwaitComment(pull, "The arbiter proposes", "Create the file.", "/apply")
	after := w.Check(pull)
	expect.Equal(t, "the check", []string{after.Commit, after.Title}, []string{held.Commit, held.Title})
	w.Command(pull, "/apply @sh cp $PROMPT_FILE fixed")
	w.AwaitCheck(pull, "Review needed")
	expect.Has(t, "what the agent heard", git.FileOf(pull, "fixed"), "Go on with the task. writer says:\n\nCreate the file.")
	w.AwaitCard(pull, "Applied proposals", "applied by writer")

	git.Push("main", rig.Files{".github/sluice.yml": "arbiter: auto"})
	pull = w.Delivery(w.Submit(route))
	w.AwaitComment(pull, "The arbiter proposes", "Create the file.")
	w.AwaitCheck(pull, "On hold: retries-exhausted")
}

func TestAGateThatNeedsAPreviewWaitsForOne(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	waiting := func() (pull int) {
		pull = w.Delivery(w.Submit("queue: none\ntasks: [{id: 1, autoAccepted: none, requirePreview: true, run: 'date +%N > page'}]"))
		w.AwaitCard(pull, "`page`", "this commit has none yet")
		return pull
	}
	deploy := func(pull int, state string) {
		id := w.Do("POST", "/deployments", rig.Object{"ref": w.Head(pull), "environment": "staging", "auto_merge": false, "required_contexts": []string{}}).Get("id")
		w.Do("POST", fmt.Sprint("/deployments/", id, "/statuses"), rig.Object{"state": state, "environment_url": "https://preview.example.com/" + state})
	}
	pull := waiting()
	expect.Equal(t, "the check", w.AwaitCheck(pull, "Working").Status, "in_progress")
	deploy(pull, "failure")
	w.AwaitComment(pull, "environment-unavailable", "failed to deploy", "staging")
	w.Command(pull, "/continue")
	deploy(pull, "success")
	w.AwaitComment(pull, "## Review needed", "https://preview.example.com/success")
	w.AwaitCard(pull, "This commit is deployed", "https://preview.example.com/success")

	w.App.Stop()
	w.Serve("SLUICE_PREVIEW_WAIT=50ms")
	w.AwaitComment(waiting(), "environment-unavailable", "no deployment", "in time")
}
