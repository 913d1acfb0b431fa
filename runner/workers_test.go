package runner_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
)

func TestAgentsThatWaitForPermissionLeaveTheirWorkerToOthers(t *testing.T) {
	w := rig.Start(t, rig.Options{Cues: true, Env: []string{"SLUICE_WORKERS=1"}})
	_, asking := w.SubmitPrompts("@permit touch one", "@permit touch two")
	for _, pull := range asking {
		w.LiveForm(pull)
	}
	working := w.Submit(fmt.Sprintf("queue: none\ntasks: [{id: 1, run: '%s; touch done'}]", rig.OnCue("on")))
	w.Cues.Await("on")

	w.Command(asking[0], "/confirm")
	late, pulls := w.SubmitPrompts("@sh touch three", "@sh touch four", "@sh touch five")
	for _, pull := range append([]int{asking[0]}, pulls...) {
		expect.Has(t, "the check", w.AwaitCheck(pull, "Queued").Summary, "waits for a free worker")
	}
	expect.Lacks(t, "the status", w.AwaitStatus(late, "## Sluice: queued", "a free worker"), "Working")

	w.Command(pulls[0], "/stop")
	w.Command(pulls[1], "/pause")
	w.Command(asking[1], "/stop")
	w.AwaitCheck(pulls[0], "Stopped")
	w.AwaitCheck(pulls[1], "Paused")
	w.AwaitCheck(asking[1], "Stopped")
	w.Command(late, "/cancel --workflow -k")
	git := w.Clone()
	rig.Eventually(t, "the cancelled run's branches to go", func() bool { return len(git.Branches(fmt.Sprint("sluice/", late, "/t"))) == 0 })

	w.Cues.Give("on")
	w.Delivered(working)
	w.AwaitCheck(asking[0], "Review needed")
	expect.Equal(t, "what the agent was allowed", w.Files(asking[0]), []string{"one"})
}

func TestAnAgentIsReleasedAtOnceIfTooManyWait(t *testing.T) {
	w := rig.Start(t, rig.Options{Env: []string{"SLUICE_WORKERS=1"}})
	for range 2 {
		_, pulls := w.SubmitPrompts("@permit touch one", "@permit touch two")
		w.LiveForm(pulls[0])
		w.LiveForm(pulls[1])
	}
	_, pulls := w.SubmitPrompts("@permit touch three")
	w.AwaitLog(pulls[0], "the agent was released", "too many")
	w.AwaitCheck(pulls[0], "Answer needed")
}

func TestABusyRepositoryDoesNotKeepAnotherWaiting(t *testing.T) {
	w := rig.Start(t, rig.Options{Cues: true, Env: []string{"SLUICE_WORKERS=1"}})
	w.Submit(fmt.Sprintf("queue: none\ntasks: [{id: 1, run: '%s'}]", rig.OnCue("first")))
	w.Cues.Await("first")
	second := w.Submit(fmt.Sprintf("queue: none\ntasks: [{id: 1, run: '%s'}]", rig.OnCue("second")))
	w.AwaitCheck(w.Delivery(second), "Queued")
	other := w.PublicRepo("other", rig.Files{"README.md": "Another.\n"})
	other.Do(http.MethodPost, "/issues", rig.Object{"title": "Work", "body": "@sh touch done", "labels": []string{"sluice"}})
	awaitOther := func(title string) {
		rig.Eventually(t, "the other repository's task to be "+title, func() bool {
			status := other.Do(http.MethodGet, "/issues/1/comments", nil).Raw
			return strings.Contains(status, title) && strings.Contains(status, "#2") // before its pull request, it waits for no worker
		})
	}
	awaitOther("Queued · Work · waits for a free worker")

	w.Cues.Give("first")
	awaitOther("Accepted · Work")
	w.Cues.Await("second")
}
