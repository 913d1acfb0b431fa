package parent

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// File is one of the sandbox's, as the agent would read it.
type File struct {
	Path string // absolute, and with no link in it
	Data []byte
}

// readFile returns at most the first limit bytes.
func readFile(name string, limit int) (File, error) {
	if below, ok := strings.CutPrefix(name, "~/"); ok {
		name = filepath.Join(os.Getenv("HOME"), below)
	}
	name, err := filepath.Abs(name)
	if err == nil {
		name, err = filepath.EvalSymlinks(name)
	}
	if err != nil {
		return File{}, cause(err)
	}
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // A pipe would wait for a writer.
	if err != nil {
		return File{}, cause(err)
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return File{}, errors.New("it is not a regular file")
	}
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)))
	return File{name, data}, cause(err)
}

// cause leaves out the path, which the caller names.
func cause(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}
