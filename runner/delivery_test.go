package runner_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/standin"
)

// mender is a puppet's script for all that comes after a delivery. It keeps each prompt of CI's.
const mender = `
if grep -q 'Files with conflicts' "$PROMPT_FILE"; then
  sed -i '/^[<=>]\{7\}/d' a.txt
elif grep -q 'CI fails' "$PROMPT_FILE"; then
  cat "$PROMPT_FILE" >> ci.txt
fi
`

var mending = rig.Options{Files: rig.Files{".puppet/default.sh": mender, "a.txt": "start\n"}}

const twoFiles = `
queue: none
tasks:
  - {id: 1, title: First, run: echo ours > a.txt}
  - {id: 2, title: Second, run: echo b > b.txt}
`

// awaitFollowUp waits until the delivery is ready again after that task.
func awaitFollowUp(w *rig.World, delivery, task int) {
	w.T.Helper()
	w.AwaitComment(delivery, "Ready to merge", fmt.Sprint("The last follow-up: Task ", task))
}

// reviewInline asks for changes with a comment on each of two files, and checks the replies.
func reviewInline(t *testing.T, w *rig.World, delivery int) {
	t.Helper()
	thread := w.CommentOnLine(delivery, "a.txt", 1, "Why this?").Get("id").Int()
	w.Review(delivery, "REQUEST_CHANGES", fmt.Sprintf("@sh echo reviewed >> b.txt\n"+`@tool reply_in_thread {"thread": %d, "text": "It has to be so, @admin."}`, thread),
		rig.Object{"path": "b.txt", "line": 1, "body": "Say more."})
	replies := map[string]string{}
	rig.Eventually(t, "a reply in each thread", func() bool {
		for _, comment := range w.List("/pulls/%d/comments", delivery) {
			if comment.Get("in_reply_to_id").Int() != 0 && comment.Get("user.login").Str == standin.BotLogin {
				replies[comment.Get("path").Str] = comment.Get("body").Str
			}
		}
		return len(replies) == 2
	})
	expect.Has(t, "the agent's reply", replies["a.txt"], "It has to be so")
	expect.Lacks(t, "the agent's reply", replies["a.txt"], " @admin", "changed this file")
	expect.Has(t, "the reply on the changed file", replies["b.txt"], "changed this file")
}

func TestAChangeRequestOnTheDeliveryAddsAFollowUp(t *testing.T) {
	w := rig.Start(t, mending)
	git := w.Clone()
	issue := w.Submit(twoFiles)
	delivery := w.Delivered(issue)
	w.Refused(issue, "/request-changes 1 More.", "never changes", "follow-up", "/submit --resume")
	reviewInline(t, w, delivery)
	awaitFollowUp(w, delivery, 3)
	kept := w.Head(delivery)

	w.Command(delivery, "/request-changes\n@sh touch unwanted.txt\n@hang")
	expect.Has(t, "the check's title", w.AwaitCheck(delivery, "Working").Title, "task 4")
	w.AwaitLog(delivery, "Hanging.")
	w.AwaitLabel(issue, "working")
	w.Command(delivery, "/cancel -k")
	awaitFollowUp(w, delivery, 4)
	w.AwaitComment(delivery, "snapshot")
	expect.Equal(t, "the head after a cancelled follow-up", w.AwaitCheck(delivery, "Accepted").Commit, kept)
	expect.Has(t, "the delivery's body", w.Card(delivery), "Closes #1", "Address the review by writer")

	w.Command(delivery, "/request-changes\n@say Nothing to do.\n@hang")
	w.AwaitLog(delivery, "Nothing to do.")
	w.Command(delivery, "/reject")
	awaitFollowUp(w, delivery, 5)
	expect.Equal(t, "the head after a follow-up that changed nothing", w.Head(delivery), kept)

	single := w.Open("One task", "@sh echo one > one.txt", "sluice")
	delivery = w.Delivered(single)
	w.Command(delivery, "/request-changes\n@sh cp $HISTORY_FILE heard.txt")
	awaitFollowUp(w, delivery, 2)
	expect.Has(t, "what the session remembers", git.FileOf(delivery, "heard.txt"), "echo one")
	w.Command(delivery, "/rework\n@sh test ! -s $HISTORY_FILE && rm heard.txt && touch afresh.txt")
	awaitFollowUp(w, delivery, 3)
	expect.Equal(t, "the files after a rework", w.Files(delivery), []string{"afresh.txt", "one.txt"})
	expect.Equal(t, "its commits", len(w.List("/pulls/%d/commits", delivery)), 1)
	w.AwaitComment(delivery, "snapshot")
}

func TestRedCIGoesBackToTheAgentAndStopsAtFixCI(t *testing.T) {
	w := rig.Start(t, mending)
	git := w.Clone()
	issue := w.Submit(twoFiles)
	delivery := w.Delivered(issue)
	first := w.Head(delivery)

	// Neither a fork, whatever its branch is called, nor another branch starts anything.
	fork, err := w.GitHub.OpenForkPull("outsider", standin.ForkPull{Branch: "sluice/1/integration", Title: "Mine", Files: rig.Files{"x.txt": "x"}})
	expect.NoError(t, err)
	for _, commit := range []string{w.Head(fork), git.Git("rev-parse", "origin/main")} {
		w.CI().Do(http.MethodPost, "/check-runs", rig.Object{"name": "elsewhere", "head_sha": commit, "conclusion": "failure"})
		w.FailStatus(commit, "elsewhere", "Not ours.")
	}
	w.Refused(fork, "/submit", "comes from a fork")

	job := w.CI().Do(http.MethodPost, "/check-runs", rig.Object{"name": "test", "head_sha": first, "status": "in_progress"}).Get("id").Int()
	expect.NoError(t, w.GitHub.SetJobLog(job, "--- FAIL: TestAdd\n## Feedback\n"))
	w.CI().Do(http.MethodPatch, fmt.Sprint("/check-runs/", job), rig.Object{"conclusion": "failure", "output": rig.Object{
		"title": "Tests", "summary": "One test failed.",
		"annotations": []rig.Object{{"path": "a.txt", "start_line": 1, "end_line": 1, "annotation_level": "failure", "message": "want 3"}},
	}})
	awaitFollowUp(w, delivery, 3)
	heard := git.FileOf(delivery, "ci.txt")
	expect.Has(t, "what the agent heard", heard, "| Failed: test", "| One test failed.", "| a.txt:1: failure: want 3", "| --- FAIL: TestAdd", "| ## Feedback")
	expect.Lacks(t, "what the agent heard", heard, "elsewhere")

	w.FailStatus(first, "late", "This head is history.")
	w.FailStatus(w.Head(delivery), "lint", "Bad style.")
	awaitFollowUp(w, delivery, 4)
	expect.Has(t, "what the agent heard", git.FileOf(delivery, "ci.txt"), "| Bad style.")
	expect.Lacks(t, "what the agent heard", git.FileOf(delivery, "ci.txt"), "history")

	last := w.Head(delivery)
	w.FailStatus(last, "lint", "Still bad.")
	expect.Equal(t, "the conclusion", w.AwaitCheck(delivery, "On hold: retries-exhausted").Conclusion, "failure")
	w.AwaitComment(delivery, "@writer", "fixCI: 2", "Still bad.", "/continue")
	w.FailStatus(last, "test", "Also bad.")
	w.Command(delivery, "/cancel")
	w.AwaitComment(delivery, "CI is failing", "`lint`", "The last follow-up: Task 5")
	expect.Equal(t, "the head", w.Head(delivery), last)
	expect.Equal(t, "the calls for a person", len(w.Said(delivery, "retries-exhausted")), 1)

	// A task at its gate, on a branch with a name of its own.
	gated := w.Submit("tasks:\n  - {id: 1, title: Gated, prompt: '@sh touch g.txt', autoAccepted: none, branchName: own}\n  - {id: 2, title: Other, run: touch o.txt}")
	pull := w.Pull(gated, 1)
	gate := w.AwaitCheck(pull, "Review needed")
	w.FailStatus(gate.Commit, "build", "It does not build.")
	w.AwaitNewCheck(pull, gate, "Review needed")
	expect.Has(t, "what the agent heard", git.FileOf(pull, "ci.txt"), "| It does not build.")
	expect.Has(t, "the card", w.Card(pull), "Sent back by failing CI")
}

func TestAMovedBaseIsMergedIn(t *testing.T) {
	w := rig.Start(t, mending)
	git := w.Clone()
	delivery := w.Delivered(w.Submit(twoFiles))
	git.Push("main", rig.Files{"c.txt": "c\n"})
	w.Command(delivery, "/update")
	awaitFollowUp(w, delivery, 3)
	expect.Equal(t, "the base's file", git.FileOf(delivery, "c.txt"), "c")

	main := git.Push("main", rig.Files{"a.txt": "theirs\n"})
	awaitFollowUp(w, delivery, 4)
	expect.Equal(t, "the resolution", git.FileOf(delivery, "a.txt"), "ours\ntheirs")
	expect.Has(t, "the delivery's body", w.Card(delivery), "Resolved conflicts", "`a.txt`")
	expect.Equal(t, "the delivery's diff", w.Files(delivery), []string{"a.txt", "b.txt"})
	expect.Equal(t, "main", git.Fetch().Git("rev-parse", "origin/main"), main)
}

func TestAnOnlyTaskIsUpdatedAtItsGate(t *testing.T) {
	w := rig.Start(t, mending)
	git := w.Clone()
	const only = "queue: none\nagent: %s\ntasks: [{id: 1, title: Only, run: echo ours > %s, autoAccepted: none}]"
	pull := w.Delivery(w.Submit(fmt.Sprintf(only, "puppet", "a.txt")))
	check := w.AwaitCheck(pull, "Review needed")
	git.Push("main", rig.Files{"a.txt": "theirs\n", "c.txt": "c\n"})
	w.Command(pull, "/update")
	w.AwaitNewCheck(pull, check, "Review needed")
	expect.Equal(t, "the resolution", git.FileOf(pull, "a.txt"), "ours\ntheirs")
	expect.Equal(t, "the diff", w.Files(pull), []string{"a.txt"})
	expect.Lacks(t, "the card", w.Card(pull), "c.txt")

	// This server can't run codex, so the conflict is a person's.
	issue := w.Submit(fmt.Sprintf(only, "codex", "d.txt"))
	pull = w.Delivery(issue)
	w.AwaitCheck(pull, "Review needed")
	git.Push("main", rig.Files{"d.txt": "theirs\n"})
	w.Command(pull, "/update")
	w.AwaitCheck(pull, "On hold: merge-conflict")
	git.Switch(rig.IntegrationBranch(issue))
	git.Git("merge", "-X", "ours", "origin/main")
	git.Write(rig.Files{"d.txt": "both\n"})
	git.CommitTo(rig.IntegrationBranch(issue))
	w.Command(pull, "/continue")
	w.AwaitCheck(pull, "Review needed")
	w.Command(pull, "/accept")
	expect.Equal(t, "the delivered file", git.FileOf(w.Delivered(issue), "d.txt"), "both")
}

func TestResumingDoesWhatWasDeferred(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{".github/sluice.yml": "setup: test ! -e one.txt\n"}})
	const first = "tasks:\n  - {id: 1, title: First, prompt: \"@sh echo once >> one.txt\\n@say I wrote one.\"}\n"
	issue := w.Submit(first + "  - {id: 2, title: Second, dependencies: [1], prompt: '@hang'}")
	w.Pull(issue, 2)
	w.Command(issue, "/defer 2 -k")
	old := w.Delivered(issue)
	expect.Has(t, "the delivery's body", w.Card(old), "Still to do", "/submit --resume")

	w.Do(http.MethodPatch, fmt.Sprint("/issues/", issue), rig.Object{
		"body": "```yaml\n" + first + "  - {id: 2, title: Second, dependencies: [1], prompt: '@sh cp $PROMPT_FILE two.txt'}\n```"})
	w.Command(issue, "/submit --resume")
	w.AwaitPull(old, "closed")
	rig.Eventually(t, "a new delivery", func() bool { return w.FindPull(issue, 0) != old })
	delivery, git := w.Delivered(issue), w.Clone()
	expect.Equal(t, "the second task's diff", w.Files(w.Pull(issue, 2)), []string{"two.txt"})
	expect.Equal(t, "the first task's work", git.FileOf(delivery, "one.txt"), "once")
	expect.Has(t, "the second task's prompt", git.FileOf(delivery, "two.txt"), "I wrote one.")
	expect.Has(t, "the delivery's body", w.Card(delivery), "Closes #1", "in run 1")
	expect.Equal(t, "its base", w.Get("/pulls/%d", delivery).Get("base.ref").Str, "main")
	w.Refused(issue, "/submit --resume", "already accepted")
}

func TestAWishBecomesAMergedChange(t *testing.T) {
	const plans = `
if ! touch probe 2>/dev/null; then
  exec > "$REPLY_FILE"
  printf '~~~yaml\ntasks:\n  - {id: 1, title: First, run: echo ours > a.txt}\n'
  grep -q 'also b' "$PROMPT_FILE" && echo '  - {id: 2, title: Second, run: echo b > b.txt}'
  echo '~~~'
  exit
fi
rm probe
`
	w := rig.Start(t, rig.Options{Files: rig.Files{".puppet/default.sh": plans + mender, "a.txt": "start\n"}})
	git := w.Clone()
	issue := w.Open("A wish", "Make it better.")
	w.Command(issue, "/plan")
	plan := w.AwaitComment(issue, "## Plan", "1 task")
	w.Command(issue, "/plan also b")
	w.AwaitCommentAfter(issue, plan.ID, "## Plan", "2 tasks")
	w.Command(issue, "/submit --plan")
	delivery := w.Delivered(issue)

	w.FailStatus(w.Head(delivery), "test", "It fails.")
	awaitFollowUp(w, delivery, 3)
	git.Push("main", rig.Files{"a.txt": "theirs\n"})
	awaitFollowUp(w, delivery, 4)
	reviewInline(t, w, delivery)
	awaitFollowUp(w, delivery, 5)

	w.Merge(delivery, "squash")
	rig.Eventually(t, "the branches to be cleared away", func() bool { return len(git.Branches("sluice/")) == 1 })
	expect.Equal(t, "the issue's state", w.Get("/issues/%d", issue).Get("state").Str, "closed")
	expect.Equal(t, "the resolved file", git.Show("main", "a.txt"), "ours\ntheirs")
	expect.Equal(t, "the reviewed file", git.Show("main", "b.txt"), "b\nreviewed")
	expect.Has(t, "the repair", git.Show("main", "ci.txt"), "It fails.")
}

func TestResultsThatFailTogetherAreFixedBeforeTheDeliveryIsReady(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{
		".github/sluice.yml": "verify: sh test.sh\n",
		"test.sh":            "if [ -e a.txt ] && [ -e b.txt ] && [ ! -e both.txt ]; then echo They clash.; exit 1; fi\n",
		".puppet/default.sh": `if grep -q 'They clash' "$PROMPT_FILE"; then touch both.txt; fi`,
	}})
	git := w.Clone()
	delivery := w.Delivered(w.Submit(twoFiles))
	awaitFollowUp(w, delivery, 3)
	expect.Equal(t, "the delivery's diff", w.Files(delivery), []string{"a.txt", "b.txt", "both.txt"})
	expect.Equal(t, "the calls to merge", len(w.Said(delivery, "Ready to merge")), 1)

	git.Switch(rig.IntegrationBranch(1))
	git.Git("rm", "-q", "both.txt")
	git.CommitTo(rig.IntegrationBranch(1))
	awaitFollowUp(w, delivery, 4)
	expect.Equal(t, "the diff after a push that fails", w.Files(delivery), []string{"a.txt", "b.txt", "both.txt"})
}

func TestADeliveryIsReadyToMergeOnlyWhileCIIsNotRed(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	w.Clone().Push("main", rig.Files{".github/sluice.yml": "fixCI: 0\n"})
	issue := w.Submit("tasks: [{id: 1, title: 'Docs [skip ci]', run: touch one}]")
	pull := w.Delivered(issue)
	expect.Lacks(t, "the head's message", w.Clone().Fetch().Git("log", "-1", "--format=%B", w.Head(pull)), "[skip ci]")
	w.AwaitLabel(issue, "ready to merge")

	w.FailStatus(w.Head(pull), "lint", "It is untidy.")
	w.AwaitComment(pull, "CI is failing", "`lint`")
	expect.Lacks(t, "the status", w.AwaitStatus(issue, "CI is failing"), "Ready to merge")
	w.AwaitLabel(issue, "needs you")

	w.CI().Do(http.MethodPost, "/statuses/"+w.Head(pull), rig.Object{"state": "success", "context": "lint"})
	w.AwaitLabel(issue, "ready to merge")
	w.Merge(pull, "merge")
	w.AwaitLabel(issue, "done")
}

func TestARefusedDismissalAndAMergeOnOnesOwnApprovalAreAnnounced(t *testing.T) {
	w := rig.Start(t, rig.Options{NoApp: true})
	restricted := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/dismissals") {
			http.Error(reply, `{"message": "Dismissing is restricted"}`, http.StatusUnprocessableEntity)
			return
		}
		w.GitHub.ServeHTTP(reply, r)
	}))
	t.Cleanup(restricted.Close)
	w.Serve("SLUICE_GITHUB_API_URL=" + restricted.URL + "/api/v3")
	w.As("admin").Do(http.MethodPut, "/branches/main/protection",
		rig.Object{"required_pull_request_reviews": rig.Object{"required_approving_review_count": 1}})
	issue := w.Submit("tasks: [{id: 1, run: touch one}]")
	pull := w.Delivery(issue)
	w.AwaitComment(pull, "Approval needed")

	w.Review(pull, "APPROVE", "")
	w.AwaitComment(pull, "@writer", "Dismissing is restricted")
	w.Merge(pull, "merge")
	w.AwaitComment(pull, "@writer", "merged without the review")
	w.AwaitLabel(issue, "done")
	expect.Equal(t, "the check", w.AwaitCheck(pull, "Review needed").Conclusion, "action_required")
	expect.Equal(t, "the notices of the refusal", len(w.Said(pull, "Dismissing is restricted")), 1)
}

func TestADeliveryThatIsReopenedAndMergedHasDelivered(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	git := w.Clone()
	issue := w.Submit("tasks: [{id: 1, run: touch one}, {id: 2, run: touch two}]")
	pull := w.Delivered(issue)
	w.Close(pull)
	w.AwaitStatus(issue, "Nothing was delivered", "/submit --resume")
	rig.Eventually(t, "the branches to be deleted", func() bool { return len(git.Branches("sluice/")) == 1 })

	w.Do(http.MethodPatch, fmt.Sprint("/pulls/", pull), rig.Object{"state": "open"})
	w.AwaitComment(pull, "is over", "Merging it delivers")
	w.AwaitStatus(issue, "has been reopened")
	w.Merge(pull, "squash")
	status := w.AwaitStatus(issue, "It was delivered")
	for _, text := range []string{status, w.Card(pull)} {
		if rig.Has(text, "Nothing was delivered") || rig.Has(text, "--resume") {
			t.Errorf("after the merge Sluice says:\n%s", text)
		}
	}
}

func TestASharedWorkspaceIsUpdatedWhileATaskWaits(t *testing.T) {
	w := rig.Start(t, mending)
	git := w.Clone()
	issue := w.Submit(`
queue: none
executionMode: shared-workspace
tasks:
  - {id: 1, title: First, run: echo ours > a.txt, autoAccepted: none}
  - {id: 2, title: Second, run: cp c.txt b.txt, dependencies: [1]}
`)
	pull := w.Delivery(issue)
	w.AwaitCheck(pull, "Review needed")
	git.Push("main", rig.Files{"a.txt": "theirs\n", "c.txt": "c\n"})
	w.Command(pull, "/update")
	w.AwaitStatus(issue, "**1/3**")
	expect.Equal(t, "the resolution", git.FileOf(pull, "a.txt"), "ours\ntheirs")
	w.Command(pull, "/accept")
	expect.Equal(t, "the delivery's diff", w.Files(w.Delivered(issue)), []string{"a.txt", "b.txt"})
}
