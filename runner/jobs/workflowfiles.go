package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/runner/repo"
	"sluice/workflow"
	"sluice/workflow/job"
)

// An App without the `workflows` permission may give a branch only workflow files that another branch has.
// GitHub can be stricter still with a new branch, and demand those of the default branch. So it refuses work
// that changes no workflow, as soon as the default branch has changed one.

const workflowsFolder = ".github/workflows/"

func refusedForWorkflows(err error) bool {
	refused, ok := errors.AsType[*repo.Refused](err)
	return ok && strings.Contains(refused.Reason, "`workflows` permission")
}

// failedForGood reports whether a push would fail in the same way if it were repeated.
func failedForGood(err error) bool {
	_, refused := errors.AsType[*repo.Refused](err)
	return refused || errors.Is(err, repo.ErrStale) || errors.Is(err, repo.ErrNoRef)
}

// send makes the updates, all or none. If GitHub refuses their new branches for their workflow files, it
// creates those as stubs, on top of the default branch, and then makes the updates from there.
func (a *attempt) send(ctx context.Context, updates []repo.Update) error {
	failure := a.mirror.Push(ctx, updates...)
	created := lists.Keep(updates, func(u repo.Update) bool { return u.Old == "" && u.New != "" })
	own := a.rules.Own
	barsStubs := own.Signed || own.AppendOnly || len(own.Messages) > 0 // [attempt.keepingUp] is the way then
	if len(created) == 0 || !failedForGood(failure) || barsStubs {
		return failure
	}
	stubs, err := a.stubsFor(ctx, lists.Map(created, func(u repo.Update) string { return u.Branch }), refusedForWorkflows(failure))
	if err != nil || len(stubs) == 0 {
		return cmp.Or(err, failure)
	}
	var removals []repo.Update
	updates = slices.Clone(updates)
	for n, u := range updates {
		if stub := stubs[u.Branch]; stub != "" {
			updates[n].Old, removals = stub, append(removals, repo.Update{Branch: u.Branch, Old: stub})
		}
	}
	if failure = a.mirror.Push(ctx, updates...); failedForGood(failure) {
		if err := a.mirror.Push(ctx, removals...); err != nil && !failedForGood(err) {
			return err
		}
	}
	return failure
}

// stubsFor returns the stubs that an earlier try has left on the branches. With create, it makes those that are missing.
func (a *attempt) stubsFor(ctx context.Context, branches []string, create bool) (map[string]workflow.Commit, error) {
	defaultBranch := a.home.Repo.DefaultBranch
	tips, err := a.mirror.Fetch(ctx, append(branches, defaultBranch)...)
	if err != nil {
		return nil, err
	}
	stubs := map[string]workflow.Commit{}
	var missing []repo.Update
	for _, branch := range branches {
		if tip := tips[branch]; tip != "" {
			if is, err := a.isStub(ctx, tip); err != nil {
				return nil, err
			} else if is {
				stubs[branch] = tip
			}
		} else if create && tips[defaultBranch] != "" {
			if stubs[branch], err = a.stubOn(ctx, tips[defaultBranch]); err != nil {
				return nil, err
			}
			missing = append(missing, repo.Update{Branch: branch, New: stubs[branch]})
		}
	}
	if err = a.mirror.Push(ctx, missing...); refusedForWorkflows(err) {
		return nil, fmt.Errorf("%s has changed its workflow files again", defaultBranch)
	}
	return stubs, err
}

// stubOn makes an empty commit that depends on nothing but its parent, so that any replica knows it again.
func (a *attempt) stubOn(ctx context.Context, parent workflow.Commit) (workflow.Commit, error) {
	return a.mirror.Commit(ctx, repo.NewCommit{
		Tree: repo.TreeOf(parent), Parents: []workflow.Commit{parent}, Message: "Create the branch [skip ci]", Author: a.author,
	})
}

func (a *attempt) isStub(ctx context.Context, commit workflow.Commit) (bool, error) {
	parents, err := a.mirror.Parents(ctx, commit)
	if err != nil || len(parents) != 1 {
		return false, err
	}
	stub, err := a.stubOn(ctx, parents[0])
	return stub == commit, err
}

// adaptation returns the commit to put on a branch in place of the given one.
type adaptation func(workflow.Commit) (workflow.Commit, error)

// keepingUp runs a job that starts a branch from an old commit. If no branch has that commit's workflow
// files any more, no push can bring them back, so the job runs again with those of the target branch.
func (a *attempt) keepingUp(ctx context.Context, target string, do func(adaptation) (job.Outcome, error)) (job.Outcome, error) {
	outcome, err := do(func(commit workflow.Commit) (workflow.Commit, error) { return commit, nil })
	if !refusedForWorkflows(err) {
		return outcome, err
	}
	tips, err := a.mirror.Fetch(ctx, target, a.home.Repo.DefaultBranch)
	if err != nil {
		return nil, err
	} else if tips[target] == "" {
		target = a.home.Repo.DefaultBranch
	}
	return do(func(commit workflow.Commit) (workflow.Commit, error) {
		return a.withWorkflowsOf(ctx, commit, target, tips[target])
	})
}

// withWorkflowsOf adds a commit with the workflow files that a branch has changed since the two parted.
// A file that the commit has changed too stays as it is, since that is somebody's work.
func (a *attempt) withWorkflowsOf(ctx context.Context, commit workflow.Commit, branch string, tip workflow.Commit) (workflow.Commit, error) {
	shared, err := a.mirror.MergeBase(ctx, commit, tip)
	if err != nil || shared == "" {
		return commit, err
	}
	theirs, err := a.changedWorkflows(ctx, shared, tip)
	if err != nil {
		return "", err
	}
	own, err := a.changedWorkflows(ctx, shared, commit)
	if theirs = lists.Without(theirs, own...); err != nil || len(theirs) == 0 {
		return commit, err
	}
	tree, err := a.mirror.Overlay(ctx, repo.TreeOf(commit), tip, theirs)
	if err != nil {
		return "", err
	}
	return a.commit(ctx, tree, job.Message{Text: "ci: take the workflow files of " + branch, SignOff: a.signsOff}, commit)
}

func (a *attempt) changedWorkflows(ctx context.Context, from, to workflow.Commit) (paths []string, err error) {
	changes, err := a.mirror.Changes(ctx, from, to)
	for _, change := range changes {
		paths = append(paths, change.Path, change.From)
	}
	return lists.Keep(paths, func(path string) bool { return strings.HasPrefix(path, workflowsFolder) }), err
}
