package e2e

import (
	"strings"
	"testing"

	"sluice/rig"
)

func TestARequestIsAnsweredAlthoughPartOfItIsShownAsASecret(t *testing.T) {
	w := start(t, rig.Options{})
	_, pulls := gatedTasks(w, "@permit echo ghp_"+strings.Repeat("a1", 18)+" > fixture")
	has(t, "the request", w.Body(liveForm(w, pulls[0])), "echo [secret] > fixture")
	w.Command(pulls[0], "/confirm")
	w.AwaitCheck(pulls[0], "Review needed")
	equal(t, "the files", w.Files(pulls[0]), []string{"fixture"})
}

func TestShortenedOutputShowsNoPartOfASecret(t *testing.T) {
	// Wherever this is cut, the cut goes through a secret.
	const key = "sk-first-half-and-second-half"
	w := start(t, rig.Options{Env: []string{"ANTHROPIC_API_KEY=" + key + "\n"}, Files: files{"mistake": strings.Repeat(key+" ", 2000)}})
	issue := w.Submit(`
tasks:
  - {id: 1, run: cat mistake; exit 1}
  - {id: 2, prompt: "@sh cat mistake"}`)
	for pull, title := range map[int]string{w.Pull(issue, 1): "On hold: check-failed", w.Pull(issue, 2): "Review needed"} {
		w.AwaitComment(pull, "/accept")
		w.AwaitCheck(pull, title)
		shown := published(w, issue, pull)
		equal(t, "a secret is marked", strings.Contains(shown, "[secret]"), true)
		equal(t, "a secret's start is shown", strings.Contains(shown, "sk-f"), false)
		equal(t, "a secret's end is shown", strings.Contains(shown, "half"), false)
	}
}

func TestFeedbackIsDeliveredAgainIfItsSessionWasNotSaved(t *testing.T) {
	d := openDesk(t, nil)
	pull := d.Delivery(d.gated("touch one"))
	d.AwaitCheck(pull, "Review needed")
	d.Command(pull, "/request-changes @sh test -e heard || truncate -s 600M ~/.scripted/huge; echo it >> heard")
	d.AwaitCheck(pull, "On hold: environment-unavailable")
	d.Command(pull, "/continue")
	d.AwaitCheck(pull, "Review needed")
	equal(t, "how often the feedback was heard", strings.Count(d.git.FileOf(pull, "heard"), "it"), 2)
}

func TestNamesThatLookLikeSecretsAreLeftAlone(t *testing.T) {
	const branch = "docs/walkthroughs_for_new_contributors_and_maintainers_2027"
	// This secret is a word of ACP, and a part of Sluice's own events.
	w := start(t, rig.Options{Env: []string{"ANTHROPIC_API_KEY=end_turn", "OPENAI_API_KEY=committed"}})
	w.Clone().Git("push", "-q", "origin", "HEAD:refs/heads/"+branch)
	pull := w.Delivered(w.Submit("baseRef: " + branch + "\ntasks: [{id: 1, title: Work, prompt: \"@sh touch a\\n@say Read " + branch + "\"}]"))
	equal(t, "the delivery's base", w.Get("/pulls/%d", pull).Get("base.ref").Str, branch)
	has(t, "the card", w.Card(pull), "maintainers")
	lacks(t, "the card", w.Card(pull), "secret")
}

func TestSecretsInToolCallsAndIgnoredNamesAreNotShown(t *testing.T) {
	const key = "sk-first-half-and-second-half"
	w := start(t, rig.Options{Env: []string{"ANTHROPIC_API_KEY=" + key}, Files: files{"mistake": key, ".gitignore": "*.tmp\n"}})
	const spelled = `sk-first\u002dhalf-and-second-half` // so that the issue does not hold it
	issue, pulls := gatedTasks(w,
		"@sh touch a $(cat mistake).tmp\n"+`@tool request_review {"reason": "Found `+spelled+`"}`,
		`@tool request_confirmation {"action": "Use `+spelled+`"}`)
	w.AwaitComment(pulls[0], "Found", "secret")
	w.AwaitComment(pulls[1], "Use", "secret")
	w.AwaitCheck(pulls[0], "Review needed")
	for _, pull := range pulls {
		lacks(t, "what is shown", published(w, issue, pull), key)
	}
}
