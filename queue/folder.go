package queue

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// folder is a store of files that only their owner can read.
type folder string

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

func (f folder) put(ctx context.Context, name string, fill func(io.Writer) error) error {
	dir, base := filepath.Split(f.path(name))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	// If a crash leaves this file behind, its name has it removed with the blob.
	file, err := os.CreateTemp(dir, base+".*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(fill(file), file.Sync(), file.Close(), ctx.Err()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), f.path(name)); err != nil {
		return err
	}
	return f.syncParents(name)
}

// syncParents makes a file's name durable, with those of the folders that were made for it.
func (f folder) syncParents(name string) error {
	for name != "." {
		name = path.Dir(name)
		parent, err := os.Open(f.path(name))
		if err != nil {
			return err
		}
		if err := errors.Join(parent.Sync(), parent.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (f folder) get(_ context.Context, name string) (io.ReadCloser, error) {
	return os.Open(f.path(name))
}

func (f folder) remove(_ context.Context, start string) error {
	dir, base := path.Split(start)
	if base == "" {
		return os.RemoveAll(f.path(dir))
	}
	entries, err := os.ReadDir(f.path(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), base) {
			err = errors.Join(err, os.RemoveAll(f.path(dir+entry.Name())))
		}
	}
	return err
}

func (f folder) remedy(error) string { return "let Sluice write to the folder " + string(f) }

func (folder) Close() error { return nil }
