package runner_test

import (
	"fmt"
	"net/http"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
)

// planner is a puppet's script that plans: its first workflow has a fault, which it mends when told,
// and guidance adds a task. It also tries to write.
const planner = `
exec > "$REPLY_FILE"
touch planned.txt 2>/dev/null && echo WROTE
dependency=7
grep -q 'Its faults' "$PROMPT_FILE" && dependency=1
printf 'Two steps.\n\n~~~yaml\ntasks:\n'
echo '  - {id: 1, title: First, run: touch first.txt}'
echo "  - {id: 2, title: Second, dependencies: [$dependency], run: touch second.txt}"
grep -q 'add docs' "$PROMPT_FILE" && echo '  - {id: 3, title: Docs, run: touch docs.txt}'
grep -q 'never valid' "$PROMPT_FILE" && echo '  - {id: 1}'
grep -q 'a stranger' "$PROMPT_FILE" && echo '  - {id: 9, title: Leaked, run: "true"}'
echo '~~~'
`

var planning = rig.Options{Files: rig.Files{".puppet/default.sh": planner}}

func TestAWishBecomesAPlanThatRunsOnlyWhenSubmitted(t *testing.T) {
	w := rig.Start(t, planning)
	issue := w.Open("A wish", "Make it better.")
	w.Refused(issue, "/submit --plan", "no plan", "/plan")
	w.As("outsider").Comment(issue, "I am a stranger.")

	w.Command(issue, "/plan")
	first := w.AwaitComment(issue, "## Plan")
	expect.Has(t, "the plan", first.Body, "2 tasks", "Two steps.", "```mermaid", "t1 --> t2", "dependencies: [1]", "/submit --plan")
	expect.Lacks(t, "the plan", first.Body, "WROTE", "Leaked")
	expect.Equal(t, "the branches", w.Clone().Branches(""), []string{"main"})

	w.Command(issue, "/plan add docs")
	w.AwaitCommentAfter(issue, first.ID, "## Plan", "3 tasks")
	w.Command(issue, "/submit --plan")
	expect.Equal(t, "the delivery", w.Files(w.Delivered(issue)), []string{"docs.txt", "first.txt", "second.txt"})

	hopeless := w.Open("Another", "It is never valid.")
	w.Command(hopeless, "/plan")
	w.AwaitComment(hopeless, "There is no plan", "no valid workflow in 3 tries")
}

func TestSubmittingAPlanTakesTheOneThatTheWriterSaw(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: planning.Files, Env: []string{"SLUICE_SWEEP_EVERY=1h"}})
	issue := w.Open("A wish", "Make it better.")
	w.Command(issue, "/plan")
	first := w.AwaitComment(issue, "## Plan")
	deliver := w.Delayed(func() { w.Comment(issue, "/submit --plan") })
	w.Command(issue, "/plan add docs")
	w.AwaitCommentAfter(issue, first.ID, "## Plan", "3 tasks")
	deliver()
	expect.Equal(t, "the delivery", w.Files(w.Delivered(issue)), []string{"first.txt", "second.txt"})

	edited := w.Open("Another", "Make it better.")
	w.Command(edited, "/plan")
	plan := w.AwaitComment(edited, "## Plan")
	w.Do(http.MethodPatch, fmt.Sprint("/issues/comments/", plan.ID), rig.Object{"body": plan.Body + "\nAnd one more."})
	w.Refused(edited, "/submit --plan", "has been edited")

	stuck := w.Open("A third", "@hang")
	w.Command(stuck, "/plan")
	w.Command(stuck, "/stop")
	w.Refused(stuck, "/submit --plan", "no plan")
}
