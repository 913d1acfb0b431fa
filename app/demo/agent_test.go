package demo

import (
	"os"
	"testing"

	"sluice/rig/expect"
)

func TestOnlyPeoplesWordsAreTakenFromAPrompt(t *testing.T) {
	threads := []string{"Nearly there. See the notes.", "`let` is not POSIX.", "Yes, use `$(( ))` as add.sh does.", "Does this need to be executable?"}
	for name, want := range map[string][]string{
		"first-turn": nil, "change-request": threads, "rework": append(threads[:4:4], "This copies the checks of calc.sh. Start again, and rely on those."),
		"mention": {"fix the failing test"}, "later-mention": {"see to Bob's point"},
	} {
		prompt := expect.Must[[]byte](t)(os.ReadFile("../../workflow/prompt/testdata/" + name + ".txt"))
		expect.Equal(t, name, peoplesWords(string(prompt)), want)
	}
	for _, wordless := range []string{
		"## Feedback so far, oldest first\n\nbob had the work set aside, and asks for a fresh start:\n\n## Where you work\n\nIn a checkout.",
		"## What is asked\n\nalice asks:\n\nDeal with the open review threads and the failing checks.",
	} {
		expect.Equal(t, wordless, peoplesWords(wordless), nil)
	}
}

func TestAQuestionIsToldFromARequest(t *testing.T) {
	for text, want := range map[string]bool{
		"What does this change": true, "any risks?": true, "Could you explain this?": true, "can you add a test?": false, "add a test": false,
	} {
		expect.Equal(t, text, isQuestion(text), want)
	}
}
