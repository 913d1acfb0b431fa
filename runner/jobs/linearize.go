package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sluice/gh/view"
	"sluice/lists"
	"sluice/runner/repo"
	"sluice/workflow"
	"sluice/workflow/job"
)

func (a *attempt) linearize(ctx context.Context, request job.Linearize) (job.Outcome, error) {
	known := lists.Without([]workflow.Commit{request.Start, request.Base}, "")
	if err := a.mirror.Need(ctx, lists.Without(append(known, request.Head, request.Kept), "")...); err != nil {
		return nil, err
	}
	commits, err := a.mirror.Log(ctx, request.Head, known...)
	if err != nil {
		return nil, err
	}
	broken, err := a.brokenRule(ctx, commits)
	if err != nil {
		return nil, err
	}
	done, rewrites := job.Linearized{Result: request.Result(), Head: request.Head}, true
	// Sluice's own pushes never end in a person's commit while CI waits, so that person has pushed it.
	if done.CIStarted = slices.ContainsFunc(commits, func(c repo.Logged) bool { return c.ID == request.Head && !a.made(c) && !skipsCI(c) }); done.CIStarted {
		request.CI = nil
	}
	r := rebase{attempt: a, head: request.Head, base: request.Base, messages: request.Messages}
	switch {
	case a.rules.Own.AppendOnly && broken != "":
		return request.Fail(&workflow.Hold{Reason: workflow.PushRefused, Cause: broken +
			" Another rule allows no force-push to the delivery, so Sluice can't replace it. Exclude `sluice/**/*` from that rule."}), nil
	case a.rules.Own.AppendOnly:
		rewrites = false
	case request.Kept != "" && broken == "":
		if commits, err = a.mirror.Log(ctx, request.Head, append(known, request.Kept)...); err != nil {
			return nil, err
		}
		rewrites = request.Rewords || slices.ContainsFunc(commits, skipsCI)
	}
	if r.keepsMerges = request.Kept != "" && !a.rules.Linear(); rewrites {
		if done.Head, err = r.run(ctx, commits); err != nil {
			return nil, err
		}
	}
	if done.Misworded, err = a.misworded(ctx, done.Head, known); err != nil {
		return nil, err
	}
	since := known[len(known)-1]
	if done.Head, done.CIWait, err = a.guarded(ctx, request.CI, since, done.Head, request.Message); err != nil || done.Head == request.Head {
		return done, err
	}
	outcome, err := a.push(ctx, done, repo.Update{Branch: request.Branch, Old: request.Head, New: done.Head})
	if !errors.Is(err, repo.ErrStale) {
		return outcome, err
	}
	tip, err := a.tip(ctx, request.Branch)
	if err != nil || tip != "" {
		return job.Linearized{Result: request.Result(), MovedTo: tip}, err
	}
	return a.push(ctx, done, repo.Update{Branch: request.Branch, New: done.Head})
}

// misworded reports whether the target's rules refuse a message that head has added, such as a person's or a task's title.
func (a *attempt) misworded(ctx context.Context, head workflow.Commit, known []workflow.Commit) (bool, error) {
	patterns := a.rules.Target.Messages
	if len(patterns) == 0 {
		return false, nil
	}
	commits, err := a.mirror.Log(ctx, head, known...)
	return slices.ContainsFunc(commits, func(c repo.Logged) bool { return len(patterns.BrokenBy(c.Message)) > 0 }), err
}

func skipsCI(c repo.Logged) bool { return c.Message != view.DefuseSkipping(c.Message) }

// brokenRule says, in a sentence, which of the commits keeps the delivery from being merged. It is empty if none does.
func (a *attempt) brokenRule(ctx context.Context, commits []repo.Logged) (string, error) {
	for _, c := range commits {
		if a.rules.Linear() && len(c.Parents) > 1 {
			return fmt.Sprintf("A rule requires a linear history, and `%s` is a merge.", c.ID.Short()), nil
		}
		if fits, err := a.signedAsRequired(ctx, c.ID); err != nil || !fits {
			return fmt.Sprintf("A rule requires signed commits, and `%s` is not Verified.", c.ID.Short()), err
		}
	}
	return "", nil
}

func (a *attempt) signedAsRequired(ctx context.Context, commit workflow.Commit) (bool, error) {
	if !a.rules.Signed() {
		return true, nil
	}
	return a.verified(ctx, commit)
}
