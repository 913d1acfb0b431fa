package repo

import (
	"context"
	"errors"
	"io"

	"sluice/workflow"
)

type Store struct{}
type Mirror struct{}
type Checkout struct {
	Dir, Home, Objects string
	Kept               bool
}

var errU = errors.ErrUnsupported

func Open(dir string) (*Store, error) { return nil, errU }
func (s *Store) Close() error         { return errU }
func (s *Store) Mirror(ctx context.Context, repoID int64, remote Remote) (*Mirror, error) {
	return nil, errU
}
func (m *Mirror) Fetch(ctx context.Context, branches ...string) (map[string]workflow.Commit, error) {
	return nil, errU
}
func (m *Mirror) Resolve(ctx context.Context, ref string) (commit workflow.Commit, isBranch bool, err error) {
	return "", false, errU
}
func (m *Mirror) Need(ctx context.Context, commits ...workflow.Commit) error       { return errU }
func (m *Mirror) Push(ctx context.Context, updates ...Update) error                { return errU }
func (m *Mirror) Commit(ctx context.Context, c NewCommit) (workflow.Commit, error) { return "", errU }
func (m *Mirror) Parents(ctx context.Context, c workflow.Commit) ([]workflow.Commit, error) {
	return nil, errU
}
func (m *Mirror) Message(ctx context.Context, c workflow.Commit) (string, error) { return "", errU }
func (m *Mirror) SameTree(ctx context.Context, a, b Tree) (bool, error)          { return false, errU }
func (m *Mirror) IsAncestor(ctx context.Context, a, b workflow.Commit) (bool, error) {
	return false, errU
}
func (m *Mirror) Changes(ctx context.Context, from, to workflow.Commit) ([]workflow.FileChange, error) {
	return nil, errU
}
func (m *Mirror) Contains(ctx context.Context, from, to workflow.Commit, secrets []string) (bool, error) {
	return false, errU
}
func (m *Mirror) Merge(ctx context.Context, ours, theirs workflow.Commit) (Merged, error) {
	return Merged{}, errU
}
func (m *Mirror) Replay(ctx context.Context, base, ours, theirs workflow.Commit) (Merged, error) {
	return Merged{}, errU
}
func (m *Mirror) Overlay(ctx context.Context, tree Tree, from workflow.Commit, paths []string) (Tree, error) {
	return "", errU
}
func (m *Mirror) Unresolved(ctx context.Context, tree Tree, ours, theirs workflow.Commit, paths []string) ([]string, error) {
	return nil, errU
}
func (m *Mirror) Join(ctx context.Context, j Joining) (workflow.Commit, *Clash, error) {
	return "", nil, errU
}
func (m *Mirror) Bundle(ctx context.Context, w io.Writer, tip, since workflow.Commit) error {
	return errU
}
func (m *Mirror) Unbundle(ctx context.Context, r io.Reader) error               { return errU }
func (m *Mirror) Checkout(ctx context.Context, owner string) (*Checkout, error) { return nil, errU }
func (c *Checkout) Reset(ctx context.Context, commit workflow.Commit, branch string) error {
	return errU
}
func (c *Checkout) Installed(ctx context.Context) error       { return errU }
func (c *Checkout) Capture(ctx context.Context) (Tree, error) { return "", errU }
func (c *Checkout) Release()                                  {}
func (c *Checkout) Discard()                                  {}
