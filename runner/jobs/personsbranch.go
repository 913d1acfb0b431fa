package jobs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/runner/repo"
	"sluice/textutil"
	"sluice/workflow"
	"sluice/workflow/job"
)

// namedConflicts is how many files a reply names.
const namedConflicts = 5

// addition is the work of putting one commit on top of a person's branch.
type addition struct {
	*attempt
	job.Append
	tip      workflow.Commit // of the person's branch
	appended job.Appended
}

// appendCommit only ever fast-forwards the person's branch from the tip that it has read. If they push meanwhile, the
// push fails and the job runs again.
func (a *attempt) appendCommit(ctx context.Context, request job.Append) (job.Outcome, error) {
	add := &addition{attempt: a, Append: request, appended: job.Appended{Result: request.Result()}}
	tips, err := a.mirror.Fetch(ctx, lists.Without([]string{request.Branch, request.Source}, "")...)
	if err != nil {
		return nil, err
	}
	add.tip = tips[request.Branch]
	if err := add.makeCommit(ctx); err != nil {
		return nil, err
	}
	var updates []repo.Update
	if add.appended.Commit != "" {
		updates = []repo.Update{{Branch: request.Branch, Old: add.tip, New: add.appended.Commit}}
	}
	kept := cmp.Or(tips[request.Source], request.To) // somebody may have pushed there since the decision
	if request.To != "" && (add.appended.Obstacle != "" || kept != request.To) {
		snapshot, err := a.snapshot(ctx, request.Snapshot, kept)
		if err != nil {
			return nil, err
		}
		add.appended.Snapshot, updates = &workflow.Snapshot{Branch: request.Snapshot, Commit: kept}, append(updates, snapshot)
	}
	if outcome, err := a.pushAndDelete(ctx, add.appended, request.Source, tips[request.Source], updates...); !deletionBarred(err) {
		return outcome, err
	}
	return a.push(ctx, add.appended, updates...)
}

// makeCommit sets the commit to add, or the obstacle, or neither if the branch has the change already.
func (add *addition) makeCommit(ctx context.Context) (err error) {
	if _, add.appended.Obstacle, err = add.pullToAddTo(ctx, add.Pull); err != nil || add.appended.Obstacle != "" {
		return err
	} else if add.tip == "" {
		add.appended.Obstacle = fmt.Sprintf("`%s` has been deleted.", add.Branch)
		return nil
	}
	to, err := add.wanted(ctx)
	if err != nil {
		return err
	}
	merged, err := add.mirror.Replay(ctx, add.From, add.tip, to)
	if err != nil {
		return err
	} else if len(merged.Conflicts) > 0 {
		add.appended.Obstacle = fmt.Sprintf("It conflicts with what has been pushed to `%s` since, in %s.",
			add.Branch, strings.Join(lists.Map(lists.First(merged.Conflicts, namedConflicts), textutil.Ticked), ", "))
		return nil
	}
	parents, err := add.parents(ctx)
	if err != nil {
		return err
	}
	if same, err := add.mirror.SameTree(ctx, merged.Tree, repo.TreeOf(add.tip)); err != nil || same && len(parents) == 1 {
		return err
	}
	text, err := add.text(ctx)
	if err != nil {
		return err
	}
	commit, err := add.remake(ctx, merged.Tree, text, parents...)
	if err != nil {
		return err
	}
	return add.unlessCIWaits(ctx, commit)
}

// wanted returns the commit whose files the change ends in.
func (add *addition) wanted(ctx context.Context) (workflow.Commit, error) {
	if err := add.mirror.Need(ctx, lists.Without([]workflow.Commit{add.From, add.To, add.Merges}, "")...); err != nil || add.To != "" {
		return add.To, err
	}
	parents, err := add.mirror.Parents(ctx, add.From)
	if err != nil {
		return "", err
	}
	return parents[0], nil
}

func (add *addition) parents(ctx context.Context) ([]workflow.Commit, error) {
	if lacks, err := add.lacks(ctx, add.tip, add.Merges); err != nil || !lacks {
		return []workflow.Commit{add.tip}, err
	}
	return []workflow.Commit{add.tip, add.Merges}, nil
}

// text is the commit's message. It credits the people who have pushed to Sluice's branch.
func (add *addition) text(ctx context.Context) (string, error) {
	text := add.commitText(add.Message)
	if add.To == "" {
		return text, nil
	}
	commits, err := add.mirror.Log(ctx, add.To, lists.Without([]workflow.Commit{add.From, add.Merges}, "")...)
	for _, c := range slices.DeleteFunc(commits, add.made) {
		if credit := coAuthor(c); !strings.Contains(text, credit) {
			text += credit
		}
	}
	return text, err
}

// unlessCIWaits takes the commit, unless the person's pushes have meanwhile given CI something to lose.
func (add *addition) unlessCIWaits(ctx context.Context, commit workflow.Commit) (err error) {
	var wait *workflow.CIWait
	if add.tip != add.From {
		wait, err = add.ciWait(ctx, add.CI, add.tip, commit)
	}
	if wait == nil {
		add.appended.Commit = commit
	} else {
		add.appended.Obstacle = "CI would run on it before a person has seen it, and " + wait.Risks[0].Cause(textutil.Ticked) + "."
	}
	return err
}

// pushAndDelete is [attempt.push], and also deletes one of Sluice's branches unless it has no tip.
func (a *attempt) pushAndDelete(
	ctx context.Context, outcome job.Outcome, branch string, tip workflow.Commit, updates ...repo.Update,
) (job.Outcome, error) {
	if tip != "" {
		updates = append(slices.Clone(updates), repo.Update{Branch: branch, Old: tip})
	}
	return a.push(ctx, outcome, updates...)
}

func deletionBarred(err error) bool {
	_, barred := barredDeletions(err)
	return barred
}
