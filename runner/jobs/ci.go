package jobs

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/runner/repo"
	"sluice/textutil"
	"sluice/workflow"
	"sluice/workflow/actions"
	"sluice/workflow/job"
)

// mostRisks is how many reasons for CI's wait are stored and shown.
const mostRisks = 3

// ciWait says why CI must not run on a commit's code in the guarded pull requests, or returns nil. since is where that
// code began. The caller makes the commit with the marker, and adds it.
func (a *attempt) ciWait(ctx context.Context, guard job.CIGuard, since, commit workflow.Commit) (*workflow.CIWait, error) {
	if len(guard) == 0 {
		return nil, nil
	}
	files, err := a.mirror.ReadFolder(ctx, commit, workflowsFolder)
	if err != nil {
		return nil, err
	}
	var risks []actions.Risk
	own, changed := actions.Read(files), maps.Clone(files)
	for _, pull := range guard {
		ofBase, err := a.workflowsOfBase(ctx, pull)
		if err != nil {
			return nil, err
		}
		risks = slices.Concat(risks, own.Risks(pull.Head, pull.Base), actions.Read(ofBase).Risks(pull.Head, pull.Base))
		dropEqual(changed, ofBase)
	}
	if len(changed) > 0 {
		before, err := a.mirror.ReadFolder(ctx, since, workflowsFolder)
		if err != nil {
			return nil, err
		}
		dropEqual(changed, before)
	}
	for _, path := range slices.Sorted(maps.Keys(changed)) {
		risks = slices.Insert(risks, 0, actions.Risk{File: path, Kind: actions.ChangedWorkflow})
	}
	if len(risks) == 0 {
		return nil, nil
	} else if a.rules.Own.AppendOnly && guard[0].Head == a.integration {
		return nil, cannotWait{risks[0]}
	}
	return &workflow.CIWait{Risks: lists.First(lists.Union(nil, risks...), mostRisks), Unstopped: lists.First(own.Unstoppable(), mostRisks)}, nil
}

func dropEqual(files, others actions.Files) {
	maps.DeleteFunc(files, func(path string, content []byte) bool { return bytes.Equal(content, others[path]) })
}

// workflowsOfBase reads the workflow files that a pull request gets from its base as that is now. A task's own base
// branch has none that its work lacks.
func (a *attempt) workflowsOfBase(ctx context.Context, pull job.Pull) (actions.Files, error) {
	if pull.Fixed {
		return nil, nil
	}
	tip, err := a.tip(ctx, pull.Base)
	if err != nil || tip == "" {
		return nil, err
	}
	return a.mirror.ReadFolder(ctx, tip, workflowsFolder)
}

// cannotWait is the error for work that needs a skip marker on a delivery from which none could be taken off again.
type cannotWait struct{ actions.Risk }

func (e cannotWait) Error() string {
	return "CI would run on this work before a person has seen it, and " + e.Cause(textutil.Ticked) +
		". It can't be made to wait, since a rule allows no force-push to this run's branches."
}

// guarded returns the head to push for a commit: the commit itself or, if CI has to wait, an empty child with a skip marker.
func (a *attempt) guarded(
	ctx context.Context, guard job.CIGuard, since, commit workflow.Commit, m job.Message,
) (workflow.Commit, *workflow.CIWait, error) {
	wait, err := a.ciWait(ctx, guard, since, commit)
	if wait == nil {
		return commit, nil, err
	}
	m.Text = "Wait for a person to start CI"
	wait.Commit, err = a.commit(ctx, repo.TreeOf(commit), skipping(m), commit)
	return wait.Commit, wait, err
}

// withoutCI returns the head to push for a commit that is no new work. If that would start workflows, it is an empty
// child with a skip marker.
func (a *attempt) withoutCI(ctx context.Context, commit workflow.Commit, m job.Message) (workflow.Commit, error) {
	files, err := a.mirror.ReadFolder(ctx, commit, workflowsFolder)
	if err != nil || len(files) == 0 {
		return commit, err
	}
	return a.commit(ctx, repo.TreeOf(commit), skipping(m), commit)
}

// snapshot returns the update that keeps a commit on a branch of its own.
func (a *attempt) snapshot(ctx context.Context, branch string, commit workflow.Commit) (repo.Update, error) {
	head, err := a.withoutCI(ctx, commit, job.Message{Text: "Keep a snapshot"})
	return repo.Update{Branch: branch, New: head}, err
}

func skipping(m job.Message) job.Message {
	m.SkipsCI = true
	return m
}

// withoutMarker returns the message of one of Sluice's commits without its skip marker.
func withoutMarker(message string) string {
	return strings.Replace(message, "\n\n"+skipLine, "\n\n", 1)
}

func (a *attempt) releaseCI(ctx context.Context, request job.ReleaseCI) (job.Outcome, error) {
	released := job.CIReleased{Result: request.Result()}
	if err := a.mirror.Need(ctx, request.Head); err != nil {
		return nil, err
	}
	marked, err := a.mirror.Show(ctx, request.Head)
	if err != nil {
		return nil, err
	}
	if released.Head, err = a.remake(ctx, marked.Tree, withoutMarker(marked.Message), marked.Parents...); err != nil {
		return nil, err
	}
	outcome, err := a.push(ctx, released, repo.Update{Branch: request.Branch, Old: request.Head, New: released.Head})
	if errors.Is(err, repo.ErrStale) { // whoever has pushed has started CI
		return job.CIReleased{Result: request.Result()}, nil
	}
	return outcome, err
}

// remake makes a commit of Sluice's from a message that is already written.
func (a *attempt) remake(ctx context.Context, tree repo.Tree, message string, parents ...workflow.Commit) (workflow.Commit, error) {
	return a.mirror.Commit(ctx, repo.NewCommit{Tree: tree, Parents: parents, Message: message, Author: a.author, At: a.GitHub.Now()})
}
