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
		"Co-authored-by: A <a@example.com>": "Co-authored-by:", "Docs\n\nSigned-off-by : A": "Signed-off-by :", "fix: #7 again": "#7",
	} {
		if safe := DefuseCommit(text); strings.Contains(safe, acting) || strings.ReplaceAll(safe, wedge, "") != text {
			t.Errorf("DefuseCommit(%q) = %q", text, safe)
		}
	}
	for _, text := range []string{"Skip the CI badge [docs]", "fix: a well-known bug: none", "Note: a[i] is fixed", "go-redis: bump it",
		"feat(x)!: drop it\n\nThis line is\nwrapped.\n\nBREAKING CHANGE: one\nBREAKING-CHANGE: two"} {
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

func TestAFixKeepsItsTypeBesideAReference(t *testing.T) {
	for text, want := range map[string]string{"fix(#7): it": "fix(#\u200b7): it", "fix: GH-7": "fix: GH-\u200b7", "fix!: a/b#7": "fix!: a/b#\u200b7"} {
		if commit, title := DefuseCommit(text), caption(text, maxTitle); commit != want || title != want {
			t.Errorf("%q became %q and %q", text, commit, title)
		}
	}
}
