package jobs

import (
	"cmp"
	"context"
	"fmt"

	"sluice/runner/agent/toolbox"
	"sluice/runner/store"
	"sluice/workflow/job"
)

// storeAttachments keeps a turn's files with the task's log. If that fails, what the agent said of the criteria does not count.
func (e *execution) storeAttachments(ctx context.Context, files []toolbox.File, worked *job.Worked) {
	for _, file := range files {
		if err := e.Logs.Attach(ctx, store.LogName(e.home.Repo.ID, e.ticket.Subject), file.Blob, file.Data); err != nil {
			worked.Account.Claims, worked.Review = nil, nil
			worked.Failure = cmp.Or(worked.Failure, unavailable(fmt.Errorf("saving the agent's attachments: %w", err)))
			return
		}
	}
}
