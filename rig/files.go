package rig

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"testing"
	"testing/fstest"

	"sluice/rig/expect"
)

// Files maps paths to contents.
type Files = map[string]string

// TempFile writes an executable file into a new folder, and returns its path.
func TempFile(t testing.TB, name, text string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), name)
	expect.NoError(t, os.WriteFile(file, []byte(text), 0o700))
	return file
}

// Folder holds the files in memory. All are executable.
func Folder(contents Files) fs.FS {
	folder := fstest.MapFS{}
	for name, content := range contents {
		folder[name] = &fstest.MapFile{Data: []byte(content), Mode: 0o755}
		for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
			folder[dir] = &fstest.MapFile{Mode: fs.ModeDir | 0o755} // By default it would be read-only.
		}
	}
	return folder
}

// Tarball packs the files as a .tar.gz.
func Tarball(t testing.TB, contents Files) string {
	t.Helper()
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	expect.NoError(t, errors.Join(archive.AddFS(Folder(contents)), archive.Close(), zipped.Close()))
	return packed.String()
}
