package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/redis/go-redis/v9"
	"github.com/tidwall/gjson"

	"sluice/lists"
)

// mailboxesAtOnce bounds how much state is in memory. Jobs, timers and the names of keys all are.
const mailboxesAtOnce = 100

// converter is one pass over a store in format 1 that writes it again in format 2.
type converter struct {
	reader

	units     map[string]unit     // the mailboxes of the present batch, and the issues that they belong to
	jobs      map[string][]oldJob // by the unit of their issue
	timers    map[string][]timer  // by the unit that they go to
	schedules map[string]map[string]float64

	writes  [][]any // the commands for the next transaction
	last    [][]any // those for the last one, which also sets the format
	entries []entry
}

// entry is a unit's entry on a stream, with the two parts of its id in format 1.
type entry struct {
	unit, stream   string
	time, sequence uint64
}

// convert converts a store that is in the given stage. Until it is staged, that is only a trial.
func convert(ctx context.Context, client *redis.Client, format string) error {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer decoder.Close()
	c := &converter{
		reader: reader{client, stagedPrefix, format, decoder},
		jobs:   map[string][]oldJob{}, timers: map[string][]timer{}, schedules: map[string]map[string]float64{},
	}
	if format == oldFormat {
		c.prefix = oldPrefix
	}
	mailboxes, jobs, err := c.copyKeys(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(c.readSchedules(ctx), c.readJobs(ctx, jobs)); err != nil {
		return err
	}
	mailboxes = slices.AppendSeq(slices.AppendSeq(mailboxes, maps.Keys(c.jobs)), maps.Keys(c.timers))
	for batch := range slices.Chunk(distinct(mailboxes), mailboxesAtOnce) {
		if err := c.convertBatch(ctx, batch); err != nil {
			return err
		}
	}
	return c.finish(ctx)
}

func distinct(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

// copyKeys copies the keys that hold no bodies, with their expiry, and lists the units.
func (c *converter) copyKeys(ctx context.Context) (mailboxes, jobs []string, err error) {
	keys, err := scan(ctx, c.redis, c.prefix)
	if err != nil {
		return nil, nil, err
	}
	var logs []string
	for _, key := range keys {
		name := key[len(c.prefix):]
		switch kind, rest, _ := strings.Cut(name, ":"); kind {
		case "state", "mail", "turn":
			if strings.HasPrefix(rest, jobUnit) {
				jobs = append(jobs, rest)
			} else {
				mailboxes = append(mailboxes, rest)
			}
		case "ready", "lane", "boxes": // These are made again from the units.
		case "streams", "timers", "retries", "delays": // These are read by readSchedules.
		case "log":
			logs = append(logs, rest)
		case "logs": // It only lists them.
		case "once":
			to, id, _ := strings.Cut(rest, "\x00")
			c.write("COPY", key, newPrefix+"once:"+mailboxUnit(to)+"\x00"+id, "REPLACE")
		default: // Live segments of logs, the timers' counter and the records of shared lanes keep their form.
			c.write("COPY", key, newPrefix+name, "REPLACE")
		}
		if len(c.writes) >= batchSize {
			if err := c.commit(ctx); err != nil {
				return nil, nil, err
			}
		}
	}
	return mailboxes, distinct(jobs), c.countSegments(ctx, logs)
}

// countSegments gathers the logs' counters, which were a key each, in a hash for each folder.
func (c *converter) countSegments(ctx context.Context, logs []string) error {
	for batch := range slices.Chunk(logs, batchSize) {
		var counts *redis.SliceCmd
		keys := lists.Map(batch, func(name string) string { return c.prefix + "log:" + name })
		if err := c.read(ctx, func(p redis.Pipeliner) { counts = p.MGet(ctx, keys...) }); err != nil {
			return err
		}
		for i, name := range batch {
			folder, log := path.Split(name)
			c.write("HSET", newPrefix+"logs:"+folder, log, counts.Val()[i])
		}
		if err := c.commit(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c *converter) readSchedules(ctx context.Context) error {
	var streams *redis.StringSliceCmd
	sets := map[string]*redis.ZSliceCmd{}
	err := c.read(ctx, func(p redis.Pipeliner) {
		streams = p.SMembers(ctx, c.prefix+"streams")
		for _, set := range []string{"timers", "retries", "delays"} {
			sets[set] = p.ZRangeWithScores(ctx, c.prefix+set, 0, -1)
		}
	})
	if err != nil {
		return err
	}
	for _, stream := range streams.Val() {
		c.writeLast("SADD", newPrefix+"streams", newPrefix+strings.TrimPrefix(stream, oldPrefix))
	}
	for _, set := range []string{"retries", "delays"} {
		c.schedules[set] = map[string]float64{}
		for _, z := range sets[set].Val() {
			c.schedules[set][z.Member.(string)] = z.Score
		}
	}
	for _, z := range sets["timers"].Val() {
		t, err := parseTimer(z)
		if err != nil {
			return err
		}
		c.timers[t.to] = append(c.timers[t.to], t)
	}
	return nil
}

func (c *converter) readJobs(ctx context.Context, names []string) error {
	for batch := range slices.Chunk(names, batchSize) {
		units := map[string]unit{}
		if err := c.readUnits(ctx, batch, units); err != nil {
			return err
		}
		for _, name := range batch {
			u := units[name]
			if len(u.messages) == 0 {
				return fmt.Errorf("%s has no body", name)
			}
			j := oldJob{
				id: name[len(jobUnit):], lane: strings.TrimPrefix(cmp.Or(u.lease["moved"], u.lease["stream"]), oldPrefix+"lane:"),
				body: u.messages[0], signals: u.messages[1:], checkpoints: u.state, lease: u.lease,
			}
			home := fmt.Sprint(oldMailbox, "thread/", gjson.GetBytes(j.body, "repo.id").Int(), "/", gjson.GetBytes(j.body, "issue").Int())
			c.jobs[home] = append(c.jobs[home], j)
		}
	}
	return nil
}

func (c *converter) convertBatch(ctx context.Context, batch []string) error {
	c.units = map[string]unit{}
	if err := c.readUnits(ctx, batch, c.units); err != nil {
		return err
	}
	for _, name := range batch {
		if err := c.convertMailbox(name); err != nil {
			return fmt.Errorf("%s: %w", strings.TrimPrefix(name, oldMailbox), err)
		}
	}
	return c.commit(ctx)
}

// convertMailbox converts a mailbox, its timers, and its jobs if it is an issue's.
func (c *converter) convertMailbox(name string) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // The operator must learn which mailbox it was.
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	old, next := c.units[name], mailboxUnit(name)
	state, err := c.state(name)
	if err != nil {
		return err
	}
	messages := make([][]byte, len(old.messages))
	for i, body := range old.messages {
		if messages[i], err = convertMessage(name, body); err != nil {
			return err
		}
	}
	c.writeUnit(next, state, messages)
	if len(state) > 0 && !strings.HasPrefix(next, newMailbox+"thread/") { // Nothing lists threads.
		c.write("ZADD", newPrefix+"mailboxes", 0, next[len(newMailbox):])
	}
	if len(old.lease)+len(messages) > 0 {
		c.writeLease(name, next, newPrefix+"ready", old.lease)
	}
	for _, t := range c.timers[name] {
		body, err := convertMessage(name, t.body)
		if err != nil {
			return fmt.Errorf("a timer: %w", err)
		}
		c.writeLast("ZADD", newPrefix+"timers", t.due, t.serial+" "+next+"\x00"+string(body))
	}
	if awaitsMerge(state) { // Its label says "done", which now means that the run has ended.
		redraw := fmt.Sprintf(`{"repoId":%s,"issue":%s}`, path.Base(path.Dir(name)), path.Base(name))
		c.writeLast("ZADD", newPrefix+"timers", 0, "0000000000000000 "+strings.Replace(next, "thread/", "display/", 1)+"\x00"+redraw)
	}
	for _, j := range c.jobs[name] {
		if err := c.writeJob(j); err != nil {
			return fmt.Errorf("job %s: %w", j.id, err)
		}
	}
	return nil
}

func (c *converter) writeJob(old oldJob) error {
	j, err := convertJob(old)
	if err != nil {
		return err
	}
	next := jobUnit + j.id
	c.writeUnit(next, j.checkpoints, append([][]byte{j.body}, j.signals...))
	c.writeLease(jobUnit+old.id, next, newPrefix+"lane:"+j.lane, old.lease)
	to := old.lease["box"]
	if to == "" {
		return nil
	}
	began, beganErr := convertMessage(to, []byte(old.lease["began"]))
	ended, endedErr := convertMessage(to, []byte(old.lease["ended"]))
	c.writeLast("HSET", newPrefix+"lease:"+next,
		"delay_after", old.lease["patience"], "delay_to", mailboxUnit(to), "delay_began", began, "delay_ended", ended)
	if old.lease["told"] != "" {
		c.writeLast("HSET", newPrefix+"lease:"+next, "delayed", 1)
	}
	return errors.Join(beganErr, endedErr)
}

func mailboxUnit(old string) string {
	return newMailbox + mailboxName(strings.TrimPrefix(old, oldMailbox))
}

// writeUnit replaces what an earlier pass may have written.
func (c *converter) writeUnit(name string, state fields, messages [][]byte) {
	stateKey, messagesKey := newPrefix+"state:"+name, newPrefix+"messages:"+name
	c.write("DEL", stateKey, messagesKey)
	if len(state) > 0 {
		command := []any{"HSET", stateKey}
		for _, field := range slices.Sorted(maps.Keys(state)) {
			command = append(command, field, state[field])
		}
		c.write(command...)
	}
	for _, body := range messages {
		c.write("RPUSH", messagesKey, body)
	}
}

// writeLease keeps a unit's attempts, and its position on its stream or the time of its retry.
// Whoever held it is dead, so it waits for a worker again.
func (c *converter) writeLease(old, next, stream string, lease map[string]string) {
	c.writeLast("HSET", newPrefix+"lease:"+next, "stream", stream)
	if attempt := lease["attempt"]; attempt != "" {
		c.writeLast("HSET", newPrefix+"lease:"+next, "attempt", attempt)
	}
	c.writeLast("SADD", newPrefix+"streams", stream)
	for set, due := range c.schedules {
		if at, ok := due[old]; ok {
			c.writeLast("ZADD", newPrefix+set, at, next)
		}
	}
	if _, retries := c.schedules["retries"][old]; !retries {
		e := entry{unit: next, stream: stream}
		_, _ = fmt.Sscanf(lease["entry"], "%d-%d", &e.time, &e.sequence) // Without an id it goes first.
		c.entries = append(c.entries, e)
	}
}

// finish writes all that sets work off, and the new format, in one transaction.
func (c *converter) finish(ctx context.Context) error {
	slices.SortStableFunc(c.entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.sequence, b.sequence))
	})
	for i, e := range c.entries {
		id := fmt.Sprint(e.time, "-", i+1) // A job may have changed lanes, so its old id may be taken.
		c.writeLast("XADD", e.stream, id, "unit", e.unit)
		c.writeLast("HSET", newPrefix+"lease:"+e.unit, "entry", id)
	}
	c.writes = append(c.writes, c.last...)
	c.write("SET", formatKey, newFormat)
	return c.commit(ctx)
}

func (c *converter) write(command ...any)     { c.writes = append(c.writes, command) }
func (c *converter) writeLast(command ...any) { c.last = append(c.last, command) }

// commit makes the writes in one transaction, unless another replica has finished the upgrade and
// may be at work on those keys already.
func (c *converter) commit(ctx context.Context) error {
	writes := c.writes
	if c.writes = nil; c.format != stagedFormat {
		return nil
	}
	err := c.redis.Watch(ctx, func(tx *redis.Tx) error {
		if format, err := tx.Get(ctx, formatKey).Result(); err != nil || format != stagedFormat {
			return cmp.Or(err, errOvertaken)
		}
		transaction := tx.TxPipeline()
		for _, command := range writes {
			transaction.Do(ctx, command...)
		}
		_, err := transaction.Exec(ctx)
		return err
	}, formatKey)
	switch {
	case errors.Is(err, redis.TxFailedErr):
		return errOvertaken
	case redis.IsOOMError(err) || redis.IsExecAbortError(err):
		return fmt.Errorf("%w (if Redis is full, raise its maxmemory)", err)
	}
	return err
}
