package repo

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
)

var errNotReady = errors.New("the checkout was not reset, or was already handed back")

// Capture writes the files to the mirror as a tree, whatever the task did with its .git. It leaves
// out new files that are ignored or installed, and what lies inside submodules. A repository that
// the task made in a subfolder counts as plain files.
func (c *Checkout) Capture(ctx context.Context) (Tree, error) {
	if c.tracked == nil {
		return "", errNotReady
	}
	nodes, err := c.result(ctx)
	if err == nil {
		err = c.stage(ctx, nodes)
	}
	if err != nil {
		return "", fmt.Errorf("capture the task's files: %w", err)
	}
	id, err := c.git("write-tree").line(ctx)
	return Tree(id), err
}

// result returns the files and submodules that belong in the tree.
func (c *Checkout) result(ctx context.Context) ([]node, error) {
	found, err := c.survey(c.tracked)
	if err != nil {
		return nil, err
	}
	others := slices.DeleteFunc(slices.Concat(found.untracked, found.misfits), func(n node) bool {
		return n.isGitDir() || c.tracked.submodules[path.Dir(n.path)]
	})
	visible, _, err := c.explore(ctx, others)
	if err != nil {
		return nil, err
	}
	nodes := found.present
	for _, n := range visible {
		installed, err := c.isInstalled(n)
		if err != nil {
			return nil, err
		}
		if n.isContent() && !installed {
			nodes = append(nodes, n)
		}
	}
	return nodes, nil
}

// stage makes the index hold exactly these nodes. Git reads only the files that changed since it
// last saw them, and is never pointed at a submodule, whose .git it would open.
func (c *Checkout) stage(ctx context.Context, nodes []node) error {
	if err := c.unlockIndex(); err != nil {
		return err
	}
	wanted := make(pathSet, len(nodes))
	var files []string
	for _, n := range nodes {
		wanted[n.path] = true
		if n.isContent() {
			if err := c.unlock(n.path); err != nil {
				return err
			}
			files = append(files, n.path)
		}
	}
	slices.Sort(files) // the index's own order, in which adding is quick
	indexed, err := c.git("ls-files", "-z").output(ctx)
	if err != nil {
		return err
	}
	if gone := slices.DeleteFunc(splitNUL(indexed), func(name string) bool { return wanted[name] }); len(gone) > 0 {
		if err := c.git("update-index", "--force-remove", "-z", "--stdin").input(joinNUL(gone)).run(ctx); err != nil {
			return err
		}
	}
	return c.git("update-index", "--add", "-z", "--stdin").input(joinNUL(files)).run(ctx)
}
