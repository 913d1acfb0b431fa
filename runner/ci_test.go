package runner_test

import (
	"fmt"
	"strings"
	"testing"

	"sluice/lists"
	"sluice/rig"
	"sluice/rig/expect"

	"github.com/tidwall/gjson"
)

const (
	anyTokenCI = "on: [push, pull_request]\njobs:\n  test: {runs-on: ubuntu-latest, steps: [{run: make test}]}\n"
	safeCI     = "permissions: {contents: read}\n" + anyTokenCI
	secretCI   = safeCI + "env:\n  TOKEN: ${{ secrets.DEPLOY_TOKEN }}\n"
)

// ciRuns lists the runs that Actions has started on Sluice's branches, as "EVENT BRANCH".
func ciRuns(w *rig.World) []string {
	runs := lists.Map(w.Get("/actions/runs?per_page=100").Get("workflow_runs").Array(), func(run gjson.Result) string {
		return run.Get("event").Str + " " + run.Get("head_branch").Str
	})
	return lists.Keep(runs, func(run string) bool { return strings.Contains(run, " sluice/") })
}

func TestOnlyNewWorkStartsCI(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{".github/workflows/ci.yml": safeCI}})
	issue := w.Submit(strings.Replace(rig.Diamond, `prompt: "@sh echo one > one.txt"`, `run: 'echo "one $SLUICE_FEEDBACK" > one.txt'`, 1))
	pull, check := w.AtGate(issue, 1)
	w.Command(pull, "/rework again") // this also takes a snapshot
	w.NextGate(pull, check)
	w.Command(pull, "/accept")
	delivery := w.Delivered(issue)
	expect.Equal(t, "the number of commits", len(commitsOf(w, w.Clone(), delivery)), 4)
	runs := ciRuns(w)
	onDelivery := lists.Keep(runs, func(run string) bool { return strings.HasSuffix(run, "/integration") })
	idle := lists.Keep(runs, func(run string) bool { return strings.Contains(run, "/base/") || strings.Contains(run, "/snapshots/") })
	// A task's pull request that opens late misses a round, so there can be fewer.
	if len(runs) > 12 || len(onDelivery) != 2 || len(idle) > 0 {
		t.Errorf("CI ran %d times:\n%s", len(runs), strings.Join(runs, "\n"))
	}
}

func TestCIWithASecretWaitsForAPerson(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{".github/workflows/ci.yml": secretCI, ".puppet/default.sh": "date +%N >> more.txt"}})
	git, draft := w.Clone(), func(pull int) bool { return w.Get("/pulls/%d", pull).Get("draft").Bool() }
	issue := w.Submit("tasks:\n  - {id: 1, title: One, run: touch one, autoAccepted: none}\n  - {id: 2, title: Two, dependencies: [1], run: touch two}")
	pull, check := w.AtGate(issue, 1)
	w.AwaitCard(pull, "CI has not run", "DEPLOY_TOKEN", "ci.yml", "`/run-ci`", "ci: always")
	expect.Equal(t, "the runs at the gate", len(ciRuns(w)), 0)

	w.Command(pull, "/run-ci")
	w.NextGate(pull, check)
	expect.Equal(t, "the runs once released", len(ciRuns(w)), 2)
	w.Do("POST", fmt.Sprintf("/pulls/%d/reviews", pull), rig.Object{"event": "APPROVE", "commit_id": check.Commit}) // it has the same files

	delivery := w.Delivery(issue)
	check = w.AwaitCheck(delivery, "Review needed: CI waits")
	w.AwaitLabel(issue, "needs you")
	w.AwaitComment(delivery, "CI has not run", "`/run-ci`")
	expect.Equal(t, "the runs, and the draft", []any{len(ciRuns(w)), draft(delivery)}, []any{2, true})
	w.Press(check, "Run CI")
	expect.Equal(t, "the commits", commitsOf(w, git, w.Delivered(issue)), []string{"app: One", "app: Two"})
	expect.Equal(t, "the runs on the delivery", len(ciRuns(w)), 4)

	ready := w.Head(delivery)
	w.Command(delivery, "/request-changes more")
	w.AwaitCheck(delivery, "Review needed: CI waits")
	rig.Eventually(t, "the delivery to be a draft again", func() bool { return draft(delivery) })
	expect.Equal(t, "the runs during a follow-up", len(ciRuns(w)), 4)
	w.As("admin").Review(delivery, "APPROVE", "")
	expect.Equal(t, "the number of commits", len(commitsOf(w, git, w.Delivered(issue))), 3)
	expect.Equal(t, "what it was appended to", git.Git("rev-parse", w.Head(delivery)+"^"), ready)
	expect.Equal(t, "the runs after it", len(ciRuns(w)), 6)
}

func TestCIWaitsForWhatTheTargetHasGainedMeanwhile(t *testing.T) {
	w := rig.Start(t, rig.Options{Cues: true})
	issue := w.Submit("tasks: [{id: 1, run: '" + rig.WorkThenWait("work") + "'}]")
	pull := w.Delivery(issue)
	w.Cues.Await("work")
	w.Clone().Push("main", rig.Files{".github/workflows/ci.yml": anyTokenCI})
	w.Cues.Give("work")
	w.AwaitCheck(pull, "Review needed: CI waits")
	w.AwaitCard(pull, "a token that may write", "permissions:")
	expect.Equal(t, "the runs", len(ciRuns(w)), 0)
	w.Command(issue, "/run-ci --run")
	w.Delivered(issue)
	expect.Equal(t, "the runs once released", ciRuns(w), []string{"pull_request " + rig.IntegrationBranch(issue)})
}

func TestCIAlwaysOptsOut(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{".github/workflows/ci.yml": secretCI, ".github/sluice.yml": "ci: always"}})
	w.Delivered(w.Submit("tasks: [{id: 1, run: touch one}]"))
	expect.Equal(t, "the runs", len(ciRuns(w)), 2)
}

func TestWorkThatCouldNotBeKeptFromCIIsNotPushed(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{".github/workflows/ci.yml": secretCI}})
	requireOn(w, "~ALL", "non_fast_forward")
	issue := w.Submit("executionMode: shared-workspace\ntasks: [{id: 1, title: One, run: touch one}]")
	w.AwaitComment(issue, "ci-unsafe", "DEPLOY_TOKEN", "`/run-ci --run`")
	expect.Equal(t, "the branch", w.Clone().Paths(rig.IntegrationBranch(issue)), []string{".github/workflows/ci.yml"})
	w.Command(issue, "/run-ci --run")
	expect.Equal(t, "the commits", commitsOf(w, w.Clone(), w.Delivered(issue)), []string{"app: One"})
}
