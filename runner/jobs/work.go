package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"sluice/runner/repo"
	"sluice/runner/store"
	"sluice/workflow"
)

// round is one step of a task, from its branch's tip to its push.
type round struct {
	*shift
	workflow.Work
	worked workflow.Worked

	tip   workflow.Commit // of the branch on GitHub; empty if it has been deleted
	base  workflow.Commit // what the work is a change to
	draft workflow.Commit // the work so far, as a child of base; base itself if there is none
	// folded is draft in the place of the commit that it replaces. It is made once: a push that
	// got through without a reply must be repeated with the same commit.
	folded workflow.Commit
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
	r := &round{shift: s, Work: e, worked: workflow.Worked{Ticket: e.Ticket}}
	if err := r.findStart(ctx); err != nil {
		return nil, err
	}
	checkout, hold, err := s.workspace(ctx, r.draft, e.Branch)
	if checkout == nil && err == nil {
		r.worked.Failure, r.worked.Interrupted = hold, s.stopped()
		return r.worked, nil
	} else if err != nil {
		return nil, err
	}
	defer checkout.Release()
	if err := r.run(ctx, checkout); err != nil {
		return nil, err
	}
	r.worked.From, r.worked.Interrupted = cmp.Or(r.tip, r.Head), s.stopped()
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

// findStart picks up from the branch as it is now, or from work that GitHub refused earlier.
func (r *round) findStart(ctx context.Context) (err error) {
	if r.mirror.JustPushed(r.Branch, r.Head) {
		r.tip = r.Head
	} else if r.tip, err = r.shift.tip(ctx, r.Branch); err != nil {
		return err
	}
	r.base = cmp.Or(r.tip, r.Head)
	r.draft = r.base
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
	return err
}

// publish puts the work on top of the branch as one commit. A person may push at any moment,
// so it never overwrites a tip that it has not seen.
func (r *round) publish(ctx context.Context) (outcome workflow.Event, err error) {
	for {
		if outcome, err = r.publishOnTip(ctx); !errors.Is(err, repo.ErrStale) {
			return outcome, err
		}
		seen := r.tip
		if r.tip, err = r.shift.tip(ctx, r.Branch); err != nil {
			return nil, err
		} else if r.tip == seen {
			return nil, repo.ErrStale
		}
	}
}

func (r *round) publishOnTip(ctx context.Context) (workflow.Event, error) {
	tip := cmp.Or(r.tip, r.Head)
	if r.draft == r.base { // there is no push to tell whether a person has moved the branch
		now, err := r.shift.tip(ctx, r.Branch)
		if err != nil {
			return nil, err
		}
		return r.leaving(ctx, cmp.Or(now, tip), cmp.Or(now, tip))
	}
	if leaks, err := r.mirror.Contains(ctx, r.base, r.draft, r.Secrets); err != nil {
		return nil, err
	} else if leaks {
		return r.keep(ctx, tip, store.WithheldName, &workflow.Hold{Reason: workflow.PushRefused,
			Cause: "The work holds one of this server's secrets, so it was not pushed and cannot be downloaded. Have the agent take that out."})
	}
	if err := r.rebase(ctx, tip); err != nil {
		return nil, err
	}
	if r.base != tip {
		return r.setAside(ctx, tip)
	}
	if tip == r.Replace && r.folded == "" {
		parents, err := r.mirror.Parents(ctx, tip)
		if err != nil {
			return nil, err
		}
		if r.folded, err = r.commit(ctx, repo.TreeOf(r.draft), r.Message, parents...); err != nil {
			return nil, err
		}
	}
	head := cmp.Or(r.folded, r.draft)
	worked, err := r.leaving(ctx, tip, head)
	if err != nil {
		return nil, err
	}
	worked.Committed = true
	outcome, err := r.push(ctx, worked, repo.Update{Branch: r.Branch, Old: r.tip, New: head})
	if hold := refusal(err); hold != nil {
		return r.keep(ctx, tip, store.BundleName, hold)
	}
	return outcome, err
}

// leaving describes the round as one that takes the branch from tip to head.
func (r *round) leaving(ctx context.Context, tip, head workflow.Commit) (worked workflow.Worked, err error) {
	worked, since := r.worked, r.Baseline
	worked.Head = head
	if r.Shared {
		since = tip
	}
	if worked.Changes, err = r.mirror.Changes(ctx, since, head); err != nil {
		return worked, err
	}
	worked.Delivers, err = r.differ(ctx, r.Site.Start, head)
	return worked, err
}

// rebase moves the work onto what a person has pushed meanwhile. If the two clash and no agent
// can resolve that, the work stays where it is and the round gets its hold.
func (r *round) rebase(ctx context.Context, tip workflow.Commit) error {
	if tip == r.base || r.worked.Snapshot != nil {
		return nil
	}
	merged, err := r.mirror.Replay(ctx, r.base, tip, r.draft)
	if err != nil {
		return err
	}
	resolved, err := r.settle(ctx, merged, tip, r.draft, r.Resolver, r.Branch)
	r.worked.Cost = r.worked.Cost.Plus(resolved.cost)
	if err != nil {
		return err
	}
	if resolved.tree == "" {
		r.worked.Snapshot = &workflow.Snapshot{Branch: r.Snapshot, Commit: r.draft}
		r.worked.Failure = conflictHold("This round's work conflicts with what was pushed to the branch meanwhile. "+resolved.why,
			r.Branch, r.draft, merged.Conflicts)
		return nil
	}
	draft, err := r.commit(ctx, resolved.tree, r.Message, tip)
	if err == nil {
		r.base, r.draft, r.folded = tip, draft, ""
	}
	return err
}

// setAside saves work that cannot go on the branch as a snapshot.
func (r *round) setAside(ctx context.Context, tip workflow.Commit) (workflow.Event, error) {
	worked, err := r.leaving(ctx, tip, tip)
	if err != nil {
		return nil, err
	}
	outcome, err := r.push(ctx, worked, repo.Update{Branch: r.Snapshot, New: r.draft})
	if hold := refusal(err); hold != nil {
		return r.keep(ctx, tip, store.BundleName, hold)
	}
	return outcome, err
}

// keep stores work that cannot be pushed, so that the next round starts from it. The bundle builds
// on the run's start, because the baseline's branch is deleted when the run ends.
func (r *round) keep(ctx context.Context, tip workflow.Commit, name func(int64, workflow.Commit) string, hold *workflow.Hold) (workflow.Event, error) {
	kept := &workflow.Kept{Commit: r.draft, Bundle: name(r.home.Repo.ID, r.draft)}
	if err := r.store(ctx, kept.Bundle, func(w io.Writer) error { return r.mirror.Bundle(ctx, w, r.draft, r.Site.Start) }); err != nil {
		return nil, err
	}
	worked, err := r.leaving(ctx, tip, tip)
	if err != nil {
		return nil, err
	}
	r.logf("%s\n%s", hold.Cause, hold.Output)
	worked.Failure, worked.Unpushed, worked.Snapshot = hold, kept, nil
	return worked, nil
}
