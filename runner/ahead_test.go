package runner_test

import (
	"fmt"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/runner/agent/agenttest"
	"sluice/runner/agent/scripted"
)

const worksAhead = "queue: none\nworkAhead: true\ntaskAutoAccepted: none\n"

func TestWorkAheadShowsNothingUntilItsGateAndThenIsTheTasksOwn(t *testing.T) {
	w := rig.StartRecording(t, nil)
	issue := w.Submit(worksAhead + "verify: test -s one\n" + rig.PuppetTasks(
		"echo 1 > one", "1: cat one >> two; date +%N > when", "2: cat two >> three; "+rig.OnCue("third")+"; echo end >> three"))
	first, _ := w.AtGate(issue, 1)
	w.Cues.Await("third")
	w.AwaitStatus(issue, "Blocked · done ahead", "Blocked · working ahead")
	git := w.Clone()
	expect.Equal(t, "the tasks' branches", git.Branches(rig.RunBranch(issue, "t")), []string{rig.WorkBranch(issue, 1)})
	expect.Equal(t, "the second pull request", w.FindPull(issue, 2), 0)

	w.Command(first, "/accept Well done.")
	second, check := w.AtGate(issue, 2)
	expect.Equal(t, "the second task's files", w.Files(second), []string{"two", "when"})
	expect.Has(t, "its log", w.Log(check), "ahead of the gate", "done ahead")
	w.Command(second, "/request-changes More.")
	w.NextGate(second, check)
	expect.Has(t, "its session", git.FileOf(second, "history.txt"), "date +%N > when")

	w.AwaitStatus(issue, "Blocked · working ahead")
	w.Command(second, "/accept")
	third := w.Pull(issue, 3)
	w.AwaitCheck(third, "Working")
	w.Cues.Give("third")
	check = w.AwaitCheck(third, "Review needed")
	expect.Equal(t, "what the third task made", git.FileOf(third, "three"), "1\nend")
	expect.Equal(t, "its files", w.Files(third), []string{"three"})
	expect.Has(t, "its log", w.Log(check), "done ahead")
}

func TestWorkAheadReachesNoHostBeforeItsGate(t *testing.T) {
	production := rig.NewRecorder(t)
	w := rig.Start(t, rig.Options{
		Settings: rig.Object{"sandbox": rig.Object{"privateHosts": []string{production.Address}}},
		Files:    rig.Files{".github/sluice.yml": fmt.Sprintf("workAhead: true\nallowHosts: [%q]", production.Address)},
	})
	issue := w.Submit(fmt.Sprintf("tasks: [{id: 1, run: touch a, autoAccepted: none}, {id: 2, dependencies: [1], run: '%s'}]",
		"touch b; curl -fsS --noproxy \"\" "+production.Address+"/deploy || touch failed"))
	w.AwaitStatus(issue, "stopped ahead: it needs something outside its sandbox")
	expect.Equal(t, "the requests before the gate", production.Requests(), nil)
	first, _ := w.AtGate(issue, 1)
	w.Command(first, "/accept")
	expect.Equal(t, "the delivery", w.Files(w.Delivered(issue)), []string{"a", "b"})
	expect.Equal(t, "the requests", production.Requests(), []string{"GET /deploy"})
}

func TestWorkAheadUsesNoMCPServerBeforeItsGate(t *testing.T) {
	tracker := agenttest.NewTracker(t)
	w := rig.Start(t, rig.Options{
		Env:      []string{"TRACKER=Bearer " + agenttest.TrackerToken},
		Settings: rig.Object{"mcpServers": rig.Object{"tracker": rig.Object{"url": tracker.URL, "authorizationEnv": "TRACKER", "repos": "demo/calc"}}},
	})
	issue := w.Submit(worksAhead + `tasks:
- {id: 1, run: touch one}
- {id: 2, dependencies: [1], prompt: "@sh touch two"}
- {id: 3, dependencies: [2], prompt: "@sh touch three\n@tool tracker/file_ticket {\"title\": \"Rot\"}"}`)
	w.AwaitStatus(issue, "done ahead", "stopped ahead: it needs something outside its sandbox")
	expect.Equal(t, "the tickets before the gate", tracker.Tickets(), nil)
	expect.Equal(t, "the delivery", w.DeliverAll(issue, 1, 2, 3), []string{"one", "three", "two"})
	expect.Equal(t, "the tickets", tracker.Tickets(), []string{"Rot"})
}

func TestWorkAheadGivesItsWorkerToAnyOtherAndOutlastsARestart(t *testing.T) {
	w := rig.Start(t, rig.Options{Cues: true, Env: []string{"SLUICE_WORKERS=1"}})
	issue := w.Submit(worksAhead + "tasks: [{id: 1, run: touch one}, {id: 2, dependencies: [1], run: echo 2 >> two}, " +
		"{id: 3, dependencies: [2], run: 'cat two >> three; " + rig.OnCue("on") + "'}]")
	w.Cues.Await("on")
	w.Delivered(w.Submit("queue: none\ntasks: [{id: 1, run: touch other}]"))
	w.App.Stop()
	w.Serve()
	w.Cues.Give("on")
	expect.Equal(t, "the delivery", w.DeliverAll(issue, 1, 2, 3), []string{"one", "three", "two"})
	expect.Equal(t, "what was made", w.Clone().Show(rig.IntegrationBranch(issue), "three"), "2")
	w.AwaitLog(w.Pull(issue, 2), "done ahead")
}

func TestWorkAheadLeavesHalfOfTheMonthAndItsCostStaysWhenItIsDropped(t *testing.T) {
	puppet := rig.Object{"command": []string{rig.Puppet}, "state": []string{scripted.State}, "reports": []string{"usd"}}
	w := rig.Start(t, rig.Options{Settings: rig.Object{"agents": rig.Object{"puppet": puppet}, "monthlyBudget": rig.Object{"usd": 10}}})
	issue := w.Submit(worksAhead + `tasks: [{id: 1, run: touch one}, {id: 2, dependencies: [1], prompt: "@sh touch two\n@spend 10 6\n@hang"}]`)
	w.AwaitStatus(issue, "it has used its half of the budget", "$6.00")
	w.Command(issue, "/amend 2 Spend less.")
	w.AwaitStatus(issue, "dropped work ahead: ", "$6.00)", "it has used its half of the budget")
}

func TestAReviewThatWasDoneAheadIsPostedAtTheGate(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	issue := w.Submit(worksAhead + fmt.Sprintf("tasks: [{id: 1, run: touch one}, {id: 2, dependencies: [1], run: echo 2 > two.txt, review: %q}]",
		strings.TrimPrefix(reviewOf("two.txt"), "/review ")))
	w.AwaitStatus(issue, "done ahead", "$0.25")
	first, _ := w.AtGate(issue, 1)
	w.Command(first, "/accept")
	second, check := w.AtGate(issue, 2)
	expect.Has(t, "the review", awaitAgentReviews(w, second, 1)[0], "1 serious finding", check.Commit)
	expect.Equal(t, "the lines with comments", commentedLines(w, second), `[["two.txt",null,1]]`)
	w.AwaitCard(second, "It is the wrong way round.", "$0.25")
	expect.Lacks(t, "the card", w.Card(second), "Not current")
}
