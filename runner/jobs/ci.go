package jobs

import (
	"context"
	"fmt"

	"sluice/workflow"
)

// maxFailures is how many failed checks an agent gets the output of. The others are only named.
const maxFailures = 5

// readCI goes by how the checks stand now: one that has been run again may have passed.
func (j *job) readCI(ctx context.Context, e workflow.ReadCI) (workflow.Event, error) {
	read, client := workflow.CIRead{Ticket: e.Ticket}, j.GitHub.Repo(j.home.Repo)
	if head, err := client.Head(ctx, e.Branch); err != nil || head != e.Commit {
		return read, err
	}
	checks, err := client.FailedChecks(ctx, e.Commit)
	if err != nil {
		return nil, err
	}
	for n, check := range checks {
		said, log := newDigest(), newDigest()
		if n < maxFailures {
			fmt.Fprintln(said, check.Output)
			if err := client.WriteCIOutput(ctx, check, said, log); err != nil {
				return nil, err
			}
		}
		read.Failures = append(read.Failures, workflow.CIFailure{Name: check.Name, Output: said.String() + "\n" + log.String()})
	}
	return read, nil
}
