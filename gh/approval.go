package gh

import (
	"context"
	"slices"
	"strings"
)

// Approves reports whether the review is an approval that has not been dismissed.
func (r Review) Approves() bool { return r.State == "approved" }

// ApprovedByOther reports whether some writer other than that person has an approval as their latest verdict.
func (c *Client) ApprovedByOther(ctx context.Context, pull int, login string) (bool, error) {
	reviews, err := c.Reviews(ctx, pull)
	if err != nil {
		return false, err
	}
	seen := map[string]bool{}
	for _, review := range slices.Backward(reviews) {
		if review.State == "commented" || review.ByBot || seen[review.By] || strings.EqualFold(review.By, login) {
			continue
		}
		if seen[review.By] = true; review.Approves() {
			if writer, err := c.IsWriter(ctx, review.By); writer || err != nil {
				return writer, err
			}
		}
	}
	return false, nil
}
