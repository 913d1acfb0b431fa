package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sluice/gh"
	"sluice/workflow"
	"sluice/workflow/act"
	"sluice/workflow/job"
	"sluice/workflow/plan"
)

// maxFailures is how many failed checks an agent gets the output of. The others are only named.
const maxFailures = 5

// readCI goes by how the checks stand now: one that has been run again may have passed.
func (a *attempt) readCI(ctx context.Context, request job.ReadCI) (_ job.Outcome, err error) {
	read := job.CIRead{Result: request.Result()}
	// The API can be behind a push, and git cannot.
	if head, err := a.tip(ctx, request.Branch); err != nil || head != request.Commit {
		read.Outdated = true
		return read, err
	}
	read.Failures, err = a.failuresOf(ctx, request.Commit, request.Ignored)
	return read, err
}

// failuresOf returns the checks that fail on a commit, with the output of the first few that are not ignored.
func (a *attempt) failuresOf(ctx context.Context, commit workflow.Commit, ignored plan.CheckPatterns) (failures []job.CIFailure, err error) {
	client := a.GitHub.Repo(a.home.Repo)
	checks, err := client.FailedChecks(ctx, commit)
	if err != nil {
		return nil, err
	}
	fetched := 0
	for _, check := range checks {
		failure := job.CIFailure{Name: a.Secrets.redactText(check.Name)}
		if fetched < maxFailures && !ignored.Match(failure.Name) {
			fetched++
			if failure.Output, err = a.outputOf(ctx, client, check); err != nil {
				return nil, err
			}
		}
		failures = append(failures, failure)
	}
	return failures, nil
}

func (a *attempt) outputOf(ctx context.Context, client *gh.Client, check gh.FailedCheck) (string, error) {
	said, log := newDigest(), newDigest()
	toSaid, toLog := a.Secrets.redacting(said), a.Secrets.redacting(log)
	fmt.Fprintln(toSaid, check.Output)
	err := errors.Join(client.WriteCIOutput(ctx, check, toSaid, toLog), toSaid.flush(), toLog.flush())
	return said.String() + "\n" + log.String(), err
}

func (a *attempt) readReviews(ctx context.Context, request job.ReadReviews) (_ job.Outcome, err error) {
	read, client := job.ReviewsRead{Result: request.Result()}, a.GitHub.Repo(a.home.Repo)
	rules, err := client.TargetRules(ctx, request.Pull, request.Base)
	if read.Target, read.Required = rules.Branch, rules.Review; err == nil && read.Required {
		read.Approvers, err = approvers(ctx, client, request.Pull)
	}
	return read, err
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
