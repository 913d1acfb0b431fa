package display

import (
	"context"
	"errors"
	"fmt"

	"sluice/gh"
	"sluice/gh/view"
	"sluice/workflow/effect"
)

// dismiss takes an approval back, or says that GitHub will not let it. The refusal may pass, so it is still returned.
func dismiss(ctx context.Context, client *gh.Client, e effect.Dismiss, triedBefore bool) error {
	if required, err := client.RequiresReview(ctx, e.Pull, e.Base); err != nil || !required {
		return err
	}
	refusal := client.DismissReview(ctx, e.Pull, e.Review,
		"You submitted this workflow, so your approval does not count towards the review that the base branch requires. Ask somebody else for theirs.")
	if !gh.Refused(refusal) {
		return refusal
	}
	review, err := client.Review(ctx, e.Pull, e.Review)
	if err != nil || !review.Approves() { // it has been dismissed already
		return err
	}
	_, err = client.Post(ctx, e.Pull, fmt.Sprint("undismissed/", e.Review), view.Reply(effect.Reply{To: review.By, Text: fmt.Sprintf(
		"You submitted this workflow, so your approval should not count towards the review that `%s` requires. But GitHub refused to let "+
			"Sluice dismiss it: %s. Do not merge until somebody else has approved.", e.Base, gh.Reason(refusal))}), triedBefore)
	return errors.Join(refusal, err)
}
