package lfs

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// Store is a folder of objects, each named by its hash. It is made when the first is added.
type Store string

// Used reports whether the store has ever had an object.
func (s Store) Used() bool {
	_, err := os.Stat(string(s))
	return err == nil
}

// Has reports whether the object is here, and whole.
func (s Store) Has(p Pointer) bool {
	info, err := os.Stat(s.path(p))
	return err == nil && info.Size() == p.Size
}

// Open reads an object.
func (s Store) Open(p Pointer) (*os.File, error) { return os.Open(s.path(p)) }

// Add stores content. The object appears all at once.
func (s Store) Add(content io.Reader) (Pointer, error) {
	if err := os.Mkdir(string(s), 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return Pointer{}, err
	}
	file, err := os.CreateTemp(string(s), "tmp_")
	if err != nil {
		return Pointer{}, err
	}
	defer os.Remove(file.Name())
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(file, hash), content)
	if err := errors.Join(err, file.Close()); err != nil {
		return Pointer{}, err
	}
	p := Pointer{hex.EncodeToString(hash.Sum(nil)), size}
	return p, os.Rename(file.Name(), s.path(p))
}

func (s Store) path(p Pointer) string { return filepath.Join(string(s), p.OID) }
