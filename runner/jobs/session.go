package jobs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"sluice/runner/agent"
	"sluice/runner/repo"
	"sluice/workflow"
	"sluice/workflow/job"
)

// damagedAfter is how many attempts must fail in mid-read before the fault is the blob's, and not the network's.
const damagedAfter = 3

// restore puts a saved session into the home. With [agent.ErrNoSession] it is lost for good, and any
// other error is worth another attempt.
func (s *execution) restore(ctx context.Context, program *agent.Agent, home string, session workflow.Session) error {
	if session.ID == "" {
		return nil
	}
	saved, err := s.Blobs.Read(ctx, session.Blob)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: it is no longer in storage", agent.ErrNoSession)
	} else if err != nil {
		return err
	}
	defer saved.Close()
	err = program.RestoreSession(home, saved)
	if err != nil && s.queued.Attempt >= damagedAfter && !repo.OutOfSpace(err) {
		return fmt.Errorf("%w: %w", agent.ErrNoSession, err)
	}
	return err
}

func (s *execution) save(ctx context.Context, program *agent.Agent, home string) (string, error) {
	name := s.newBlob()
	return name, s.Blobs.Write(ctx, name, func(w io.Writer) error { return program.SaveSession(home, w) })
}

// dropSession removes what was restored of a lost session, so that the fresh one does not trip over it.
func dropSession(program *agent.Agent, home string) error {
	return program.RestoreSession(home, strings.NewReader(""))
}

func (j *attempt) deleteBlobs(ctx context.Context, e job.DeleteBlobs) (_ job.Outcome, err error) {
	for _, blob := range e.Blobs {
		err = errors.Join(err, j.Blobs.Delete(ctx, blob))
	}
	return nil, err
}
