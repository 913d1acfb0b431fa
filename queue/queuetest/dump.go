package queuetest

import (
	"encoding/json"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/redis/go-redis/v9"
)

// record is one key of a dump. Its type is that of the one field that it has, besides ExpiresIn.
type record struct {
	String    *text            `json:"string,omitempty"`
	List      []text           `json:"list,omitempty"`
	Set       []text           `json:"set,omitempty"`
	Hash      map[string]text  `json:"hash,omitempty"`
	Sorted    []scored         `json:"sorted,omitempty"`
	Stream    []redis.XMessage `json:"stream,omitempty"`
	ExpiresIn time.Duration    `json:"expiresIn,omitempty"`
}

type scored struct {
	Score  float64 `json:"score"`
	Member text    `json:"member"`
}

// text is any bytes. A dump has them as they are if that is readable, or else as a quoted Go string.
type text string

func (t text) MarshalText() ([]byte, error) {
	if !utf8.ValidString(string(t)) || len(t) > 0 && t[0] == '"' {
		return []byte(strconv.Quote(string(t))), nil
	}
	return []byte(t), nil
}

func (t *text) UnmarshalText(stored []byte) (err error) {
	value := string(stored)
	if len(value) > 0 && value[0] == '"' {
		value, err = strconv.Unquote(value)
	}
	*t = text(value)
	return err
}

func texts(values []string) (all []text) {
	for _, value := range values {
		all = append(all, text(value))
	}
	return all
}

// Dump returns every key as readable JSON. Nothing may write to the server meanwhile.
// Who has read a stream's entries is left out, so after Load they all wait for a worker.
func (s *Server) Dump() []byte {
	s.t.Helper()
	ctx, client, records := s.t.Context(), s.Client(), map[string]record{}
	for _, key := range result(s, client.Keys(ctx, "*")) {
		r := record{ExpiresIn: max(result(s, client.TTL(ctx, key)), 0)}
		switch kind := result(s, client.Type(ctx, key)); kind {
		case "string":
			r.String = new(text(result(s, client.Get(ctx, key))))
		case "list":
			r.List = texts(result(s, client.LRange(ctx, key, 0, -1)))
		case "set":
			r.Set = texts(result(s, client.Sort(ctx, key, &redis.Sort{Alpha: true})))
		case "hash":
			r.Hash = map[string]text{}
			for field, value := range result(s, client.HGetAll(ctx, key)) {
				r.Hash[field] = text(value)
			}
		case "zset":
			for _, z := range result(s, client.ZRangeWithScores(ctx, key, 0, -1)) {
				r.Sorted = append(r.Sorted, scored{z.Score, text(z.Member.(string))})
			}
		case "stream":
			r.Stream = result(s, client.XRange(ctx, key, "-", "+"))
			if len(r.Stream) == 0 {
				continue
			}
		default:
			s.t.Fatalf("%q is a %s, which a dump can't hold", key, kind)
		}
		records[key] = r
	}
	dump, err := json.MarshalIndent(records, "", "  ")
	must(s.t, err)
	return append(dump, '\n')
}

// Load replaces all that the server holds with a dump, in one step.
func (s *Server) Load(dump []byte) {
	s.t.Helper()
	var records map[string]record
	must(s.t, json.Unmarshal(dump, &records))
	ctx, all := s.t.Context(), s.Client().TxPipeline()
	all.FlushDB(ctx)
	for key, r := range records {
		if r.String != nil {
			all.Set(ctx, key, string(*r.String), 0)
		}
		for _, value := range r.List {
			all.RPush(ctx, key, string(value))
		}
		for _, value := range r.Set {
			all.SAdd(ctx, key, string(value))
		}
		for field, value := range r.Hash {
			all.HSet(ctx, key, field, string(value))
		}
		for _, z := range r.Sorted {
			all.ZAdd(ctx, key, redis.Z{Score: z.Score, Member: string(z.Member)})
		}
		for _, entry := range r.Stream {
			all.XAdd(ctx, &redis.XAddArgs{Stream: key, ID: entry.ID, Values: entry.Values})
		}
		if r.ExpiresIn > 0 {
			all.Expire(ctx, key, r.ExpiresIn)
		}
	}
	_, err := all.Exec(ctx)
	must(s.t, err)
}

func result[T any](s *Server, reply interface{ Result() (T, error) }) T {
	s.t.Helper()
	value, err := reply.Result()
	must(s.t, err)
	return value
}
