package repo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sluice/runner/lfs"
	"sluice/workflow"
)

func (d *gitDir) largeFiles() lfs.Store { return lfs.Store(filepath.Join(d.dir, "lfs")) }

func (m *Mirror) lfsClient() lfs.Client {
	return lfs.Client{CloneURL: m.remote.URL, Authorization: m.remote.Authorization}
}

// Unavailable is a file in Git LFS whose content the remote does not give.
type Unavailable struct{ Path, Reason string }

func (u *Unavailable) Error() string {
	return fmt.Sprintf("%s is not to be had from Git LFS: %s", u.Path, u.Reason)
}

func (c *Checkout) missingList() string { return filepath.Join(c.root, "missing") }

// fillLargeFiles replaces the pointers that the filter has left.
func (c *Checkout) fillLargeFiles(ctx context.Context) error {
	files, err := lfs.ReadMissing(c.missingList())
	if err != nil || len(files) == 0 {
		return err
	}
	pointers := make([]lfs.Pointer, len(files))
	for n, file := range files {
		pointers[n] = file.Pointer
		err = errors.Join(err, os.Remove(c.abs(file.Path)))
	}
	if err == nil {
		err = c.mirror.downloadLarge(ctx, pointers)
	}
	if refused, ok := errors.AsType[*lfs.Refused](err); ok {
		at := slices.IndexFunc(pointers, func(p lfs.Pointer) bool { return p.OID == refused.OID })
		return &Unavailable{files[max(at, 0)].Path, refused.Reason}
	} else if err != nil {
		return err
	}
	var small, huge []string
	for _, file := range files {
		if file.Size <= lfs.MaxFiltered {
			small = append(small, file.Path)
		} else if huge = append(huge, file.Path); err == nil {
			err = c.writeHuge(file)
		}
	}
	if err == nil && len(huge) > 0 { // The index must know their sizes.
		err = c.git("update-index", "-z", "--stdin").input(joinNUL(huge)).run(ctx)
	}
	if err := errors.Join(err, c.checkOut(ctx, small)); err != nil || !exist(c.missingList()) {
		return err
	}
	return ErrDeleted
}

func (c *Checkout) writeHuge(file lfs.File) error {
	mode := fs.FileMode(0o644)
	if strings.HasPrefix(string(c.tracked.files[file.Path]), "100755") {
		mode = 0o755
	}
	out, err := os.OpenFile(c.abs(file.Path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	return errors.Join(c.mirror.CopyLargeFile(out, file.Pointer), out.Close())
}

// downloadLarge runs for one job at a time, since jobs that start together want the same objects.
func (m *Mirror) downloadLarge(ctx context.Context, pointers []lfs.Pointer) error {
	unlock, err := m.locks.lock(ctx, "lfs")
	if err != nil {
		return err
	}
	defer unlock()
	store := m.largeFiles()
	return m.lfsClient().Download(ctx, store, slices.DeleteFunc(slices.Clone(pointers), store.Has))
}

// LargeFiles lists the LFS objects that were added between two commits, as far as they are here.
func (m *Mirror) LargeFiles(ctx context.Context, from, to workflow.Commit) (pointers []lfs.Pointer, err error) {
	if !m.largeFiles().Used() {
		return nil, nil
	}
	changes, err := m.rawChanges(ctx, from, to)
	var ids []string
	for _, change := range changes {
		if strings.HasPrefix(change.mode, "100") {
			ids = append(ids, change.id)
		}
	}
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	sizes, err := m.git("cat-file", "--batch-check=%(objectsize)", "--buffer").input(lines(ids)).output(ctx)
	if err != nil {
		return nil, err
	}
	var small []string
	for n, size := range strings.Fields(sizes) {
		if bytes, _ := strconv.Atoi(size); bytes < lfs.MaxPointer {
			small = append(small, ids[n])
		}
	}
	contents, err := m.readBlobs(ctx, small)
	for _, content := range contents {
		if p, ok := lfs.ParsePointer([]byte(content)); ok && m.largeFiles().Has(p) {
			pointers = append(pointers, p)
		}
	}
	return pointers, err
}

// SendLargeFiles uploads the LFS objects that were added between two commits. It must come before
// their push. The error is a *Refused, or else one worth another try.
func (m *Mirror) SendLargeFiles(ctx context.Context, from, to workflow.Commit) error {
	pointers, err := m.LargeFiles(ctx, from, to)
	if err == nil {
		err = m.lfsClient().Upload(ctx, m.largeFiles(), pointers)
	}
	if refused, ok := errors.AsType[*lfs.Refused](err); ok {
		return &Refused{Reason: refused.Error()}
	}
	return err
}

// CopyLargeFile writes an LFS object that is here.
func (m *Mirror) CopyLargeFile(w io.Writer, p lfs.Pointer) error {
	content, err := m.largeFiles().Open(p)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(w, content)
	return err
}

// AddLargeFile stores an LFS object.
func (m *Mirror) AddLargeFile(content io.Reader) error {
	_, err := m.largeFiles().Add(content)
	return err
}
