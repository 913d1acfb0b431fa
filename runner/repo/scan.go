package repo

import (
	"io/fs"
	"os"
	"path"
	"strings"
)

// Sluice walks a checkout itself, because git's own walk looks into every .git that it meets, and
// blocks on a FIFO named .gitignore.

// layout is the shape of a commit's files.
type layout struct {
	files      map[string]treeEntry // symlinks too
	dirs       pathSet              // submodules too
	submodules map[string]treeEntry
	attributes []treeEntry // the .gitattributes files, which say how all others are written
}

func newLayout(entries []treeEntry) *layout {
	l := &layout{files: make(map[string]treeEntry, len(entries)), dirs: pathSet{}, submodules: map[string]treeEntry{}}
	for _, entry := range entries {
		name := entry.path()
		if entry.isSubmodule() {
			l.submodules[name], l.dirs[name] = entry, true
		} else {
			l.files[name] = entry
		}
		if path.Base(name) == attributesFile {
			l.attributes = append(l.attributes, entry)
		}
		for dir := path.Dir(name); dir != "." && !l.dirs[dir]; dir = path.Dir(dir) {
			l.dirs[dir] = true
		}
	}
	return l
}

func (l *layout) isSubmodule(name string) bool { return l.submodules[name] != "" }

const attributesFile, ignoreFile = ".gitattributes", ".gitignore"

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

// isStorable reports whether the node can be copied or archived, as a pipe or a socket can't.
func (n node) isStorable() bool {
	return n.kind.IsRegular() || n.kind.IsDir() || n.kind == fs.ModeSymlink
}

func (n node) isRules() bool {
	name := path.Base(n.path)
	return name == ignoreFile || name == attributesFile
}

// String is its path, with a final slash for a folder.
func (n node) String() string {
	if n.kind.IsDir() {
		return n.path + "/"
	}
	return n.path
}

// scanResult groups the entries of the tracked folders.
type scanResult struct {
	present    []node // tracked files and submodules
	mismatched []node // each .git, and what has a tracked path but the wrong type
	untracked  []node
}

// scan lists the tracked folders, and calls enter for each before it reads it.
func (c *Checkout) scan(enter func(dir string) error) (scanResult, error) {
	return c.scanAs(c.tracked, enter)
}

func (c *Checkout) scanAs(tracked *layout, enter func(dir string) error) (scanResult, error) {
	found := scanResult{present: make([]node, 0, len(tracked.files))}
	for dirs := []string{"."}; len(dirs) > 0; dirs = dirs[1:] {
		if err := enter(c.abs(dirs[0])); err != nil {
			return scanResult{}, err
		}
		nodes, err := c.list(dirs[0])
		if err != nil {
			return scanResult{}, err
		}
		for _, n := range nodes {
			switch isFile := tracked.files[n.path] != ""; {
			case isFile && n.isContent():
				found.present = append(found.present, n)
			case tracked.dirs[n.path] && n.kind.IsDir():
				dirs = append(dirs, n.path)
				if tracked.isSubmodule(n.path) {
					found.present = append(found.present, n)
				}
			case isFile || tracked.dirs[n.path] || n.isGitDir():
				found.mismatched = append(found.mismatched, n)
			default:
				found.untracked = append(found.untracked, n)
			}
		}
	}
	return found, nil
}

// list reads a folder, and makes its rule files safe for git to open.
func (c *Checkout) list(dir string) ([]node, error) {
	entries, err := os.ReadDir(c.abs(dir))
	if err != nil {
		return nil, err
	}
	nodes := make([]node, 0, len(entries))
	for _, entry := range entries {
		n := node{path.Join(dir, entry.Name()), entry.Type()}
		switch {
		case !n.isRules() || len(n.path) > maxPath:
		case n.isContent() || n.kind.IsDir():
			err = restoreAccess(c.abs(n.path))
		default:
			if err = os.Remove(c.abs(n.path)); err == nil {
				continue
			}
		}
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, n)
	}
	return nodes, nil
}
