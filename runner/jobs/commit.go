package jobs

import (
	"context"
	"fmt"
	"strings"

	"sluice/gh/view"
	"sluice/runner/repo"
	"sluice/workflow"
	"sluice/workflow/job"
)

func (a *attempt) author() repo.Identity {
	return repo.Identity{Name: a.GitHub.Bot, Email: a.GitHub.Bot + "@users.noreply.github.com"}
}

// commitText writes a commit's message. The stamp keeps two tasks from ever sharing a commit.
func commitText(m job.Message) string {
	trailers := "Sluice-Task: " + m.Stamp
	if m.AcceptedBy != "" {
		trailers = fmt.Sprintf("Accepted-by: %s\n%s", m.AcceptedBy, trailers)
	}
	return view.DefuseCommit(strings.TrimSpace(strings.ReplaceAll(m.Text, "\x00", ""))) + "\n\n" + trailers
}

func (a *attempt) commit(ctx context.Context, tree repo.Tree, m job.Message, parents ...workflow.Commit) (workflow.Commit, error) {
	return a.mirror.Commit(ctx, repo.NewCommit{Tree: tree, Parents: parents, Message: commitText(m), Author: a.author(), At: a.GitHub.Now()})
}

// placeholder makes the empty commit that a pull request needs before there is any work.
func (a *attempt) placeholder(ctx context.Context, baseline workflow.Commit, m job.Message) (workflow.Commit, error) {
	m.Text = "Start: " + m.Text
	return a.commit(ctx, repo.TreeOf(baseline), m, baseline)
}

func (a *attempt) joining(onto workflow.Commit, add []workflow.Commit, m job.Message) repo.JoinRequest {
	return repo.JoinRequest{Onto: onto, Add: add, Message: commitText(m), Author: a.author(), At: a.GitHub.Now()}
}

// differ reports whether two commits hold different files.
func (a *attempt) differ(ctx context.Context, one, other workflow.Commit) (bool, error) {
	if one == other {
		return false, nil
	}
	same, err := a.mirror.SameTree(ctx, repo.TreeOf(one), repo.TreeOf(other))
	return !same, err
}

func (a *attempt) listChanges(ctx context.Context, request job.ListChanges) (job.Outcome, error) {
	if err := a.mirror.Need(ctx, request.Baseline, request.Commit); err != nil {
		return nil, err
	}
	changes, err := a.mirror.Changes(ctx, request.Baseline, request.Commit)
	return job.ChangesListed{Result: request.Result(), Commit: request.Commit, Changes: changes}, err
}
