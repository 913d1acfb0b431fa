package jobs

import (
	"cmp"
	"context"
	"strings"
	"time"

	"sluice/lists"
	"sluice/workflow/job"

	"sluice/runner/repo"
	"sluice/workflow"
)

// checked is one run of a check.
type checked struct {
	ran
	tree        repo.Tree // the tracked files as it left them; empty if it changed none, or was cut short
	serviceDown bool
}

// runCheck runs a command on a commit, setup's products and the stored files, and nothing else.
func (e *execution) runCheck(ctx context.Context, at source, files, what, command string, env ...string) (checked, error) {
	w, hold, err := e.workspace(ctx, at, at.commit)
	if w == nil {
		return checked{ran: ran{failure: hold, cutShort: true}}, err
	}
	defer w.Release()
	if err := e.restoreFiles(ctx, w, files); err != nil {
		return checked{}, err
	}
	ran, err := e.shell(w, what, command, env...)
	if err != nil || ran.cutShort || e.stopped() {
		return checked{ran: ran, serviceDown: w.serviceDown}, err
	}
	result, err := e.capture(ctx, w, repo.CaptureOptions{TrackedOnly: true})
	if err != nil {
		return checked{}, err
	}
	if same, err := e.mirror.SameTree(ctx, result.Tree, repo.TreeOf(at.commit)); err != nil || same {
		return checked{ran: ran}, err
	}
	return checked{ran: ran, tree: result.Tree}, nil
}

// check returns why a command does not pass on a commit as it stands. One that was stopped did not fail.
func (e *execution) check(ctx context.Context, commit workflow.Commit, branch, command string) (*workflow.Hold, error) {
	result, err := e.runCheck(ctx, source{commit: commit, branch: branch}, "", "The check", command)
	if err != nil || result.failure != nil || result.tree == "" {
		return result.failure, err
	}
	return e.changesHold(ctx, commit, result, "The check passes only by changing `%s`. Run it, and keep its changes")
}

func (e *execution) changesHold(ctx context.Context, commit workflow.Commit, result checked, cause string) (*workflow.Hold, error) {
	changes, err := e.mirror.Changes(ctx, commit, workflow.Commit(result.tree))
	paths := lists.Map(lists.First(changes, 10), func(change workflow.FileChange) string { return change.Path })
	hold := &workflow.Hold{Reason: workflow.CheckFailed, Cause: sentence(cause, strings.Join(paths, "`, `")), Output: result.output}
	e.logFailure(hold.Cause)
	return hold, err
}

// verify runs a task's `verify`, and then its guards.
func (r *round) verify(ctx context.Context, start workflow.Commit) (err error) {
	began := time.Now()
	if r.Command != "" {
		err = r.verifyOwn(ctx, start)
	} else {
		err = r.commitTree(ctx, repo.TreeOf(start))
	}
	for _, guard := range r.Guards {
		if err == nil && r.worked.Failure == nil && !r.stopped() {
			err = r.guard(ctx, guard)
		}
	}
	r.worked.Cost.Time = time.Since(began)
	return err
}

// verifyOwn commits what the command changes in tracked files, as a formatter does, and then has
// it look at that commit.
func (r *round) verifyOwn(ctx context.Context, start workflow.Commit) error {
	run := func(commit workflow.Commit) (checked, error) {
		result, err := r.runCheck(ctx, r.at(commit), r.Files, "The command", r.Command, feedbackVariable(r.Feedback))
		r.take(result.ran)
		return result, err
	}
	result, err := run(start)
	switch {
	case err != nil:
		return err
	case result.serviceDown:
		return r.blameOwnService(ctx, start)
	case result.cutShort:
		return r.blameOwnInputs(ctx, start)
	case result.tree == "":
		return r.commitTree(ctx, repo.TreeOf(start))
	}
	if err := r.commitTree(ctx, result.tree); err != nil {
		return err
	}
	r.logf("The command changed tracked files, so it runs again on those changes.")
	if result, err = run(r.draft); err == nil && result.failure == nil && result.tree != "" {
		r.worked.Failure, err = r.changesHold(ctx, r.draft, result, "The command changes `%s` each time it runs, so no commit can pass it")
	}
	return err
}

// guard fails the round if it has broken a check. One that was broken before is not its doing.
func (r *round) guard(ctx context.Context, command string) error {
	broken, err := r.check(ctx, r.draft, r.Branch, command)
	if err != nil || broken == nil || broken.Reason == workflow.EnvironmentUnavailable {
		r.worked.Failure = broken
		return err
	}
	r.logf("That check runs again, on the commit where this task started.")
	before, err := r.check(ctx, r.Baseline, r.Branch, command)
	switch {
	case err != nil || r.stopped():
	case before == nil:
		broken.Cause = "An accepted task's `verify` passed where this task started, and no longer does. " + broken.Cause
		broken.Output = "$ " + command + "\n" + broken.Output
		r.worked.Failure = broken
	case before.Reason == workflow.EnvironmentUnavailable:
		r.worked.Failure = before
	}
	return err
}

// verify runs the workflow's `verify` on the merged result, unless those very files have passed it.
func (a *attempt) verify(ctx context.Context, request job.Verify) (job.Outcome, error) {
	verified := job.Verified{Result: request.Result()}
	if err := a.mirror.Need(ctx, request.Commit); err != nil {
		return nil, err
	}
	if request.Passed != "" {
		// A commit that was discarded may be gone, and then the command runs.
		if same, err := a.likeAny(ctx, request.Commit, []workflow.Commit{request.Passed}); err == nil && same {
			return verified, nil
		}
	}
	exec, end := a.startExecution(ctx, request.Ticket, request.Environment, "Verify the merged result")
	defer end()
	var err error
	verified.Failure, err = exec.check(ctx, request.Commit, request.Branch, request.Command)
	if err = cmp.Or(err, ctx.Err()); err != nil || exec.stopped() {
		return nil, err // nobody waits for one that was stopped
	}

	return verified, nil
}
