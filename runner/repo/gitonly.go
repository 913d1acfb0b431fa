package repo

import (
	"context"
	"errors"
	"path"
	"regexp"
	"strings"

	"sluice/lists"
	"sluice/workflow"
)

// An agent can end its turn with work that is not in its files: in a stash, on another branch, or
// in the middle of a merge. None of that may pass for a result, or go unnoticed.

// SetupBranch is the branch of the checkout in which setup runs.
const SetupBranch = "sluice/setup"

// listGitOnlyWork prints "COMMIT PATH" for what the task has committed or stashed beside its HEAD.
const listGitOnlyWork = `for commit in $(git rev-list -n 100 -F --committer="$(git config user.email)" --exclude=refs/heads/` + SetupBranch + ` --all \
	$(git stash list --format=%H) --not HEAD --remotes --tags "$1"); do
	git diff-tree -r -z --root --name-only --no-commit-id --diff-merges=first-parent $commit | xargs -0 -r printf "$commit %s\0"
done`

// gitOnlyParts are the parts of a .git that hold such work. They are restored for the agent's next turn.
var gitOnlyParts = []string{"objects", "refs/heads", "refs/stash", "logs/refs/stash"}

// findGitOnlyWork reports the files that such work changes and the result does not. A file that the result
// changes too is not reported, since the other version is likely a backup.
func (k *capture) findGitOnlyWork(ctx context.Context) error {
	if !k.ByAgent || !exist(k.abs(".git/logs")) { // Without logs, no branch has moved.
		return nil
	}
	changes, err := k.mirror.rawChanges(ctx, k.view.Commit, workflow.Commit(k.result.Tree))
	if err != nil {
		return err
	}
	named, found := newPathSet(lists.Map(changes, func(change rawChange) string { return change.path })), false
	out, err := k.query(ctx, "", listGitOnlyWork, string(k.view.Commit))
	for _, record := range splitNUL(out) {
		if commit, name, _ := strings.Cut(record, " "); isID(commit, fullID) && !named[name] && !k.view.Excluded.Match(name) {
			named[name], found = true, true
			k.result.LeftOut = append(k.result.LeftOut, workflow.LeftOut{Path: shortened(name), Reason: workflow.OnlyInGit, Detail: commit[:12]})
		}
	}
	for _, part := range gitOnlyParts {
		if name := path.Join(workFolder, ".git", part); found && !behindLink(k.root, name) && exist(k.abs(".git/"+part)) {
			k.result.ignored = append(k.result.ignored, name)
		}
	}
	return err
}

var (
	conflictMarker = regexp.MustCompile(`(?m)^<{7,} `)
	errConflict    = errors.New("it is in the middle of a merge or a rebase, and still has conflict markers")
)

func (k *capture) inConflict(n node) bool {
	if k.staged[n.path].status != 'U' || !n.kind.IsRegular() {
		return false
	}
	text, _ := readSmall(k.root, workFolder, n.path)
	return conflictMarker.MatchString(text)
}

// isWorktree reports whether a folder is a second working tree of the task's own repository.
func (k *capture) isWorktree(dir node) bool {
	if !dir.kind.IsDir() {
		return false
	}
	link, _ := readSmall(k.root, workFolder, dir.path+"/.git")
	return strings.HasPrefix(link, "gitdir: ") && strings.Contains(link, "/.git/worktrees/")
}
