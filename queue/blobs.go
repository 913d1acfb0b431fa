package queue

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"
)

const (
	// blobSuffix also lets "a" and "a/b" both be names, which a folder would not.
	blobSuffix   = ".zst"
	probeTimeout = 20 * time.Second
)

// Blobs stores large things, compressed, under names such as "sessions/12/3".
type Blobs struct{ store store }

// store keeps bytes under names. It is a folder or a bucket.
type store interface {
	// put stores what fill writes, all or nothing.
	put(ctx context.Context, name string, fill func(io.Writer) error) error
	get(ctx context.Context, name string) (io.ReadCloser, error)
	// remove removes all whose names begin with start.
	remove(ctx context.Context, start string) error
	// remedy says what to do about an error at start-up.
	remedy(err error) string
	io.Closer
}

// OpenBlobs opens the store at file:///FOLDER, which it makes if need be, or at s3://BUCKET/PREFIX.
// It refuses a store in which it can't write, read and delete. getenv has a bucket's AWS_ variables.
func OpenBlobs(ctx context.Context, address string, getenv func(string) string) (*Blobs, error) {
	var b Blobs
	switch u, err := url.Parse(strings.TrimSpace(address)); {
	case err == nil && u.Scheme == "file" && u.Host == "" && filepath.IsAbs(u.Path):
		b.store = folder(filepath.Clean(u.Path))
	case err == nil && u.Scheme == "s3" && u.Host != "":
		if b.store, err = openBucket(u, getenv); err != nil {
			return nil, fmt.Errorf("open the blob store: %w", err)
		}
	default:
		return nil, errors.New("the blob store must be a folder, as in file:///var/lib/sluice/blobs, or a bucket, as in s3://BUCKET/PREFIX")
	}
	if err := b.probe(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("the blob store does not work: %w; %s", err, b.store.remedy(err)), b.Close())
	}
	return &b, nil
}

func (b *Blobs) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	name := "probe-" + rand.Text()
	err := b.Write(ctx, name, func(w io.Writer) error {
		_, err := io.WriteString(w, name)
		return err
	})
	if err != nil {
		return err
	}
	stored, err := b.Read(ctx, name)
	if err == nil {
		err = stored.Close()
	}
	return errors.Join(err, b.Delete(ctx, name))
}

func checkName(name string) error {
	if name == "." || !fs.ValidPath(name) {
		return fmt.Errorf("%q is not a blob's name: it has an empty, . or .. part", name)
	}
	return nil
}

// Close releases the store.
func (b *Blobs) Close() error { return b.store.Close() }

// Write stores all that fill writes, and returns once it is durable. If it fails, an earlier blob of
// that name is still whole.
func (b *Blobs) Write(ctx context.Context, name string, fill func(io.Writer) error) error {
	if err := checkName(name); err != nil {
		return err
	}
	if err := b.store.put(ctx, name+blobSuffix, func(w io.Writer) error { return compress(w, fill) }); err != nil {
		return fmt.Errorf("store blob %s: %w", name, err)
	}
	return nil
}

func compress(w io.Writer, fill func(io.Writer) error) error {
	encoder, err := zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true), zstd.WithZeroFrames(true))
	if err != nil {
		return err
	}
	if err := fill(encoder); err != nil {
		return err
	}
	return encoder.Close()
}

// Read opens a blob. For a missing one the error is [fs.ErrNotExist].
func (b *Blobs) Read(ctx context.Context, name string) (io.ReadCloser, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	stored, err := b.store.get(ctx, name+blobSuffix)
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
	if err := checkStart(start); err != nil {
		return err
	}
	if err := b.store.remove(ctx, start); err != nil {
		return fmt.Errorf("delete blobs %s: %w", start, err)
	}
	return nil
}

func checkStart(start string) error { return checkName(strings.TrimSuffix(start, "/")) }
