package jobs

import (
	"context"
	"slices"

	"sluice/gh"
	"sluice/workflow/act"
	"sluice/workflow/job"
)

func (j *attempt) readReviews(ctx context.Context, e job.ReadReviews) (_ job.Outcome, err error) {
	read, client := job.ReviewsRead{Result: e.Result()}, j.GitHub.Repo(j.home.Repo)
	if read.Required, err = client.RequiresReview(ctx, e.Pull, e.Base); err == nil && read.Required {
		read.Approvers, err = approvers(ctx, client, e.Pull)
	}
	if err != nil {
		return nil, err
	}
	return read, nil
}

// approvers lists the writers whose latest verdict on a pull request approves it.
func approvers(ctx context.Context, client *gh.Client, pull int) (logins []string, err error) {
	reviews, err := client.Reviews(ctx, pull)
	seen := map[string]bool{}
	for _, review := range slices.Backward(reviews) {
		if act.Verdict(review.State) == act.Comments || review.ByBot || seen[review.By] {
			continue
		}
		if seen[review.By] = true; !review.Approves() {
			continue
		}
		if writer, err := client.IsWriter(ctx, review.By); err != nil {
			return nil, err
		} else if writer {
			logins = append(logins, review.By)
		}
	}
	return logins, err
}
