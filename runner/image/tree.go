package image

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"

	"sluice/runner/filetree"
)

const (
	whiteout       = ".wh."
	opaqueWhiteout = ".wh..wh..opq"
	// entrySize is what each file, link and folder counts as, beside its content.
	entrySize = 4 << 10
	// checkEvery is how many bytes are written between two looks at the disk.
	checkEvery = 1 << 20
	// A task has one user, who owns nothing in the image. So everybody may read all, and nothing else of a mode is kept.
	plainMode, executableMode = 0o644, 0o755
)

// tree is a folder that layers are unpacked into. Names are resolved as they will be when it is the root, and
// os.Root holds whatever comes of that inside it.
type tree struct {
	root    *os.Root
	hasRoom func(written int64) error
	written int64
	// fresh holds the paths that the present layer has written, and their folders. Its whiteouts spare them.
	fresh map[string]bool
}

func newTree(dir string, hasRoom func(written int64) error) (*tree, error) {
	if err := errors.Join(os.Mkdir(dir, executableMode), os.Chmod(dir, executableMode)); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	return &tree{root: root, hasRoom: hasRoom}, err
}

// apply unpacks one layer on top of the earlier ones.
func (t *tree) apply(layer io.Reader) error {
	t.fresh = map[string]bool{".": true}
	for archive := tar.NewReader(layer); ; {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		// A long name counts for more, since it is held in memory.
		if err := t.charge(entrySize + 16*len(entry.Name)); err != nil {
			return err
		}
		content := t.counting(archive)
		if err := t.add(entry, content); err != nil {
			return fmt.Errorf("%.100q: %w", entry.Name, err)
		}
		if _, err := io.Copy(io.Discard, content); err != nil { // What is skipped counts too.
			return err
		}
	}
}

func (t *tree) add(entry *tar.Header, content io.Reader) error {
	name, err := t.resolve(entry.Name)
	if err != nil || name == "." || entry.Typeflag == tar.TypeXGlobalHeader {
		return err
	}
	folder, base := path.Dir(name), path.Base(name)
	if base == opaqueWhiteout {
		return t.hideEntries(folder)
	} else if hidden, ok := strings.CutPrefix(base, whiteout); ok {
		if hidden == "" || hidden == "." || hidden == ".." {
			return errors.New("a whiteout must name a file")
		}
		return t.hide(path.Join(folder, hidden))
	}
	if err := t.makeFolder(folder); err != nil {
		return err
	}
	if entry.Typeflag == tar.TypeDir {
		return t.makeFolder(name)
	}
	// Whatever had the name goes, so nothing is written through a link.
	if err := t.root.RemoveAll(name); err != nil {
		return err
	}
	t.fresh[name] = true
	switch entry.Typeflag {
	case tar.TypeReg, tar.TypeGNUSparse:
		mode := fs.FileMode(plainMode)
		if entry.Mode&0o111 != 0 {
			mode = executableMode
		}
		return filetree.Create(t.root, name, content, mode, entry.ModTime)
	case tar.TypeSymlink:
		return t.root.Symlink(entry.Linkname, name)
	case tar.TypeLink:
		target, err := t.resolve(entry.Linkname)
		if err != nil {
			return err
		}
		return t.root.Link(target, name)
	default: // Devices and pipes are left out.
		return nil
	}
}

// resolve returns the path in the tree that a name stands for. It follows the links among its folders, as in
// /var/run/file, but not the name itself.
func (t *tree) resolve(name string) (string, error) {
	if name = path.Clean(strings.TrimLeft(name, "/")); !filepath.IsLocal(name) {
		return "", errors.New("it leads out of the image")
	}
	folder, err := securejoin.SecureJoin(t.root.Name(), path.Dir(name))
	if err != nil {
		return "", err
	}
	return filepath.Rel(t.root.Name(), filepath.Join(folder, path.Base(name)))
}

// makeFolder keeps a folder that exists, and replaces anything else.
func (t *tree) makeFolder(name string) error {
	if info, err := t.root.Lstat(name); err == nil && info.IsDir() {
		for ; !t.fresh[name]; name = path.Dir(name) {
			t.fresh[name] = true
		}
		return nil
	}
	if err := t.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	t.fresh[name] = true
	return errors.Join(t.charge(entrySize), t.root.RemoveAll(name), t.root.Mkdir(name, executableMode), t.root.Chmod(name, executableMode))
}

// hide deletes what earlier layers have at or under a path.
func (t *tree) hide(name string) error {
	if t.fresh[name] {
		return t.hideEntries(name)
	} else if _, err := t.root.Lstat(name); err != nil {
		return nil
	}
	return t.root.RemoveAll(name)
}

func (t *tree) hideEntries(folder string) error {
	if info, err := t.root.Lstat(folder); err != nil || !info.IsDir() {
		return nil
	}
	entries, err := os.ReadDir(filepath.Join(t.root.Name(), folder))
	for _, entry := range entries {
		err = errors.Join(err, t.hide(path.Join(folder, entry.Name())))
	}
	return err
}

func (t *tree) charge(size int) error {
	before := t.written
	if t.written += int64(size); before/checkEvery == t.written/checkEvery {
		return nil
	}
	return t.hasRoom(t.written)
}

// counting charges for what is read, so a layer's own word on its size is never trusted.
func (t *tree) counting(r io.Reader) io.Reader { return countingReader{r, t} }

type countingReader struct {
	io.Reader
	tree *tree
}

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if full := r.tree.charge(n); full != nil {
		return n, full
	}
	return n, err
}
