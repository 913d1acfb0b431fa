package agent

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"sluice/runner/filetree"
)

// A task writes its home, so nothing in it is trusted: no link is followed, and only regular
// files are read.

// Limits on a saved session.
const (
	maxSessionBytes = 512 << 20
	maxSessionFiles = 50_000
)

// quota is what a session has used of its limits.
type quota struct{ bytes, files int64 }

func (q *quota) spend(size int64) error {
	q.files++
	if size > maxSessionBytes-q.bytes || q.files > maxSessionFiles {
		return fmt.Errorf("the session is over its limit of %d MiB or %d files", maxSessionBytes>>20, maxSessionFiles)
	}
	q.bytes += size
	return nil
}

// SaveSession writes the agent's state under home as a tar archive.
func (a *Agent) SaveSession(home string, w io.Writer) error {
	archive := tar.NewWriter(w)
	var used quota
	err := inRoot(home, func(root *os.Root) error {
		return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && !a.isState(name) && !a.leadsToState(name):
				return fs.SkipDir
			case entry.Type().IsRegular() && a.isState(name):
				return saveFile(root, name, archive, &used)
			}
			return used.spend(0)
		})
	})
	if err != nil {
		return fmt.Errorf("saving the session: %w", err)
	}
	return archive.Close()
}

func saveFile(root *os.Root, name string, archive *tar.Writer, used *quota) error {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // The task may have replaced it with a pipe.
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	if err := used.spend(info.Size()); err != nil {
		return err
	}
	header := &tar.Header{Name: name, Size: info.Size(), Mode: int64(info.Mode().Perm()), ModTime: info.ModTime()}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.CopyN(archive, file, info.Size())
	return err
}

// RestoreSession replaces the agent's state under home with what SaveSession wrote.
func (a *Agent) RestoreSession(home string, r io.Reader) error {
	if err := inRoot(home, func(root *os.Root) error { return a.restore(root, tar.NewReader(r)) }); err != nil {
		return fmt.Errorf("restoring the session: %w", err)
	}
	return nil
}

func (a *Agent) restore(root *os.Root, archive *tar.Reader) error {
	for _, name := range a.settings.State {
		if err := clearPath(root, name); err != nil {
			return err
		}
	}
	var used quota
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := used.spend(header.Size); err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg || !fs.ValidPath(header.Name) || !a.isState(header.Name) {
			continue // The operator may have changed the agent's state paths.
		}
		if err := writeFile(root, header.Name, header.FileInfo().Mode().Perm()|0o600, header.ModTime, archive); err != nil {
			return err
		}
	}
}

func (a *Agent) isState(name string) bool {
	return slices.ContainsFunc(a.settings.State, func(state string) bool { return filetree.Within(name, state) })
}

func (a *Agent) leadsToState(dir string) bool {
	return slices.ContainsFunc(a.settings.State, func(state string) bool { return dir == "." || filetree.Within(state, dir) })
}

// writeFiles puts a profile's settings into home.
func writeFiles(home string, files map[string]string) error {
	return inRoot(home, func(root *os.Root) (err error) {
		for name, content := range files {
			err = errors.Join(err, writeFile(root, name, 0o600, time.Time{}, strings.NewReader(content)))
		}
		return err
	})
}

func inRoot(dir string, use func(*os.Root) error) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return use(root)
}

func writeFile(root *os.Root, name string, mode fs.FileMode, modified time.Time, content io.Reader) error {
	if err := clearPath(root, name); err != nil {
		return err
	}
	return filetree.Create(root, name, content, mode, modified)
}

// clearPath removes what is at name, and makes its folder.
func clearPath(root *os.Root, name string) error {
	if err := makeFolder(root, path.Dir(name)); err != nil {
		return err
	}
	return root.RemoveAll(name)
}

// makeFolder replaces each part of the path that is not a folder, such as a link, with one.
func makeFolder(root *os.Root, folder string) error {
	at := ""
	for part := range strings.SplitSeq(folder, "/") {
		at = path.Join(at, part)
		if info, err := root.Lstat(at); err == nil && info.IsDir() {
			continue
		}
		if err := errors.Join(root.RemoveAll(at), root.Mkdir(at, 0o700)); err != nil {
			return err
		}
	}
	return nil
}
