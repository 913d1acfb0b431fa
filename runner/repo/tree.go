package repo

import (
	"context"
	"path"
	"path/filepath"
	"strings"

	"sluice/lists"
	"sluice/workflow"
)

// treeEntry is a file, symlink or submodule as ls-tree prints it and update-index reads it:
// "MODE TYPE ID\tPATH".
type treeEntry string

func (e treeEntry) path() string {
	_, name, _ := strings.Cut(string(e), "\t")
	return name
}

func (e treeEntry) id() string { return string(e[len(e)-len(e.path())-1-fullID:][:fullID]) }

func (e treeEntry) isSubmodule() bool { return strings.HasPrefix(string(e), submoduleMode) }

// newEntry makes an entry for update-index, which needs no type.
func newEntry(mode, id, name string) treeEntry { return treeEntry(mode + " " + id + "\t" + name) }

// noEntry has update-index remove a path.
func noEntry(name string) treeEntry { return newEntry("0", strings.Repeat("0", fullID), name) }

func (m *Mirror) listTree(ctx context.Context, tree Tree) ([]treeEntry, error) {
	if err := checkIDs(tree); err != nil {
		return nil, err
	}
	out, err := m.git("ls-tree", "-r", "-z", string(tree)).output(ctx)
	return lists.Map(splitNUL(out), func(record string) treeEntry { return treeEntry(record) }), err
}

// pathSet holds slash-separated paths relative to a repository's top.
type pathSet map[string]bool

func newPathSet(paths []string) pathSet {
	set := make(pathSet, len(paths))
	for _, p := range paths {
		set[p] = true
	}
	return set
}

// covers reports whether the set has p or a folder above it.
func (s pathSet) covers(p string) bool {
	for ; p != "."; p = path.Dir(p) {
		if s[p] {
			return true
		}
	}
	return false
}

// Overlay returns tree with the given files or folders as from has them, or lacks them.
func (m *Mirror) Overlay(ctx context.Context, tree Tree, from workflow.Commit, paths []string) (Tree, error) {
	taken := newPathSet(paths)
	var records []string
	for _, layer := range []struct {
		tree  Tree
		taken bool
	}{{tree, false}, {TreeOf(from), true}} {
		entries, err := m.listTree(ctx, layer.tree)
		if err != nil {
			return "", err
		}
		for _, entry := range entries {
			if taken.covers(entry.path()) == layer.taken {
				records = append(records, string(entry))
			}
		}
	}
	scratch, err := m.store.newScratch()
	if err != nil {
		return "", err
	}
	defer m.store.deleteLater(scratch)
	index := "GIT_INDEX_FILE=" + filepath.Join(scratch, "index")
	if err := m.git("update-index", "-z", "--index-info").with(index).input(joinNUL(records)).run(ctx); err != nil {
		return "", err
	}
	id, err := m.git("write-tree").with(index).line(ctx)
	return Tree(id), err
}
