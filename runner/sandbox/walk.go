package sandbox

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

func tooDeep(dir *os.Root) bool { return len(dir.Name()) > maxPath }

// visitor is called from several goroutines at once. Its error keeps the walk out of a folder.
type visitor func(dir *os.Root, name string, info fs.FileInfo) error

// walk visits all of a folder, each folder before its entries, and goes on after an error.
// No link leads it outside, even while a command is changing the folder.
func walk(folder string, visit visitor) error {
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
	w.helpers.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	return errors.Join(w.entry(root, ".", info), w.helpers.Wait())
}

type walker struct {
	visit   visitor
	helpers errgroup.Group
}

func (w *walker) entry(parent *os.Root, name string, info fs.FileInfo) error {
	if err := w.visit(parent, name, info); err != nil || !info.IsDir() || tooDeep(parent) {
		return unlessGone(err)
	}
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return unlessGone(err)
	}
	descend := func() error { return errors.Join(unlessGone(w.entries(dir)), dir.Close()) }
	if w.helpers.TryGo(descend) {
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
		entries, err := list.Readdir(1024) // a task can make millions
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
