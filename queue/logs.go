package queue

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	logKeeps = 10 << 20 // at each end
	quickEnd = 64 << 10 // how much of a segment's end is always cheap to get

	abandonedAfter = 10 * time.Minute
)

// Logs keeps logs that are named FOLDER/LOG. A log is a row of numbered segments, one for each writer.
// A segment is in Redis while it is written, where every replica can see it, and in a blob afterwards.
type Logs struct {
	q     *Queue
	blobs *Blobs
}

// NewLogs returns the logs that are kept in q and blobs.
func NewLogs(q *Queue, blobs *Blobs) *Logs { return &Logs{q, blobs} }

func (l *Logs) read(ctx context.Context, name string, w io.Writer) error {
	count, err := l.count(ctx, name)
	if err != nil {
		return err
	}
	whole := NewHeadTail(logKeeps, logKeeps)
	for n := int64(1); n <= count; n++ {
		e, err := l.load(ctx, segmentName(name, n), logKeeps)
		if err != nil {
			return err
		}
		whole.add(e)
	}
	_, err = whole.WriteTo(w)
	return err
}

func (l *Logs) tail(ctx context.Context, name string, maxBytes int) ([]byte, error) {
	count, err := l.count(ctx, name)
	if err != nil {
		return nil, err
	}
	var tail []byte
	for n := count; n > 0 && len(tail) < maxBytes; n-- {
		missing := maxBytes - len(tail)
		e, err := l.load(ctx, segmentName(name, n), missing)
		if err != nil {
			return nil, err
		}
		e = e.end(missing)
		tail = append(e.Tail, tail...)
		if e.Omitted > 0 {
			break
		}
	}
	return wholeAtStart(tail), nil
}

// Delete removes the logs of a folder, such as "12/3/", with their attachments. It is harmless to repeat. The logs' writers must have ended.
func (l *Logs) Delete(ctx context.Context, folder string) error {
	if err := checkStart(folder); err != nil {
		return err
	}
	if err := l.q.run(ctx, op("forget", folder)).Err(); err != nil {
		return fmt.Errorf("delete logs %s from Redis: %w", folder, err)
	}
	return l.blobs.Delete(ctx, "logs/"+folder)
}

func segmentName(log string, n int64) string { return log + "/" + strconv.FormatInt(n, 10) }

func (l *Logs) count(ctx context.Context, name string) (int64, error) {
	folder, log := path.Split(name)
	count, err := l.q.redis.HGet(ctx, key("logs", folder), log).Int64()
	if err != nil && !errors.Is(err, redis.Nil) {
		return 0, fmt.Errorf("read log %s from Redis: %w", name, err)
	}
	return count, nil
}

// load returns a segment. A caller that needs no more than quickEnd bytes may get only its end.
// Redis comes first, because a segment leaves it only after its blob is written.
func (l *Logs) load(ctx context.Context, segment string, need int) (excerpt, error) {
	e, live, err := l.loadLive(ctx, segment, need)
	if err == nil && !live {
		e, err = l.loadArchived(ctx, segment, need)
	}
	if err != nil {
		return excerpt{}, fmt.Errorf("read log %s: %w", segment, err)
	}
	return e, nil
}

func (l *Logs) loadLive(ctx context.Context, segment string, need int) (e excerpt, live bool, err error) {
	from := int64(0)
	if need <= quickEnd {
		from = -quickEnd
	}
	both := l.q.redis.TxPipeline()
	head, rest := both.GetRange(ctx, key("head", segment), from, -1), both.HGetAll(ctx, key("tail", segment))
	if _, err := both.Exec(ctx); err != nil || len(rest.Val()) == 0 {
		return excerpt{}, false, err
	}
	omitted, err := strconv.ParseInt(rest.Val()["omitted"], 10, 64)
	return excerpt{[]byte(head.Val()), omitted, []byte(rest.Val()["text"])}, true, err
}

func (l *Logs) loadArchived(ctx context.Context, segment string, need int) (excerpt, error) {
	stored, err := l.blobs.Read(ctx, "logs/"+segment)
	if errors.Is(err, fs.ErrNotExist) {
		return excerpt{}, nil // Its writer has its number, but has not flushed.
	} else if err != nil {
		return excerpt{}, err
	}
	defer stored.Close()
	var end excerpt
	decoder := gob.NewDecoder(stored)
	if err := decoder.Decode(&end); err != nil || need <= quickEnd || end.Omitted == 0 {
		return end, err
	}
	for whole := NewHeadTail(logKeeps, logKeeps); ; {
		var piece excerpt
		if err := decoder.Decode(&piece); errors.Is(err, io.EOF) {
			return whole.excerpt(logKeeps), nil
		} else if err != nil {
			return excerpt{}, err
		}
		whole.add(piece)
	}
}

// archive moves a segment from Redis to a blob. The blob starts with the segment's end, so that
// Tail need not unpack the rest. The whole follows in pieces, since gob copies what it encodes.
func (l *Logs) archive(ctx context.Context, segment string, whole excerpt) error {
	err := l.blobs.Write(ctx, "logs/"+segment, func(w io.Writer) error {
		encoder, end := gob.NewEncoder(w), whole.end(quickEnd)
		if err := encoder.Encode(end); err != nil || end.Omitted == 0 {
			return err
		}
		for _, piece := range whole.pieces(quickEnd) {
			if err := encoder.Encode(piece); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return persist(ctx, func() error { return l.q.run(ctx, op("archived", segment)).Err() })
}

// archiveAbandoned frees Redis of a few segments, of any log, whose writers died.
func (l *Logs) archiveAbandoned(ctx context.Context) error {
	segments, err := l.q.run(ctx, op("abandoned", abandonedAfter.Milliseconds())).StringSlice()
	for _, segment := range segments {
		e, err := l.load(ctx, segment, logKeeps)
		if err == nil {
			err = l.archive(ctx, segment, e)
		}
		if err != nil {
			return err
		}
	}
	return err
}
