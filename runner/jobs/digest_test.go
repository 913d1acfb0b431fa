package jobs

import (
	"slices"
	"strings"
	"testing"
)

func TestADigestKeepsAFailureHoweverTheOutputIsCut(t *testing.T) {
	const failure = "--- FAIL: TestRoof\n    roof_test.go:7: it leaks\n"
	noise := strings.Repeat("ERROR: retrying\n", 1000)
	for padding := scanBatch - len(noise) - 2*excerptAfter; padding < scanBatch-len(noise)+excerptAfter; padding += 7 {
		output := []byte(noise + strings.Repeat(".", padding) + "\n" + failure + strings.Repeat("ok\n", digestTail) + "the end")
		for _, size := range []int{9, 4096, len(output)} {
			d := newDigest()
			for chunk := range slices.Chunk(output, size) {
				_, _ = d.Write(chunk)
			}
			if text := d.String(); strings.Count(text, failure) != 1 || !strings.Contains(text, "the end") || len(text) > 12<<10 {
				t.Fatalf("after %d dots, in writes of %d bytes:\n%s", padding, size, text)
			}
		}
	}
}

func TestADigestOfShortOutputIsThatOutput(t *testing.T) {
	for _, output := range []string{"", "FAIL\n", strings.Repeat("error: no\n", 900)} {
		d := newDigest()
		_, _ = d.Write([]byte(output))
		if text := d.String(); text != output {
			t.Errorf("%d bytes became:\n%s", len(output), text)
		}
	}
}
