package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sluice/workflow"
)

// Commit writes a commit to the mirror.
func (m *Mirror) Commit(ctx context.Context, c NewCommit) (workflow.Commit, error) {
	if err := errors.Join(checkIDs(c.Tree), checkIDs(c.Parents...)); err != nil {
		return "", err
	}
	args := []string{"commit-tree", string(c.Tree) + "^{tree}"}
	for _, parent := range c.Parents {
		args = append(args, "-p", string(parent))
	}
	message := strings.TrimRight(strings.ReplaceAll(c.Message, "\x00", ""), "\r\n") + "\n"
	cmd := m.git(args...).input(message)
	committer := Authorship{c.Author, c.At.UTC()}
	for role, by := range map[string]Authorship{"GIT_AUTHOR": *cmp.Or(c.Original, &committer), "GIT_COMMITTER": committer} {
		date := fmt.Sprintf("@%d %s", max(by.At.Unix(), 0), by.At.Format("-0700"))
		cmd = cmd.with(role+"_NAME="+cmp.Or(by.Name, by.Email, "unknown"), role+"_EMAIL="+by.Email, role+"_DATE="+date)
	}
	id, err := cmd.line(ctx)
	m.countWrite()
	if err == nil {
		m.present.set(workflow.Commit(id), true)
		m.trees.set(Tree(id), m.trees.get(c.Tree))
		m.parents.set(workflow.Commit(id), c.Parents)
	}
	return workflow.Commit(id), err
}

// Parents returns a commit's parents in order.
func (m *Mirror) Parents(ctx context.Context, c workflow.Commit) ([]workflow.Commit, error) {
	if err := checkIDs(c); err != nil {
		return nil, err
	}
	if known := m.parents.get(c); known != nil {
		return slices.Clone(known), nil
	}
	return m.git("rev-parse", string(c)+"^@").commits(ctx)
}

// IsAncestor reports whether b is a or has a in its history.
func (m *Mirror) IsAncestor(ctx context.Context, a, b workflow.Commit) (bool, error) {
	if err := checkIDs(a, b); err != nil {
		return false, err
	}
	err := m.git("merge-base", "--is-ancestor", string(a), string(b)).run(ctx)
	if exitedWithOne(err) {
		return false, nil
	}
	return err == nil, err
}

// SameTree reports whether a and b hold the same files.
func (m *Mirror) SameTree(ctx context.Context, a, b Tree) (bool, error) {
	first, errA := m.treeID(ctx, a)
	second, errB := m.treeID(ctx, b)
	err := errors.Join(errA, errB)
	return err == nil && first == second, err
}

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

// treeID resolves a Tree, which may be the id of a commit, to the id of the tree itself.
func (m *Mirror) treeID(ctx context.Context, tree Tree) (Tree, error) {
	if known := m.trees.get(tree); known != "" {
		return known, nil
	}
	if err := checkIDs(tree); err != nil {
		return "", err
	}
	id, err := m.git("rev-parse", string(tree)+"^{tree}").line(ctx)
	if err == nil {
		m.trees.set(tree, Tree(id))
	}
	return Tree(id), err
}
