package jobs

import (
	"strings"
	"testing"

	"sluice/workflow"
)

func TestTheLastLineThatMatchesNamesAFilesOwners(t *testing.T) {
	const file = "\ufeff# Owners\r\n* @Everyone\r\n*.go @gopher @acme/core # why\r\n[bad @x\r\n/docs/ ann@example.com\r\n/vendor/\r\napps/ @apps\r\n"
	for path, want := range map[string]string{
		"README.md": "everyone", "a/b.go": "gopher acme/core", "docs/a.go": "", "vendor/x.go": "", "x/apps/y": "apps", "sub/docs/a.md": "everyone",
	} {
		if got := strings.Join(ownersOf(file, []workflow.FileChange{{Path: path}}), " "); got != want {
			t.Errorf("%s is owned by %q, not %q", path, got, want)
		}
	}
	if got := strings.Join(ownersOf(file, []workflow.FileChange{{Path: "docs/a", From: "apps/a"}}), " "); got != "apps" {
		t.Errorf("a file that is moved away is owned by %q", got)
	}
}
