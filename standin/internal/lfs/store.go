package lfs

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Why an object is refused.
var (
	ErrContent = errors.New("the content does not have the object's hash")
	ErrSize    = errors.New("the object has another size")
)

// Store is a folder of objects. It is safe for concurrent use, and takes only valid ids.
type Store struct{ dir string }

// Create makes a store in the new folder dir.
func Create(dir string) (Store, error) { return Store{dir}, os.Mkdir(dir, 0o700) }

func (s Store) path(oid string) string { return filepath.Join(s.dir, oid) }

func (s Store) unverified(oid string) string { return s.path(oid) + ".unverified" }

// Open opens an object.
func (s Store) Open(oid string) (*os.File, error) { return os.Open(s.path(oid)) }

// Check returns nil if the store has the object, and else ErrSize or fs.ErrNotExist.
func (s Store) Check(p Pointer) error { return checkSize(s.path(p.OID), p.Size) }

func checkSize(path string, size int64) error {
	info, err := os.Stat(path)
	if err == nil && info.Size() != size {
		return ErrSize
	}
	return err
}

// Upload takes an object's content. As on GitHub, the store lacks the object until Verify.
func (s Store) Upload(oid string, content io.Reader) error {
	return s.write(s.unverified(oid), oid, content)
}

// Verify completes an upload. It may be repeated.
func (s Store) Verify(p Pointer) error {
	err := checkSize(s.unverified(p.OID), p.Size)
	if err == nil {
		err = os.Rename(s.unverified(p.OID), s.path(p.OID))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return s.Check(p)
	}
	return err
}

// write makes the file appear whole, and only if it has the right hash.
func (s Store) write(path, oid string, content io.Reader) error {
	draft, err := os.CreateTemp(s.dir, "draft-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(draft, hash), content)
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	if hex.EncodeToString(hash.Sum(nil)) != oid {
		return ErrContent
	}
	return os.Rename(draft.Name(), path)
}

// Import copies the objects from git-lfs's folder in a clone, which need not exist. A damaged
// object is left out, as if the clone had not fetched it.
func (s Store) Import(dir string) error {
	objects := os.DirFS(filepath.Join(dir, "objects"))
	names, err := fs.Glob(objects, "??/??/*")
	if err != nil {
		return err
	}
	for _, name := range names {
		if oid := filepath.Base(name); objectID.MatchString(oid) {
			content, err := objects.Open(name)
			if err != nil {
				return err
			}
			err = s.write(s.path(oid), oid, content)
			content.Close()
			if err != nil && !errors.Is(err, ErrContent) {
				return err
			}
		}
	}
	return nil
}
