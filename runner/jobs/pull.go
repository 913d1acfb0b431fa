package jobs

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"sluice/gh"
	"sluice/queue"
	"sluice/runner/store"
	"sluice/workflow/job"
)

// diffInBrief is how many bytes of a pull request's diff an agent is shown. It can ask git for the rest.
const diffInBrief = 40 << 10

func (a *attempt) readPull(ctx context.Context, request job.ReadPull) (job.Outcome, error) {
	read := job.PullRead{Result: request.Result()}
	pull, barred, err := a.pullToAddTo(ctx, request.Pull)
	if request.OnlyReads && err == nil {
		barred = pull.Barred()
	}
	if read.Barred = barred; err != nil || barred != "" {
		return read, err
	}
	tips, err := a.mirror.Fetch(ctx, pull.Head.Branch, pull.Base.Branch)
	if err != nil {
		return nil, err
	}
	head, target := tips[pull.Head.Branch], tips[pull.Base.Branch]
	if head != "" && target != "" {
		read.Start, err = a.mirror.MergeBase(ctx, head, target)
	}
	if read.Start == "" {
		read.Barred = fmt.Sprintf("`%s` or `%s` has been deleted, or the two have no commit in common.", pull.Head.Branch, pull.Base.Branch)
		return read, err
	}
	read.Head, read.Target, read.Behind = head, pull.Base.Branch, read.Start != target
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		found, err := a.GitHub.Repo(a.home.Repo).Rules(ctx, read.Target, request.Branches)
		read.Rules = found.Rules()
		return err
	})
	group.Go(func() (err error) {
		read.Image, err = a.pinImage(ctx, request.Image, target)
		return err
	})
	if request.Brief {
		group.Go(func() (err error) {
			read.Brief.Failures, err = a.failuresOf(ctx, head, nil)
			return err
		})
		group.Go(func() error {
			diff := queue.NewHeadTail(diffInBrief, 0)
			err := a.mirror.WritePatch(ctx, read.Start, head, diff)
			read.Brief.Diff = a.Secrets.redactText(diff.String())
			return err
		})
	}
	err = group.Wait()
	return read, err
}

// pullToAddTo reads a person's pull request, and says why Sluice may not push to its branch now, if it may not.
func (a *attempt) pullToAddTo(ctx context.Context, number int) (_ gh.Pull, barred string, err error) {
	client := a.GitHub.Repo(a.home.Repo)
	pull, err := client.Pull(ctx, number)
	if barred = pull.Barred(); err != nil || barred != "" {
		return pull, barred, err
	}
	branch := pull.Head.Branch
	if protected, err := client.Protected(ctx, branch); err != nil || protected {
		return pull, fmt.Sprintf("`%s` is protected by a rule or a ruleset, and Sluice never pushes to such a branch.", branch), err
	}
	watches, err := store.ReadWatches(ctx, a.Queue, a.home.Repo.ID)
	if at := slices.IndexFunc(watches, func(w store.Watch) bool { return w.Target == branch }); at >= 0 {
		barred = fmt.Sprintf("The workflow of #%d delivers to `%s`, and Sluice never pushes to such a branch.", watches[at].Issue, branch)
	} else if at := slices.IndexFunc(watches, func(w store.Watch) bool { return slices.Contains(w.Branches, branch) }); at >= 0 {
		barred = fmt.Sprintf("`%s` belongs to the workflow of #%d. Ask for changes there.", branch, watches[at].Issue)
	}
	return pull, barred, err
}
