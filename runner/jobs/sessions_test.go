package jobs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
)

// storedOf lists the sessions and the files for later steps that are stored for an issue's first run.
func storedOf(w *rig.World, issue int) []string {
	names, _ := filepath.Glob(fmt.Sprintf("%s/data/blobs/sessions/*/%d/*", w.Dir, issue)) // the pattern is valid
	return names
}

func TestWorkGoesOnInAFreshSessionIfTheSavedOneIsLost(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Recording(nil)})
	git := w.Clone()
	issue, pulls := w.SubmitPrompts("Paint the shed.")
	pull := pulls[0]
	check := w.AwaitCheck(pull, "Review needed")
	expect.NoError(t, os.Remove(storedOf(w, issue)[0]))
	w.AwaitCommentAfter(pull, w.Comment(pull, "/ask @say It is ochre."), "It is ochre.")

	w.Command(pull, "/request-changes Make it green.")
	check = w.AwaitNewCheck(pull, check, "Review needed")
	notice := w.AwaitComment(pull, "fresh session")
	expect.Has(t, "the prompt", git.FileOf(pull, "heard.txt"), "Paint the shed.", "Make it green.", "earlier session")

	w.Command(pull, "/request-changes Add a door.")
	check = w.AwaitNewCheck(pull, check, "Review needed")
	expect.Lacks(t, "the prompt in the same session", git.FileOf(pull, "heard.txt"), "Paint the shed.")

	rig.Eventually(t, "the earlier copy to go", func() bool { return len(storedOf(w, issue)) == 1 })
	expect.NoError(t, os.WriteFile(storedOf(w, issue)[0], []byte("damaged"), 0o600))
	w.Command(pull, "/request-changes Add a roof.")
	w.AwaitNewCheck(pull, check, "Review needed")
	w.AwaitCommentAfter(pull, notice.ID, "fresh session")
	expect.Has(t, "the prompt", git.FileOf(pull, "heard.txt"), "Paint the shed.", "Make it green.", "Add a door.", "Add a roof.")
}

func TestAnAgentWithoutSessionsHearsTheWholeStoryInEachRound(t *testing.T) {
	const forgetful = `read -r line; echo '{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":1}}'
		read -r line; echo '{"jsonrpc":"2.0","id":2,"result":{"sessionId":"s"}}'
		read -r line; printf %s "$line" > heard.txt; echo '{"jsonrpc":"2.0","id":3,"result":{"stopReason":"end_turn"}}'`
	w := rig.Start(t, rig.Options{Settings: rig.Object{"agents": rig.Object{"forgetful": rig.Object{"command": []string{"sh", "-c", forgetful}}}}})
	pull := w.Delivery(w.Submit("tasks: [{id: 1, agent: forgetful, autoAccepted: none, prompt: Paint the shed.}]"))
	check := w.AwaitCheck(pull, "Review needed")
	for _, feedback := range []string{"Make it green.", "Add a door."} {
		w.Command(pull, "/request-changes "+feedback)
		check = w.AwaitNewCheck(pull, check, "Review needed")
	}
	expect.Has(t, "the prompt", w.Clone().FileOf(pull, "heard.txt"), "Paint the shed.", "Make it green.", "Add a door.")
	w.AwaitComment(pull, "fresh session")
	expect.Equal(t, "how often that is said", len(w.Said(pull, "fresh session")), 1)
}

func TestOnlyTheLatestSessionAndFilesStayInStorage(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Recording(rig.Files{".gitignore": "notes\n"})})
	const round = "@sh echo round >> notes; cp notes rounds.txt; cp $HISTORY_FILE history.txt"
	git := w.Clone()
	issue := w.Open("Count", round, "sluice")
	pull := w.Delivered(issue)
	for _, want := range []string{"round\nround", "round\nround\nround"} {
		check := w.Check(pull)
		w.Command(pull, "/request-changes "+round)
		w.AwaitNewCheck(pull, check, "Accepted")
		expect.Has(t, "the ignored file", git.FileOf(pull, "rounds.txt"), want)
		expect.Has(t, "the session", git.FileOf(pull, "history.txt"), "Task 1: Count")
		rig.Eventually(t, "one session and one set of files to be left", func() bool { return len(storedOf(w, issue)) == 2 })
	}
}
