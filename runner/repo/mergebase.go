package repo

import (
	"context"

	"sluice/workflow"
)

// MergeBase returns the last commit that a and b share, or none if their histories are unrelated.
func (m *Mirror) MergeBase(ctx context.Context, a, b workflow.Commit) (workflow.Commit, error) {
	if err := checkIDs(a, b); err != nil {
		return "", err
	}
	base, err := m.git("merge-base", string(a), string(b)).line(ctx)
	if exitedWithOne(err) {
		return "", nil
	}
	return workflow.Commit(base), err
}
