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
	"sluice/workflow/job"
	"sluice/workflow/prompt"
)

// drainTime is how long a step has at shutdown to keep its work, within the queue's own grace.
const drainTime = 18 * time.Second

// round is one step of a task, from its branch's tip to its push.
type round struct {
	*execution
	job.Work
	worked job.Worked

	tip   workflow.Commit // of the branch on GitHub; empty if it has been deleted
	head  workflow.Commit // the last tip that was seen
	base  workflow.Commit // what the work is a change to
	draft workflow.Commit // the work so far, as a child of base; base itself if there is none
	// result is draft as it is pushed. It is made once: a push that got through
	// without a reply must be repeated with the same commit.
	result workflow.Commit
	leaks  bool // draft holds one of the server's secrets
	// flagged says that GitHub has found a secret in draft, or in the work that it came from.
	flagged bool
}

// work takes a shutdown as it does /stop: the step ends, and what an agent has done is pushed.
func (a *attempt) work(serving context.Context, request job.Work) (job.Outcome, error) {
	ctx, cancel := outlasting(serving)
	defer cancel()
	r, end := a.startRound(ctx, request, "")
	defer end()
	if !r.mirror.JustPushed(r.Branch, r.head) {
		if err := r.readTip(ctx); err != nil {
			return nil, err
		}
	}
	if err := r.do(ctx, serving); err != nil {
		return nil, err
	}
	return r.deliver(ctx)
}

// startRound takes the branch to be where it was last seen. note ends the round's title in the log.
func (a *attempt) startRound(ctx context.Context, request job.Work, note string) (r *round, end func()) {
	title := "Stage " + request.Stage
	switch {
	case request.Turn == nil:
	case request.Turn.Role == workflow.Doer:
		title += fmt.Sprintf(" (%s)", request.Turn.Agent.Name)
	default:
		title += fmt.Sprintf(" (%s, %s)", request.Turn.Agent.Name, request.Turn.Role)
	}
	exec, end := a.startExecution(ctx, request.Ticket, request.Environment, title+note)
	return &round{execution: exec, Work: request, tip: request.Head, head: request.Head, worked: job.Worked{Result: request.Result()}}, end
}

// do runs the step, until serving ends, and leaves its work in draft.
func (r *round) do(ctx, serving context.Context) error {
	defer context.AfterFunc(serving, func() { r.stop(errStopped) })()
	start, err := r.findStart(ctx)
	if err != nil {
		return err
	}
	switch {
	case r.Verifies:
		err = r.verify(ctx, start)
	case r.checks():
		err = r.reviewStage(ctx, start)
	default:
		err = r.step(ctx, start)
	}
	r.worked.From, r.worked.Interrupted = r.head, r.worked.Interrupted || r.stopped()
	r.worked.Cost = r.worked.Cost.Plus(r.takeLost())
	if r.Turn == nil && r.worked.Interrupted && (serving.Err() != nil || r.ahead.confined()) {
		r.worked.Captured = false // the command runs again, so nobody needs its half
	}
	return cmp.Or(err, ctx.Err())
}

// deliver pushes the work, if there is any.
func (r *round) deliver(ctx context.Context) (_ job.Outcome, err error) {
	if !r.worked.Captured {
		return r.worked, nil
	}
	if r.draft != r.base {
		if r.leaks, err = r.mirror.Contains(ctx, r.base, r.draft, r.serverSecrets()); err != nil {
			return nil, err
		}
	}
	return r.publishWithRetries(ctx)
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

func (r *round) at(commit workflow.Commit) source {
	return source{commit: commit, branch: r.Branch, baseline: r.Baseline}
}

// step runs an agent's turn or a command, and makes a commit of what that leaves.
func (r *round) step(ctx context.Context, start workflow.Commit) error {
	w, hold, err := r.workspace(ctx, r.at(start), start)
	if err == nil && hold != nil && r.Turn != nil {
		w, hold, err = r.despiteOwnInputs(ctx, start, hold)
	}
	if w == nil {
		r.worked.Failure = hold
		return err
	}
	defer w.Release()
	if err := r.restoreFiles(ctx, w, r.Files); err != nil {
		return err
	}
	switch err := r.run(ctx, w); {
	case err == nil && w.serviceDown && r.Turn != nil:
		return r.despiteOwnService(ctx, start)
	case err != nil || r.Turn != nil && r.Turn.Role == workflow.Lead || r.Turn == nil && w.overfull:
		return err
	}
	r.worked.Interrupted = r.stopped()
	err = r.onceThereIsSpace(ctx, func() error { return r.keepWork(ctx, w) })
	if err != nil && ctx.Err() == nil && w.Check() == nil {
		r.worked.Failure, r.worked.CutShort, err = unavailable(err), true, nil // running the agent again would not mend it
	}
	return err
}

func (r *round) run(ctx context.Context, w *workspace) (err error) {
	if r.Turn != nil {
		return r.runTurn(ctx, w)
	}
	began := time.Now()
	ran, err := r.shell(w, "The command", r.Command, feedbackVariable(r.Feedback))
	r.take(ran)
	r.worked.Cost.Time = time.Since(began)
	return cmp.Or(err, ctx.Err())
}

// runTurn gives the round the agent's message at once, so that its commit need not be rewritten later.
func (r *round) runTurn(ctx context.Context, w *workspace) error {
	conventions, err := r.mirror.Conventions(ctx, r.Environment.Start)
	if err != nil {
		return err
	}
	turn, named, err := r.withPeoplesCommits(ctx, prompt.WithConventions(*r.Turn, conventions))
	if err != nil {
		return err
	}
	turn.Message = r.Message
	if r.worked, err = r.turn(ctx, w, turn); r.worked.Reached && r.worked.Session.ID != "" {
		r.worked.Session.Named = named
	}
	r.Message.Text = cmp.Or(r.worked.Account.Description.Message, r.Message.Text)
	return err
}

func (r *round) take(ran ran) {
	r.worked.Output, r.worked.Failure, r.worked.RefusedHosts = ran.output, ran.failure, ran.refusedHosts
	r.worked.CutShort = ran.cutShort
}

// keepWork makes a commit of the workspace, and stores the files that a later step needs beside it.
func (r *round) keepWork(ctx context.Context, w *workspace) error {
	how := repo.CaptureOptions{ByAgent: r.Turn != nil}
	if w.overfull { // an agent's edits are worth keeping, and what filled the disk is not
		how.Largest, how.MostNew = 1<<20, 200
	}
	result, err := r.capture(ctx, w, how)
	if err != nil {
		return err
	}
	r.worked.LeftOut = workflow.FirstLeftOut(result.LeftOut)
	for n, l := range r.worked.LeftOut {
		r.worked.LeftOut[n].Path, r.worked.LeftOut[n].Detail = r.Secrets.redactText(l.Path), r.Secrets.redactText(l.Detail)
		r.logf("Not delivered: %q, since %s.", l.Path, l.Why())
	}
	if err := r.commitTree(ctx, result.Tree); err != nil {
		return err
	}
	if !r.worked.Changed && r.Turn != nil {
		r.logf("No file was changed.")
	}
	var files repo.Leftovers
	switch {
	case w.overfull:
	case r.Turn != nil:
		files, err = w.Ignored(result)
	case r.KeepsFiles && r.finished():
		files, err = w.Output(ctx, result)
	}
	if err == nil {
		r.worked.Files, err = r.storeFiles(ctx, files)
	}
	return cmp.Or(w.Check(), err)
}

func (r *round) finished() bool {
	return r.worked.Failure == nil && !r.worked.Interrupted && r.worked.Form == nil && !r.worked.Released
}

// commitTree makes the files the round's work, whatever the task itself committed.
func (r *round) commitTree(ctx context.Context, tree repo.Tree) error {
	same, err := r.mirror.SameTree(ctx, tree, repo.TreeOf(r.draft))
	if err == nil && (!same || r.AlwaysCommit && r.finished()) {
		r.draft, err = r.commit(ctx, tree, r.Message, r.base)
	}
	r.worked.Changed, r.worked.Captured = r.worked.Changed || !same, err == nil
	return err
}

// ownInputs reports whether the task itself has changed setup's inputs.
func (r *round) ownInputs(ctx context.Context, commit workflow.Commit) (bool, error) {
	changed, err := r.mirror.ChangedInputs(ctx, r.Baseline, commit, r.inputs())
	return changed != "", err
}

// despiteOwnInputs lets an agent work on the products of its baseline if its own changes break
// setup, or it could never mend them.
func (r *round) despiteOwnInputs(ctx context.Context, start workflow.Commit, hold *workflow.Hold) (*workspace, *workflow.Hold, error) {
	if own, err := r.ownInputs(ctx, start); err != nil || !own {
		return nil, hold, err
	}
	w, holdBefore, err := r.workspace(ctx, r.at(start), r.Baseline)
	turn := prompt.WithSetupFailure(*r.Turn, hold)
	r.Turn = &turn
	return w, holdBefore, err
}

// blameOwnInputs makes a check's failure of a setup that the task has broken, so that it goes back
// to the agent. A refused host is for a person to open.
func (r *round) blameOwnInputs(ctx context.Context, start workflow.Commit) error {
	hold := r.worked.Failure
	if hold == nil || hold.Reason != workflow.EnvironmentUnavailable || len(hold.Hosts) > 0 {
		return nil
	}
	own, err := r.ownInputs(ctx, start)
	if own {
		hold.Reason = workflow.CheckFailed
	}
	return err
}
