package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"sluice/queue"
	"sluice/runner/repo"
	"sluice/workflow"
)

// drainTime is how long a step has at shutdown to keep its work, within the queue's own grace.
const drainTime = 18 * time.Second

// round is one step of a task, from its branch's tip to its push.
type round struct {
	*shift
	workflow.Work
	worked workflow.Worked

	tip   workflow.Commit // of the branch on GitHub; empty if it has been deleted
	head  workflow.Commit // the last tip that was seen
	base  workflow.Commit // what the work is a change to
	draft workflow.Commit // the work so far, as a child of base; base itself if there is none
	// folded is draft in the place of the commit that it replaces. It is made once: a push that
	// got through without a reply must be repeated with the same commit.
	folded workflow.Commit
	leaks  bool // draft holds one of the server's secrets
}

// work takes a shutdown as it does /stop: the step ends, and what it has done is pushed.
func (j *job) work(serving context.Context, e workflow.Work) (workflow.Event, error) {
	ctx, cancel := outlasting(serving)
	defer cancel()
	title := "Stage " + e.Stage
	switch {
	case e.Turn == nil:
	case e.Turn.Role == workflow.Doer:
		title += fmt.Sprintf(" (%s)", e.Turn.Agent.Name)
	default:
		title += fmt.Sprintf(" (%s, %s)", e.Turn.Agent.Name, e.Turn.Role)
	}
	s, end := j.startShift(ctx, e.Ticket, e.Site, title)
	defer end()
	defer context.AfterFunc(serving, func() { s.stop(errStopped) })()
	r := &round{shift: s, Work: e, head: e.Head, worked: workflow.Worked{Ticket: e.Ticket}}
	if err := r.findStart(ctx); err != nil {
		return nil, err
	}
	checkout, hold, err := s.workspace(ctx, r.draft, e.Branch)
	if err != nil {
		return nil, err
	} else if checkout == nil {
		r.worked.Failure, r.worked.Interrupted, r.worked.Cost = hold, s.stopped(), s.takeLost()
		return r.worked, nil
	}
	defer checkout.Release()
	if err := r.run(ctx, checkout); err != nil {
		return nil, err
	}
	r.worked.From, r.worked.Interrupted = r.head, s.stopped()
	if e.Turn != nil && e.Turn.Role == workflow.Lead {
		return r.worked, nil
	}
	if err := r.capture(ctx, checkout); err != nil {
		if ctx.Err() != nil {
			return nil, err
		}
		r.worked.Failure = unavailable(err) // running the agent again would not mend it
		return r.worked, nil
	}
	return r.persevere(ctx)
}

// outlasting returns a context that goes on for a while after the server has begun to shut down,
// but not after the job has become another worker's.
func outlasting(ctx context.Context) (context.Context, context.CancelFunc) {
	lasting, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		if !errors.Is(context.Cause(ctx), queue.ErrFenced) {
			select {
			case <-time.After(drainTime):
			case <-lasting.Done():
			}
		}
		cancel(context.Cause(ctx))
	})
	return lasting, func() {
		stop()
		cancel(nil)
	}
}

// look finds where the branch is now.
func (r *round) look(ctx context.Context) error {
	tip, err := r.shift.tip(ctx, r.Branch)
	if err == nil {
		r.tip, r.head = tip, cmp.Or(tip, r.head)
	}
	return err
}

// findStart picks up from the branch as it is now, or from work that GitHub refused earlier.
func (r *round) findStart(ctx context.Context) error {
	if r.mirror.JustPushed(r.Branch, r.head) {
		r.tip = r.head
	} else if err := r.look(ctx); err != nil {
		return err
	}
	r.base, r.draft = r.head, r.head
	if err := r.mirror.Need(ctx, r.Site.Start, r.Baseline, r.base); err != nil || r.Unpushed == nil {
		return err
	}
	bundle, err := r.Blobs.Read(ctx, r.Unpushed.Bundle)
	if err != nil {
		return err
	}
	defer bundle.Close()
	if err := r.mirror.Unbundle(ctx, bundle); err != nil {
		return err
	}
	parents, err := r.mirror.Parents(ctx, r.Unpushed.Commit)
	if err == nil {
		r.base, r.draft = parents[0], r.Unpushed.Commit
	}
	return err
}

func (r *round) run(ctx context.Context, checkout *repo.Checkout) (err error) {
	if r.Turn != nil {
		r.worked, err = r.turn(ctx, checkout, *r.Turn)
		return err
	}
	began := time.Now()
	ran, err := r.shell(r.spec(checkout), "The command", r.Command, feedbackVariable(r.Feedback))
	r.worked.Output, r.worked.Failure, r.worked.RefusedHosts = ran.output, ran.failure, ran.refusedHosts
	r.worked.Cost.Time = time.Since(began)
	return cmp.Or(err, ctx.Err())
}

// capture makes a commit of the files, whatever the task itself committed.
func (r *round) capture(ctx context.Context, checkout *repo.Checkout) error {
	tree, err := checkout.Capture(ctx)
	if err != nil {
		return err
	}
	same, err := r.mirror.SameTree(ctx, tree, repo.TreeOf(r.draft))
	r.worked.Changed = !same
	if same && r.Turn != nil {
		r.logf("No file was changed.")
	}
	finished := r.worked.Failure == nil && !r.worked.Interrupted && r.worked.Form == nil && !r.worked.Released
	if err == nil && (!same || r.AlwaysCommit && finished) {
		r.draft, err = r.commit(ctx, tree, r.Message, r.base)
	}
	if err == nil && r.draft != r.base {
		r.leaks, err = r.mirror.Contains(ctx, r.base, r.draft, r.Secrets)
	}
	return err
}
