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
	if err := r.Blobs.Write(ctx, kept.Bundle, func(w io.Writer) error { return r.mirror.Bundle(ctx, w, r.draft, r.Environment.Start) }); err != nil {
		return nil, err
	}
	if err := r.keepLargeFiles(ctx, kept.Bundle); err != nil {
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

func (r *round) keepLargeFiles(ctx context.Context, bundle string) error {
	pointers, err := r.mirror.LargeFiles(ctx, r.base, r.draft)
	if err != nil || len(pointers) == 0 {
		return err
	}
	return r.Blobs.Write(ctx, bundle+largeSuffix, func(w io.Writer) error {
		archive := tar.NewWriter(w)
		for _, p := range pointers {
			if err := archive.WriteHeader(&tar.Header{Name: p.OID, Size: p.Size, Mode: 0o644}); err != nil {
				return err
			}
			if err := r.mirror.CopyLargeFile(archive, p); err != nil {
				return err
			}
		}
		return archive.Close()
	})
}

func (r *round) restoreLargeFiles(ctx context.Context, bundle string) error {
	stored, err := r.Blobs.Read(ctx, bundle+largeSuffix)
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
		if err := r.mirror.AddLargeFile(archive); err != nil {
			return err
		}
	}
}

func (r *round) takeUpUnpushed(ctx context.Context) error {
	stored, err := r.Blobs.Read(ctx, r.Unpushed.Bundle)
	if err != nil {
		return err
	}
	defer stored.Close()
	if err := r.mirror.Unbundle(ctx, stored); err != nil {
		return err
	}
	parents, err := r.mirror.Parents(ctx, r.Unpushed.Commit)
	if err != nil {
		return err
	}
	r.base, r.draft, r.flagged = parents[0], r.Unpushed.Commit, r.Unpushed.Flagged
	return r.restoreLargeFiles(ctx, r.Unpushed.Bundle)
}
