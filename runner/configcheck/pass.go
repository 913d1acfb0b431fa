package configcheck

import (
	"context"
	"slices"

	"sluice/gh"
	"sluice/gh/view"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/ruleset"
	"sluice/workflow/state"
)

// pass lets somebody else's pull request through where a rule requires sluice/workflow. A check belongs
// to its commit, so on a head of Sluice's own it would let unreviewed work through as well.
func (v *validation) pass(ctx context.Context) error {
	pull, err := v.readPull(ctx)
	if err != nil || pull.State() != workflow.PullOpen || !v.Fork && ruleset.InRunFolder(pull.Head.Branch) {
		return err
	}
	head := pull.Head.Commit
	v.requests++
	if made, err := v.madeForAWorkflow(ctx, head); made || err != nil {
		return err
	}
	v.requests++
	if checks, err := v.client.Conclusions(ctx, head); checks.Judged() || err != nil {
		return err
	}
	// A person may have pushed it to one of Sluice's branches just now. If they do so later, Sluice's
	// own check replaces this one.
	v.requests++
	pulls, err := v.client.PullsWith(ctx, head)
	if err != nil || slices.ContainsFunc(pulls, func(p gh.Pull) bool { return p.Head.Commit == head && p.User.Login == v.bot }) {
		return err
	}
	v.requests++
	return v.client.PostVerdict(ctx, gh.Verdict{
		Name: view.WorkflowCheck, Commit: head, Conclusion: view.Success, Title: "Not a Sluice delivery",
		Summary: "This check holds back only Sluice's own deliveries. It says nothing about this change.",
	})
}

// madeForAWorkflow reports whether Sluice made a commit, unless it was asked to on this very pull request.
func (v *validation) madeForAWorkflow(ctx context.Context, head workflow.Commit) (bool, error) {
	commit, err := v.client.GitCommit(ctx, head)
	if err != nil || state.IssueOfRun(job.StampOf(commit.Message)) == v.Pull {
		return false, err
	}
	return v.client.CommittedByApp(ctx, commit)
}

// judgeGroup gives a merge group the verdict of its pull request's head, since a follow-up may have
// begun on a delivery that is in the queue.
func (v *validation) judgeGroup(ctx context.Context) error {
	v.requests += 2
	pull, err := v.readPull(ctx)
	if err != nil || pull.Head.Commit == v.Group {
		return err
	}
	checks, err := v.client.Conclusions(ctx, pull.Head.Commit)
	if err != nil {
		return err
	}
	verdict := gh.Verdict{
		Name: view.WorkflowCheck, Commit: v.Group, Conclusion: view.Success, Title: "Nothing to wait for",
		Summary: "Sluice does not hold back the pull request of this merge group.",
	}
	if checks[view.WorkflowCheck] != view.Success && (checks.Judged() || pull.User.Login == v.bot) {
		verdict.Conclusion, verdict.Title = view.Failure, "Not ready to merge"
		verdict.Summary = "The pull request of this merge group has not passed this check. Queue it again once it has."
	}
	return v.client.PostVerdict(ctx, verdict)
}
