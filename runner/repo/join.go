package repo

import (
	"context"
	"slices"

	"sluice/workflow"
)

// Join merges j.Add into j.Onto, one after another, and returns the new tip or else the first conflict. It
// skips a commit that is an ancestor of Onto or of another in Add, so a resolution in Add replaces both its
// sides. If no commit is left, the tip is Onto. Equal input gives an equal result.
func (m *Mirror) Join(ctx context.Context, j JoinRequest) (workflow.Commit, *Conflict, error) {
	all := append([]workflow.Commit{j.Onto}, j.Add...)
	if err := m.Need(ctx, all...); err != nil {
		return "", nil, err
	}
	heads, err := m.independent(ctx, all)
	if err != nil {
		return "", nil, err
	}
	forward := heads[0] != j.Onto // One of the heads descends from Onto.
	if !forward {
		heads = heads[1:]
	} else if heads, err = m.descendantFirst(ctx, j.Onto, heads); err != nil {
		return "", nil, err
	}

	tip := j.Onto
	for i, head := range heads {
		merged := Merged{Tree: TreeOf(head)}
		if i > 0 || !forward {
			if merged, err = m.Merge(ctx, tip, head); err != nil {
				return "", nil, err
			}
		} else if !j.AlwaysCommit {
			tip = head
			continue
		}
		if len(merged.Conflicts) > 0 {
			conflict, err := m.narrow(ctx, j, heads[:i], head, merged.Conflicts)
			return "", conflict, err
		}
		tip, err = m.Commit(ctx, NewCommit{Tree: merged.Tree, Parents: []workflow.Commit{tip, head}, Message: j.Message, Author: j.Author, At: j.At})
		if err != nil {
			return "", nil, err
		}
	}
	return tip, nil, nil
}

// independent drops duplicates and the commits that are ancestors of another, and keeps the order.
func (m *Mirror) independent(ctx context.Context, commits []workflow.Commit) ([]workflow.Commit, error) {
	if len(commits) < 2 {
		return slices.Clone(commits), nil
	}
	tips, err := m.git(append([]string{"merge-base", "--independent"}, idStrings(commits)...)...).commits(ctx)
	slices.SortFunc(tips, func(a, b workflow.Commit) int { return slices.Index(commits, a) - slices.Index(commits, b) })
	return slices.Compact(tips), err
}

// descendantFirst moves the first head that descends from onto to the front, since it may resolve conflicts
// between onto and the others.
func (m *Mirror) descendantFirst(ctx context.Context, onto workflow.Commit, heads []workflow.Commit) ([]workflow.Commit, error) {
	i := 0
	for ; i < len(heads)-1; i++ { // If no other head descends from onto, the last one does.
		descends, err := m.IsAncestor(ctx, onto, heads[i])
		if err != nil {
			return nil, err
		}
		if descends {
			break
		}
	}
	return slices.Concat(heads[i:i+1], heads[:i], heads[i+1:]), nil
}

// narrow looks for one result that conflicts with theirs on its own. The resolution of such a pair
// carries nothing else, so it can serve every history in which the two meet.
func (m *Mirror) narrow(ctx context.Context, j JoinRequest, joined []workflow.Commit, theirs workflow.Commit, paths []string) (*Conflict, error) {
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
			return &Conflict{Ours: []workflow.Commit{ours}, Theirs: theirs, Paths: merged.Conflicts}, nil
		}
	}
	return &Conflict{Ours: append([]workflow.Commit{j.Onto}, joined...), Theirs: theirs, Paths: paths}, nil
}
