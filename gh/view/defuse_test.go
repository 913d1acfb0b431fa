package view

import (
	"strings"
	"testing"
)

func TestNothingActsInACommitMessage(t *testing.T) {
	for text, acting := range map[string]string{
		"Docs [skip ci]": "[skip ci]", "[CI SKIP] Docs": "[CI SKIP]", "a[no ci]b": "[no ci]", "[skip actions]": "[skip actions]",
		"[actions skip]": "[actions skip]", "[[skip-ci]]": "[skip-ci]", "[skip azure pipelines]": "[skip azure", "***NO_CI***": "NO_CI",
		"Docs\n\n\nskip-checks:true": "skip-checks", "Docs\n\nCo-authored-by: A <a@example.com>": "Co-authored-by:",
		"Docs\n\nAccepted-by: admin": "Accepted-by:", "fixup! Start": "fixup!", "Fixes #7": "Fixes #", "For @admin": "@admin",
	} {
		if safe := DefuseCommit(text); strings.Contains(safe, acting) || strings.ReplaceAll(safe, wedge, "") != text {
			t.Errorf("DefuseCommit(%q) = %q", text, safe)
		}
	}
	for _, text := range []string{"Skip the CI badge [docs]", "fix: a well-known bug: none", "Note: a[i] is fixed"} {
		if safe := DefuseCommit(text); safe != text {
			t.Errorf("DefuseCommit(%q) = %q", text, safe)
		}
	}
}

func TestATitleCannotSkipCIOnceItIsMerged(t *testing.T) {
	run := accepted()
	run.Plan.Name, run.Tasks[0].Plan.Title = "Docs [skip ci]", "Docs `[skip ci]`"
	for _, pull := range viewOf(run).Pulls(run) {
		if strings.Contains(pull.Title+pull.Body, "[skip ci") {
			t.Errorf("#%d has the marker: %s\n%s", pull.Number, pull.Title, pull.Body)
		}
	}
}
