package jobs_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
)

func TestWhatWasCheckedIsWhatIsDelivered(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{
		".gitignore": "lib/\n",
		".puppet/default.sh": `cp $PROMPT_FILE told.txt
if grep -q 'src/lib/' told.txt; then git add -f src/lib/util.py; fi`,
		"check.sh": "test ! -e ~/agents; cat src/lib/util.py; touch report.xml; sed -i s/ugly/neat/ main.py",
	}})
	git := w.Clone()
	issue := w.Submit(`
tasks:
  - id: 1
    title: Work
    prompt: "@sh mkdir -p src/lib .claude/worktrees/x; echo ugly | tee main.py src/lib/util.py src/lib/junk ~/agents > .claude/worktrees/x/copy"
    verify: sh -e check.sh
  - {id: 2, run: touch count, verify: echo more >> count}
  - id: 3
    title: Work
    prompt: "@sh touch short; mkdir deep; cd deep; for n in $(seq 25); do mkdir $(printf %0200d 0); cd -P 0*; done; touch lost"`)
	first, second, third := w.Pull(issue, 1), w.Pull(issue, 2), w.Pull(issue, 3)
	w.AwaitCheck(first, "Accepted")
	expect.Equal(t, "the result", w.Files(first), []string{"main.py", "src/lib/util.py", "told.txt"})
	expect.Equal(t, "what the formatter changed", git.FileOf(first, "main.py"), "neat")
	expect.Has(t, "what the agent was told", git.FileOf(first, "told.txt"), "No such file", `"src/lib/": git ignores it`, `".claude/worktrees/": it is the agent's own file`)
	expect.Has(t, "the card", w.Card(first), "Not delivered", "`src/lib/junk`")

	w.AwaitComment(second, "check-failed", "changes `count` each time it runs")

	w.AwaitCheck(third, "Review needed")
	expect.Equal(t, "the other files", w.Files(third), []string{"short", "told.txt"})
	expect.Has(t, "what the agent was told", git.FileOf(third, "told.txt"), "deep/000", "its path is longer than")
	expect.Has(t, "the card", w.Card(third), "could not be delivered", "its path is longer than")
}

// restartWithoutCaches loses all that the server has on its own disk.
func restartWithoutCaches(t *testing.T, w *rig.World) {
	t.Helper()
	w.App.Stop()
	expect.NoError(t, os.RemoveAll(filepath.Join(w.Dir, "data", "git")))
	w.Serve()
}

func TestAnInterruptedCommandStartsAgainFromWhereItStarted(t *testing.T) {
	w := rig.Start(t, rig.Options{Cues: true, Files: rig.Files{".gitignore": "out/\n", "VERSION": "1\n", "OTHER": "1\n"}})
	git := w.Clone()
	issue := w.Submit(fmt.Sprintf(`
tasks:
  - id: 1
    stages:
      - {name: build, run: mkdir out; echo built | tee out/a > ~/tool}
      - {name: bump, run: 'echo $(( $(cat VERSION) + 1 )) > VERSION; echo again >> out/a; %s'}
      - {name: test, run: cat out/a ~/tool > tested.txt}
  - {id: 2, dependencies: [1], run: 'test ! -e out; echo $(( $(cat OTHER) + 1 )) > OTHER; %s'}`, rig.OnCue("shutdown"), rig.OnCue("stop")))
	w.Cues.Await("shutdown")
	restartWithoutCaches(t, w)
	w.Cues.Give("shutdown")

	w.Cues.Await("stop")
	second := w.Pull(issue, 2)
	w.Command(second, "/stop")
	w.AwaitCheck(second, "Stopped")
	git.Push(w.Get("/pulls/%d", second).Get("head.ref").Str, rig.Files{"persons.txt": ""})
	w.Cues.Give("stop")
	w.Command(second, "/continue")
	delivery := w.Delivered(issue)
	expect.Equal(t, "the versions", git.FileOf(delivery, "VERSION")+git.FileOf(delivery, "OTHER"), "22")
	expect.Equal(t, "what the commands handed on", git.FileOf(delivery, "tested.txt"), "built\nagain\nbuilt")
	expect.Equal(t, "the delivery", w.Files(delivery), []string{"OTHER", "VERSION", "persons.txt", "tested.txt"})
}

func TestTheCachesMayBeDeletedUnderARunningTask(t *testing.T) {
	w := rig.Start(t, rig.Options{Cues: true, Files: rig.Files{".github/sluice.yml": "setup: echo tool > tool\n", "kept": ""}})
	issue := w.Submit(fmt.Sprintf("tasks: [{id: 1, run: 'cp tool used; %s'}]", rig.OnCue("deleted")))
	w.Cues.Await("deleted")
	expect.NoError(t, os.RemoveAll(filepath.Join(w.Dir, "data", "git")))
	w.Cues.Give("deleted")
	expect.Equal(t, "the delivery", w.Files(w.Delivered(issue)), []string{"used"})
}

// installer is a package manager: it downloads each line of package.json that is not in its cache.
const installer = `curl -fsS $SLUICE_REGISTRY_RUNS/setup
mkdir -p modules ~/cache
for name in $(sed -n 's/^needs //p' package.json); do
  test $name != nonsense || { echo No such package; exit 1; }
  test -e ~/cache/$name || curl -fsS -o ~/cache/$name http://%s/$name
  cp ~/cache/$name modules/
done`

func TestSetupRunsOnceAndAgainForEachChangeOfItsInputs(t *testing.T) {
	t.Parallel()
	for name, copyOnWrite := range map[string]bool{"with layers": true, "with copies": false} {
		t.Run(name, func(t *testing.T) {
			var runs atomic.Int64
			host := serveElsewhere(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/setup" {
					runs.Add(1)
				}
			}))
			w := rig.Start(t, rig.Options{
				Settings: rig.Object{
					"registries": rig.Object{"runs": rig.Object{"url": "http://" + host, "repos": []string{"demo/calc"}}},
					"sandbox":    rig.Object{"privateHosts": []string{host}, "copyOnWrite": copyOnWrite},
				},
				Files: rig.Files{
					".github/sluice.yml": "setup: sh -e install.sh\nsetupInputs: [tools.txt]\n", ".gitignore": "modules/\n",
					"install.sh": fmt.Sprintf(installer, host), "package.json": "needs first\n",
					".puppet/default.sh": "cp $PROMPT_FILE told.txt; sed -i /nonsense/d package.json",
				},
			})
			git := w.Clone()
			issue := w.Submit(`
tasks:
  - {id: 1, run: rm -r modules; touch one}
  - {id: 2, run: ls modules > two}
  - {id: 3, prompt: "@sh touch three", verify: test -e modules/first, autoAccepted: none}
  - {id: 4, dependencies: [1, 2, 3], run: echo a script >> package.json; touch tools.txt}
  - {id: 5, dependencies: [4], run: ls modules > five, autoAccepted: none}
  - {id: 6, dependencies: [5], prompt: "@sh echo needs nonsense >> package.json", verify: "true"}
  - {id: 7, dependencies: [6], run: echo needs second >> package.json}
  - {id: 8, dependencies: [7], run: ls modules > eight}`)
			for n, gated := range []int{3, 5} {
				task, _ := w.AtGate(issue, gated)
				expect.Equal(t, "the runs of setup so far", runs.Load(), int64(n+1))
				w.Command(task, "/accept")
			}
			last := w.Pull(issue, 8)
			w.AwaitComment(last, "environment-unavailable", "/allow "+host)
			w.Command(last, "/allow "+host)
			delivery := w.Delivered(issue)
			expect.Equal(t, "what was installed", []string{git.FileOf(delivery, "two"), git.FileOf(delivery, "five"), git.FileOf(delivery, "eight")},
				[]string{"first", "first", "first\nsecond"})
			expect.Has(t, "what the agent that broke it was told", git.FileOf(delivery, "told.txt"), "No such package")

			before := runs.Load()
			next := w.As("admin").Submit("tasks: [{id: 1, run: ls modules > seen}]")
			expect.Equal(t, "what another run has", git.FileOf(w.Delivered(next), "seen"), "first")
			expect.Equal(t, "its runs of setup", runs.Load()-before, 1)
		})
	}
}

func TestAPushDuringAVerifyThatFormatsIsCheckedToo(t *testing.T) {
	w := rig.Start(t, rig.Options{Cues: true, Files: rig.Files{"code": "ugly\n"}})
	issue := w.Submit(fmt.Sprintf("tasks: [{id: 1, run: touch one, verify: 'test ! -e broken; sed -i s/ugly/neat/ code; %s'}]", rig.OnCue("verify")))
	w.Cues.Await("verify")
	w.Clone().Push(rig.IntegrationBranch(issue), rig.Files{"broken": ""})
	w.Cues.Give("verify")
	w.AwaitCheck(w.Delivery(issue), "On hold: check-failed")
}

func TestWorkThatAnAgentLeavesInGitIsNeitherLostNorAResult(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{
		"a": "old\n", ".puppet/default.sh": "if grep -q 'Task 1' $HISTORY_FILE; then git stash pop; fi; cp $PROMPT_FILE told.txt",
	}})
	git := w.Clone()
	issue := w.Submit(`
tasks:
  - {id: 1, title: Stash, prompt: "@sh echo fix > a; git stash; git worktree add second main; touch c"}
  - {id: 2, title: Stray, prompt: "@sh echo fix > a; git commit -am Fix; git checkout main; touch c"}
  - {id: 3, title: Rebase, prompt: "@sh git checkout -b x; echo x > a; git commit -am x; git checkout -; echo y > a; git commit -am y; ! git rebase x"}
  - {id: 4, title: Backup, prompt: "@sh touch d; git add d; git commit -m d; git branch backup; git commit --amend -m Better"}`)
	stash, stray, rebase := w.Pull(issue, 1), w.Pull(issue, 2), w.Pull(issue, 3)
	w.AwaitCheck(stash, "Accepted")
	expect.Equal(t, "the result once the stash is back", w.Files(stash), []string{"a", "c", "told.txt"})
	expect.Has(t, "the card", w.Card(stash), "`second/`", "second working tree")
	w.AwaitCheck(stray, "Review needed")
	expect.Has(t, "what the agent was told", git.FileOf(stray, "told.txt"), `"a": its change is only in a stash or on another branch`)
	w.AwaitCheck(rebase, "Review needed")
	expect.Equal(t, "the file in conflict", git.FileOf(rebase, "a"), "old")
	expect.Has(t, "the card", w.Card(rebase), "`a`", "still has conflict markers")
	w.AwaitCheck(w.Pull(issue, 4), "Accepted")
}

func TestAWorkflowsVerifyMustPassWithoutACommandsIgnoredOutput(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{".gitignore": "lib/\n", ".puppet/default.sh": "mkdir lib; touch lib/util; git add -f lib"}})
	const generate = "run: mkdir lib; touch lib/util main"
	inherited := w.Submit("queue: none\nverify: test -e lib/util\ntasks: [{id: 1, " + generate + "}]")
	own := w.Submit("queue: none\nverify: 'false'\ntasks: [{id: 1, verify: test -e lib/util, " + generate + "}]")
	w.AwaitComment(w.Delivery(inherited), "Ready to merge")
	expect.Equal(t, "the delivery after its follow-up", w.Files(w.Delivered(inherited)), []string{"lib/util", "main"})
	expect.Equal(t, "the delivery of a task that checks its own output", w.Files(w.Delivered(own)), []string{"main"})
}

func TestWithNoSandboxProductsAreUsedWhereTheyWereMade(t *testing.T) {
	w := rig.Start(t, rig.Options{Env: []string{"SLUICE_SANDBOX=off"}, Cues: true, Files: rig.Files{".github/sluice.yml": "setup: pwd > made-in\n"}})
	const task = `{id: %d, run: 'test "$(cat made-in)" = "$PWD"; touch %[1]d; %s', verify: 'test "$(cat made-in)" = "$PWD"'}`
	issue := w.Submit(fmt.Sprintf("tasks: [%s, %s]", fmt.Sprintf(task, 1, rig.OnCue("one")), fmt.Sprintf(task, 2, rig.OnCue("two"))))
	w.Cues.Await("one")
	w.Cues.Await("two")
	w.Cues.Give("one")
	w.Cues.Give("two")
	expect.Equal(t, "the delivery", w.Files(w.Delivered(issue)), []string{"1", "2"})
}
