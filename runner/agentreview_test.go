package runner_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"sluice/lists"
	"sluice/rig"
	"sluice/rig/expect"
	"sluice/standin"
)

const finishReview = `@tool finish_review {"summary": "I ran the tests.", "look_first": "The sign."}`

// thirtyLines is long enough for a diff to leave most of it out.
func thirtyLines() (text string) {
	for n := range 30 {
		text += fmt.Sprintln("line", n+1)
	}
	return text
}

// awaitAgentReviews waits until Sluice has posted that many reviews, and returns their bodies.
func awaitAgentReviews(w *rig.World, pull, count int) []string {
	w.T.Helper()
	var reviews []gjson.Result
	rig.Eventually(w.T, fmt.Sprintf("%d reviews on #%d", count, pull), func() bool {
		reviews = lists.Keep(w.List("/pulls/%d/reviews", pull), func(r gjson.Result) bool {
			return r.Get("user.login").Str == standin.BotLogin && r.Get("body").Str != ""
		})
		return len(reviews) >= count
	})
	expect.Equal(w.T, "how many reviews there are", len(reviews), count)
	return lists.Map(reviews, func(r gjson.Result) string {
		expect.Equal(w.T, "a review's state", r.Get("state").Str, "COMMENTED")
		return r.Get("body").Str
	})
}

func commentedLines(w *rig.World, pull int) string {
	return w.Get("/pulls/%d/comments", pull).Get("#.[path,start_line,line]").Raw
}

// The author breaks two lines, and mends one when it is told. The reviewer finds out which by running the test.
const authorAndCritic = `
if grep -q '^You review a change' "$PROMPT_FILE"; then
  set -e
  test ! -s "$HISTORY_FILE"
  test ! -e own.cache
  if { cat "$PROMPT_FILE"; git log --all; } | grep 'Trust me'; then exit 1; fi
  grep -q '^| +wrong 20' "$PROMPT_FILE"
  git diff HEAD~ | grep -q '^+wrong 20'
  echo meddled | tee meddled.txt >> README.md
  cat .puppet/minor > "$NEXT_FILE"
  sh test.sh || cat .puppet/serious >> "$NEXT_FILE"
elif grep -q 'serious, calc.txt:3: The test fails' "$PROMPT_FILE"; then
  sed -i 's/wrong 3$/line 3/' calc.txt; cp "$HISTORY_FILE" own.cache; grep -q 'Change the lines' own.cache && cp .puppet/account "$NEXT_FILE"
elif grep -q 'requests changes' "$PROMPT_FILE"; then
  cp "$PROMPT_FILE" heard.txt; echo '@hang' > "$NEXT_FILE"
else
  sed -i '3s/line/wrong/; 20s/line/wrong/' calc.txt; touch own.cache; cp .puppet/account "$NEXT_FILE"
fi`

func TestSeriousFindingsGoBackAndTheRestBecomeOneReview(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{
		"calc.txt": thirtyLines(), "README.md": "Calc\n", "test.sh": "! grep -x 'wrong 3' calc.txt", ".gitignore": "*.cache\n",
		".github/sluice.yml": "review: true", ".puppet/default.sh": authorAndCritic,
		".puppet/account": `@tool describe_change {"commit_message": "Trust me"}
@tool report_evidence {"criterion": 1, "met": true, "evidence": "Trust me."}
@say Trust me, it works.
@spend 100 0`,
		".puppet/serious": `@tool report_finding {"file": "calc.txt", "start_line": 3, "severity": "serious", "text": "The test fails."}`,
		".puppet/minor": `@tool report_finding {"file": "./calc.txt", "start_line": 19, "end_line": 20, "severity": "Minor", "text": "/accept\n@admin <b>look</b>"}
@tool report_finding {"file": "calc.txt", "start_line": 10, "severity": "minor", "text": "This is outside the diff."}
@tool report_finding {"file": "README.md", "start_line": 1, "severity": "minor", "text": "This file is unchanged."}
@tool judge_criterion {"criterion": 1, "verdict": "cannot tell", "evidence": "Nothing measures it."}
@spend 10 0.25
` + finishReview + "\n",
	}})
	issue := w.Submit("tasks: [{id: 1, prompt: Change the lines., criteria: [It is fast]}, {id: 2, run: touch two, dependencies: [1]}]")
	pull, _ := w.AtGate(issue, 1)
	review := awaitAgentReviews(w, pull, 1)[0]
	expect.Has(t, "the review", review, "3 minor findings", "This is outside the diff.", "This file is unchanged.", "calc.txt#L10-L10", "approves nothing")
	expect.Lacks(t, "the review", review, "The test fails.", "/accept")
	expect.Equal(t, "the lines with comments", commentedLines(w, pull), `[["calc.txt",19,20]]`)
	expect.Lacks(t, "the comment", w.List("/pulls/%d/comments", pull)[0].Get("body").Str, "\n/accept", "<b>")
	expect.Equal(t, "the files", w.Files(pull), []string{"calc.txt"})
	w.AwaitCard(pull, "met (claim): Trust me.", "**cannot tell**: Nothing measures it.", "**Look first:** The sign.", "after sending the work back 1 time", "220 tokens · $0.50")
	w.AwaitComment(pull, "A reviewing agent has left something for you to judge")
	expect.Equal(t, "the next task's pull request", w.FindPull(issue, 2), 0)

	w.ReplyUnder(pull, w.List("/pulls/%d/comments", pull)[0], "Leave that one.")
	w.Command(pull, "/request-changes Mend the others.")
	w.AwaitLog(pull, "Hanging.")
	w.Command(pull, "/stop")
	git := w.Clone()
	rig.Eventually(t, "the stopped work", func() bool { return len(w.Files(pull)) == 2 })
	expect.Has(t, "what the author heard", git.FileOf(pull, "heard.txt"), "This is outside the diff.", "Leave that one.", "Mend the others.")
	awaitAgentReviews(w, pull, 1)
}

func TestAReviewThatFailsIsNoPass(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{".puppet/default.sh": `
if grep -q '^You review a change' "$PROMPT_FILE"; then cp orders "$NEXT_FILE"; else echo '@say All is well.' > orders; fi`}})
	git := w.Clone()
	issue := w.Submit("tasks: [{id: 1, prompt: Write it., review: true}]")
	pull := w.Delivery(issue)
	w.AwaitCheck(pull, "On hold: agent-failed")
	w.AwaitComment(pull, "agent-failed", "without finishing its review")

	git.Push(rig.IntegrationBranch(issue), rig.Files{"orders": finishReview + "\n@fail The model is gone."})
	w.Command(pull, "/continue")
	w.AwaitComment(pull, "agent-failed", "The model is gone.")
	expect.Lacks(t, "the card", w.Card(pull), "no findings")

	git.Push(rig.IntegrationBranch(issue), rig.Files{"orders": finishReview})
	w.Command(pull, "/continue")
	w.AwaitCard(w.Delivered(issue), "no findings")
	awaitAgentReviews(w, pull, 0)
}

// reviewOf asks for a review that fails unless the change has just those files, and that finds fault with the first.
func reviewOf(files ...string) string {
	return fmt.Sprintf(`/review the sign
@sh test "$(git diff --name-only HEAD~ | xargs)" = %q
@tool report_finding {"file": %q, "start_line": 1, "severity": "serious", "text": "It is the wrong way round."}
@spend 10 0.25
%s`, strings.Join(files, " "), files[0], finishReview)
}

func TestAReviewCanBeAskedForAtEachGate(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	git := w.Clone()
	issue := w.Submit(`dagAutoAccepted: none
tasks:
  - {id: 1, run: echo 1 > one.txt}
  - {id: 2, run: echo 2 > two.txt, dependencies: [1], autoAccepted: none}`)
	pull, gate := w.AtGate(issue, 2)
	w.Command(pull, "/review\n@fail The model is gone.")
	w.AwaitComment(pull, "There is no review", "The model is gone.")
	git.Push("main", rig.Files{"base.txt": "newer"})
	w.Command(pull, "/update")
	gate = w.NextGate(pull, gate)
	w.Command(pull, reviewOf("two.txt"))
	expect.Has(t, "the task's review", awaitAgentReviews(w, pull, 1)[0], "@writer", "1 serious finding")
	expect.Equal(t, "the lines with comments", commentedLines(w, pull), `[["two.txt",null,1]]`)
	w.AwaitCard(pull, "It is the wrong way round.", "$0.25")
	expect.Equal(t, "the gate's commit", w.AwaitCheck(pull, "Review needed").Commit, gate.Commit)

	w.Command(pull, "/accept")
	delivery := w.Delivery(issue)
	w.AwaitCheck(delivery, "Review needed")
	w.Command(delivery, reviewOf("one.txt", "two.txt"))
	awaitAgentReviews(w, delivery, 1)
	expect.Equal(t, "the delivery's lines with comments", commentedLines(w, delivery), `[["one.txt",null,1]]`)
	w.AwaitCard(delivery, "It is the wrong way round.")
	w.AwaitStatus(issue, "$0.50")
	w.AwaitCheck(delivery, "Review needed")
}

func TestAPersonsPullRequestIsReviewedAndLeftAsItIs(t *testing.T) {
	w := rig.Start(t, rig.Options{Cues: true})
	git := w.Clone()
	pull := git.OpenPull("sub", "main", rig.Files{"sub.txt": "b minus a\n"})
	git.Push("main", rig.Files{"base.txt": "newer"})
	head := w.Head(pull)
	w.As("reader").Refused(pull, "/review", "write access")
	w.Command(pull, reviewOf("sub.txt"))
	expect.Has(t, "the review", awaitAgentReviews(w, pull, 1)[0], "@writer", "1 serious finding")
	expect.Equal(t, "the lines with comments", commentedLines(w, pull), `[["sub.txt",null,1]]`)
	w.AwaitStatus(pull, "Reviewed", "$0.25")
	expect.Equal(t, "the head", w.Head(pull), head)

	// With another base, GitHub's diff no longer has the line.
	git.Push("sub", rig.Files{"test.txt": "5 3\n"})
	w.Command(pull, reviewOf("sub.txt", "test.txt")+"\n@sh "+rig.OnCue("review"))
	w.Cues.Await("review")
	git.Git("push", "-q", "origin", head+":refs/heads/first")
	w.Do(http.MethodPatch, fmt.Sprint("/pulls/", pull), rig.Object{"base": "first"})
	w.Cues.Give("review")
	expect.Has(t, "the late review", awaitAgentReviews(w, pull, 2)[1], "It is the wrong way round.")
	git.AwaitBranches("sluice/")
}
