package migrate

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
	"github.com/tidwall/gjson"
)

// This file lists the bodies in a store of either format, and the values in a body.

// body is one value that the queue keeps for others.
type body struct {
	unit  string // without its kind: "thread/1/2", or "job/ID"
	part  string // state, message, timer, delay or set-aside; for a job, body, signal or checkpoint
	field string // of a state or checkpoint, or else the body's position
	data  []byte

	state fields       // all of the state that it is a field of
	put   func([]byte) // replaces it in a store in format 1; nil if it is inside another value
}

var digits = regexp.MustCompile(`\d+`)

func (b body) kind() string { return strings.Split(b.unit, "/")[0] }

// place says what sort of body it is: "thread state task/N/N", "thread message" or "job checkpoint push".
func (b body) place() string {
	switch {
	case b.kind() == "display" && b.part == "state":
		return "display state"
	case b.state != nil:
		return b.kind() + " " + b.part + " " + digits.ReplaceAllString(b.field, "N")
	case b.kind() == "job":
		return "job " + b.part
	}
	return b.kind() + " message"
}

func (b body) String() string { return b.unit + " " + b.part + " " + b.field }

func unitName(unit string) string {
	return strings.NewReplacer(newMailbox, "", oldMailbox, "", jobUnit, "job/").Replace(unit)
}

// bodies finds the bodies by the store's keys alone, so that it misses none that the migration misses.
func (s testStore) bodies() (all []body) {
	ctx := s.t.Context()
	prefix, messages, lease, delayFields := newPrefix, "messages", "lease", []string{"delay_to", "delay_began", "delay_ended"}
	if s.client.Get(ctx, formatKey).Val() == oldFormat {
		prefix, messages, lease, delayFields = oldPrefix, "mail", "turn", []string{"box", "began", "ended"}
	}
	for _, key := range s.keys(prefix + "[lmst]*") {
		kind, unit, _ := strings.Cut(key[len(prefix):], ":")
		switch unit = unitName(unit); kind {
		case "state":
			all = append(all, s.stateBodies(key, unit)...)
		case messages:
			all = append(all, s.messageBodies(key, unit)...)
		case "timers":
			all = append(all, s.timerBodies(key)...)
		case lease:
			if delay := must(s.client.HMGet(ctx, key, delayFields...).Result()); delay[0] != nil {
				for i, name := range []string{"began", "ended"} {
					all = append(all, body{unit: unitName(delay[0].(string)), part: "delay", field: name, data: []byte(delay[i+1].(string))})
				}
			}
		}
	}
	for _, b := range all {
		if record := gjson.GetBytes(b.data, "[keep,@this].0"); b.kind() == "unhandled" && record.Get("body").Exists() {
			data := must(base64.StdEncoding.DecodeString(record.Get("body").Str))
			all = append(all, body{unit: record.Get("from").Str, part: "set-aside", field: b.unit, data: data})
		}
	}
	return all
}

func (s testStore) stateBodies(key, unit string) (all []body) {
	ctx, part := s.t.Context(), "state"
	if strings.HasPrefix(unit, "job/") {
		part = "checkpoint"
	}
	state := must((&reader{zstd: decoder}).unpack(must(s.client.HGetAll(ctx, key).Result())))
	for _, field := range slices.Sorted(maps.Keys(state)) {
		all = append(all, body{unit, part, field, state[field], state, func(data []byte) {
			s.client.Del(ctx, key)
			for name, value := range state {
				s.client.HSet(ctx, key, name, value)
			}
			s.client.HSet(ctx, key, field, data)
		}})
	}
	return all
}

func (s testStore) messageBodies(key, unit string) (all []body) {
	ctx := s.t.Context()
	for i, data := range must(s.client.LRange(ctx, key, 0, -1).Result()) {
		part := "message"
		if strings.HasPrefix(unit, "job/") {
			part = []string{"body", "signal"}[min(i, 1)]
		}
		all = append(all, body{unit, part, fmt.Sprint(i), []byte(data), nil, func(data []byte) { s.client.LSet(ctx, key, int64(i), data) }})
	}
	return all
}

func (s testStore) timerBodies(key string) (all []body) {
	ctx := s.t.Context()
	for _, z := range must(s.client.ZRangeWithScores(ctx, key, 0, -1).Result()) {
		due := fmt.Sprintf("due at %.0f", z.Score)
		if key == newPrefix+"timers" {
			_, rest, _ := strings.Cut(z.Member.(string), " ")
			to, data, _ := strings.Cut(rest, "\x00")
			all = append(all, body{unit: unitName(to), part: "timer", field: due, data: []byte(data)})
			continue
		}
		old := must(parseTimer(z))
		all = append(all, body{unitName(old.to), "timer", due, old.body, nil, func(data []byte) {
			s.client.ZRem(ctx, key, z.Member)
			s.client.ZAdd(ctx, key, redis.Z{Score: z.Score, Member: old.serial + pack(old.to) + pack(string(data))})
		}})
	}
	return all
}

// pack writes a MessagePack string in its longest form.
func pack(text string) string {
	return string(binary.BigEndian.AppendUint32([]byte{0xdb}, uint32(len(text)))) + text
}

// leaf is a value in a body that holds no other.
type leaf struct {
	path  string // ".effect.data.notes.0.text"
	shape string // the path with the names of tagged values, and without numbers: ".effect<work>.data.notes[].text"
	value any
	with  func(any) []byte // returns the body with another value here
}

func (l leaf) String() string { return fmt.Sprintf("%.80s", encode(l.value)) }

func (l leaf) isZero() bool {
	return slices.Contains([]string{`""`, "0", "false", "null", "[]", "{}", `"0001-01-01T00:00:00Z"`}, l.String())
}

func encode(value any) []byte { return must(json.Marshal(value)) }

// leaves lists the values in a body. One that is not JSON is a single string.
func leaves(data []byte) (all []leaf) {
	var root any
	reader := json.NewDecoder(bytes.NewReader(data))
	reader.UseNumber()
	if reader.Decode(&root) != nil {
		root = string(data)
	}
	var walk func(path, shape string, value any, set func(any))
	walk = func(path, shape string, value any, set func(any)) {
		object, _ := value.(map[string]any)
		list, _ := value.([]any)
		if tag, ok := object["is"].(string); ok {
			shape += "<" + tag + ">"
		}
		for _, name := range slices.Sorted(maps.Keys(object)) {
			walk(path+"."+name, shape+"."+digits.ReplaceAllString(name, "N"), object[name], func(other any) { object[name] = other })
		}
		for i := range list {
			walk(fmt.Sprint(path, ".", i), shape+"[]", list[i], func(other any) { list[i] = other })
		}
		if len(object)+len(list) == 0 {
			all = append(all, leaf{path, shape, value, func(other any) []byte {
				set(other)
				defer set(value)
				return encode(root)
			}})
		}
	}
	walk("", "", root, func(other any) { root = other })
	return all
}

// valuesByPath returns the JSON of each leaf.
func valuesByPath(data []byte) map[string]string {
	values := map[string]string{}
	for _, l := range leaves(data) {
		values[l.path] = string(encode(l.value))
	}
	return values
}
