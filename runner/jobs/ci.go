package jobs

import (
	"context"
	"errors"
	"fmt"

	"sluice/gh"
	"sluice/workflow/job"
)

// maxFailures is how many failed checks an agent gets the output of. The others are only named.
const maxFailures = 5

// readCI goes by how the checks stand now: one that has been run again may have passed.
func (j *attempt) readCI(ctx context.Context, e job.ReadCI) (job.Outcome, error) {
	read, client := job.CIRead{Result: e.Result()}, j.GitHub.Repo(j.home.Repo)
	if head, err := client.Head(ctx, e.Branch); err != nil || head != e.Commit {
		read.Outdated = true
		return read, err
	}
	checks, err := client.FailedChecks(ctx, e.Commit)
	if err != nil {
		return nil, err
	}
	for n, check := range checks {
		failure := job.CIFailure{Name: j.Secrets.redactText(check.Name)}
		if n < maxFailures {
			if failure.Output, err = j.outputOf(ctx, client, check); err != nil {
				return nil, err
			}
		}
		read.Failures = append(read.Failures, failure)
	}
	return read, nil
}

func (j *attempt) outputOf(ctx context.Context, client *gh.Client, check gh.FailedCheck) (string, error) {
	said, log := newDigest(), newDigest()
	toSaid, toLog := j.Secrets.redacting(said), j.Secrets.redacting(log)
	fmt.Fprintln(toSaid, check.Output)
	err := errors.Join(client.WriteCIOutput(ctx, check, toSaid, toLog), toSaid.flush(), toLog.flush())
	return said.String() + "\n" + log.String(), err
}
