package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sluice/rig"
)

// offspring lists the processes below one, by their ids.
func offspring(pid string) (all []string) {
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list) // the thread may have ended
		for child := range strings.FieldsSeq(string(children)) {
			all = append(append(all, child), offspring(child)...)
		}
	}
	slices.Sort(all)
	return all
}

func TestAHundredTasksThatWaitForAnswersHoldNoProcess(t *testing.T) {
	const tasks = 100
	w := start(t, rig.Options{Files: recording(nil)})
	app := fmt.Sprint(w.App.Process.Pid)
	idle := offspring(app)
	if len(idle) == 0 {
		t.Fatal("not even the private Redis is seen")
	}
	text := "taskAutoAccepted: none\ntasks:\n"
	for id := 1; id <= tasks; id++ {
		text += fmt.Sprintf("  - {id: %d, title: Paint, prompt: %q}\n", id, askColour)
	}
	issue := w.Submit(text)
	for asked := 10; asked <= tasks; asked += 10 {
		rig.Eventually(t, fmt.Sprint(asked, " tasks to ask"), func() bool {
			status := w.Said(issue, "## Sluice: ")
			return len(status) > 0 && strings.Count(status[0].Body, "| 🟡 Answer needed |") >= asked
		})
	}
	rig.Eventually(t, "the last job's processes to end", func() bool { return slices.Equal(offspring(app), idle) })

	pull := w.Pull(issue, 1)
	cardForm(w, pull)
	w.Command(pull, "/answer Blue")
	has(t, "the answer", heardBy(w, w.Clone(), pull), "Answer: Blue")
}

func TestAFormIsAnsweredByTicksAloneInABrowser(t *testing.T) {
	w := start(t, rig.Options{Files: recording(nil)})
	_, pulls := gatedTasks(w, askAll)
	cardForm(w, pulls[0])
	b := openBrowser(t, w.GitHub.URL+"/?key="+rig.PagesKey)
	b.open("#pulls", "A workflow")
	tick := func(labels ...string) {
		for _, label := range labels {
			b.with(".post li:has(.task)", label, `it.querySelector(".task").click()`)
			b.see(".post li:has(.task[checked])", label)
		}
	}
	tick("Blue", "North", "East")
	b.with(".post li:has(.task)", "Submit", `it.querySelector(".task").click()`)
	b.see(".post", "Question 3 (Prime first?) needs an answer")
	b.see(".post li:has(.task:not([checked]))", "Submit")
	tick("Yes")
	b.with(".post li:has(.task)", "Submit", `it.querySelector(".task").click()`)
	b.see(".post:not(:has(.task)) h2", "Answered by")
	has(t, "the answers", heardBy(w, w.Clone(), pulls[0]), "Answer: Blue", "Answer: North; East", "Answer: Yes")
}

func TestAgentsThatWaitForPermissionLeaveTheirPlaceToOthers(t *testing.T) {
	cues := rig.NewCues(t)
	w := start(t, rig.Options{Settings: cues.Settings(), Env: []string{"SLUICE_WORKERS=1"}})
	_, asking := gatedTasks(w, "@permit touch one", "@permit touch two")
	for _, pull := range asking {
		liveForm(w, pull)
	}
	working := w.Submit(fmt.Sprintf("queue: none\ntasks: [{id: 1, run: '%s; touch done'}]", rig.OnCue("on")))
	cues.Await("on")

	w.Command(asking[0], "/confirm")
	late, pulls := gatedTasks(w, "@sh touch three", "@sh touch four", "@sh touch five")
	for _, pull := range append([]int{asking[0]}, pulls...) {
		has(t, "the check", w.AwaitCheck(pull, "Queued").Summary, "waits for a free place")
	}
	lacks(t, "the status", w.AwaitStatus(late, "## Sluice: queued", "a free place"), "Working")

	w.Command(pulls[0], "/stop")
	w.Command(pulls[1], "/pause")
	w.Command(asking[1], "/stop")
	w.AwaitCheck(pulls[0], "Stopped")
	w.AwaitCheck(pulls[1], "Paused")
	w.AwaitCheck(asking[1], "Stopped")
	w.Command(late, "/cancel --workflow -k")
	git := w.Clone()
	rig.Eventually(t, "the cancelled run's branches to go", func() bool { return len(git.Branches(fmt.Sprint("sluice/", late, "/t"))) == 0 })

	cues.Give("on")
	w.Delivered(working)
	w.AwaitCheck(asking[0], "Review needed")
	equal(t, "what the agent was allowed", w.Files(asking[0]), []string{"one"})
}

func TestAnAgentIsReleasedAtOnceIfTooManyWait(t *testing.T) {
	w := start(t, rig.Options{Env: []string{"SLUICE_WORKERS=1"}})
	for range 2 {
		_, pulls := gatedTasks(w, "@permit touch one", "@permit touch two")
		liveForm(w, pulls[0])
		liveForm(w, pulls[1])
	}
	_, pulls := gatedTasks(w, "@permit touch three")
	w.AwaitLog(pulls[0], "the agent was released", "too many")
	w.AwaitCheck(pulls[0], "Answer needed")
}

func TestABusyRepositoryDoesNotKeepAnotherWaiting(t *testing.T) {
	cues := rig.NewCues(t)
	w := start(t, rig.Options{Settings: cues.Settings(), Env: []string{"SLUICE_WORKERS=1"}})
	w.Submit(fmt.Sprintf("queue: none\ntasks: [{id: 1, run: '%s'}]", rig.OnCue("first")))
	cues.Await("first")
	second := w.Submit(fmt.Sprintf("queue: none\ntasks: [{id: 1, run: '%s'}]", rig.OnCue("second")))
	w.AwaitCheck(w.Delivery(second), "Queued")
	other := w.PublicRepo("other", files{"README.md": "Another.\n"})
	other.Do(http.MethodPost, "/issues", rig.Object{"title": "Work", "body": "@sh touch done", "labels": []string{"sluice"}})
	awaitOther := func(title string) {
		rig.Eventually(t, "the other repository's task to be "+title, func() bool {
			return strings.Contains(other.Do(http.MethodGet, "/issues/1/comments", nil).Raw, title+" |")
		})
	}
	awaitOther("Queued | #2 | a free place")

	cues.Give("first")
	awaitOther("Accepted")
	cues.Await("second")
}
