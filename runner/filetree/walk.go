package filetree

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// maxPath is the longest path that programs can use. Each level of a walk
// holds its whole path, so endless nesting would exhaust Sluice's memory.
const maxPath = 4096

// TooDeep reports whether a walk leaves out the contents of dir's subfolders.
func TooDeep(dir *os.Root) bool { return len(dir.Name()) > maxPath }

// Visitor is called from several goroutines at once. Its error keeps the walk out of a folder.
type Visitor func(dir *os.Root, name string, info fs.FileInfo) error

// Walk visits all of a folder, each folder before its entries, and goes on after an error.
// No link leads it outside, even while a command is changing the folder.
func Walk(folder string, visit Visitor) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	info, err := root.Stat(".")
	if err != nil {
		return err
	}
	w := walker{visit: visit}
	w.goroutines.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	return errors.Join(w.entry(root, ".", info), w.goroutines.Wait())
}

type walker struct {
	visit      Visitor
	goroutines errgroup.Group
}

func (w *walker) entry(parent *os.Root, name string, info fs.FileInfo) error {
	if err := w.visit(parent, name, info); err != nil || !info.IsDir() || TooDeep(parent) {
		return unlessGone(err)
	}
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return unlessGone(err)
	}
	descend := func() error { return errors.Join(unlessGone(w.entries(dir)), dir.Close()) }
	if w.goroutines.TryGo(descend) {
		return nil
	}
	return descend()
}

func (w *walker) entries(dir *os.Root) error {
	list, err := dir.Open(".")
	if err != nil {
		return err
	}
	defer list.Close()
	for failure := error(nil); ; {
		entries, err := list.Readdir(1024) // A task can make millions of entries.
		for _, entry := range entries {
			failure = cmp.Or(failure, w.entry(dir, entry.Name(), entry))
		}
		if errors.Is(err, io.EOF) {
			return failure
		} else if err != nil {
			return cmp.Or(failure, err)
		}
	}
}

func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
