package jobs

import (
	"context"

	"sluice/workflow"
)

func (j *job) readReviews(ctx context.Context, e workflow.ReadReviews) (workflow.Event, error) {
	read, client := workflow.ReviewsRead{Ticket: e.Ticket}, j.GitHub.Repo(j.home.Repo)
	var err error
	if read.Required, err = client.RequiresReview(ctx, e.Pull, e.Base); err == nil && read.Required {
		read.Given, err = client.ApprovedByOther(ctx, e.Pull, e.Submitter)
	}
	if err != nil {
		return nil, err
	}
	return read, nil
}
