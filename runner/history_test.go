package runner_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"sluice/lists"
	"sluice/rig"
	"sluice/rig/expect"
)

// commitsOf lists a pull request's commits as "AUTHOR: SUBJECT". It fails on a merge, an empty commit or a skip marker.
func commitsOf(w *rig.World, git rig.Clone, pull int) []string {
	w.T.Helper()
	ids := strings.Fields(git.Fetch().Git("rev-list", "--reverse", "origin/main.."+w.Head(pull)))
	return lists.Map(ids, func(id string) string {
		shown := git.Git("show", "--stat", "--format=%p%n%B", id)
		if parents, _, _ := strings.Cut(shown, "\n"); strings.Contains(parents, " ") || !strings.Contains(shown, " changed") || strings.Contains(shown, "[skip ci]") {
			w.T.Errorf("a commit is a merge, is empty or skips CI:\n%s", shown)
		}
		summary := git.Git("show", "-s", "--format=%an: %s", id)
		if _, subject, byApp := strings.Cut(summary, "[bot]: "); byApp {
			return "app: " + subject
		}
		return summary
	})
}

func requireOn(w *rig.World, branches string, rules ...string) {
	w.As("admin").Do(http.MethodPost, "/rulesets", rig.Object{
		"name": fmt.Sprint(branches, rules), "enforcement": "active", "rules": lists.Map(rules, func(rule string) rig.Object { return rig.Object{"type": rule} }),
		"conditions": rig.Object{"ref_name": rig.Object{"include": []string{branches}}},
	})
}

func expectVerified(w *rig.World, pull int) {
	w.T.Helper()
	for _, commit := range w.List("/pulls/%d/commits", pull) {
		if !commit.Get("commit.verification.verified").Bool() {
			w.T.Errorf("not Verified: %s", commit.Get("commit.message").Str)
		}
	}
}

// awaitHeadAfter waits until a delivery is ready at another head.
func awaitHeadAfter(w *rig.World, pull int, old string) (head string) {
	w.T.Helper()
	rig.Eventually(w.T, "the delivery to be ready again", func() bool {
		check := w.Check(pull)
		head = check.Commit
		return head != old && check.Title == "Accepted" && head == w.Head(pull)
	})
	return head
}

func TestADeliveryHasOneCommitForEachTaskAndKeepsPeoples(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{"shared.txt": "start\n", ".puppet/default.sh": "echo both > shared.txt"}})
	git := w.Clone()
	issue := w.Submit(`
tasks:
  - {id: 1, title: First, run: 'echo "one $SLUICE_FEEDBACK" > one.txt', autoAccepted: none}
  - {id: 2, title: Left, dependencies: [1], run: echo left > shared.txt, autoAccepted: none}
  - {id: 3, title: Right, dependencies: [1], run: echo right > shared.txt; touch right.txt, autoAccepted: none}
  - {id: 4, title: Nothing, dependencies: [2, 3], run: "true"}
  - {id: 5, title: Last, dependencies: [4], run: cp shared.txt last.txt}`)
	first, check := w.AtGate(issue, 1)
	w.Command(first, "/request-changes again")
	w.NextGate(first, check)
	w.Command(first, `/accept -m "feat: do the first"`)
	left, check := w.AtGate(issue, 2)
	right, _ := w.AtGate(issue, 3)
	git.Switch(rig.RunBranch(issue, "t2-left"))
	git.Write(rig.Files{"mine.txt": "mine\n"})
	git.Git("add", "-A")
	git.Git("commit", "-q", "--date=2020-02-03T04:05:06+05:30", "-m", "Add mine\n\n[skip ci]")
	git.Git("push", "-q", "origin", "HEAD:refs/heads/"+rig.RunBranch(issue, "t2-left"))
	w.NextGate(left, check)
	git.Push("main", rig.Files{"newer.txt": "newer\n"})
	w.Command(left, "/accept LGTM")
	w.AwaitPull(left, "merged")
	w.Command(issue, "/update")
	w.Command(right, "/accept")

	pull := w.Delivered(issue)
	expect.Equal(t, "the commits", commitsOf(w, git, pull), []string{"app: feat: do the first", "app: Left", "writer: Add mine", "app: Right", "app: Last"})
	ready := w.Head(pull)
	expect.Equal(t, "the person's date", git.Git("show", "-s", "--format=%aI", ready+"~2"), "2020-02-03T04:05:06+05:30")
	expect.Equal(t, "the earlier task's file", git.Git("show", ready+"~2:shared.txt"), "left")
	expect.Equal(t, "the later task's file", git.Git("show", ready+"~1:shared.txt"), "both")
	expect.Equal(t, "the base", git.Git("rev-parse", ready+"~5"), git.Git("rev-parse", "origin/main"))
	expect.Equal(t, "the files", git.Paths(rig.IntegrationBranch(issue)),
		[]string{".puppet/default.sh", "last.txt", "mine.txt", "newer.txt", "one.txt", "right.txt", "shared.txt"})

	// From now on Sluice only appends.
	newest := git.Push("main", rig.Files{"newest.txt": "newest\n"})
	w.Command(pull, "/update")
	updated := awaitHeadAfter(w, pull, ready)
	expect.Equal(t, "the update", git.Fetch().Git("show", "-s", "--format=%P %s", updated),
		ready+" "+newest+" Merge branch 'main' into "+rig.IntegrationBranch(issue))

	// But a squash would carry a person's skip marker to main.
	git.Switch(rig.IntegrationBranch(issue))
	git.Git("commit", "-q", "--allow-empty", "-m", "Mend a typo [skip ci]")
	git.Git("push", "-q", "origin", "HEAD:refs/heads/"+rig.IntegrationBranch(issue))
	head := awaitHeadAfter(w, pull, updated)
	expect.Equal(t, "the person's commit", git.Fetch().Git("show", "-s", "--format=%P %an %s", head), updated+" writer Mend a typo [\u200bskip ci]")
}

func TestOnlyAnOnlyTaskWithSeveralRoundsGetsANewCommit(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	git := w.Clone()
	const workflow = "queue: none\ntasks: [{id: 1, title: Echo, run: 'echo \"$SLUICE_FEEDBACK\" > said.txt', autoAccepted: none}]"
	once, twice := w.Submit(workflow), w.Submit(workflow)
	seen := w.AwaitCheck(w.Delivery(once), "Review needed")
	w.Command(once, "/accept LGTM")
	expect.Equal(t, "the head", w.Head(w.Delivered(once)), seen.Commit)

	pull := w.Delivery(twice)
	check := w.AwaitCheck(pull, "Review needed")
	w.Command(pull, "/request-changes again")
	seen = w.NextGate(pull, check)
	accepted := git.Fetch().Git("rev-parse", seen.Commit+"^{tree}")
	w.Command(pull, "/accept")
	expect.Equal(t, "the commits", commitsOf(w, git, w.Delivered(twice)), []string{"app: Echo"})
	expect.Equal(t, "the files", git.Git("rev-parse", w.Head(pull)+"^{tree}"), accepted)
}

func TestADiamondMergesUnderSignaturesAndLinearHistory(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	requireOn(w, "~DEFAULT_BRANCH", "required_signatures", "required_linear_history")
	git, issue := w.Clone(), w.Submit(rig.Diamond)
	first, check := w.AtGate(issue, 1)
	git.Push(rig.RunBranch(issue, "t1-specify"), rig.Files{"mine.txt": "mine\n"})
	w.NextGate(first, check)
	w.Command(first, "/accept")
	pull := w.Delivered(issue)
	ready := w.Head(pull)
	expect.Has(t, "the log", git.Fetch().Git("log", ready), "Co-authored-by: writer <writer@example.com>")
	expect.Equal(t, "the signatures made", w.CountCalls("POST", "/git/commits"), 5)
	expectVerified(w, pull)

	_, err := w.GitHub.EditFiles("admin", "main", "Move on", map[string]string{"newer.txt": "newer\n"})
	expect.NoError(t, err)
	w.Command(pull, "/update")
	awaitHeadAfter(w, pull, ready)
	expect.Equal(t, "the number of commits", len(commitsOf(w, git, pull)), 5)
	expectVerified(w, pull)
	w.Merge(pull, "squash")
	w.AwaitLabel(issue, "done")
}

func TestWithoutForcePushesADeliveryIsLinearFromTheStart(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{".github/workflows/ci.yml": safeCI}})
	requireOn(w, "~ALL", "non_fast_forward", "required_signatures")
	git := w.Clone()
	several := w.Submit(`
queue: none
tasks:
  - {id: 1, title: First, run: echo one > shared.txt}
  - {id: 2, title: Second, dependencies: [1], run: echo two > shared.txt}
  - {id: 3, title: Third, dependencies: [2], run: echo three > shared.txt}`)
	only := w.Submit("queue: none\ntasks: [{id: 1, title: Echo, run: 'echo \"$SLUICE_FEEDBACK\" > said.txt', autoAccepted: none}]")
	pull, check := w.AtGate(only, 1)
	w.Command(pull, "/request-changes again")
	w.NextGate(pull, check)
	w.Command(pull, "/accept")
	for issue, want := range map[int][]string{only: {"app: Echo"}, several: {"app: First", "app: Second", "app: Third"}} {
		pull := w.Delivered(issue)
		expect.Equal(t, "the commits", commitsOf(w, git, pull), want)
		expectVerified(w, pull)
	}
}

func TestAPersonKeepsTheirLinesInAFileThatConflicts(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{"list": "start\n", ".puppet/default.sh": "sed -i '/^[<=>|]/d' list; touch more"}})
	git, issue := w.Clone(), w.Submit(`
taskAutoAccepted: none
tasks: [{id: 1, title: "feat: one", run: echo one >> list}, {id: 2, title: "feat: two", run: "printf 'two\\nthree\\n' >> list"}]`)
	first, _ := w.AtGate(issue, 1)
	second, check := w.AtGate(issue, 2)
	git.Push(w.Get("/pulls/%d", second).Get("head.ref").Str, rig.Files{"list": "start\ntwo\nthree\nmine\n"})
	w.NextGate(second, check)
	w.Command(first, "/accept")
	w.AwaitPull(first, "merged")
	w.Command(second, "/accept")
	pull := w.Delivered(issue)
	ready := w.Head(pull)
	expect.Equal(t, "the file before their commit", git.Fetch().Git("show", ready+"^:list"), "start\none\ntwo\nthree")

	w.Command(pull, "/request-changes More.")
	w.AwaitCheck(pull, "Review needed (task 3)")
	w.Command(pull, "/accept")
	head := awaitHeadAfter(w, pull, ready)
	expect.Has(t, "a follow-up's subject", git.Fetch().Git("show", "-s", "--format=%s", head), "fix: address the review")
}
