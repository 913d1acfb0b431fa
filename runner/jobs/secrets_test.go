package jobs

import (
	"slices"
	"strings"
	"testing"
)

type closingBuilder struct{ strings.Builder }

func (*closingBuilder) Close() error { return nil }

func TestNoWayOfSplittingALogLetsASecretThrough(t *testing.T) {
	token := "ghs_" + strings.Repeat("a1.", 170)
	log := "key=sk-0123456789, none of " + token + "\nsk-0123456789"
	for size := 1; size <= len(log); size++ {
		var out closingBuilder
		r := &redactor{secrets: NewSecrets("sk-0123456789", "none"), to: &out}
		for chunk := range slices.Chunk([]byte(log), size) {
			if _, err := r.Write(chunk); err != nil {
				t.Fatal(err)
			}
		}
		if err := r.Close(); err != nil {
			t.Fatal(err)
		}
		if want := "key=[secret], none of [secret]\n[secret]"; out.String() != want {
			t.Fatalf("in writes of %d bytes: got %q, want %q", size, out.String(), want)
		}
	}
}
