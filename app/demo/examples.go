package demo

import (
	"context"
	_ "embed"
	"fmt"
	"net/url"
	"strings"

	"github.com/google/go-github/v62/github"

	"sluice/standin"
)

//go:embed example.md
var example string

// SubmitExample opens the example's issue as a writer would, and a person's pull request beside it. It returns the issue's link.
func (s *GitHub) SubmitExample(ctx context.Context) (string, error) {
	client := github.NewClient(nil).WithAuthToken(s.Tokens["writer"])
	var err error
	if client.BaseURL, err = url.Parse(s.APIURL + "/"); err != nil {
		return "", err
	}
	owner, name, _ := strings.Cut(standin.Repo, "/")
	issue, _, err := client.Issues.Create(ctx, owner, name,
		&github.IssueRequest{Title: github.String("Add subtraction"), Body: &example, Labels: &[]string{"sluice"}})
	if err != nil {
		return "", err
	}
	return s.Link(fmt.Sprint("/issues/", issue.GetNumber())), s.openPull(ctx, client, owner, name)
}

func (s *GitHub) openPull(ctx context.Context, client *github.Client, owner, name string) error {
	main, _, err := client.Git.GetRef(ctx, owner, name, "heads/main")
	if err != nil {
		return err
	}
	if _, _, err := client.Git.CreateRef(ctx, owner, name, &github.Reference{Ref: github.String("refs/heads/" + pullBranch), Object: main.Object}); err != nil {
		return err
	}
	if _, err := s.EditFiles("writer", pullBranch, "Add the mul operation", map[string]string{pullFile: pullCode}); err != nil {
		return err
	}
	_, _, err = client.PullRequests.Create(ctx, owner, name, &github.NewPullRequest{
		Title: github.String(pullTitle), Body: github.String(pullBody), Head: github.String(pullBranch), Base: github.String("main"),
	})
	return err
}
