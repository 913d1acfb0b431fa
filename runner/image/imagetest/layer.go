// Package imagetest builds images from the host's programs, and serves them on loopback.
package imagetest

import (
	"archive/tar"
	"bytes"
	"os"
	"os/exec"
	"path"
	"testing"

	"sluice/runner/sandbox"
)

// Entry is one member of a layer.
type Entry struct {
	tar.Header
	Content string
}

// Layer is a layer's entries, in their order.
type Layer []Entry

// File is an executable file.
func File(name, content string) Entry {
	return Entry{tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: 0o755, Size: int64(len(content))}, content}
}

// Folder is a folder that only its owner may enter.
func Folder(name string) Entry {
	return Entry{Header: tar.Header{Typeflag: tar.TypeDir, Name: name, Mode: 0o700}}
}

// Symlink is a symbolic link.
func Symlink(name, target string) Entry {
	return Entry{Header: tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target}}
}

// HardLink is another name for an earlier file.
func HardLink(name, target string) Entry {
	return Entry{Header: tar.Header{Typeflag: tar.TypeLink, Name: name, Linkname: target}}
}

// Programs is a layer that has the host's programs in /bin, with their libraries.
func Programs(t testing.TB, names ...string) (layer Layer) {
	t.Helper()
	var programs []string
	for _, name := range names {
		program, err := exec.LookPath(name)
		check(t, err)
		layer, programs = append(layer, copyOf(t, program, "/bin/"+name)), append(programs, program)
	}
	return append(layer, Libraries(t, programs...)...)
}

// Libraries is a layer that has what the host loads for its programs. The loader is where they name it, and the rest where that looks.
func Libraries(t testing.TB, programs ...string) (layer Layer) {
	t.Helper()
	seen := map[string]bool{}
	for _, program := range programs {
		libraries, err := sandbox.Libraries(program)
		check(t, err)
		for n, library := range libraries {
			name := library
			if n > 0 {
				name = "/lib/" + path.Base(library)
			}
			if !seen[name] {
				layer, seen[name] = append(layer, copyOf(t, library, name)), true
			}
		}
	}
	return layer
}

// SystemLibrary is a library that the host keeps beside those of its shell.
func SystemLibrary(t testing.TB, name string) Entry {
	t.Helper()
	libraries, err := sandbox.Libraries("/bin/sh")
	check(t, err)
	return copyOf(t, path.Join(path.Dir(libraries[len(libraries)-1]), name), "/lib/"+name)
}

func copyOf(t testing.TB, file, name string) Entry {
	t.Helper()
	content, err := os.ReadFile(file)
	check(t, err)
	return File(name, string(content))
}

// Tar returns the layer as an archive.
func (l Layer) Tar(t testing.TB) []byte {
	t.Helper()
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, entry := range l {
		check(t, archive.WriteHeader(&entry.Header))
		_, err := archive.Write([]byte(entry.Content))
		check(t, err)
	}
	check(t, archive.Close())
	return packed.Bytes()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
