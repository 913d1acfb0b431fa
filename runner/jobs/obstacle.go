package jobs

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cenkalti/backoff/v5"

	"sluice/runner/repo"
	"sluice/workflow"
)

// noRoom is the failure of an agent that ran out of disk space.
type noRoom string

func (e noRoom) Error() string { return string(e) }

// lackedRoom returns an error if an agent failed for want of disk space, which says nothing of its work.
func (w *workspace) lackedRoom(failure *workflow.Hold) error {
	if w.overfull || strings.Contains(strings.ToLower(failure.Cause), "no space left") {
		return noRoom(failure.Cause)
	}
	return nil
}

// obstacle returns the hold for an error that only a person can remove, or nil for any other.
func obstacle(err error) *workflow.Hold {
	if cause, ok := errors.AsType[noRoom](err); ok {
		return &workflow.Hold{Reason: workflow.EnvironmentUnavailable, Cause: string(cause)}
	}
	if in, ok := errors.AsType[*repo.Taken](err); ok && in.By != in.Branch {
		return &workflow.Hold{Reason: workflow.BranchTaken, Cause: fmt.Sprintf(
			"The branch `%s` is in the way of `%s`: in git, no branch's name can be a folder in another's. Rename or delete `%[1]s`.", in.By, in.Branch)}
	}
	return nil
}

func taken(branch string) *workflow.Hold {
	return &workflow.Hold{Reason: workflow.BranchTaken, Cause: fmt.Sprintf("The branch `%s` already exists. Rename or delete it.", branch)}
}

// onceThereIsSpace tries again for as long as the disk is full, for work that exists only on this replica.
func (j *attempt) onceThereIsSpace(ctx context.Context, try func() error) error {
	_, err := backoff.Retry(ctx, func() (none struct{}, err error) {
		if err = try(); !repo.OutOfSpace(err) {
			return none, backoff.Permanent(err)
		}
		j.Repos.FreeSpace()
		return none, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(spaceWait)), backoff.WithMaxElapsedTime(0))
	return err
}
