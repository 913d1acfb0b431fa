package repo

import (
	"context"
	"maps"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/workflow"
)

// stagingPrefix is outside the branches and tags, so GitHub shows its refs nowhere, and starts nothing for them.
const stagingPrefix = "refs/sluice/"

// HasSignature reports whether a commit is signed, by whomever.
func (m *Mirror) HasSignature(ctx context.Context, commit workflow.Commit) (bool, error) {
	if err := checkIDs(commit); err != nil {
		return false, err
	}
	text, err := m.git("cat-file", "commit", string(commit)).output(ctx)
	header, _, _ := strings.Cut(text, "\n\n")
	return strings.Contains(header, "\ngpgsig"), err
}

// Published returns those of the remote's branches and tags whose commits are here. It first fetches the branches
// that pass the test.
func (m *Mirror) Published(ctx context.Context, needed func(branch string) bool) ([]workflow.Commit, error) {
	refs, err := m.remoteRefs(ctx, "--tags")
	if err != nil {
		return nil, err
	}
	var wanted []workflow.Commit
	for ref, head := range refs {
		if branch, isBranch := strings.CutPrefix(ref, headsPrefix); isBranch && needed(branch) {
			wanted = append(wanted, head)
		}
	}
	if err := m.Need(ctx, wanted...); err != nil {
		return nil, err
	}
	all := slices.Compact(slices.Sorted(maps.Values(refs)))
	missing, err := m.missing(ctx, all)
	return lists.Keep(all, func(c workflow.Commit) bool {
		_, lacks := slices.BinarySearch(missing, c)
		return !lacks
	}), err
}

// Stage gives the remote a commit with its files, on a staging ref of that name. The error is as for [Mirror.Push].
func (m *Mirror) Stage(ctx context.Context, name string, commit workflow.Commit) error {
	if err := checkIDs(commit); err != nil {
		return err
	}
	return m.sendThroughTimeouts(ctx, nil, []string{"+" + string(commit) + ":" + stagingPrefix + name})
}

// Unstage deletes staging refs.
func (m *Mirror) Unstage(ctx context.Context, names ...string) error {
	if len(names) == 0 {
		return nil
	}
	return m.sendThroughTimeouts(ctx, nil, lists.Map(names, func(name string) string { return ":" + stagingPrefix + name }))
}

// Staged lists the staging refs in a folder.
func (m *Mirror) Staged(ctx context.Context, folder string) (names []string, err error) {
	out, err := m.read(ctx, "", "ls-remote", "--", m.remote.URL, stagingPrefix+folder+"/*")
	for line := range strings.Lines(out) {
		if _, name, found := strings.Cut(strings.TrimSpace(line), "\t"+stagingPrefix); found {
			names = append(names, name)
		}
	}
	return names, err
}
