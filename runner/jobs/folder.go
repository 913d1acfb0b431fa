package jobs

import (
	"context"

	"sluice/runner/repo"
	"sluice/workflow"
)

// With no sandbox, programs see their workspace's real path, and what setup makes may hold it, as a
// Python environment does. So a job then keeps to one checkout, and each checkout has products of its own.

// checkout returns a checkout of the view, and what hands it back.
func (s *execution) checkout(ctx context.Context, view repo.View) (c *repo.Checkout, release func(), err error) {
	switch {
	case !s.Settings.Sandbox.Off:
		c, err = s.mirror.Checkout(ctx, view)
		return c, func() { c.Release() }, err
	case s.folder == nil:
		s.folder, err = s.mirror.Checkout(ctx, view)
	default:
		err = s.folder.Reset(ctx, view)
	}
	return s.folder, func() {}, err
}

// chooseFolder must come before the job looks for products.
func (s *execution) chooseFolder(ctx context.Context, commit workflow.Commit) (err error) {
	if s.Settings.Sandbox.Off && s.folder == nil {
		_, _, err = s.checkout(ctx, repo.View{Commit: commit, Branch: repo.SetupBranch})
	}
	return err
}

func (s *execution) folderName() string {
	if s.folder == nil {
		return ""
	}
	return s.folder.Dir
}

func (s *execution) releaseFolder() {
	if s.folder != nil {
		s.folder.Release()
	}
}
