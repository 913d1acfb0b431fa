package repo

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sluice/runner/filetree"
)

// These limit what a step leaves for a later one.
const (
	maxOutput       = 8 << 30
	maxIgnoredBytes = 64 << 20
	maxIgnoredFiles = 5000
)

// Leftovers are files that a step leaves beside its commit, for a later step on any replica.
type Leftovers struct {
	checkout *Checkout
	deleted  []string // of setup's products
	names    []string // parents first
	bytes    int64
}

// Empty reports whether there is nothing to store.
func (l Leftovers) Empty() bool { return len(l.deleted)+len(l.names) == 0 }

// ErrTooMuchOutput means that a command's output can't be handed on.
var ErrTooMuchOutput = fmt.Errorf("it left more than %d GiB of ignored files for the next command", maxOutput>>30)

// Output returns everything in the workspace and the home that is neither in the result nor one of setup's
// products.
func (c *Checkout) Output(ctx context.Context, result Result) (Leftovers, error) {
	entries, err := c.mirror.listTree(ctx, result.Tree)
	if err != nil {
		return Leftovers{}, err
	}
	found, err := c.scanAs(newLayout(entries), restoreAccess)
	if err != nil {
		return Leftovers{}, err
	}
	l := Leftovers{checkout: c}
	l.deleted, err = c.deletedProducts()
	unlimited := func() bool { return true }
	for _, n := range found.untracked {
		err = errors.Join(err, l.add(path.Join(workFolder, n.path), unlimited))
	}
	homes, listErr := os.ReadDir(c.Home)
	for _, entry := range homes {
		err = errors.Join(err, l.add(path.Join(homeFolder, entry.Name()), unlimited))
	}
	if err = errors.Join(err, listErr); err == nil && l.bytes > maxOutput {
		err = ErrTooMuchOutput
	}
	return l, err
}

// Ignored returns the ignored files that the task made, up to a limit on their number and size. The smallest
// are taken first, so that a build's output does not displace a source file.
func (c *Checkout) Ignored(result Result) (Leftovers, error) {
	var parts []Leftovers
	for _, name := range result.ignored {
		part := Leftovers{checkout: c}
		if err := part.add(name, part.isSmall); err != nil {
			return Leftovers{}, err
		}
		parts = append(parts, part)
	}
	slices.SortStableFunc(parts, func(a, b Leftovers) int { return cmp.Compare(a.bytes, b.bytes) })
	all := Leftovers{checkout: c}
	for _, part := range parts {
		if more := (Leftovers{checkout: c, names: append(all.names, part.names...), bytes: all.bytes + part.bytes}); more.isSmall() {
			all = more
		}
	}
	return all, nil
}

func (l *Leftovers) isSmall() bool {
	return l.bytes <= maxIgnoredBytes && len(l.names) <= maxIgnoredFiles
}

func (l *Leftovers) add(top string, goOn func() bool) error {
	c := l.checkout
	return walk(c.root, top, func(name string, info fs.FileInfo) (bool, error) {
		if goOn() && (node{name, info.Mode().Type()}).isStorable() && !c.isProduct(name) {
			l.names, l.bytes = append(l.names, name), l.bytes+info.Size()
		}
		return goOn(), restoreAccess(filepath.Join(c.root, name))
	})
}

// deletedList is the archive's first entry, if any product was deleted.
const deletedList = "deleted"

// Write writes the leftovers as a tar archive.
func (l Leftovers) Write(w io.Writer) error {
	archive := tar.NewWriter(w)
	if list := joinNUL(l.deleted); list != "" {
		if err := archive.WriteHeader(&tar.Header{Name: deletedList, Size: int64(len(list))}); err != nil {
			return err
		}
		if _, err := io.WriteString(archive, list); err != nil {
			return err
		}
	}
	for _, name := range l.names {
		if err := archiveNode(archive, l.checkout.root, name); err != nil {
			return err
		}
	}
	return archive.Close()
}

func archiveNode(archive *tar.Writer, top, name string) error {
	abs := filepath.Join(top, name)
	info, err := os.Lstat(abs)
	if err != nil {
		return err
	}
	header := &tar.Header{Name: name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime(), Format: tar.FormatPAX}
	switch {
	case info.IsDir():
		header.Typeflag = tar.TypeDir
		return archive.WriteHeader(header)
	case !info.Mode().IsRegular():
		header.Typeflag = tar.TypeSymlink
		header.Linkname, err = os.Readlink(abs)
		return errors.Join(err, archive.WriteHeader(header))
	}
	file, err := os.Open(abs)
	if err != nil {
		return err
	}
	defer file.Close()
	header.Size = info.Size()
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.Copy(archive, file)
	return err
}

// Restore adds what [Leftovers.Write] wrote. It never replaces the commit's own files.
func (c *Checkout) Restore(ctx context.Context, r io.Reader) error {
	work, err := os.OpenRoot(c.Dir)
	if err != nil {
		return err
	}
	defer work.Close()
	home, err := os.OpenRoot(c.Home)
	if err != nil {
		return err
	}
	defer home.Close()
	// locate returns no root for a name that now belongs to the commit or to the new .git, which must not be
	// overwritten.
	locate := func(whole string) (*os.Root, string) {
		folder, name, _ := strings.Cut(whole, "/")
		if folder == homeFolder {
			return home, name
		} else if name == ".git/"+headsPrefix+c.view.Branch || name == ".git/objects/info/alternates" {
			return nil, ""
		}
		for above := name; above != "."; above = path.Dir(above) {
			if c.tracked.files[above] != "" || c.tracked.dirs[name] {
				return nil, ""
			}
		}
		return work, name
	}
	for archive := tar.NewReader(r); ; {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
		case header.Name == deletedList:
			err = c.deleteProducts(ctx, archive, locate)
		default:
			if root, name := locate(header.Name); root != nil {
				err = errors.Join(extract(root, name, header, archive), c.chownWithParents(root, name))
			}
		}
		if err != nil {
			return fmt.Errorf("restore an earlier step's files: %w", err)
		}
	}
}

func (c *Checkout) chownWithParents(root *os.Root, name string) (err error) {
	for ; err == nil && c.owner != ownUser && name != "."; name = path.Dir(name) {
		err = root.Lchown(name, c.owner, c.owner)
	}
	return err
}

// deleteProducts deletes the listed products. It first copies a lower layer into the checkout, since only the
// sandbox can delete from a layer.
func (c *Checkout) deleteProducts(ctx context.Context, list io.Reader, locate func(string) (*os.Root, string)) error {
	if c.layered() {
		c.view.Copy = true
		if err := c.copyProducts(ctx, everything); err != nil {
			return err
		}
	}
	names, err := io.ReadAll(list)
	for _, whole := range splitNUL(string(names)) {
		if root, name := locate(whole); root != nil {
			err = errors.Join(err, root.RemoveAll(name))
		}
	}
	return err
}

func extract(root *os.Root, name string, header *tar.Header, content io.Reader) error {
	if info, err := root.Lstat(name); err == nil && info.IsDir() && header.Typeflag == tar.TypeDir {
		return nil
	}
	if err := errors.Join(root.MkdirAll(path.Dir(name), readable), root.RemoveAll(name)); err != nil {
		return err
	}
	switch header.Typeflag {
	case tar.TypeDir:
		return root.Mkdir(name, header.FileInfo().Mode().Perm()|0o700)
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, name)
	}
	return filetree.Create(root, name, content, header.FileInfo().Mode(), header.ModTime)
}
