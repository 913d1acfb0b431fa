package repo

import (
	"context"
	"slices"

	"sluice/workflow"
)

// Join merges j.Add into j.Onto, one after another, and returns the new tip or else the first
// clash. Commits that Onto or another of Add already holds are skipped, so a resolution among Add
// stands in for both its sides, and with nothing left the tip is Onto. Equal input gives an equal
// result.
func (m *Mirror) Join(ctx context.Context, j Joining) (workflow.Commit, *Clash, error) {
	all := append([]workflow.Commit{j.Onto}, j.Add...)
	if err := m.Need(ctx, all...); err != nil {
		return "", nil, err
	}
	pieces, err := m.independent(ctx, all)
	if err != nil {
		return "", nil, err
	}
	forward := pieces[0] != j.Onto // a piece holds Onto
	if !forward {
		pieces = pieces[1:]
	} else if pieces, err = m.descendantFirst(ctx, j.Onto, pieces); err != nil {
		return "", nil, err
	}

	tip := j.Onto
	for i, piece := range pieces {
		merged := Merged{Tree: TreeOf(piece)}
		if i > 0 || !forward {
			if merged, err = m.Merge(ctx, tip, piece); err != nil {
				return "", nil, err
			}
		} else if !j.AlwaysCommit {
			tip = piece
			continue
		}
		if len(merged.Conflicts) > 0 {
			clash, err := m.narrow(ctx, j, pieces[:i], piece, merged.Conflicts)
			return "", clash, err
		}
		tip, err = m.Commit(ctx, NewCommit{Tree: merged.Tree, Parents: []workflow.Commit{tip, piece}, Message: j.Message, Author: j.Author, At: j.At})
		if err != nil {
			return "", nil, err
		}
	}
	return tip, nil, nil
}

// independent drops repeats and the commits that another one holds, and keeps the order.
func (m *Mirror) independent(ctx context.Context, commits []workflow.Commit) ([]workflow.Commit, error) {
	if len(commits) < 2 {
		return slices.Clone(commits), nil
	}
	tips, err := m.git(append([]string{"merge-base", "--independent"}, idStrings(commits)...)...).commits(ctx)
	slices.SortFunc(tips, func(a, b workflow.Commit) int { return slices.Index(commits, a) - slices.Index(commits, b) })
	return slices.Compact(tips), err
}

// descendantFirst moves the first piece that holds onto to the front: it may have settled what
// would conflict between onto and the others.
func (m *Mirror) descendantFirst(ctx context.Context, onto workflow.Commit, pieces []workflow.Commit) ([]workflow.Commit, error) {
	i := 0
	for ; i < len(pieces)-1; i++ { // if no other does, the last one must
		holds, err := m.IsAncestor(ctx, onto, pieces[i])
		if err != nil {
			return nil, err
		}
		if holds {
			break
		}
	}
	return slices.Concat(pieces[i:i+1], pieces[:i], pieces[i+1:]), nil
}

// narrow looks for one result that conflicts with theirs on its own. The resolution of such a pair
// carries nothing else, so it can serve every history in which the two meet.
func (m *Mirror) narrow(ctx context.Context, j Joining, joined []workflow.Commit, theirs workflow.Commit, paths []string) (*Clash, error) {
	if err := m.Need(ctx, j.Within...); err != nil {
		return nil, err
	}
	within, err := m.independent(ctx, j.Within)
	if err != nil {
		return nil, err
	}
	for _, ours := range slices.Concat(within, joined) {
		merged, err := m.Merge(ctx, ours, theirs)
		if err != nil {
			return nil, err
		}
		if len(merged.Conflicts) > 0 {
			return &Clash{Ours: []workflow.Commit{ours}, Theirs: theirs, Paths: merged.Conflicts}, nil
		}
	}
	return &Clash{Ours: append([]workflow.Commit{j.Onto}, joined...), Theirs: theirs, Paths: paths}, nil
}
