package repo

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Sluice walks a checkout itself, because git's own walk looks into every .git that it meets, and
// blocks on a FIFO named .gitignore.

// layout is the shape of a commit's files.
type layout struct {
	files      pathSet // symlinks too
	dirs       pathSet // submodules too
	submodules pathSet
}

func newLayout(entries []treeEntry) *layout {
	l := &layout{files: make(pathSet, len(entries)), dirs: pathSet{}, submodules: pathSet{}}
	for _, entry := range entries {
		name := entry.path()
		if entry.isSubmodule() {
			l.submodules[name], l.dirs[name] = true, true
		} else {
			l.files[name] = true
		}
		for dir := path.Dir(name); dir != "." && !l.dirs[dir]; dir = path.Dir(dir) {
			l.dirs[dir] = true
		}
	}
	return l
}

// node is something on disk in a checkout.
type node struct {
	path string
	kind fs.FileMode // the type bits
}

func (n node) isGitDir() bool { return strings.EqualFold(path.Base(n.path), ".git") }

// isContent reports whether git can store the node as a blob.
func (n node) isContent() bool {
	return (n.kind.IsRegular() || n.kind == fs.ModeSymlink) && !n.isGitDir()
}

// findings sorts what lies directly in the tracked folders.
type findings struct {
	present   []node // tracked files and submodules
	misfits   []node // each .git, and what has a tracked path but the wrong type
	untracked []node
}

func (c *Checkout) survey(tracked *layout) (findings, error) {
	var found findings
	for dirs := []string{"."}; len(dirs) > 0; dirs = dirs[1:] {
		nodes, err := c.list(dirs[0])
		if err != nil {
			return findings{}, err
		}
		for _, n := range nodes {
			switch {
			case tracked.files[n.path] && n.isContent():
				found.present = append(found.present, n)
			case tracked.dirs[n.path] && n.kind.IsDir():
				dirs = append(dirs, n.path)
				if tracked.submodules[n.path] {
					found.present = append(found.present, n)
				}
			case tracked.files[n.path] || tracked.dirs[n.path] || n.isGitDir():
				found.misfits = append(found.misfits, n)
			default:
				found.untracked = append(found.untracked, n)
			}
		}
	}
	return found, nil
}

// explore returns the nodes and all below them, parents first, apart from the ignored ones, of
// which it returns only the topmost. It does not enter a .git.
func (c *Checkout) explore(ctx context.Context, level []node) (visible, ignored []node, err error) {
	for len(level) > 0 {
		isIgnored, err := c.checkIgnore(ctx, level)
		if err != nil {
			return nil, nil, err
		}
		var below []node
		for _, n := range level {
			if isIgnored["./"+n.path] {
				ignored = append(ignored, n)
				continue
			}
			visible = append(visible, n)
			if n.kind.IsDir() && !n.isGitDir() {
				nodes, err := c.list(n.path)
				if err != nil {
					return nil, nil, err
				}
				below = append(below, nodes...)
			}
		}
		level = below
	}
	return visible, ignored, nil
}

// checkIgnore spells paths as ./PATH, so that git reads no name as pathspec magic.
func (c *Checkout) checkIgnore(ctx context.Context, nodes []node) (pathSet, error) {
	paths := make([]string, len(nodes))
	for i, n := range nodes {
		paths[i] = "./" + n.path
	}
	out, err := c.git("check-ignore", "--no-index", "-z", "--stdin").with("GIT_FLUSH=0").input(joinNUL(paths)).output(ctx)
	if err != nil && !saidNo(err) {
		return nil, err
	}
	return newPathSet(splitNUL(out)), nil
}

// list reads a folder, and makes it and its rule files safe for git to open.
func (c *Checkout) list(dir string) ([]node, error) {
	if err := c.unlock(dir); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(c.abs(dir))
	if err != nil {
		return nil, err
	}
	nodes := make([]node, 0, len(entries))
	for _, entry := range entries {
		n := node{path.Join(dir, entry.Name()), entry.Type()}
		if name := entry.Name(); name == ".gitignore" || name == ".gitattributes" {
			if !n.isContent() && !n.kind.IsDir() {
				if err := os.Remove(c.abs(n.path)); err != nil {
					return nil, err
				}
				continue
			}
			if err := c.unlock(n.path); err != nil {
				return nil, err
			}
		}
		nodes = append(nodes, n)
	}
	return nodes, nil
}

// unlock gives a file or folder's owner back the access that a task took away.
func (c *Checkout) unlock(name string) error {
	info, err := os.Lstat(c.abs(name))
	if err != nil {
		return err
	}
	var access fs.FileMode
	if info.IsDir() {
		access = 0o700
	} else if info.Mode().IsRegular() {
		access = 0o600
	}
	if info.Mode()&access == access {
		return nil
	}
	return os.Chmod(c.abs(name), info.Mode()|access)
}

func (c *Checkout) remove(nodes []node) error {
	for _, n := range nodes {
		if err := removeAll(c.abs(n.path)); err != nil {
			return err
		}
	}
	return nil
}

func (c *Checkout) abs(name string) string { return filepath.Join(c.Dir, name) }
