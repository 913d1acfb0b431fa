package queue

import (
	"context"
	"errors"
	"io"
	"io/fs"
)

// A log's attachments are blobs below it. So they are kept and deleted together.
func attachmentName(log, blob string) string { return "logs/" + log + "/attached/" + blob }

// Attach stores a small file with a log.
func (l *Logs) Attach(ctx context.Context, name, blob string, data []byte) error {
	return l.blobs.Write(ctx, attachmentName(name, blob), func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Attachment returns such a file, without what its log hides. For a missing one the error is [fs.ErrNotExist].
func (l *Logs) Attachment(ctx context.Context, name, blob string) (string, error) {
	stored, err := l.blobs.Read(ctx, attachmentName(name, blob))
	if err != nil {
		return "", err
	}
	defer stored.Close()
	data, err := io.ReadAll(stored)
	if err != nil {
		return "", err
	}
	hidden, err := l.Hidden(ctx, name)
	if err != nil {
		return "", err
	}
	return without(string(data), hidden), nil
}

// HasAttachment reports whether such a file is still stored.
func (l *Logs) HasAttachment(ctx context.Context, name, blob string) (bool, error) {
	stored, err := l.blobs.Read(ctx, attachmentName(name, blob))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, stored.Close()
}
