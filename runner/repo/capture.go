package repo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"sluice/workflow"
)

// CaptureOptions say how a checkout is read.
type CaptureOptions struct {
	Inside      Inside
	ByAgent     bool  // An agent ran, and may have left work in its .git by mistake.
	TrackedOnly bool  // New files are left out of the result.
	Largest     int64 // the size in bytes beyond which a file is left out
	MostNew     int   // with more new files than this, all are left out; zero for no limit
}

// Result is what a task would commit, and what it made besides.
type Result struct {
	Tree    Tree
	LeftOut []workflow.LeftOut

	ignored []string // the topmost ignored paths that are the task's alone, and work that is only in its .git
}

// capture is the work of one call of Capture.
type capture struct {
	*Checkout
	CaptureOptions
	result Result

	staged      map[string]rawChange // how the task's own index differs from the commit
	forced      pathSet              // the new files in it, and the folders above them
	skipped     pathSet              // what a sparse checkout leaves out, or git assumes to be unchanged
	submodules  map[string]workflow.Commit
	unpublished []string // new submodules at commits that only the task has
	changed     []string // the files that git has to read
	dropped     []string // the entries that leave the index first
}

// Capture writes to the mirror the tree that `git add -A` would give the task, whatever else it did with its
// .git. It leaves out setup's products as long as they are unchanged, and the agents' own files. A repository
// in a subfolder counts as plain files unless .gitmodules names it. A file that git can't store is left out,
// and the others are still taken.
func (c *Checkout) Capture(ctx context.Context, how CaptureOptions) (Result, error) {
	if c.released {
		return Result{}, errReleased
	}
	k := &capture{Checkout: c, CaptureOptions: how}
	err := k.run(ctx)
	if deleted := c.Check(); deleted != nil {
		return Result{}, deleted
	} else if err != nil {
		return Result{}, fmt.Errorf("capture the task's files: %w", err)
	}
	slices.SortFunc(k.result.LeftOut, func(a, b workflow.LeftOut) int { return strings.Compare(a.Path, b.Path) })
	return k.result, nil
}

func (k *capture) run(ctx context.Context) error {
	if err := errors.Join(restoreAccess(k.Dir), k.readTaskIndex(ctx)); err != nil {
		return err
	}
	if k.layered() { // Sluice's git sees only the checkout's own folder
		err := k.copyProducts(ctx, func(n node, present bool) bool {
			name, inWork := strings.CutPrefix(n.path, workFolder+"/")
			return n.path == workFolder || inWork && !n.isGitDir() && (present || n.isRules() || k.forced[name])
		})
		if err != nil {
			return err
		}
	}
	found, err := k.scan(restoreAccess)
	if err != nil {
		return err
	}
	if err := k.readSubmodules(ctx, found.present); err != nil {
		return err
	}
	others := slices.Concat(k.compareTracked(found.present), found.untracked, found.mismatched)
	if tracked := len(k.changed); !k.TrackedOnly {
		if err := k.addUntracked(ctx, others); err != nil {
			return err
		}
		if added := len(k.changed) - tracked; k.MostNew > 0 && added > k.MostNew {
			k.cannotStore(k.changed[tracked], fmt.Errorf("it is one of %d new files, which are too many to keep", added))
			k.changed = k.changed[:tracked]
		}
	}
	if err := k.stage(ctx); err != nil {
		return err
	}
	id, err := k.git("write-tree").line(ctx)
	if err != nil {
		return err
	}
	k.result.Tree = Tree(id)
	k.mirror.trees.set(k.result.Tree, k.result.Tree)
	k.mirror.noSubmodules.set(k.result.Tree, len(k.submodules) == 0)
	return k.findGitOnlyWork(ctx)
}

// compareTracked finds the tracked files that have changed or gone. It returns those that the task
// has taken out of its index, which count as new.
func (k *capture) compareTracked(present []node) (untracked []node) {
	stays := make(pathSet, len(present))
	for _, n := range present {
		staged, isStaged := k.staged[n.path]
		switch stays[n.path] = true; {
		case !n.isContent() || k.skipped[n.path] && !isStaged:
		case staged.status == 'D':
			stays[n.path], untracked = false, append(untracked, n)
		case !k.untouched(n.path):
			k.include(n)
		case isStaged && staged.status != 'U':
			k.includeAsStaged(n, staged)
		}
	}
	for name := range k.tracked.files {
		if !stays[name] && !k.skipped[name] {
			k.dropped = append(k.dropped, name)
		}
	}
	return untracked
}

// includeAsStaged follows a change that is in the task's index alone, as `git add --renormalize`
// and `git add --chmod` make it.
func (k *capture) includeAsStaged(n node, staged rawChange) {
	entry := k.tracked.files[n.path]
	if mode, known := map[string]fs.FileMode{"100644": 0o644, "100755": 0o755}[staged.mode]; known && n.kind.IsRegular() {
		_ = os.Chmod(k.abs(n.path), mode) // If this matters, git reports it.
	}
	if k.include(n) && staged.id != entry.id() {
		k.dropped = append(k.dropped, n.path) // Git must forget which line ends the file had.
	}
}

// include makes a file part of the result, unless it is too large.
func (k *capture) include(n node) bool {
	info, err := os.Lstat(k.abs(n.path))
	if err == nil && info.Size() > k.Largest {
		err = fmt.Errorf("it is larger than %d MiB", k.Largest>>20)
	} else if err == nil {
		err = restoreAccess(k.abs(n.path))
	}
	if err == nil && k.inConflict(n) {
		err = errConflict
	}
	if err == nil {
		err = k.dropLoopbackSources(n.path, info)
	}
	if err != nil {
		k.cannotStore(n.path, err)
		return false
	}
	k.changed = append(k.changed, n.path)
	return true
}

func (k *capture) leaveOut(name string, reason workflow.LeftOutReason) {
	k.result.LeftOut = append(k.result.LeftOut, workflow.LeftOut{Path: shortened(name), Reason: reason})
}

func (k *capture) cannotStore(name string, cause error) {
	if failed, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = failed.Err // The path on this machine must not be shown.
	}
	k.result.LeftOut = append(k.result.LeftOut, workflow.LeftOut{Path: shortened(name), Reason: workflow.Unstorable, Detail: shortened(cause.Error())})
}

func shortened(text string) string {
	const longest = 300
	if len(text) > longest {
		text = text[:longest*2/3] + "…" + text[len(text)-longest/3:]
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
