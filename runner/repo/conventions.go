package repo

import (
	"context"
	"regexp"
	"strings"

	"sluice/lists"
	"sluice/workflow"
)

// conventionFile finds GitHub's places for a pull request template and a guide for contributors, and commitlint's settings.
var conventionFile = regexp.MustCompile(`(?i)^(?:(?:\.github/|docs/)?(?:pull_request_template|contributing)|\.commitlintrc|commitlint\.config)(?:\.\w+)?$`)

// conventions spares all but the first turn of a run two runs of git. A commit's id settles the answer, whatever the mirror.
var conventions = memo[workflow.Commit, *workflow.Conventions]{limit: 256}

// Conventions returns what shows, at a commit, how the repository's people describe their changes.
func (m *Mirror) Conventions(ctx context.Context, at workflow.Commit) (workflow.Conventions, error) {
	if known := conventions.get(at); known != nil {
		return *known, nil
	}
	if err := checkIDs(at); err != nil {
		return workflow.Conventions{}, err
	}
	subjects, err := m.git("log", "-z", "--no-merges", "--max-count=8", "--format=%<(120,trunc)%s", string(at)).output(ctx)
	if err != nil {
		return workflow.Conventions{}, err
	}
	paths, err := m.git("ls-tree", "-z", "--name-only", string(at), ".", ".github/", "docs/").output(ctx)
	if err != nil {
		return workflow.Conventions{}, err
	}
	found := workflow.Conventions{
		Subjects: lists.Map(splitNUL(subjects), strings.TrimSpace),
		Files:    lists.First(lists.Keep(splitNUL(paths), conventionFile.MatchString), 8),
	}
	conventions.set(at, &found)
	return found, nil
}
