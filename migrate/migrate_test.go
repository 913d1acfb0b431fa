package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"sluice/queue"
	"sluice/queue/queuetest"
)

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func refused(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Fatalf("got %v, want an error with %q", err, word)
		}
	}
}

// fullest returns the dump that has the most of the words.
func fullest(t *testing.T, words ...string) dump {
	count := func(d dump) int {
		return len(slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !strings.Contains(string(d.keys), word) }))
	}
	return slices.MaxFunc(dumps(t), func(a, b dump) int { return cmp.Compare(count(a), count(b)) })
}

// busy returns a dump with work of every sort under way.
func busy(t *testing.T) dump {
	return fullest(t, "1:mail:job:", "1:state:job:", "1:mail:box:thread", "1:timers", "1:retries", "1:head:", "1:state:box:line")
}

// outline lists all that a store holds besides its bodies, in words that suit both formats.
func (s testStore) outline(prefix string) (facts []string) {
	ctx := s.t.Context()
	name := func(unit string) string {
		if unit = unitName(unit); strings.HasPrefix(unit, "job/") {
			return "a job"
		} else if prefix == oldPrefix {
			return mailboxName(unit)
		}
		return unit
	}
	add := func(format string, args ...any) { facts = append(facts, fmt.Sprintf(format, args...)) }
	for _, key := range s.keys(prefix + "*") {
		switch kind, rest, _ := strings.Cut(key[len(prefix):], ":"); kind {
		case "state":
			add("%s has state", name(rest))
		case "mail", "messages":
			add("%s has %d messages", name(rest), s.client.LLen(ctx, key).Val())
		case "turn", "lease":
			lease := s.client.HGetAll(ctx, key).Val()
			add("%s has had %q attempts, and a delay of %q", name(rest), lease["attempt"], lease["patience"]+lease["delay_after"])
		case "once":
			unit, id, _ := strings.Cut(rest, "\x00")
			add("%s has had %s, which expires: %t", name(unit), id, s.client.TTL(ctx, key).Val() > 0)
		case "boxes", "mailboxes":
			for _, mailbox := range s.client.ZRange(ctx, key, 0, -1).Val() {
				if prefix == newPrefix || !strings.HasPrefix(mailbox, "thread/") {
					add("%s is listed", name(mailbox))
				}
			}
		case "retries", "delays":
			for _, z := range s.client.ZRangeWithScores(ctx, key, 0, -1).Val() {
				add("%s is in %s until %.0f", name(z.Member.(string)), kind, z.Score)
			}
		case "ready", "lane":
			for position, entry := range s.client.XRange(ctx, key, "-", "+").Val() {
				if kind == "lane" {
					position = 0
				}
				add("%s waits for a worker at position %d", name(entry.Values["unit"].(string)), position)
			}
		case "log":
			add("the log %s has %s segments", rest, s.client.Get(ctx, key).Val())
		case "logs":
			for log, count := range s.client.HGetAll(ctx, key).Val() { // none in format 1, where it only lists them
				add("the log %s has %s segments", rest+log, count)
			}
		case "streams", "timers":
		default:
			add("%s holds %q", key[len(prefix):], fmt.Sprint(s.client.Get(ctx, key).Val(), s.client.HGetAll(ctx, key).Val(), s.client.ZRangeWithScores(ctx, key, 0, -1).Val()))
		}
	}
	for _, b := range s.bodies() {
		if b.part == "timer" && b.field != dueAtOnce || b.part == "delay" {
			add("%s has a %s %s", name(b.unit), b.part, b.field)
		}
	}
	slices.Sort(facts)
	return facts
}

func TestEveryDumpKeepsItsQueuesTimersAndLogs(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	for _, d := range dumps(t) {
		s.Load(d.keys)
		before := s.outline(oldPrefix)
		if err := s.upgrade(); err != nil {
			t.Fatalf("%s: %v", d.name, err)
		}
		equal(t, d.name, s.outline(newPrefix), before)
		equal(t, "the staged keys of "+d.name, len(s.keys(stagedPrefix+"*")), 0)
	}
}

func TestTheQueueHandsOutAllThatWasMigrated(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	s.Load(busy(t).keys)
	check(t, s.upgrade())
	for _, z := range s.client.ZRangeWithScores(t.Context(), newPrefix+"timers", 0, -1).Val() {
		s.client.ZAdd(t.Context(), newPrefix+"timers", redis.Z{Member: z.Member}) // It is due now.
	}
	waiting := map[string]bool{}
	for _, b := range s.bodies() {
		if slices.Contains([]string{"message", "timer", "body", "checkpoint"}, b.part) {
			waiting[b.unit+" "+string(b.data)] = true
		}
	}

	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	q, handed := queuetest.OpenWith(t, queue.Options{URL: s.URL}), make(chan string, 1000)
	var workers errgroup.Group
	serve := func(ctx context.Context, lease *queue.Lease) error {
		for _, message := range lease.Messages {
			handed <- fmt.Sprint(lease.Mailbox, " ", string(message))
		}
		return lease.Commit(ctx, queue.Change{Ack: len(lease.Messages)})
	}
	work := func(ctx context.Context, job *queue.Job) error {
		handed <- fmt.Sprint("job/", job.ID, " ", string(job.Body))
		for _, checkpoint := range job.Checkpoints {
			handed <- fmt.Sprint("job/", job.ID, " ", string(checkpoint))
		}
		return job.Finish(ctx)
	}
	workers.Go(func() error { return q.Serve(ctx, 1, serve) })
	for lane := range must(q.Stats(ctx)).Lanes {
		workers.Go(func() error { return q.Work(ctx, lane, 1, work) })
	}
	for len(waiting) > 0 {
		select {
		case one := <-handed:
			delete(waiting, one)
		case <-ctx.Done():
			t.Fatalf("never handed out: %v", waiting)
		}
	}
	stop()
	check(t, workers.Wait())
}

// interruption calls a function before each round trip to Redis from the given one on. Each is
// one command, one transaction or only reads, so a kill can take effect nowhere else.
type interruption struct {
	left int
	act  func() error
}

func (i *interruption) next() error {
	if i.left--; i.left < 0 {
		return i.act()
	}
	return nil
}

func (i *interruption) DialHook(next redis.DialHook) redis.DialHook { return next }

func (i *interruption) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, command redis.Cmder) error {
		return i.ProcessPipelineHook(func(ctx context.Context, _ []redis.Cmder) error { return next(ctx, command) })(ctx, []redis.Cmder{command})
	}
}

func (i *interruption) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, commands []redis.Cmder) error {
		if err := i.next(); err != nil {
			for _, command := range commands {
				command.SetErr(err)
			}
			return err
		}
		return next(ctx, commands)
	}
}

// interrupted upgrades with an interruption after so many round trips, and reports whether it came to that.
func (s testStore) interrupted(after int, act func() error) (reached bool, err error) {
	client, hook := s.Client(), &interruption{after, act}
	defer client.Close()
	client.AddHook(hook)
	err = s.upgradeBy(client)
	return hook.left < 0, err
}

// loadLarge loads a dump, with enough more to need several batches of keys and of mailboxes.
func (s testStore) loadLarge(d dump) {
	s.Load(d.keys)
	must(s.client.Pipelined(s.t.Context(), func(p redis.Pipeliner) error {
		for n := range mailboxesAtOnce {
			p.HSet(s.t.Context(), fmt.Sprint(oldPrefix, "state:box:thread/7/", n), "left", 7)
		}
		return nil
	}))
}

func TestAKillAtAnyStepChangesNothingInTheEnd(t *testing.T) {
	t.Parallel()
	s, d, killed := newStore(t), busy(t), errors.New("killed")
	s.loadLarge(d)
	check(t, s.upgrade())
	want, formats := s.contents(), map[string]bool{}
	kill := func() error { return killed }
	for step := 0; ; step++ {
		s.loadLarge(d)
		if reached, _ := s.interrupted(step, kill); !reached {
			break
		}
		formats[s.client.Get(t.Context(), formatKey).Val()] = true
		_, _ = s.interrupted(step/2, kill) // The next start is killed too.
		check(t, s.upgrade())
		equal(t, fmt.Sprint("the store after a kill at step ", step), s.contents(), want)
	}
	equal(t, "the formats in which it was killed", formats, map[string]bool{oldFormat: true, stagedFormat: true, newFormat: true})
}

func TestAReplicaThatIsOvertakenAtAnyStepUndoesNoWork(t *testing.T) {
	t.Parallel()
	s, d := newStore(t), busy(t)
	for step := 0; ; step++ {
		s.loadLarge(d)
		var want string
		reached, err := s.interrupted(step, func() error {
			if want == "" {
				check(t, s.upgrade())
				check(t, s.client.Del(t.Context(), s.keys(newPrefix+"*")...).Err()) // That is the most that work can change.
				want = s.contents()
			}
			return nil
		})
		if check(t, err); !reached {
			return
		}
		equal(t, fmt.Sprint("the store after a pause at step ", step), s.contents(), want)
	}
}

// subscribeAsOlder does what every older replica does for as long as it runs.
func subscribeAsOlder(t *testing.T, client *redis.Client) *redis.PubSub {
	subscription := client.Subscribe(t.Context(), "sluice:1:bells")
	must(subscription.Receive(t.Context()))
	return subscription
}

func TestItRefusesWhileAnOlderReplicaIsAlive(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	s.Load(busy(t).keys)
	before, older := s.contents(), subscribeAsOlder(t, s.client)
	_, err := Open(t.Context(), queue.Options{URL: s.URL})
	refused(t, err, "an older Sluice still uses this Redis", "stop every replica", "nothing was changed")
	equal(t, "the store", s.contents(), before)

	check(t, older.Unsubscribe(t.Context()))
	must(older.Receive(t.Context()))
	check(t, older.Close())
	options := must(redis.ParseURL(s.URL + "?db=1"))
	neighbour := redis.NewClient(options)
	defer neighbour.Close()
	defer subscribeAsOlder(t, neighbour).Close() // This one is another installation's.
	check(t, s.upgrade())
	equal(t, "the format", s.client.Get(t.Context(), formatKey).Val(), newFormat)
}

func TestOnlyAServerUpgrades(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	s.Load(busy(t).keys)
	before := s.contents()
	_, err := queue.Join(t.Context(), queue.Options{URL: s.URL})
	refused(t, err, "start sluice serve")
	equal(t, "the store", s.contents(), before)
}

func TestADamagedStoreIsLeftAsItIs(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	s.Load(busy(t).keys)
	s.client.HSet(t.Context(), oldPrefix+"state:box:thread/7/7", "", "not zstd")
	before := s.contents()
	refused(t, s.upgrade(), "thread/7/7", "the older Sluice can still run on it")
	equal(t, "the store", s.contents(), before)
}

func TestAFullRedisDelaysTheUpgradeAndLosesNothing(t *testing.T) {
	t.Parallel()
	s, d := newStore(t), busy(t)
	s.Load(d.keys)
	check(t, s.upgrade())
	want := s.contents()
	s.Load(d.keys)
	_, err := s.interrupted(0, func() error {
		if s.client.Get(t.Context(), formatKey).Val() == stagedFormat {
			return s.client.ConfigSet(t.Context(), "maxmemory", "1").Err()
		}
		return nil
	})
	refused(t, err, "raise its maxmemory", "nothing is lost")
	check(t, s.client.ConfigSet(t.Context(), "maxmemory", "0").Err())
	check(t, s.upgrade())
	equal(t, "the store", s.contents(), want)
}

func TestAWebhookThatAnOlderReplicaStoresLaterIsTakenOver(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	s.Load(fullest(t, `{\"webhook\"`).keys)
	bodies := s.bodies()
	webhook := bodies[slices.IndexFunc(bodies, func(b body) bool { return strings.Contains(string(b.data), `"delivery":"`) })].data
	s.Load([]byte(`{"sluice:format": {"string": "1"}}`))
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	q := must(Open(ctx, queue.Options{URL: s.URL, Log: slog.New(slog.DiscardHandler)}))
	defer q.Close()

	s.client.RPush(ctx, oldPrefix+"mail:box:thread/7/7", webhook)
	s.client.XAdd(ctx, &redis.XAddArgs{Stream: oldPrefix + "ready", Values: []string{"unit", "box:thread/7/7"}})
	refused(t, s.client.SAdd(ctx, oldPrefix+"streams", oldPrefix+"ready").Err(), "WRONGTYPE")
	var got []byte
	check(t, q.Serve(ctx, 1, func(_ context.Context, lease *queue.Lease) error {
		got = lease.Messages[0]
		stop()
		return nil
	}))
	equal(t, "the message", string(got), string(must(threadMessage(webhook))))
}
