package migrate

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"

	"github.com/klauspost/compress/zstd"
	"github.com/redis/go-redis/v9"
)

// A unit's name starts with its kind.
const (
	oldMailbox, newMailbox = "box:", "mailbox:"
	jobUnit                = "job:"
)

// unit is all that format 1 has under the name of one mailbox or job.
type unit struct {
	state    fields
	messages [][]byte          // A job's are its body and then its signals.
	lease    map[string]string // It is empty for an idle mailbox.
}

// reader reads format 1 under a prefix.
type reader struct {
	redis  *redis.Client
	prefix string
	format string // What it reads is whole only while the store has this format.
	zstd   *zstd.Decoder
}

// read runs commands in one round trip, and fails with errOvertaken if their results may be incomplete.
func (r *reader) read(ctx context.Context, add func(redis.Pipeliner)) error {
	pipeline := r.redis.Pipeline()
	add(pipeline)
	format := pipeline.Get(ctx, formatKey)
	_, err := pipeline.Exec(ctx)
	if format.Err() == nil && format.Val() != r.format {
		return errOvertaken
	}
	return err
}

// readUnits reads the named units into a map. One that the store doesn't have is empty.
func (r *reader) readUnits(ctx context.Context, names []string, into map[string]unit) error {
	states, leases := make([]*redis.MapStringStringCmd, len(names)), make([]*redis.MapStringStringCmd, len(names))
	messages := make([]*redis.StringSliceCmd, len(names))
	err := r.read(ctx, func(p redis.Pipeliner) {
		for i, name := range names {
			states[i], leases[i] = p.HGetAll(ctx, r.prefix+"state:"+name), p.HGetAll(ctx, r.prefix+"turn:"+name)
			messages[i] = p.LRange(ctx, r.prefix+"mail:"+name, 0, -1)
		}
	})
	if err != nil {
		return err
	}
	for i, name := range names {
		u := unit{lease: leases[i].Val()}
		if u.state, err = r.unpack(states[i].Val()); err != nil {
			return fmt.Errorf("the key %q is damaged: %w", r.prefix+"state:"+name, err)
		}
		for _, body := range messages[i].Val() {
			u.messages = append(u.messages, []byte(body))
		}
		into[name] = u
	}
	return nil
}

// unpack reads a state. One of 2 to 64 fields is gob in zstd, in a single field with an empty name.
func (r *reader) unpack(stored map[string]string) (fields, error) {
	state := fields{}
	if packed, ok := stored[""]; ok {
		plain, err := r.zstd.DecodeAll([]byte(packed), nil)
		if err != nil {
			return nil, err
		}
		return state, gob.NewDecoder(bytes.NewReader(plain)).Decode(&state)
	}
	for field, value := range stored {
		state[field] = []byte(value)
	}
	return state, nil
}

// timer is a message that is not due yet.
type timer struct {
	due    float64
	serial string
	to     string // a unit
	body   []byte
}

// parseTimer reads a member of the set "timers": 16 digits, and then the unit and the body in MessagePack.
func parseTimer(z redis.Z) (timer, error) {
	const digits = 16
	member, _ := z.Member.(string)
	to, rest, toOK := cutPacked(member[min(digits, len(member)):])
	body, rest, bodyOK := cutPacked(rest)
	if !toOK || !bodyOK || rest != "" {
		return timer{}, errors.New("a member of the key " + oldPrefix + "timers is damaged")
	}
	return timer{z.Score, member[:digits], to, []byte(body)}, nil
}

// cutPacked takes a MessagePack string off the front of data.
func cutPacked(data string) (text, rest string, ok bool) {
	var width, length int // The length is in the first byte, or in the next 1, 2 or 4.
	switch {
	case data == "":
		return "", "", false
	case data[0]&0xe0 == 0xa0:
		length = int(data[0] & 0x1f)
	case data[0] >= 0xd9 && data[0] <= 0xdb:
		width = 1 << (data[0] - 0xd9)
	default:
		return "", "", false
	}
	if data = data[1:]; len(data) < width {
		return "", "", false
	}
	for _, b := range []byte(data[:width]) {
		length = length<<8 | int(b)
	}
	if data = data[width:]; len(data) < length {
		return "", "", false
	}
	return data[:length], data[length:], true
}
