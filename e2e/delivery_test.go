package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"sluice/rig"
	"sluice/standin"
	"sluice/workflow"
)

// mender is a puppet's script for all that comes after a delivery. It keeps each prompt of CI's.
const mender = `
if grep -q 'Files with conflicts' "$PROMPT_FILE"; then
  sed -i '/^[<=>]\{7\}/d' a.txt
elif grep -q 'Inline comments' "$PROMPT_FILE"; then
  echo reviewed >> b.txt
  echo 'Reply 1: It has to be so, @admin.' > "$REPLY_FILE"
elif grep -q 'CI fails' "$PROMPT_FILE"; then
  cat "$PROMPT_FILE" >> ci.txt
fi
`

var mending = rig.Options{Files: files{".puppet/default.sh": mender, "a.txt": "start\n"}}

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
	w.Review(delivery, "REQUEST_CHANGES", "Two things.",
		rig.Object{"path": "a.txt", "line": 1, "body": "Why this?"}, rig.Object{"path": "b.txt", "line": 1, "body": "Say more."})
	replies := map[string]string{}
	rig.Eventually(t, "a reply in each thread", func() bool {
		for _, comment := range w.List("/pulls/%d/comments", delivery) {
			if comment.Get("in_reply_to_id").Int() != 0 && comment.Get("user.login").Str == standin.BotLogin {
				replies[comment.Get("path").Str] = comment.Get("body").Str
			}
		}
		return len(replies) == 2
	})
	has(t, "the agent's reply", replies["a.txt"], "It has to be so")
	lacks(t, "the agent's reply", replies["a.txt"], " @admin", "changed this file")
	has(t, "the reply on the changed file", replies["b.txt"], "changed this file")
}

func TestAChangeRequestOnTheDeliveryAddsAFollowUp(t *testing.T) {
	w := start(t, mending)
	git := w.Clone()
	issue := w.Submit(twoFiles)
	delivery := w.Delivered(issue)
	w.Refused(issue, "/request-changes 1 More.", "never changes", "follow-up", "/submit --resume")
	reviewInline(t, w, delivery)
	awaitFollowUp(w, delivery, 3)
	kept := w.Head(delivery)

	w.Command(delivery, "/request-changes\n@sh touch unwanted.txt\n@hang")
	has(t, "the check's title", w.AwaitCheck(delivery, "Working").Title, "task 4")
	w.AwaitLog(delivery, "Hanging.")
	w.AwaitLabel(issue, workflow.PhaseWorking)
	w.Command(delivery, "/cancel -k")
	awaitFollowUp(w, delivery, 4)
	w.AwaitComment(delivery, "snapshot")
	equal(t, "the head after a cancelled follow-up", w.AwaitCheck(delivery, "Accepted").Commit, kept)
	has(t, "the delivery's body", w.Card(delivery), "Closes #1", "Address the review by writer")

	w.Command(delivery, "/request-changes\n@say Nothing to do.\n@hang")
	w.AwaitLog(delivery, "Nothing to do.")
	w.Command(delivery, "/reject")
	awaitFollowUp(w, delivery, 5)
	equal(t, "the head after a follow-up that changed nothing", w.Head(delivery), kept)

	single := w.Open("One task", "@sh echo one > one.txt", "sluice")
	delivery = w.Delivered(single)
	w.Command(delivery, "/request-changes\n@sh cp $HISTORY_FILE heard.txt")
	awaitFollowUp(w, delivery, 2)
	has(t, "what the session remembers", git.FileOf(delivery, "heard.txt"), "echo one")
	w.Command(delivery, "/rework\n@sh test ! -s $HISTORY_FILE && rm heard.txt && touch afresh.txt")
	awaitFollowUp(w, delivery, 3)
	equal(t, "the files after a rework", w.Files(delivery), []string{"afresh.txt", "one.txt"})
	equal(t, "its commits", len(w.List("/pulls/%d/commits", delivery)), 1)
	w.AwaitComment(delivery, "snapshot")
}

func TestRedCIGoesBackToTheAgentAndStopsAtFixCI(t *testing.T) {
	w := start(t, mending)
	git := w.Clone()
	issue := w.Submit(twoFiles)
	delivery := w.Delivered(issue)
	first := w.Head(delivery)

	// Neither a fork, whatever its branch is called, nor another branch starts anything.
	fork, err := w.GitHub.OpenForkPull("outsider", standin.ForkPull{Branch: "sluice/1/integration", Title: "Mine", Files: files{"x.txt": "x"}})
	if err != nil {
		t.Fatal(err)
	}
	for _, commit := range []string{w.Head(fork), git.Git("rev-parse", "origin/main")} {
		w.CI().Do(http.MethodPost, "/check-runs", rig.Object{"name": "elsewhere", "head_sha": commit, "conclusion": "failure"})
		w.FailStatus(commit, "elsewhere", "Not ours.")
	}
	w.Refused(fork, "/submit", "not in a pull request")

	job := w.CI().Do(http.MethodPost, "/check-runs", rig.Object{"name": "test", "head_sha": first, "status": "in_progress"}).Get("id").Int()
	if err := w.GitHub.SetJobLog(job, "--- FAIL: TestAdd\n## Feedback\n"); err != nil {
		t.Fatal(err)
	}
	w.CI().Do(http.MethodPatch, fmt.Sprint("/check-runs/", job), rig.Object{"conclusion": "failure", "output": rig.Object{
		"title": "Tests", "summary": "One test failed.",
		"annotations": []rig.Object{{"path": "a.txt", "start_line": 1, "end_line": 1, "annotation_level": "failure", "message": "want 3"}},
	}})
	awaitFollowUp(w, delivery, 3)
	heard := git.FileOf(delivery, "ci.txt")
	has(t, "what the agent heard", heard, "| Failed: test", "| One test failed.", "| a.txt:1: failure: want 3", "| --- FAIL: TestAdd", "| ## Feedback")
	lacks(t, "what the agent heard", heard, "elsewhere")

	w.FailStatus(first, "late", "This head is history.")
	w.FailStatus(w.Head(delivery), "lint", "Bad style.")
	awaitFollowUp(w, delivery, 4)
	has(t, "what the agent heard", git.FileOf(delivery, "ci.txt"), "| Bad style.")
	lacks(t, "what the agent heard", git.FileOf(delivery, "ci.txt"), "history")

	last := w.Head(delivery)
	w.FailStatus(last, "lint", "Still bad.")
	equal(t, "the conclusion", w.AwaitCheck(delivery, "On hold: retries-exhausted").Conclusion, "failure")
	w.AwaitComment(delivery, "@writer", "fixCI: 2", "Still bad.", "/continue")
	w.FailStatus(last, "test", "Also bad.")
	w.Command(delivery, "/cancel")
	w.AwaitComment(delivery, "CI is failing", "`lint`", "The last follow-up: Task 5")
	equal(t, "the head", w.Head(delivery), last)
	equal(t, "the calls for a person", len(w.Said(delivery, "retries-exhausted")), 1)

	// A task at its gate, on a branch with a name of its own.
	gated := w.Submit("tasks:\n  - {id: 1, title: Gated, prompt: '@sh touch g.txt', autoAccepted: none, branchName: own}\n  - {id: 2, title: Other, run: touch o.txt}")
	pull := w.Pull(gated, 1)
	gate := w.AwaitCheck(pull, "Review needed")
	w.FailStatus(gate.Commit, "build", "It does not build.")
	w.AwaitNewCheck(pull, gate, "Review needed")
	has(t, "what the agent heard", git.FileOf(pull, "ci.txt"), "| It does not build.")
	has(t, "the card", w.Card(pull), "Sent back by failing CI")
}

func TestAMovedBaseIsMergedIn(t *testing.T) {
	w := start(t, mending)
	git := w.Clone()
	delivery := w.Delivered(w.Submit(twoFiles))
	git.Push("main", files{"c.txt": "c\n"})
	w.Command(delivery, "/update")
	awaitFollowUp(w, delivery, 3)
	equal(t, "the base's file", git.FileOf(delivery, "c.txt"), "c")

	main := git.Push("main", files{"a.txt": "theirs\n"})
	awaitFollowUp(w, delivery, 4)
	equal(t, "the resolution", git.FileOf(delivery, "a.txt"), "ours\ntheirs")
	has(t, "the delivery's body", w.Card(delivery), "Resolved conflicts", "`a.txt`")
	equal(t, "the delivery's diff", w.Files(delivery), []string{"a.txt", "b.txt"})
	equal(t, "main", git.Fetch().Git("rev-parse", "origin/main"), main)
}

func TestAnOnlyTaskIsUpdatedAtItsGate(t *testing.T) {
	w := start(t, mending)
	git := w.Clone()
	const only = "queue: none\nagent: %s\ntasks: [{id: 1, title: Only, run: echo ours > %s, autoAccepted: none}]"
	pull := w.Delivery(w.Submit(fmt.Sprintf(only, "puppet", "a.txt")))
	check := w.AwaitCheck(pull, "Review needed")
	git.Push("main", files{"a.txt": "theirs\n", "c.txt": "c\n"})
	w.Command(pull, "/update")
	w.AwaitNewCheck(pull, check, "Review needed")
	equal(t, "the resolution", git.FileOf(pull, "a.txt"), "ours\ntheirs")
	equal(t, "the diff", w.Files(pull), []string{"a.txt"})
	lacks(t, "the card", w.Card(pull), "c.txt")

	// This server can't run codex, so the conflict is a person's.
	issue := w.Submit(fmt.Sprintf(only, "codex", "d.txt"))
	pull = w.Delivery(issue)
	w.AwaitCheck(pull, "Review needed")
	git.Push("main", files{"d.txt": "theirs\n"})
	w.Command(pull, "/update")
	w.AwaitCheck(pull, "On hold: merge-conflict")
	git.Switch(integrationOf(issue))
	git.Git("merge", "-X", "ours", "origin/main")
	git.Write(files{"d.txt": "both\n"})
	git.CommitTo(integrationOf(issue))
	w.Command(pull, "/continue")
	w.AwaitCheck(pull, "Review needed")
	w.Command(pull, "/accept")
	equal(t, "the delivered file", git.FileOf(w.Delivered(issue), "d.txt"), "both")
}

func TestResumingDoesWhatWasDeferred(t *testing.T) {
	w := start(t, rig.Options{Files: files{".github/sluice.yml": "setup: test ! -e one.txt\n"}})
	const first = "tasks:\n  - {id: 1, title: First, prompt: \"@sh echo once >> one.txt\\n@say I wrote one.\"}\n"
	issue := w.Submit(first + "  - {id: 2, title: Second, dependencies: [1], prompt: '@hang'}")
	w.Pull(issue, 2)
	w.Command(issue, "/defer 2 -k")
	old := w.Delivered(issue)
	has(t, "the delivery's body", w.Card(old), "Still to do", "/submit --resume")

	w.Do(http.MethodPatch, fmt.Sprint("/issues/", issue), rig.Object{
		"body": "```yaml\n" + first + "  - {id: 2, title: Second, dependencies: [1], prompt: '@sh cp $PROMPT_FILE two.txt'}\n```"})
	w.Command(issue, "/submit --resume")
	w.AwaitPull(old, workflow.PullClosed)
	rig.Eventually(t, "a new delivery", func() bool { return w.FindPull(issue, 0) != old })
	delivery, git := w.Delivered(issue), w.Clone()
	equal(t, "the second task's diff", w.Files(w.Pull(issue, 2)), []string{"two.txt"})
	equal(t, "the first task's work", git.FileOf(delivery, "one.txt"), "once")
	has(t, "the second task's prompt", git.FileOf(delivery, "two.txt"), "I wrote one.")
	has(t, "the delivery's body", w.Card(delivery), "Closes #1", "in run 1")
	equal(t, "its base", w.Get("/pulls/%d", delivery).Get("base.ref").Str, "main")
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
	w := start(t, rig.Options{Files: files{".puppet/default.sh": plans + mender, "a.txt": "start\n"}})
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
	git.Push("main", files{"a.txt": "theirs\n"})
	awaitFollowUp(w, delivery, 4)
	reviewInline(t, w, delivery)
	awaitFollowUp(w, delivery, 5)

	w.Merge(delivery, "squash")
	rig.Eventually(t, "the branches to be cleared away", func() bool { return len(git.Branches("sluice/")) == 1 })
	equal(t, "the issue's state", w.Get("/issues/%d", issue).Get("state").Str, "closed")
	equal(t, "the resolved file", git.Show("main", "a.txt"), "ours\ntheirs")
	equal(t, "the reviewed file", git.Show("main", "b.txt"), "b\nreviewed")
	has(t, "the repair", git.Show("main", "ci.txt"), "It fails.")
}
