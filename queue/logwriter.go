package queue

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"sync"
	"time"
)

const (
	flushEvery   = 250 * time.Millisecond
	closeTimeout = 15 * time.Second
)

// Append starts a new segment of the named log, whose name is a path such as "12/3/t1".
// Writes are safe for concurrent use and never wait for Redis. The writer outlasts ctx, so that
// the last output of stopped work is kept, and must be closed.
func (l *Logs) Append(ctx context.Context, name string) io.WriteCloser {
	ctx = context.WithoutCancel(ctx)
	w := &logWriter{logs: l, name: name, text: NewHeadTail(logKeeps, logKeeps)}
	flushing, stop := context.WithCancel(l.q.open)
	var flusher sync.WaitGroup
	flusher.Go(func() {
		for sleep(flushing, flushEvery) {
			if err := w.flush(ctx); err != nil {
				l.q.log.Debug("could not flush a log", "log", name, "cause", err)
			}
		}
	})
	w.close = sync.OnceValue(func() error {
		stop()
		flusher.Wait()
		return w.archive(ctx)
	})
	return w
}

type logWriter struct {
	logs  *Logs
	name  string
	close func() error

	mu      sync.Mutex
	text    *HeadTail
	written int64
	closed  bool

	// Only the flusher uses these, and Close after it.
	segment     string
	flushed     int64
	flushedHead int
	flushedAt   time.Time
}

func (w *logWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return 0, fs.ErrClosed
	}
	w.written += int64(len(p))
	return w.text.Write(p)
}

func (w *logWriter) Close() error { return w.close() }

// number gives the segment its number in the log, when it first has something to show.
func (w *logWriter) number(ctx context.Context) error {
	if w.segment != "" {
		return nil
	}
	folder, log := path.Split(w.name)
	n, err := w.logs.q.run(ctx, op("segment", folder, log)).Int64()
	if err == nil {
		w.segment = segmentName(w.name, n)
	}
	return err
}

// flush sends the head's new bytes and the very end, however much was written. A quiet writer
// still flushes now and then, so that it is not taken for dead.
func (w *logWriter) flush(ctx context.Context) error {
	w.mu.Lock()
	written, e := w.written, w.text.excerpt(quickEnd)
	idle := written == 0 || written == w.flushed && time.Since(w.flushedAt) < abandonedAfter/10
	if !idle {
		e.Tail = bytes.Clone(e.Tail) // The head only grows, but the tail is overwritten.
	}
	w.mu.Unlock()
	if idle {
		return nil
	}
	if err := w.number(ctx); err != nil {
		return err
	}
	length, err := w.logs.q.run(ctx, op("flush", w.segment, w.flushedHead, e.Head[w.flushedHead:], e.Omitted, e.Tail)).Int()
	if err != nil {
		return err
	}
	if length == len(e.Head) {
		w.flushed, w.flushedAt = written, time.Now()
	}
	w.flushedHead = min(length, len(e.Head))
	return nil
}

func (w *logWriter) archive(ctx context.Context) error {
	w.mu.Lock()
	w.closed = true
	w.mu.Unlock()
	if w.written == 0 {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, closeTimeout)
	defer cancel()
	err := persist(limited, func() error { return w.number(limited) })
	if err == nil {
		err = w.logs.archive(limited, w.segment, w.text.excerpt(logKeeps))
	}
	if err != nil {
		_ = w.flush(ctx) // If it was the blob store that failed, Redis still keeps the segment.
		return fmt.Errorf("store log %s: %w", w.name, err)
	}
	if err := w.logs.archiveAbandoned(limited); err != nil {
		w.logs.q.log.Warn("could not move an abandoned log out of Redis", "cause", err)
	}
	return nil
}
