package jobs_test

import (
	"strings"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/standin"
)

func TestTheAgentMendsWhatPushProtectionRefuses(t *testing.T) {
	key := "sk_live_" + strings.Repeat("4eC39H", 4)
	leak := "(echo '# Keys'; echo KEY=" + rot13(key) + " | tr A-Za-z N-ZA-Mn-za-m) | tee "
	// Told of it, the agent mends one of the two files, and repeats the key.
	w := rig.StartRecording(t, rig.Files{".puppet/default.sh": rig.RecordPrompt + "; cat *.env; rm -f history.txt mended.env"})
	w.SetFaults(standin.Faults{PushProtection: true})
	git := w.Clone()
	issue := w.SubmitGated("touch one.txt; "+leak+"mended.env", leak+"stays.env")

	mended, check := w.AtGate(issue, 1)
	expect.Has(t, "what the agent heard", git.HeardBy(mended), "mended.env, line 2: Stripe API Key")
	expect.Equal(t, "the files", w.Files(mended), []string{"heard.txt", "one.txt"})
	expect.Equal(t, "the holds", len(w.Said(mended, "push-refused")), 0)

	held := w.Pull(issue, 2)
	hold := w.AwaitComment(held, "push-refused", "push protection", "stays.env, line 2")
	w.AwaitCard(held, "/withheld/")
	heldCheck := w.AwaitCheck(held, "On hold: push-refused")
	expect.Has(t, "the log", w.Log(check), "# Keys", "[secret]")
	shown := []string{w.Log(check), w.Log(heldCheck), w.Card(mended), w.Card(held), w.Body(hold.ID), git.Fetch().Git("log", "--all", "--patch")}
	for _, pull := range []int{mended, held} {
		shown = append(shown, w.Get("/commits/%s/check-runs", w.Head(pull)).Raw, w.Get("/issues/%d/comments", pull).Raw)
	}
	for _, text := range shown {
		if strings.Contains(text, key[len(key)-24:]) || strings.Contains(text, "ruleset") {
			t.Errorf("the key, or the advice for rulesets, is in: %s", text)
		}
	}
	w.Command(held, "/continue @sh mv stays.env old; head -1 old > stays.env; rm old")
	w.AwaitCheck(held, "Review needed")
}
