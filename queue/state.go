package queue

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"maps"

	"github.com/klauspost/compress/zstd"
	"github.com/redis/go-redis/v9"
)

// A box's state is a hash. A small state is packed: it is one compressed field, in a fifth of the
// memory. A large one has a field for each of its own, so that a change costs no more than its size.
const (
	packedField = ""
	maxPacked   = 64 // fields
)

// Only a wrong option makes these fail. They take their memory when first used.
var (
	compressor, _   = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(128<<10))
	decompressor, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(2))
)

// State reads a box's state as its last Commit left it, without a lease. An unknown box has an empty one.
func (q *Queue) State(ctx context.Context, box Mailbox) (map[string][]byte, error) {
	fields, err := q.redis.HGetAll(ctx, key("state", box.unit())).Result()
	if err != nil {
		return nil, fmt.Errorf("read %s from Redis: %w", box, err)
	}
	stored := make(map[string][]byte, len(fields))
	for field, value := range fields {
		stored[field] = []byte(value)
	}
	return unpack(box, stored)
}

// Mailboxes lists, in byte order, the boxes that have state and whose names begin with start.
func (q *Queue) Mailboxes(ctx context.Context, start string) ([]Mailbox, error) {
	names, err := q.redis.ZRangeArgs(ctx, redis.ZRangeArgs{
		Key: prefix + "boxes", ByLex: true, Start: "[" + start, Stop: "(" + start + "\xff",
	}).Result()
	if err != nil {
		return nil, fmt.Errorf("list boxes in Redis: %w", err)
	}
	boxes := make([]Mailbox, len(names))
	for i, name := range names {
		boxes[i] = Mailbox(name)
	}
	return boxes, nil
}

// save adds the operations that make the change to a box's state.
func (s step) save(box Mailbox, state map[string][]byte, c Change) (step, error) {
	if len(c.Set)+len(c.Delete) == 0 {
		return s, nil
	}
	if _, taken := c.Set[packedField]; taken {
		return nil, fmt.Errorf("a field of %s has no name", box)
	}
	set, remove := c.Set, c.Delete
	if len(state) <= maxPacked { // It may be packed, so it is written anew.
		next := maps.Clone(state)
		c.apply(next)
		s, set, remove = s.then("clear", box.unit()), pack(next), nil
	}
	for field, value := range set {
		s = s.then("set", box.unit(), field, value)
	}
	for _, field := range remove {
		s = s.then("delete", box.unit(), field)
	}
	return s.then("index", box.unit(), string(box)), nil
}

// pack returns the fields to store. A lone one would gain nothing.
func pack(state map[string][]byte) map[string][]byte {
	if len(state) <= 1 || len(state) > maxPacked {
		return state
	}
	var plain bytes.Buffer
	_ = gob.NewEncoder(&plain).Encode(state) // Neither this type nor a Buffer can fail.
	return map[string][]byte{packedField: compressor.EncodeAll(plain.Bytes(), nil)}
}

func unpack(box Mailbox, stored map[string][]byte) (state map[string][]byte, err error) {
	packed, ok := stored[packedField]
	if !ok {
		return stored, nil
	}
	plain, err := decompressor.DecodeAll(packed, nil)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(plain)).Decode(&state)
	}
	if err != nil {
		return nil, fmt.Errorf("unpack the state of %s: %w", box, err)
	}
	for field, value := range state {
		if value == nil { // as gob reads an empty one
			state[field] = []byte{}
		}
	}
	return state, nil
}
