package repo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/workflow"
)

// Refs are what a clone's refs point to, by their full names.
type Refs map[string]workflow.Commit

const originPrefix = "refs/remotes/origin/"

// BaselineRef names the commit that a task started from.
const BaselineRef = "refs/sluice/baseline"

// maxCloneRefs bounds the lists of refs that are remembered, each of which may have thousands of tags.
const maxCloneRefs = 64

// CloneRefs returns the refs that a new clone would have of the remote's tags and of the given
// branches, with their objects. The first branch is the default one. The remote is asked once
// for each key, so that a run's tasks need no request.
func (m *Mirror) CloneRefs(ctx context.Context, key string, branches ...string) (Refs, error) {
	unlock, err := m.locks.lock(ctx, "refs "+key)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if refs := m.cloneRefs.get(key); refs != nil {
		return maps.Clone(refs), nil
	}
	listed, err := m.remoteRefs(ctx, "--refs", "--tags")
	if err != nil {
		return nil, err
	}
	refs := Refs{}
	for name, id := range listed {
		if branch, isBranch := strings.CutPrefix(name, headsPrefix); !isBranch {
			refs[name] = id
		} else if slices.Contains(branches, branch) {
			refs.SetBranch(branch, id)
		}
	}
	if err := m.Need(ctx, slices.Collect(maps.Values(refs))...); err != nil {
		return nil, err
	}
	refs[originPrefix+"HEAD"] = workflow.Commit(symbolic + originPrefix + branches[0])
	m.cloneRefs.set(key, refs)
	return maps.Clone(refs), nil
}

// SetBranch puts a branch, and the clone's record of it on the remote, at a commit.
func (r Refs) SetBranch(name string, at workflow.Commit) {
	r[headsPrefix+name], r[originPrefix+name] = at, at
}

const symbolic = "ref: "

// taskConfig makes the task's git ignore owners and times of change, since the files get their owner after the
// index is written.
const taskConfig = `[core]
	repositoryFormatVersion = 0
	checkStat = minimal
	trustCtime = false
[gc]
	auto = 0
`

const excludeFile = ".git/info/exclude"

// writeTaskGitDir gives the task a .git of its own, which Sluice's git never opens.
func (c *Checkout) writeTaskGitDir(ctx context.Context) error {
	v := c.view
	index, err := os.ReadFile(c.index())
	if err != nil {
		return err
	}
	written, err := os.Stat(c.index())
	if err != nil {
		return err
	}
	files := map[string]string{
		".git/HEAD":                      symbolic + headsPrefix + v.Branch + "\n",
		".git/" + headsPrefix + v.Branch: string(v.Commit) + "\n",
		".git/index":                     string(index),
		".git/objects/info/alternates":   c.Objects + "\n",
		excludeFile:                      lines(slices.Concat(v.Products.excludes(), c.ownExcludes())),
	}
	if v.Products == nil || !exist(v.Products.abs(workFolder, ".git/config")) {
		files[".git/config"] = taskConfig + v.Config
	}
	var packed strings.Builder
	for _, name := range slices.Sorted(maps.Keys(v.Refs)) {
		if id := string(v.Refs[name]); strings.HasPrefix(id, symbolic) {
			files[".git/"+name] = id + "\n"
		} else {
			fmt.Fprintln(&packed, id, name)
		}
	}
	files[".git/packed-refs"] = packed.String()
	if err := writeFiles(c.Dir, files); err != nil {
		return err
	}
	if v.Merging != nil {
		if err := c.beginMerge(ctx, *v.Merging); err != nil {
			return err
		}
	}
	// The copy must keep the index's time, since git compares by content only the files that are as new as the
	// index.
	if err := os.Chtimes(c.abs(".git/index"), written.ModTime(), written.ModTime()); err != nil {
		return err
	}
	if err := c.chownAll(".git"); err != nil {
		return err
	}
	c.gitIndex, err = stampOf(c.abs(".git/index"))
	return err
}

// beginMerge leaves the task's new .git as `git merge` would, so that it can show and take either side.
func (c *Checkout) beginMerge(ctx context.Context, m Merging) error {
	entries := lists.Map(m.Conflicts, func(name string) string { return string(noEntry(name)) })
	open := newPathSet(m.Conflicts)
	entries = append(entries, lists.Keep(m.sides, func(side string) bool { return open[treeEntry(side).path()] })...)
	return errors.Join(
		c.git("update-index", "-z", "--index-info").with("GIT_INDEX_FILE="+c.abs(".git/index")).input(joinNUL(entries)).run(ctx),
		writeFiles(c.abs(".git"), map[string]string{headsPrefix + c.view.Branch: string(m.Ours) + "\n", "MERGE_HEAD": string(m.Theirs) + "\n"}),
	)
}

// ownExcludes keep setup's products and the agents' own files out of the task's `git status`.
func (c *Checkout) ownExcludes() []string {
	if c.view.Products == nil {
		return c.view.Excluded
	}
	return slices.Concat(c.view.Excluded, c.view.Products.listed)
}

// taskExcludes returns the rules that the task or setup has added to a file of ignore rules.
func (c *Checkout) taskExcludes(folder, name string) []string {
	text, found := readSmall(c.root, folder, name)
	if !found && c.layered() {
		text, _ = readSmall(c.view.Products.dir, folder, name)
	}
	own := newPathSet(c.ownExcludes())
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return line == "" || own[line] })
}

func lines(all []string) string { return strings.Join(append(slices.Clip(all), ""), "\n") }
