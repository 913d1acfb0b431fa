// Package e2e tests the real sluice binary from outside, as its users meet it.
package e2e

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"sluice/app/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

type files = map[string]string

// start gives a test a world of its own, beside the others.
func start(t *testing.T, o rig.Options) *rig.World {
	t.Helper()
	t.Parallel()
	return rig.New(t, o)
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func has(t *testing.T, what, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !rig.Has(text, word) {
			t.Errorf("%s lacks %q:\n%s", what, word, text)
		}
	}
}

func lacks(t *testing.T, what, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if rig.Has(text, word) {
			t.Errorf("%s has %q:\n%s", what, word, text)
		}
	}
}
