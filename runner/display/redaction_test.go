package display_test

import (
	"strings"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
)

func TestARequestIsAnsweredAlthoughPartOfItIsShownAsASecret(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	_, pulls := w.SubmitPrompts("@permit echo ghp_" + strings.Repeat("a1", 18) + " > fixture")
	expect.Has(t, "the request", w.Body(w.LiveForm(pulls[0])), "echo [secret] > fixture")
	w.Command(pulls[0], "/confirm")
	w.AwaitCheck(pulls[0], "Review needed")
	expect.Equal(t, "the files", w.Files(pulls[0]), []string{"fixture"})
}

func TestShortenedOutputShowsNoPartOfASecret(t *testing.T) {
	// Wherever this is cut, the cut goes through a secret.
	const key = "sk-first-half-and-second-half"
	w := rig.Start(t, rig.Options{Env: []string{"ANTHROPIC_API_KEY=" + key + "\n"}, Files: rig.Files{"mistake": strings.Repeat(key+" ", 2000)}})
	issue := w.Submit(`
tasks:
  - {id: 1, run: cat mistake; exit 1}
  - {id: 2, prompt: "@sh cat mistake"}`)
	for pull, title := range map[int]string{w.Pull(issue, 1): "On hold: check-failed", w.Pull(issue, 2): "Review needed"} {
		w.AwaitComment(pull, "/accept")
		w.AwaitCheck(pull, title)
		shown := published(w, issue, pull)
		expect.Equal(t, "a secret is marked", strings.Contains(shown, "[secret]"), true)
		expect.Equal(t, "a secret's start is shown", strings.Contains(shown, "sk-f"), false)
		expect.Equal(t, "a secret's end is shown", strings.Contains(shown, "half"), false)
	}
}

func TestFeedbackIsDeliveredAgainIfItsSessionWasNotSaved(t *testing.T) {
	w := rig.StartRecording(t, nil)
	git := w.Clone()
	pull := w.Delivery(w.SubmitGated("touch one"))
	w.AwaitCheck(pull, "Review needed")
	w.Command(pull, "/request-changes @sh test -e heard || truncate -s 600M ~/.scripted/huge; echo it >> heard")
	w.AwaitCheck(pull, "On hold: environment-unavailable")
	w.Command(pull, "/continue")
	w.AwaitCheck(pull, "Review needed")
	expect.Equal(t, "how often the feedback was heard", strings.Count(git.FileOf(pull, "heard"), "it"), 2)
}

func TestNamesThatLookLikeSecretsAreLeftAlone(t *testing.T) {
	const branch = "docs/walkthroughs_for_new_contributors_and_maintainers_2027"
	// This secret is a word of ACP, and a part of Sluice's own events.
	w := rig.Start(t, rig.Options{Env: []string{"ANTHROPIC_API_KEY=end_turn", "OPENAI_API_KEY=committed"}})
	w.Clone().Git("push", "-q", "origin", "HEAD:refs/heads/"+branch)
	pull := w.Delivered(w.Submit("baseRef: " + branch + "\ntasks: [{id: 1, title: Work, prompt: \"@sh touch a\\n@say Read " + branch + "\"}]"))
	expect.Equal(t, "the delivery's base", w.Get("/pulls/%d", pull).Get("base.ref").Str, branch)
	expect.Has(t, "the card", w.Card(pull), "maintainers")
	expect.Lacks(t, "the card", w.Card(pull), "secret")
}

func TestSecretsInToolCallsAndIgnoredNamesAreNotShown(t *testing.T) {
	const key = "sk-first-half-and-second-half"
	w := rig.Start(t, rig.Options{Env: []string{"ANTHROPIC_API_KEY=" + key}, Files: rig.Files{"mistake": key, ".gitignore": "*.tmp\n"}})
	const spelled = `sk-first\u002dhalf-and-second-half` // so that the issue does not hold it
	issue, pulls := w.SubmitPrompts(
		"@sh touch a $(cat mistake).tmp\n"+`@tool request_review {"reason": "Found `+spelled+`"}`,
		`@tool request_confirmation {"action": "Use `+spelled+`"}`)
	w.AwaitComment(pulls[0], "Found", "secret")
	w.AwaitComment(pulls[1], "Use", "secret")
	w.AwaitCheck(pulls[0], "Review needed")
	for _, pull := range pulls {
		expect.Lacks(t, "what is shown", published(w, issue, pull), key)
	}
}
