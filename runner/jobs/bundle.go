package jobs

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"io/fs"

	"sluice/runner/store"
	"sluice/workflow"
	"sluice/workflow/job"
)

// largeSuffix names the blob beside a bundle that has its LFS objects, if there are any.
const largeSuffix = ".lfs"

// keep stores work that cannot be pushed, so that the next round starts from it. The bundle builds
// on the run's start, because the baseline's branch is deleted when the run ends.
func (r *round) keep(ctx context.Context, hold *workflow.Hold) (job.Outcome, error) {
	name := store.BundleName
	if r.leaks || r.flagged {
		name = store.WithheldName
	}
	kept := &workflow.BundledCommit{Commit: r.draft, Bundle: name(r.home.Repo.ID, r.draft), Flagged: r.flagged}
	if err := r.storeCommit(ctx, kept.Bundle, r.draft, r.Environment.Start, r.base); err != nil {
		return nil, err
	}
	worked, err := r.leaving(ctx, r.head)
	if err != nil {
		return nil, err
	}
	r.logFailure(hold.Cause + "\n" + hold.Output)
	worked.Failure, worked.Unpushed, worked.Snapshot = hold, kept, nil
	return worked, nil
}

// storeCommit stores a commit's history since the run's start, and the LFS objects that it has added since a pushed commit.
func (a *attempt) storeCommit(ctx context.Context, bundle string, commit, start, pushed workflow.Commit) error {
	if err := a.Blobs.Write(ctx, bundle, func(w io.Writer) error { return a.mirror.Bundle(ctx, w, commit, start) }); err != nil {
		return err
	}
	pointers, err := a.mirror.LargeFiles(ctx, pushed, commit)
	if err != nil || len(pointers) == 0 {
		return err
	}
	return a.Blobs.Write(ctx, bundle+largeSuffix, func(w io.Writer) error {
		archive := tar.NewWriter(w)
		for _, p := range pointers {
			if err := archive.WriteHeader(&tar.Header{Name: p.OID, Size: p.Size, Mode: 0o644}); err != nil {
				return err
			}
			if err := a.mirror.CopyLargeFile(archive, p); err != nil {
				return err
			}
		}
		return archive.Close()
	})
}

// loadCommits adds what [attempt.storeCommit] has stored to the mirror.
func (a *attempt) loadCommits(ctx context.Context, bundles ...string) error {
	for _, bundle := range bundles {
		stored, err := a.Blobs.Read(ctx, bundle)
		if err != nil {
			return err
		}
		if err := errors.Join(a.mirror.Unbundle(ctx, stored), stored.Close(), a.loadLargeFiles(ctx, bundle)); err != nil {
			return err
		}
	}
	return nil
}

func (a *attempt) loadLargeFiles(ctx context.Context, bundle string) error {
	stored, err := a.Blobs.Read(ctx, bundle+largeSuffix)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer stored.Close()
	for archive := tar.NewReader(stored); ; {
		if _, err := archive.Next(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := a.mirror.AddLargeFile(archive); err != nil {
			return err
		}
	}
}

func (r *round) takeUpUnpushed(ctx context.Context) error {
	if err := r.loadCommits(ctx, r.Unpushed.Bundle); err != nil {
		return err
	}
	parents, err := r.mirror.Parents(ctx, r.Unpushed.Commit)
	if err != nil {
		return err
	}
	r.base, r.draft, r.flagged = parents[0], r.Unpushed.Commit, r.Unpushed.Flagged
	return nil
}
