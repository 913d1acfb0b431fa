package repo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sluice/workflow"
	"sluice/workflow/command/typed"
)

func (c *Checkout) index() string { return filepath.Join(c.root, "index") }

// git works on the checkout's files with the mirror's settings and an index out of the task's reach.
func (c *Checkout) git(args ...string) gitCmd {
	cmd := c.mirror.git(args...).with("GIT_WORK_TREE="+c.Dir, "GIT_INDEX_FILE="+c.index())
	cmd.dir = c.Dir
	return cmd
}

// Reset makes the files those of commit, plus what is ignored or installed, and gives the task a
// new .git that is on branch.
func (c *Checkout) Reset(ctx context.Context, commit workflow.Commit, branch string) error {
	if c.returned {
		return errNotReady
	}
	if err := checkBranch(branch); err != nil {
		return err
	}
	if err := c.mirror.Need(ctx, commit); err != nil {
		return err
	}
	entries, err := c.mirror.listTree(ctx, TreeOf(commit))
	if err != nil {
		return err
	}
	tracked := newLayout(entries)
	c.tracked = nil
	maps.DeleteFunc(c.installed, func(name string, _ stamp) bool { return tracked.files[name] })
	if err := c.restore(ctx, commit, tracked); err != nil {
		return fmt.Errorf("check out %s: %w", commit, err)
	}
	kept, err := c.removeLeftovers(ctx, tracked)
	if err != nil {
		return fmt.Errorf("clean the checkout: %w", err)
	}
	if err := c.writeTaskGitDir(commit, branch, kept); err != nil {
		return fmt.Errorf("make the task's .git: %w", err)
	}
	c.tracked = tracked
	return nil
}

// restore rewrites only the tracked files that differ.
func (c *Checkout) restore(ctx context.Context, commit workflow.Commit, tracked *layout) error {
	found, err := c.survey(tracked)
	if err != nil {
		return err
	}
	if err := errors.Join(c.remove(found.misfits), c.unlockIndex()); err != nil {
		return err
	}
	return c.git("read-tree", "--reset", "-u", "--no-recurse-submodules", string(commit)).run(ctx)
}

// unlockIndex undoes the lock of a git that was killed. No other is running: a checkout has one user.
func (c *Checkout) unlockIndex() error { return os.RemoveAll(c.index() + ".lock") }

// removeLeftovers deletes what is neither tracked, ignored nor installed. It returns the topmost
// installed paths that are not ignored.
func (c *Checkout) removeLeftovers(ctx context.Context, tracked *layout) (kept []string, err error) {
	found, err := c.survey(tracked)
	if err != nil {
		return nil, err
	}
	visible, _, err := c.explore(ctx, found.untracked)
	if err != nil {
		return nil, err
	}
	rulesChanged := false
	for _, n := range slices.Backward(visible) {
		installed, err := c.isInstalled(n)
		switch {
		case err != nil:
		case installed:
			if dir := path.Dir(n.path); dir == "." || tracked.dirs[dir] {
				kept = append(kept, n.path)
			}
		case n.kind.IsDir() && !n.isGitDir():
			_ = os.Remove(c.abs(n.path)) // stays if something ignored is in it
		default:
			err = removeAll(c.abs(n.path))
			rulesChanged = rulesChanged || path.Base(n.path) == ".gitignore"
		}
		if err != nil {
			return nil, err
		}
	}
	if rulesChanged { // what a leftover .gitignore hid is a leftover too
		return c.removeLeftovers(ctx, tracked)
	}
	return kept, nil
}

// With checkStat the task's git is not misled when the sandbox changes the files' owner.
const taskConfig = `[core]
	repositoryFormatVersion = 0
	checkStat = minimal
[gc]
	auto = 0
[user]
	name = Sluice
	email = sluice@localhost
`

var patternSyntax = typed.NewPattern(`[\\*?[ ]`)

func (c *Checkout) writeTaskGitDir(commit workflow.Commit, branch string, installed []string) error {
	index, err := os.ReadFile(c.index())
	if err != nil {
		return err
	}
	written, err := os.Stat(c.index())
	if err != nil {
		return err
	}
	var exclude strings.Builder
	for _, name := range installed {
		fmt.Fprintf(&exclude, "/%s\n", strings.ReplaceAll(patternSyntax().ReplaceAllString(name, `\$0`), "\n", "?"))
	}
	err = writeFiles(c.abs(".git"), map[string]string{
		"HEAD":                    "ref: " + headsPrefix + branch + "\n",
		headsPrefix + branch:      string(commit) + "\n",
		"config":                  taskConfig,
		"index":                   string(index),
		"info/attributes":         rawBytes,
		"info/exclude":            exclude.String(),
		"objects/info/alternates": c.Objects + "\n",
	})
	if err != nil {
		return err
	}
	// Git compares by content the files that are as young as the index.
	return os.Chtimes(c.abs(".git/index"), written.ModTime(), written.ModTime())
}
