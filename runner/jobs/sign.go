package jobs

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"sluice/runner/repo"
	"sluice/workflow"
)

// GitHub signs a commit that the App makes through its API. That takes a tree which GitHub has, so the unsigned
// commits first go to a staging ref.

// signing says which of the unsent commits under a branch's new head are signed. Each costs a request.
type signing int

const (
	signNone signing = iota
	signWork         // not those on top that skip CI, such as placeholders and merges, which no ready delivery has
	signEach
)

func (a *attempt) signingOf(u repo.Update) signing {
	switch {
	case u.New == "":
	case a.rules.Own.Signed:
		return signEach
	case a.rules.Target.Signed && u.Branch == a.integration:
		return signWork
	}
	return signNone
}

// at returns what holds for a commit and its ancestors.
func (s signing) at(c repo.Logged) signing {
	if s == signWork && !strings.Contains(c.Message, strings.TrimSpace(skipLine)) {
		return signEach
	}
	return s
}

// notVerified is GitHub's reason for not verifying a commit that it has made itself.
type notVerified string

func (e notVerified) Error() string { return "GitHub did not verify the App's commit: " + string(e) }

func (r *replacing) signAll(ctx context.Context) error {
	if err := r.findUnsent(ctx); err != nil {
		return err
	}
	defer r.unstage(ctx)
	for _, u := range r.updates {
		if signs := r.signingOf(u); signs != signNone {
			if _, err := r.remade(ctx, u.New, u.New, signs); err != nil {
				return err
			}
		}
	}
	return nil
}

// sign returns a Verified commit in place of one in the history of tip.
func (r *replacing) sign(ctx context.Context, c repo.Logged, tip workflow.Commit, parents []workflow.Commit) (workflow.Commit, error) {
	if signed, known := r.signed[c.ID]; known {
		return signed, nil
	}
	if err := r.stageTreeOf(ctx, c, tip); err != nil {
		return "", err
	}
	signed, err := r.GitHub.Repo(r.home.Repo).SignCommit(ctx, c.Message, string(c.Tree), parents)
	if err != nil {
		return "", fmt.Errorf("have GitHub sign a commit: %w", err)
	} else if !signed.Verification.Verified {
		return "", notVerified(signed.Verification.Reason)
	}
	r.signed[c.ID] = signed.ID
	return signed.ID, nil
}

// stageTreeOf makes sure that GitHub has the files of a commit in the history of tip, whose parents it has.
func (r *replacing) stageTreeOf(ctx context.Context, c repo.Logged, tip workflow.Commit) error {
	if r.staged == tip {
		return nil
	}
	for _, parent := range c.Parents {
		if differs, err := r.differ(ctx, c.ID, parent); err != nil || !differs {
			return err
		}
	}
	r.staged = tip // a push that fails may still have been made
	err := r.mirror.Stage(ctx, r.stagingRef(), tip)
	if !refusedForWorkflows(err) {
		return err
	}
	// As with a branch, a new ref may need the workflow files of the default branch, and can then be moved.
	start, failure := r.tip(ctx, r.home.Repo.DefaultBranch)
	if failure != nil || start == "" {
		return cmp.Or(failure, err)
	}
	if err := r.mirror.Stage(ctx, r.stagingRef(), start); err != nil {
		return err
	}
	return r.mirror.Stage(ctx, r.stagingRef(), tip)
}

// stagingRef is the same for each attempt at a job, so that the next one clears up after a crash.
func (a *attempt) stagingRef() string { return fmt.Sprint(a.ticket.Subject.Run, "/", a.ticket.Job) }

func (r *replacing) unstage(ctx context.Context) {
	if r.staged == "" {
		return
	}
	if err := r.mirror.Unstage(ctx, r.stagingRef()); err != nil {
		r.Log.Warn("a staging ref is left for the run's cleanup", "job", r.queued.ID, "error", err)
	}
}

// unstageAll deletes the staging refs that the run's jobs have left.
func (a *attempt) unstageAll(ctx context.Context) error {
	if !a.rules.Signed() {
		return nil
	}
	left, err := a.mirror.Staged(ctx, a.ticket.Subject.Run)
	if err == nil {
		err = a.mirror.Unstage(ctx, left...)
	}
	if refusal(err) != nil {
		return nil
	}
	return err
}

// verified reports whether GitHub shows a commit as Verified. It asks only about other people's signatures.
func (a *attempt) verified(ctx context.Context, commit workflow.Commit) (bool, error) {
	if signed, err := a.mirror.HasSignature(ctx, commit); err != nil || !signed {
		return false, err
	}
	if c, err := a.mirror.Show(ctx, commit); err != nil || a.made(c) {
		return err == nil, err
	}
	found, err := a.GitHub.Repo(a.home.Repo).GitCommit(ctx, commit)
	return found.Verification.Verified, err
}
