package repo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sluice/workflow"
)

// A task can plant hooks and settings in its .git, so Sluice reads it only by running git in the sandbox. The
// task controls that output, so it may only choose among what the task could have written anyway.

// Inside runs a shell script, with arguments, in a sandbox on the checkout. It reports whether the script
// succeeded. An error means that the sandbox itself failed.
type Inside func(ctx context.Context, stdin io.Reader, stdout io.Writer, script string, args ...string) (ok bool, err error)

// maxGitOutput bounds what Sluice reads of the task's git: the changes of about 200,000 files.
const maxGitOutput = 32 << 20

type limitedOutput struct{ strings.Builder }

func (a *limitedOutput) Write(p []byte) (int, error) {
	if a.Len() > maxGitOutput {
		return 0, errors.New("the answer is too long")
	}
	return a.Builder.Write(p)
}

// query returns what the script printed, even if it failed: a broken .git counts as having nothing staged.
func (k *capture) query(ctx context.Context, input, script string, args ...string) (string, error) {
	var out limitedOutput
	_, err := k.Inside(ctx, strings.NewReader(input), &out, script, args...)
	return out.String(), err
}

// describeIndex prints the entries that git is told to skip, an empty record, and the staged changes.
const describeIndex = `test -f .git/index || exit
git ls-files -v -z | grep -z '^[Sa-z] '; printf '\0'
git diff-index --cached -z --no-renames --ignore-submodules=none "$1" --`

// readTaskIndex finds what the task has staged or committed.
func (k *capture) readTaskIndex(ctx context.Context) error {
	k.staged, k.forced, k.skipped = map[string]rawChange{}, pathSet{}, pathSet{}
	if now, err := stampOf(k.abs(".git/index")); err != nil || now == k.gitIndex {
		return nil
	}
	out, err := k.query(ctx, "", describeIndex, string(k.view.Commit))
	marked, changes, _ := strings.Cut("\x00"+out, "\x00\x00")
	for _, record := range splitNUL(marked) {
		k.skipped[record[min(len(record), 2):]] = true
	}
	for _, change := range parseRawChanges(changes) {
		k.staged[change.path] = change
		if change.status == 'A' && change.mode != submoduleMode && !k.TrackedOnly {
			for name := change.path; name != "."; name = path.Dir(name) {
				k.forced[name] = true
			}
		}
	}
	return err
}

// readSubmodules finds the commit at which the task leaves each submodule.
func (k *capture) readSubmodules(ctx context.Context, present []node) error {
	k.submodules = map[string]workflow.Commit{}
	for name, entry := range k.tracked.submodules {
		if k.skipped[name] || slices.Contains(present, node{name, fs.ModeDir}) && k.staged[name].status != 'D' {
			k.submodules[name] = workflow.Commit(entry.id())
		}
	}
	names := slices.Sorted(maps.Keys(k.submodules))
	if !k.TrackedOnly && exist(k.abs(modulesFile)) && (!k.untouched(modulesFile) || len(k.staged) > 0) {
		out, err := k.query(ctx, "", `test -f "$1" && git config -z --file "$1" --get-regexp "$2"`, modulesFile, modulesKeys)
		if err != nil {
			return err
		}
		for _, module := range parseModules(out) {
			if k.submodules[module.Path] == "" && !k.forced[module.Path] && (!k.tracked.dirs[module.Path] || k.staged[module.Path].mode == submoduleMode) {
				names = append(names, module.Path)
			}
		}
	}
	for _, name := range names {
		if err := k.readSubmodule(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// describeSubmodule prints a submodule's head, then the head again if no remote is known to have it, and then
// its status.
const describeSubmodule = `cd "./$1" && test -e .git && head=$(git rev-parse --verify HEAD) || exit
printf '%s\0%s\0' "$head" "$(git rev-list -1 HEAD --not --remotes --tags $(git rev-parse --quiet --verify FETCH_HEAD))"
git --no-optional-locks status --porcelain -z --no-renames --ignore-submodules=none`

func (k *capture) readSubmodule(ctx context.Context, name string) error {
	out, err := k.query(ctx, "", describeSubmodule, name)
	if err != nil {
		return err
	}
	head, out, _ := strings.Cut(out, "\x00")
	local, status, _ := strings.Cut(out, "\x00")
	before, after := k.submodules[name], workflow.Commit(head)
	if staged := k.staged[name]; staged.mode == submoduleMode && (!isID(head, fullID) || after == before) {
		after, local = workflow.Commit(staged.id), ""
	}
	switch {
	case after == before || !isID(string(after), fullID):
	case local != "":
		k.leaveOut(name+"/", workflow.InSubmodule) // No clone could check that commit out.
		if before == "" {
			k.unpublished = append(k.unpublished, name)
		}
	default:
		k.submodules[name] = after
	}
	for _, record := range splitNUL(status) {
		file := record[min(len(record), 3):]
		if whole := path.Join(workFolder, name, file); !filepath.IsLocal(file) || !k.differs(whole) {
			continue // The file is as setup left it.
		}
		reason := workflow.InSubmodule
		if strings.HasPrefix(record, "??") {
			reason = workflow.NewInSubmodule
		}
		k.leaveOut(name+"/"+file, reason)
	}
	return nil
}

// cleanFile prints a file as the task's git would store it.
const cleanFile = `export GIT_OBJECT_DIRECTORY=$(mktemp -d); trap 'rm -rf "$GIT_OBJECT_DIRECTORY"' EXIT
id=$(git hash-object -w -- "$1") && git cat-file blob "$id"`

// applyTaskFilters has the task's git clean the changed files that need a filter of setup's, such
// as one that strips or encrypts them. It returns their entries, and takes them off the list.
func (k *capture) applyTaskFilters(ctx context.Context) (entries []string, err error) {
	if k.view.Products == nil || !k.view.Products.filters || len(k.changed) == 0 {
		return nil, nil
	}
	out, err := k.query(ctx, joinNUL(k.changed), `git check-attr -z --stdin filter`)
	if err != nil {
		return nil, err
	}
	filtered := pathSet{}
	for record := range slices.Chunk(strings.Split(out, "\x00"), 3) { // PATH, filter, VALUE
		filtered[record[0]] = len(record) == 3 && !slices.Contains([]string{"unspecified", "unset", "set", "lfs"}, record[2])
	}
	var plain []string
	for _, name := range k.changed {
		info, err := os.Lstat(k.abs(name))
		if err != nil || !filtered[name] || !info.Mode().IsRegular() {
			plain = append(plain, name)
		} else if id, err := k.storeCleaned(ctx, name); err != nil {
			return nil, err
		} else if id == "" {
			k.cannotStore(name, errors.New("its filter failed"))
		} else {
			entries = append(entries, string(newEntry(fmt.Sprintf("100%03o", info.Mode().Perm()), id, name))) // Git keeps only the executable bit.
		}
	}
	k.changed = plain
	return entries, nil
}

func (k *capture) storeCleaned(ctx context.Context, name string) (id string, err error) {
	cleaned, err := os.Create(filepath.Join(k.root, "cleaned"))
	if err != nil {
		return "", err
	}
	defer os.Remove(cleaned.Name())
	ok, err := k.Inside(ctx, nil, cleaned, cleanFile, name)
	if err := errors.Join(err, cleaned.Close()); err != nil || !ok {
		return "", err
	}
	return k.mirror.git("hash-object", "-w", "--no-filters", "--", cleaned.Name()).line(ctx)
}
