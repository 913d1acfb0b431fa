package jobs

import (
	"context"
	"slices"

	"sluice/gh"
	"sluice/workflow"
)

func (j *job) readReviews(ctx context.Context, e workflow.ReadReviews) (workflow.Event, error) {
	read, client := workflow.ReviewsRead{Ticket: e.Ticket}, j.GitHub.Repo(j.home.Repo)
	var err error
	if read.Required, err = client.RequiresReview(ctx, e.Pull, e.Base); err == nil && read.Required {
		read.Given, err = approved(ctx, client, e)
	}
	if err != nil {
		return nil, err
	}
	return read, nil
}

// approved reports whether some writer whose approval counts has one as their latest verdict.
func approved(ctx context.Context, client *gh.Client, e workflow.ReadReviews) (bool, error) {
	reviews, err := client.Reviews(ctx, e.Pull)
	if err != nil {
		return false, err
	}
	seen := map[string]bool{}
	for _, review := range slices.Backward(reviews) {
		if review.State == "commented" || review.ByBot || seen[review.By] || !e.Counts(review.By) {
			continue
		}
		if seen[review.By] = true; review.Approves() {
			if writer, err := client.IsWriter(ctx, review.By); writer || err != nil {
				return writer, err
			}
		}
	}
	return false, nil
}
