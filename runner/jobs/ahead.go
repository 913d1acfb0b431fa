package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync/atomic"

	"sluice/runner/repo"
	"sluice/workflow"
	"sluice/workflow/job"
)

// ahead is how far a step that began ahead of a gate may go.
type ahead struct {
	spent   workflow.Cost // by its run's work ahead so far
	adopted atomic.Bool   // it has become the task's own
	outside atomic.Bool   // it has asked for something outside its sandbox
}

// confined reports whether the work must still have no effect outside, and ask nobody.
func (a *ahead) confined() bool { return a != nil && !a.adopted.Load() }

// mayLeave is asked before a program reaches a host. Work ahead ends there, since it would go on differently without.
func (e *execution) mayLeave() bool {
	if !e.ahead.confined() {
		return true
	}
	if !e.ahead.outside.Swap(true) {
		e.logf("This step needs something outside the sandbox, so it is dropped. It runs when the task starts.")
	}
	e.stop(errStopped)
	return false
}

func (a *attempt) prepareAhead(ctx context.Context, request job.PrepareAhead) (job.Outcome, error) {
	prepared := job.PreparedAhead{Result: request.Result()}
	if err := a.loadCommits(ctx, request.Bundles...); err != nil {
		return nil, err
	}
	baseline, clash, err := a.joinUpstream(ctx, request.Onto, request.Pieces, request.Message)
	if err != nil || clash != nil {
		return prepared, err
	}
	prepared.Baseline, prepared.Bundle = baseline, a.newBlob()
	return prepared, a.storeCommit(ctx, prepared.Bundle, baseline, request.Start, request.Start)
}

// workAhead is [attempt.work] with a bundle in place of the push. It gives up its worker as it would at a shutdown.
func (a *attempt) workAhead(serving context.Context, request job.WorkAhead) (job.Outcome, error) {
	if a.Settings.Sandbox.Off { // nothing would keep it from having an effect
		return job.WorkedAhead{Worked: job.Worked{Result: request.Result()}, Outside: true}, nil
	}
	ctx, cancel := outlasting(serving)
	defer cancel()
	a.ahead = &ahead{spent: request.Spent}
	r, end := a.startRound(ctx, request.Work, fmt.Sprint(", ahead of the gate in job ", request.Job))
	defer end()
	defer a.queued.WhenWanted(func() { r.stop(errStopped) })()
	if err := a.loadCommits(ctx, request.Bundles...); err != nil {
		return nil, err
	}
	if err := r.do(ctx, serving); err != nil {
		return nil, err
	}
	done := job.WorkedAhead{Worked: r.worked, Outside: a.ahead.outside.Load()}
	if done.Outside {
		return done, nil
	}
	if done.Captured {
		var err error
		if done.Worked, err = r.leaving(ctx, r.draft); err != nil {
			return nil, err
		}
		done.Committed = r.draft != r.base
	}
	if done.Failure != nil {
		done.Failure.Monthly = false // it had only half of that budget
	}
	done.Bundle = a.newBlob()
	return done, a.onceThereIsSpace(ctx, func() error {
		return a.storeCommit(ctx, done.Bundle, r.draft, r.Environment.Start, r.Environment.Start)
	})
}

// adopt makes the round's work of a step that was done ahead. Commits get other ids when they are pushed, so it goes by
// files: a step is adopted only on the very files that it was done on.
func (a *attempt) adopt(ctx context.Context, request job.Adopt) (job.Outcome, error) {
	done, stale := request.Done, job.Worked{Result: request.Result(), Stale: true}
	if err := a.loadCommits(ctx, done.Bundle); errors.Is(err, fs.ErrNotExist) {
		return stale, nil
	} else if err != nil {
		return nil, err
	}
	r, end := a.startRound(ctx, request.Work, fmt.Sprint(", done ahead in job ", done.Job))
	defer end()
	if _, err := r.findStart(ctx); err != nil {
		return nil, err
	}
	if differs, err := r.differ(ctx, r.draft, done.From); err != nil {
		return nil, err
	} else if differs {
		r.logf("The task has other files than that step had, so the step is done again.")
		return stale, nil
	}
	r.worked = done.Worked
	r.worked.Result, r.worked.From, r.worked.Committed = job.Result{Ticket: r.Ticket, Failure: done.Failure}, r.head, false
	r.Message.Text = cmp.Or(done.Account.Description.Message, r.Message.Text)
	if done.Committed {
		var err error
		if r.draft, err = r.commit(ctx, repo.TreeOf(done.Head), r.Message, r.base); err != nil {
			return nil, err
		}
	}
	return r.deliver(ctx)
}
