package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"sluice/rig"
	"sluice/standin"
	"sluice/workflow"
)

// People act faster than jobs report and webhooks arrive.
func TestQuickActsMeetWorkUnderWay(t *testing.T) {
	cues := rig.NewCues(t)
	w := start(t, rig.Options{Settings: cues.Settings(), Env: []string{"SLUICE_SWEEP_EVERY=1h"}})
	git := w.Clone()

	// A push during a check is checked too, and reaches the next task.
	issue := w.Submit(fmt.Sprintf(`
queue: none
tasks:
  - {id: 1, title: Build, prompt: "@sh touch built.txt", verify: %q}
  - {id: 2, title: List, dependencies: [1], run: ls > seen.txt}`, rig.OnCue("check")+"; echo checked $(ls)"))
	cues.Await("check")
	git.Push(fmt.Sprintf("sluice/%d/t1-build", issue), files{"mine.txt": "mine\n"})
	cues.Give("check")
	delivery := w.Delivered(issue)
	has(t, "what the next task saw", git.FileOf(delivery, "seen.txt"), "mine.txt")
	w.AwaitLog(w.Pull(issue, 1), "built.txt mine.txt")

	// A submission comes before the news that the delivery was closed.
	w.SetFaults(standin.Faults{DropWebhooks: true})
	w.Close(delivery)
	w.SetFaults(standin.Faults{})
	w.Command(issue, "/submit")
	w.AwaitStatus(issue, fmt.Sprintf("Run %d-2", issue))

	// A command from before the run does not act on it.
	issue = w.Open("Later", "```yaml"+feedbackEcho+"```")
	w.Command(issue, "/validate")
	w.Comment(issue, "/cancel --workflow -k")
	w.Do(http.MethodPost, fmt.Sprint("/issues/", issue, "/labels"), rig.Object{"labels": []string{"sluice"}})
	pull := w.Pull(issue, 1)
	w.AwaitCheck(pull, "Review needed")
	w.Command(issue, "/pause")

	// An /accept does not overtake an earlier request for changes.
	w.SetFaults(standin.Faults{DropWebhooks: true})
	w.Review(pull, "REQUEST_CHANGES", "Not yet.")
	w.SetFaults(standin.Faults{})
	w.Refused(pull, "/accept", "is working")
	awaitFeedback(w, issue, "Not yet.")

	// Once its tasks are seen to, a paused workflow says that it still waits.
	w.AwaitCheck(pull, "Review needed")
	w.Command(pull, "/accept")
	w.AwaitComment(issue, "## Paused", "/continue")
	w.Command(issue, "/continue")
	w.Delivered(issue)

	// A resumed one-task workflow goes on with its named branch.
	const named = "```yaml\nqueue: none\ntasks: [{id: %d, title: Named, branchName: feature, run: touch %[1]d.txt}]\n```"
	issue = w.Open("Named", fmt.Sprintf(named, 1), "sluice")
	first := w.Delivered(issue)
	w.Do(http.MethodPatch, fmt.Sprint("/issues/", issue), rig.Object{"body": fmt.Sprintf(named, 2)})
	w.Command(issue, "/submit --resume")
	w.AwaitPull(first, workflow.PullClosed)
	rig.Eventually(t, "the second delivery", func() bool { return w.FindPull(issue, 0) != first })
	equal(t, "the resumed delivery", w.Files(w.Delivered(issue)), []string{"1.txt", "2.txt"})
}
