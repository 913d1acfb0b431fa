package repo

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"sluice/lists"
	"sluice/workflow"
)

// addUntracked goes through what is not tracked, one level of folders at a time.
func (k *capture) addUntracked(ctx context.Context, level []node) error {
	excludes := filepath.Join(k.root, "excludes")
	rules := slices.Concat(k.taskExcludes(homeFolder, ".config/git/ignore"), k.taskExcludes(workFolder, excludeFile))
	if err := os.WriteFile(excludes, []byte(lines(rules)), 0o600); err != nil {
		return err
	}
	for {
		if level = slices.DeleteFunc(level, k.skip); len(level) == 0 {
			return nil
		}
		ignored, err := k.checkIgnore(ctx, excludes, level)
		if err != nil {
			return err
		}
		var below []node
		for _, n := range level {
			switch {
			case ignored["./"+n.path] && !k.forced[n.path]:
				k.leaveOutIgnored(n)
			case n.kind.IsDir():
				below = append(below, k.enter(n)...)
			case !k.forced[n.path] && k.isProduct(path.Join(workFolder, n.path)):
			case n.isContent():
				k.include(n)
			default:
				k.leaveOut(n.String(), workflow.NoFile)
			}
		}
		level = below
	}
}

// skip reports whether a node stays out of the result whatever the ignore rules say, and records why if the
// task should know.
func (k *capture) skip(n node) bool {
	switch {
	case n.isGitDir() || isDeletion(n.kind) || k.submodules[n.path] != "" || k.submodules[path.Dir(n.path)] != "":
	case slices.Contains(k.unpublished, n.path):
	case len(n.path) > maxPath:
		k.cannotStore(n.path, fmt.Errorf("its path is longer than %d bytes", maxPath))
	case k.view.Excluded.Match(n.String()):
		if k.differs(path.Join(workFolder, n.path)) {
			k.leaveOut(n.String(), workflow.AgentsOwn)
		}
	case k.isWorktree(n):
		k.leaveOut(n.String(), workflow.Worktree)
	default:
		return false
	}
	return true
}

func (k *capture) enter(dir node) []node {
	err := restoreAccess(k.abs(dir.path))
	var nodes []node
	if err == nil {
		nodes, err = k.list(dir.path)
	}
	if err != nil {
		k.cannotStore(dir.String(), err)
	} else if len(nodes) == 0 && !k.isProduct(path.Join(workFolder, dir.path)) {
		k.leaveOut(dir.String(), workflow.NoFile)
	}
	return nodes
}

func (k *capture) leaveOutIgnored(n node) {
	name := path.Join(workFolder, n.path)
	if k.view.Products == nil || !exist(k.view.Products.abs(name)) {
		k.result.ignored = append(k.result.ignored, name)
	} else if !k.differs(name) {
		return
	}
	k.leaveOut(n.String(), workflow.Ignored)
}

// checkIgnore spells paths as ./PATH, so that git reads no name as pathspec magic.
func (k *capture) checkIgnore(ctx context.Context, excludes string, nodes []node) (pathSet, error) {
	paths := lists.Map(nodes, func(n node) string { return "./" + n.path })
	out, err := k.git("check-ignore", "--no-index", "-z", "--stdin").setting("core.excludesFile", excludes).
		with("GIT_FLUSH=0").input(joinNUL(paths)).output(ctx)
	if err != nil && !exitedWithOne(err) {
		return nil, err
	}
	return newPathSet(splitNUL(out)), nil
}
