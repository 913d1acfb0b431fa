package queue

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"
	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"
	"gocloud.dev/gcerrors"
)

// blobSuffix also lets "a" and "a/b" both be names, which a folder would not.
const blobSuffix = ".zst"

// Blobs stores large things, compressed, under names such as "sessions/12/3".
type Blobs struct {
	bucket *blob.Bucket
	root   string
}

// OpenBlobs opens the store at an address such as file:///var/lib/sluice/blobs, and makes it if need be.
func OpenBlobs(_ context.Context, address string) (*Blobs, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Scheme != "file" || u.Host != "" || !filepath.IsAbs(u.Path) {
		return nil, errors.New("SLUICE_BLOB_URL must name a folder, as in file:///var/lib/sluice/blobs: no other kind of store is supported")
	}
	root := filepath.Clean(u.Path)
	bucket, err := fileblob.OpenBucket(root, &fileblob.Options{
		CreateDir: true, DirFileMode: 0o700, NoTempDir: true, Metadata: fileblob.MetadataDontWrite,
	})
	if err != nil {
		return nil, fmt.Errorf("open the blob store: %w", err)
	}
	return &Blobs{bucket, root}, nil
}

func checkName(name string) error {
	if name == "." || !fs.ValidPath(name) {
		return fmt.Errorf("%q is not a blob's name: it has an empty, . or .. part", name)
	}
	return nil
}

// Close releases the store.
func (b *Blobs) Close() error { return b.bucket.Close() }

// Write stores all of content, and returns once it is on disk. If it fails, an earlier blob of
// that name is still whole.
func (b *Blobs) Write(ctx context.Context, name string, content io.Reader) error {
	if err := checkName(name); err != nil {
		return err
	}
	if err := b.write(ctx, name+blobSuffix, content); err != nil {
		return fmt.Errorf("store blob %s: %w", name, err)
	}
	return nil
}

func (b *Blobs) write(ctx context.Context, name string, content io.Reader) error {
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	// The driver renames a temporary file into place, but neither hides nor syncs it.
	var file *os.File
	w, err := b.bucket.NewWriter(ctx, name, &blob.WriterOptions{
		ContentType: "application/zstd",
		BeforeWrite: func(as func(any) bool) error {
			as(&file)
			return file.Chmod(0o600)
		},
	})
	if err != nil {
		return err
	}
	if err = compress(w, content); err == nil {
		err = file.Sync()
	}
	if err != nil {
		abort()
		_ = w.Close() // After the abort this only removes the temporary file.
		return err
	}
	if err := w.Close(); err != nil {
		return err
	}
	return b.syncFolders(file.Name())
}

func compress(w io.Writer, content io.Reader) error {
	encoder, err := zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true), zstd.WithZeroFrames(true))
	if err != nil {
		return err
	}
	if _, err := io.Copy(encoder, content); err != nil {
		return err
	}
	return encoder.Close()
}

// syncFolders makes a file's name durable, with those of the folders that were made for it.
func (b *Blobs) syncFolders(path string) error {
	for len(path) > len(b.root) {
		path = filepath.Dir(path)
		folder, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(folder.Sync(), folder.Close()); err != nil {
			return err
		}
	}
	return nil
}

// Read opens a blob. For a missing one the error is [fs.ErrNotExist].
func (b *Blobs) Read(ctx context.Context, name string) (io.ReadCloser, error) {
	stored, err := b.bucket.NewReader(ctx, name+blobSuffix, nil)
	if gcerrors.Code(err) == gcerrors.NotFound {
		err = fs.ErrNotExist
	}
	if err != nil {
		return nil, fmt.Errorf("read blob %s: %w", name, err)
	}
	decoder, err := zstd.NewReader(stored, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, errors.Join(err, stored.Close())
	}
	return blobReader{decoder, stored}, nil
}

type blobReader struct {
	*zstd.Decoder
	stored io.Closer
}

func (r blobReader) Close() error {
	r.Decoder.Close()
	return r.stored.Close()
}

// Delete removes every blob whose name begins with start. End it with a slash to mean a folder.
func (b *Blobs) Delete(ctx context.Context, start string) error {
	if err := checkName(strings.TrimSuffix(start, "/")); err != nil {
		return err
	}
	for list := b.bucket.List(&blob.ListOptions{Prefix: start}); ; {
		object, err := list.Next(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = b.bucket.Delete(ctx, object.Key)
		}
		if err != nil && (object == nil || gcerrors.Code(err) != gcerrors.NotFound) {
			return fmt.Errorf("delete blobs %s: %w", start, err)
		}
	}
}
