package doctor

import "testing"

func TestSentencesKeepWhatAnAgentPrinted(t *testing.T) {
	if got, want := sentence("it failed\n✖ no model.\n\nécrit"), "It failed. ✖ no model. Écrit. "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
