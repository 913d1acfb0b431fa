package jobs

import (
	"slices"
	"strings"
	"testing"
)

func TestNoWayOfSplittingALogLetsASecretThrough(t *testing.T) {
	token := "ghs_" + strings.Repeat("a1.", 170)
	log := "key=sk-0123456789, none of " + token + "\nsk-0123456789-and-more, say my pass phrase and my pass word\nsk-0123456789"
	for size := 1; size <= len(log); size++ {
		var out strings.Builder
		r := NewSecrets("sk-0123456789\n", "none", "sk-0123456789-and-more", "my pass phrase").redacting(&out)
		for chunk := range slices.Chunk([]byte(log), size) {
			if _, err := r.Write(chunk); err != nil {
				t.Fatal(err)
			}
		}
		if err := r.flush(); err != nil {
			t.Fatal(err)
		}
		if want := "key=[secret], none of [secret]\n[secret], say [secret] and my pass word\n[secret]"; out.String() != want {
			t.Fatalf("in writes of %d bytes: got %q, want %q", size, out.String(), want)
		}
	}
}

func TestATokenIsFoundOnlyAtTheStartOfAWord(t *testing.T) {
	token := "ghs_" + strings.Repeat("a1", 18)
	for _, before := range []string{"", "token ", "KEY=", "x-access-token:", `"`, `line\n`, `\u003e`, "user%3A", "\x1b[1;31m"} {
		if got := Secrets(nil).redactText(before + token + "@"); got != before+"[secret]@" {
			t.Errorf("after %q: got %q", before, got)
		}
	}
	for _, name := range []string{"docs/walkthroughs_for_new_contributors_and_maintainers_2027", "the_ghs_labels_for_new_contributors_and_maintainers"} {
		if got := Secrets(nil).redactText(name); got != name {
			t.Errorf("%s became %s", name, got)
		}
	}
}
