package plan

import (
	"strings"
	"testing"
)

func TestBranchNames(t *testing.T) {
	for title, want := range map[string]string{
		"Implement sub(a, b)":         "t7-implement-sub-a-b",
		"Café ..lock":                 "t7-cafe-lock",
		"引き算":                         "t7-task",
		strings.Repeat("abcdefg ", 9): "t7-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg",
	} {
		if got := (&Task{ID: 7, Title: title}).Stem(); got != want {
			t.Errorf("%q gives %q, not %q", title, got, want)
		}
	}
}
