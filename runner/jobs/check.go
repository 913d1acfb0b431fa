package jobs

import (
	"context"

	"sluice/workflow"
)

// check returns why a command does not pass on a commit as it stands. One that was stopped did not fail.
func (s *shift) check(ctx context.Context, commit workflow.Commit, branch, command string) (*workflow.Hold, error) {
	checkout, hold, err := s.workspace(ctx, commit, branch)
	if checkout == nil {
		return hold, err
	}
	defer checkout.Release()
	ran, err := s.shell(s.spec(checkout), "The check", command)
	if err != nil || ran.failure != nil || s.stopped() {
		return ran.failure, err
	}
	tree, err := checkout.Capture(ctx)
	if err != nil {
		return nil, err
	}
	left, err := s.commit(ctx, tree, workflow.Message{Text: "What a check left"}, commit) // never pushed
	if err != nil {
		return nil, err
	}
	changes, err := s.mirror.Changes(ctx, commit, left)
	for _, change := range changes {
		if change.Kind != workflow.Added {
			return &workflow.Hold{Reason: workflow.CheckFailed, Output: ran.output,
				Cause: sentence("The check passes only by changing `%s`. Run it, and keep its changes", change.Path)}, nil
		}
	}
	return nil, err
}
