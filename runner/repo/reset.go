package repo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"sluice/lists"
)

// reset makes the checkout hold the view, and nothing that was there before.
func (c *Checkout) reset(ctx context.Context, v View) error {
	entries, err := c.mirror.listTree(ctx, TreeOf(v.Commit))
	if err != nil {
		return err
	}
	next := newLayout(entries)
	if err := c.forgetOutdated(ctx, v, next); err != nil {
		return err
	}
	c.view, c.tracked = v, next
	if err := c.clean(); err != nil {
		return fmt.Errorf("clean the checkout: %w", err)
	}
	wanted := slices.DeleteFunc(lists.Map(entries, treeEntry.path), func(name string) bool {
		_, kept := c.stamps[name]
		return kept
	})
	if err := c.write(ctx, wanted); err != nil {
		return fmt.Errorf("check out %s: %w", v.Commit, err)
	}
	if err := c.writeTaskGitDir(ctx); err != nil {
		return fmt.Errorf("make the task's .git: %w", err)
	}
	if v.Products != nil && v.Copy {
		if err := c.copyProducts(ctx, everything); err != nil {
			return err
		}
	}
	return c.awaitNewStamps(ctx)
}

// forgetOutdated drops the stamps of the files that must be written anew, even if no task touched them.
func (c *Checkout) forgetOutdated(ctx context.Context, v View, next *layout) error {
	if !slices.Equal(c.tracked.attributes, next.attributes) {
		c.stamps = nil
	}
	for name := range c.stamps {
		if c.tracked.files[name] != next.files[name] {
			delete(c.stamps, name)
		}
	}
	if v.Products == nil {
		return nil
	}
	// Build tools go by times, so a file that setup did not see must be younger than its products.
	changes, err := c.mirror.rawChanges(ctx, v.Products.Commit, v.Commit)
	for _, change := range changes {
		delete(c.stamps, change.path)
	}
	return err
}

// clean leaves only the tracked files that are as their stamps say, and an empty home.
func (c *Checkout) clean() error {
	found, err := c.scan(clearFolder)
	if err != nil {
		return err
	}
	kept, unwanted := make(map[string]stamp, len(c.tracked.files)), slices.Concat(found.mismatched, found.untracked)
	for _, n := range found.present {
		if c.untouched(n.path) {
			kept[n.path] = c.stamps[n.path]
		} else if n.isContent() {
			unwanted = append(unwanted, n)
		}
	}
	c.stamps = kept
	trash, err := c.mirror.store.newScratch()
	if err != nil {
		return err
	}
	defer c.mirror.store.deleteLater(trash)
	for _, n := range append(unwanted, node{"../" + homeFolder, fs.ModeDir}) {
		if err := moveAway(c.abs(n.path), filepath.Join(trash, rand.Text())); err != nil {
			return err
		}
	}
	return errors.Join(makeDirs(readable, c.Home), os.RemoveAll(c.index()+".lock")) // A killed git leaves its lock.
}

// moveAway renames a file or folder, even if a task has closed it. Unlike deleting, that is quick at any size.
func moveAway(from, to string) error {
	if err := restoreAccess(from); err != nil {
		return err
	}
	return os.Rename(from, to)
}

// write checks the named files and submodules' folders out, and stamps the files.
func (c *Checkout) write(ctx context.Context, names []string) error {
	if err := c.git("read-tree", "--reset", "--no-recurse-submodules", string(c.view.Commit)).run(ctx); err != nil {
		return err
	}
	if err := c.checkOut(ctx, names); err != nil {
		return err
	}
	if err := c.fillLargeFiles(ctx); err != nil {
		return err
	}
	err := c.chown(c.Dir)
	for dir := range c.tracked.dirs {
		err = errors.Join(err, c.chown(c.abs(dir)))
	}
	for _, name := range names {
		if err == nil && !c.tracked.isSubmodule(name) {
			err = c.chown(c.abs(name)) // This comes first, since it changes the stamp.
			c.stamps[name], _ = stampOf(c.abs(name))
		}
	}
	return err
}

// chown gives a file or a folder to the task's user.
func (c *Checkout) chown(path string) error {
	if c.owner == ownUser {
		return nil
	}
	return os.Lchown(path, c.owner, c.owner)
}

func (c *Checkout) chownAll(name string) error {
	return walk(c.Dir, name, func(name string, _ fs.FileInfo) (bool, error) { return true, c.chown(c.abs(name)) })
}

func (c *Checkout) checkOut(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	return c.git("checkout-index", "--force", "--index", "-z", "--stdin").input(joinNUL(names)).run(ctx)
}
