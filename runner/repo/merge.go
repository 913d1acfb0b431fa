package repo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/workflow"
)

// Merge merges two commits without a checkout. A conflict is not an error.
func (m *Mirror) Merge(ctx context.Context, ours, theirs workflow.Commit) (Merged, error) {
	if err := checkIDs(ours, theirs); err != nil {
		return Merged{}, err
	}
	args := []string{"merge-tree", "--write-tree", "-z", "--messages", "--allow-unrelated-histories", string(ours), string(theirs)}
	out, err := m.git(args...).output(ctx)
	if strings.Contains(out, "\x00Auto-merging\x00") { // Attributes matter only if both sides changed a file.
		out, err = m.withAttributes(ctx, ours, args...)
	}
	result, _, _ := strings.Cut(out, "\x00\x00") // The messages follow.
	switch fields := splitNUL(result); {
	case err == nil:
		return Merged{Tree: Tree(fields[0])}, nil
	case exitedWithOne(err) && len(fields) > 1:
		paths := lists.Map(fields[1:], func(side string) string { return treeEntry(side).path() })
		return Merged{Tree: Tree(fields[0]), Conflicts: slices.Compact(paths), sides: fields[1:]}, nil
	default:
		return Merged{}, err
	}
}

// withAttributes runs git in a work tree that has only a commit's .gitattributes files, since git reads
// attributes only from a work tree.
func (m *Mirror) withAttributes(ctx context.Context, commit workflow.Commit, args ...string) (string, error) {
	scratch, err := m.store.newScratch()
	if err != nil {
		return "", err
	}
	defer m.store.deleteLater(scratch)
	in := &Checkout{mirror: m, root: scratch, Dir: filepath.Join(scratch, workFolder)}
	if err := os.Mkdir(in.Dir, private); err != nil {
		return "", err
	}
	err = in.git("restore", "--source", string(commit), "--", ":(glob)**/"+attributesFile).run(ctx)
	if err != nil && !exitedWithOne(err) { // Git exits with 1 if there are none.
		return "", err
	}
	return in.git(args...).output(ctx)
}

// Replay applies the change from base to theirs onto ours, whatever their histories are.
func (m *Mirror) Replay(ctx context.Context, base, ours, theirs workflow.Commit) (Merged, error) {
	// Before git 2.40 merge-tree can't be told the base, so each side becomes a child of it.
	sides := []workflow.Commit{ours, theirs}
	for i, side := range sides {
		child, err := m.Commit(ctx, NewCommit{Tree: TreeOf(side), Parents: []workflow.Commit{base}, Author: Identity{Name: "Sluice"}})
		if err != nil {
			return Merged{}, err
		}
		sides[i] = child
	}
	return m.Merge(ctx, sides[0], sides[1])
}

const (
	markerPattern = `^((<{7,}|>{7,}|[|]{7,})( |$)|={7}` + "\r?$)" // An attribute can make markers longer.
	pathsPerGrep  = 100                                           // keeps the command line within the system's limit
)

// Unresolved returns those of the paths that hold conflict markers in tree. Lines that only look
// like markers, and that ours or theirs already had, do not count.
func (m *Mirror) Unresolved(ctx context.Context, tree Tree, ours, theirs workflow.Commit, paths []string) ([]string, error) {
	if err := errors.Join(checkIDs(tree), checkIDs(ours, theirs)); err != nil {
		return nil, err
	}
	if tree == TreeOf(ours) || tree == TreeOf(theirs) {
		return nil, nil
	}
	type marker struct{ path, line string }
	surplus := map[marker]int{}
	for some := range slices.Chunk(paths, pathsPerGrep) {
		args := []string{"grep", "-z", "--text", "-E", "-e", markerPattern, string(tree), string(ours), string(theirs), "--"}
		out, err := m.git(append(args, some...)...).with("GIT_LITERAL_PATHSPECS=1").output(ctx)
		if err != nil && !exitedWithOne(err) {
			return nil, err
		}
		for out != "" { // TREE:PATH NUL LINE LF
			var source, path, line string
			source, out, _ = strings.Cut(out, ":")
			path, out, _ = strings.Cut(out, "\x00")
			line, out, _ = strings.Cut(out, "\n")
			if found := (marker{path, strings.TrimSpace(line)}); Tree(source) == tree {
				surplus[found]++
			} else {
				surplus[found]--
			}
		}
	}
	var unresolved []string
	for found, count := range surplus {
		if count > 0 {
			unresolved = append(unresolved, found.path)
		}
	}
	slices.Sort(unresolved)
	return slices.Compact(unresolved), nil
}
