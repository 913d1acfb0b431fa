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

func (j *attempt) author() repo.Identity {
	return repo.Identity{Name: j.GitHub.Bot, Email: j.GitHub.Bot + "@users.noreply.github.com"}
}

// text writes a commit's message. The stamp keeps two tasks from ever sharing a commit.
func text(m job.Message) string {
	trailers := "Sluice-Task: " + m.Stamp
	if m.AcceptedBy != "" {
		trailers = fmt.Sprintf("Accepted-by: %s\n%s", m.AcceptedBy, trailers)
	}
	return view.DefuseCommit(strings.TrimSpace(strings.ReplaceAll(m.Text, "\x00", ""))) + "\n\n" + trailers
}

func (j *attempt) commit(ctx context.Context, tree repo.Tree, m job.Message, parents ...workflow.Commit) (workflow.Commit, error) {
	return j.mirror.Commit(ctx, repo.NewCommit{Tree: tree, Parents: parents, Message: text(m), Author: j.author(), At: j.GitHub.Now()})
}

// placeholder makes the empty commit that a pull request needs before there is any work.
func (j *attempt) placeholder(ctx context.Context, baseline workflow.Commit, m job.Message) (workflow.Commit, error) {
	m.Text = "Start: " + m.Text
	return j.commit(ctx, repo.TreeOf(baseline), m, baseline)
}

func (j *attempt) joining(onto workflow.Commit, add []workflow.Commit, m job.Message) repo.JoinRequest {
	return repo.JoinRequest{Onto: onto, Add: add, Message: text(m), Author: j.author(), At: j.GitHub.Now()}
}

// differ reports whether two commits hold different files.
func (j *attempt) differ(ctx context.Context, a, b workflow.Commit) (bool, error) {
	if a == b {
		return false, nil
	}
	same, err := j.mirror.SameTree(ctx, repo.TreeOf(a), repo.TreeOf(b))
	return !same, err
}
