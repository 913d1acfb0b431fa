package jobs

import (
	"context"
	"slices"

	"sluice/lists"
	"sluice/runner/conversation"
	"sluice/runner/repo"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/prompt"
)

func (a *attempt) readIssue(ctx context.Context, request job.ReadIssue) (job.Outcome, error) {
	reader := conversation.Reader{Client: a.GitHub.Repo(a.home.Repo), App: a.GitHub.Bot, Included: request.Included}
	pages, err := reader.Pages(ctx, a.home.Issue)
	if node := request.Unread.Node; err == nil && node != "" && !pages[0].Shows(node) {
		err = reader.Client.Behind("a comment", request.Unread.At)
	}
	if err != nil {
		return nil, err
	}
	all, err := reader.Conversations(ctx, pages...)
	return job.IssueRead{Result: request.Result(), Comments: all[a.home.Issue]}, err
}

// withPeoplesCommits names the commits on the branch that are not Sluice's, and returns the newest of them.
func (r *round) withPeoplesCommits(ctx context.Context, turn job.Turn) (_ job.Turn, newest workflow.Commit, err error) {
	before := []workflow.Commit{r.Baseline}
	if r.Inherits {
		before = lists.Without([]workflow.Commit{r.Environment.Start, r.Environment.Base}, "")
	}
	if slices.Contains(before, r.head) || r.head == r.Replace && r.Baseline == before[0] && turn.Session.ID == "" {
		return turn, "", nil // nothing is there but a placeholder, which spares most first turns a run of git
	}
	logged, err := r.mirror.Log(ctx, r.head, before...)
	commits := peoplesCommits(logged, r.head, r.author.Name)
	if len(commits) == 0 {
		return turn, "", err
	}
	return prompt.WithCommits(turn, commits), commits[0].ID, nil
}

// peoplesCommits follows first parents from head, so that what a person only merged in is not taken for theirs.
func peoplesCommits(logged []repo.Logged, head workflow.Commit, app string) (commits []prompt.Commit) {
	byID := map[workflow.Commit]repo.Logged{}
	for _, c := range logged {
		byID[c.ID] = c
	}
	for c := byID[head]; len(c.Parents) > 0; c = byID[c.Parents[0]] {
		if c.Author.Name != app {
			subject, _ := workflow.SplitMessage(c.Message)
			commits = append(commits, prompt.Commit{ID: c.ID, Author: c.Author.Name, Subject: subject})
		}
	}
	return commits
}
