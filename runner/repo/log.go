package repo

import (
	"context"
	"slices"
	"strings"
	"time"

	"sluice/lists"
	"sluice/workflow"
)

// Logged is a commit as git has it.
type Logged struct {
	ID      workflow.Commit
	Tree    Tree
	Parents []workflow.Commit
	Author  Identity
	At      time.Time // when its author made it
	Message string
}

// Log returns the commits that head has and the others lack, in no set order.
func (m *Mirror) Log(ctx context.Context, head workflow.Commit, others ...workflow.Commit) ([]Logged, error) {
	if err := checkIDs(append(slices.Clone(others), head)...); err != nil {
		return nil, err
	}
	return m.log(ctx, append([]string{string(head), "--not"}, idStrings(others)...)...)
}

// Show returns one commit.
func (m *Mirror) Show(ctx context.Context, commit workflow.Commit) (Logged, error) {
	if err := checkIDs(commit); err != nil {
		return Logged{}, err
	}
	commits, err := m.log(ctx, "-1", string(commit))
	if err != nil {
		return Logged{}, err
	}
	return commits[0], nil
}

func (m *Mirror) log(ctx context.Context, args ...string) (commits []Logged, err error) {
	const format, fields = "--format=%H%n%T%n%P%n%an%n%ae%n%aI%n%B", 7
	out, err := m.git(append([]string{"log", "-z", "--no-mailmap", format}, args...)...).output(ctx)
	if err != nil {
		return nil, err
	}
	for _, record := range splitNUL(out) {
		f := strings.SplitN(record, "\n", fields)
		c := Logged{ID: workflow.Commit(f[0]), Tree: Tree(f[1]), Author: Identity{Name: f[3], Email: f[4]}, Message: f[6]}
		c.Parents = lists.Map(strings.Fields(f[2]), func(id string) workflow.Commit { return workflow.Commit(id) })
		c.At, _ = time.Parse(time.RFC3339, f[5]) // git stores commits with any date, or none
		m.trees.set(TreeOf(c.ID), c.Tree)
		m.trees.set(c.Tree, c.Tree)
		commits = append(commits, c)
	}
	return commits, nil
}
