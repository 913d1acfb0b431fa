package repo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sluice/workflow"
)

// Capturing says how a checkout is read.
type Capturing struct {
	Inside      Inside
	TrackedOnly bool  // new files are no part of the result
	Largest     int64 // the size in bytes beyond which a file is left out
	MostNew     int   // with more new files than this, all are left out; zero for no limit
}

// Result is what a task would commit, and what it made besides.
type Result struct {
	Tree    Tree
	LeftOut []workflow.LeftOut

	ignored []string // the topmost ignored paths that are the task's alone
}

// capture is the work of one call of Capture.
type capture struct {
	*Checkout
	Capturing
	result Result

	staged      map[string]rawChange // the task's own index, against the commit
	forced      pathSet              // the new files in it, and the folders above them
	overlooked  pathSet              // by a sparse checkout, or as assumed unchanged
	submodules  map[string]workflow.Commit
	unpublished []string // new submodules at commits that only the task has
	changed     []string // the files that git has to read
	dropped     []string // the entries that leave the index first
}

// Capture writes to the mirror the tree that `git add -A` would give the task, whatever else it
// did with its .git. It leaves out setup's products as long as they are unchanged, and the agents'
// own files. A repository in a subfolder counts as plain files unless .gitmodules names it. What
// git can't store is left out, and costs no other file.
func (c *Checkout) Capture(ctx context.Context, how Capturing) (Result, error) {
	if c.returned {
		return Result{}, errors.New("the checkout was already handed back")
	}
	k := &capture{Checkout: c, Capturing: how}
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
	if err := errors.Join(unlock(k.Dir), k.readTaskIndex(ctx)); err != nil {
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
	found, err := k.survey(unlock)
	if err != nil {
		return err
	}
	if err := k.readSubmodules(ctx, found.present); err != nil {
		return err
	}
	others := slices.Concat(k.sortTracked(found.present), found.untracked, found.misfits)
	if tracked := len(k.changed); !k.TrackedOnly {
		if err := k.explore(ctx, others); err != nil {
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
	k.result.Tree = Tree(id)
	return err
}

// sortTracked finds the tracked files that have changed or gone. It returns those that the task
// has taken out of its index, which count as new.
func (k *capture) sortTracked(present []node) (untracked []node) {
	stays := make(pathSet, len(present))
	for _, n := range present {
		staged, isStaged := k.staged[n.path]
		switch stays[n.path] = true; {
		case !n.isContent() || k.overlooked[n.path] && !isStaged:
		case staged.status == 'D':
			stays[n.path], untracked = false, append(untracked, n)
		case !k.untouched(n.path):
			k.take(n)
		case isStaged:
			k.takeAsStaged(n, staged)
		}
	}
	for name := range k.tracked.files {
		if !stays[name] && !k.overlooked[name] {
			k.dropped = append(k.dropped, name)
		}
	}
	return untracked
}

// takeAsStaged follows a change that is in the task's index alone, as `git add --renormalize`
// and `git add --chmod` make it.
func (k *capture) takeAsStaged(n node, staged rawChange) {
	entry := k.tracked.files[n.path]
	if mode, known := map[string]fs.FileMode{"100644": 0o644, "100755": 0o755}[staged.mode]; known && n.kind.IsRegular() {
		_ = os.Chmod(k.abs(n.path), mode) // if it matters, git says so
	}
	if k.take(n) && staged.id != entry.id() {
		k.dropped = append(k.dropped, n.path) // so that git forgets which line ends it had
	}
}

// take makes a file part of the result, unless it is too large.
func (k *capture) take(n node) bool {
	info, err := os.Lstat(k.abs(n.path))
	if err == nil && info.Size() > k.Largest {
		err = fmt.Errorf("it is larger than %d MiB", k.Largest>>20)
	} else if err == nil {
		err = unlock(k.abs(n.path))
	}
	if err != nil {
		k.cannotStore(n.path, err)
		return false
	}
	k.changed = append(k.changed, n.path)
	return true
}

// explore goes through what is not tracked, one level of folders at a time.
func (k *capture) explore(ctx context.Context, level []node) error {
	excludes := filepath.Join(k.root, "excludes")
	rules := slices.Concat(k.taskExcludes(homeFolder, ".config/git/ignore"), k.taskExcludes(workFolder, excludeFile))
	if err := os.WriteFile(excludes, []byte(lines(rules)), 0o600); err != nil {
		return err
	}
	for {
		if level = slices.DeleteFunc(level, k.passOver); len(level) == 0 {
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
				k.leaveIgnored(n)
			case n.kind.IsDir():
				below = append(below, k.enter(n)...)
			case !k.forced[n.path] && k.isProduct(path.Join(workFolder, n.path)):
			case n.isContent():
				k.take(n)
			default:
				k.leave(n.String(), workflow.NoFile)
			}
		}
		level = below
	}
}

// passOver reports whether a node is no concern of the ignore rules.
func (k *capture) passOver(n node) bool {
	switch {
	case n.isGitDir() || isDeletion(n.kind) || k.submodules[n.path] != "" || k.submodules[path.Dir(n.path)] != "":
	case slices.Contains(k.unpublished, n.path):
	case len(n.path) > maxPath:
		k.cannotStore(n.path, fmt.Errorf("its path is longer than %d bytes", maxPath))
	case k.view.Excluded.Match(n.String()):
		if k.differs(path.Join(workFolder, n.path)) {
			k.leave(n.String(), workflow.AgentsOwn)
		}
	default:
		return false
	}
	return true
}

func (k *capture) enter(dir node) []node {
	err := unlock(k.abs(dir.path))
	var nodes []node
	if err == nil {
		nodes, err = k.list(dir.path)
	}
	if err != nil {
		k.cannotStore(dir.String(), err)
	} else if len(nodes) == 0 && !k.isProduct(path.Join(workFolder, dir.path)) {
		k.leave(dir.String(), workflow.NoFile)
	}
	return nodes
}

func (k *capture) leaveIgnored(n node) {
	name := path.Join(workFolder, n.path)
	if k.view.Products == nil || !exist(k.view.Products.abs(name)) {
		k.result.ignored = append(k.result.ignored, name)
	} else if !k.differs(name) {
		return
	}
	k.leave(n.String(), workflow.Ignored)
}

func (k *capture) leave(name string, reason workflow.LeftOutReason) {
	k.result.LeftOut = append(k.result.LeftOut, workflow.LeftOut{Path: shortened(name), Reason: reason})
}

func (k *capture) cannotStore(name string, cause error) {
	if failed, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = failed.Err // without the path on this machine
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

// checkIgnore spells paths as ./PATH, so that git reads no name as pathspec magic.
func (k *capture) checkIgnore(ctx context.Context, excludes string, nodes []node) (pathSet, error) {
	paths := make([]string, len(nodes))
	for i, n := range nodes {
		paths[i] = "./" + n.path
	}
	out, err := k.git("check-ignore", "--no-index", "-z", "--stdin").setting("core.excludesFile", excludes).
		with("GIT_FLUSH=0").input(joinNUL(paths)).output(ctx)
	if err != nil && !saidNo(err) {
		return nil, err
	}
	return newPathSet(splitNUL(out)), nil
}

// stage brings the index to the result. Git is never pointed at a submodule, whose .git it would open.
func (k *capture) stage(ctx context.Context) error {
	filtered, err := k.applyTaskFilters(ctx)
	if err != nil {
		return err
	}
	var entries []string
	for _, name := range k.changed {
		if entry := k.tracked.files[name]; entry != "" {
			entries = append(entries, string(entry)) // this clears git's record of the file, so it is read again
		}
	}
	for _, name := range slices.Concat(k.dropped, slices.Collect(maps.Keys(k.tracked.gitlinks))) {
		entries = append(entries, string(newEntry("0", strings.Repeat("0", fullID), name)))
	}
	for name, id := range k.submodules {
		entries = append(entries, string(newEntry(submoduleMode, string(id), name)))
	}
	if entries = append(entries, filtered...); len(entries) > 0 {
		if err := k.git("update-index", "-z", "--index-info").input(joinNUL(entries)).run(ctx); err != nil {
			return err
		}
	}
	slices.Sort(k.changed) // the index's own order, in which adding is quick
	return k.add(ctx, k.changed)
}

// add halves a list that git fails on, until it has found the files that are at fault.
func (k *capture) add(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	added, err := k.git("update-index", "--add", "--replace", "--verbose", "-z", "--stdin").input(joinNUL(names)).output(ctx)
	switch {
	case err == nil:
		for _, name := range names {
			k.checkAdded(name, &added)
		}
		return nil
	case ctx.Err() != nil || OutOfSpace(err) || k.Check() != nil:
		return err
	case len(names) > 1:
		if err := k.add(ctx, names[:len(names)/2]); err != nil {
			return err
		}
		return k.add(ctx, names[len(names)/2:])
	}
	words, _, _ := strings.Cut(stderrOf(err), "\n")
	k.cannotStore(names[0], errors.New("git says: "+words))
	return nil
}

// checkAdded takes a file off the front of git's report. Git passes over a name that it won't store.
func (k *capture) checkAdded(name string, report *string) {
	rest, added := strings.CutPrefix(*report, "add '"+name+"'\n")
	if *report = rest; !added {
		k.cannotStore(name, errors.New("git stores no file of this name"))
	}
}
