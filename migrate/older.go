package migrate

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/tidwall/gjson"

	"sluice/queue"
)

const watchEvery = time.Second

// refuseOlderReplicas relies on the channel to which every older replica subscribes for as long as it
// runs, whatever its roles. An empty message there wakes nobody, and Redis counts who got it.
func (u *upgrader) refuseOlderReplicas(ctx context.Context) error {
	count, err := u.redis.Publish(ctx, oldPrefix+"bells", "").Result()
	if err != nil {
		return fmt.Errorf("look for an older Sluice: %w", err)
	}
	// All databases of a server share its channels, so the subscribers may be another installation's.
	here, elsewhere := u.subscribers(ctx)
	if count == 0 || len(here) == 0 && elsewhere > 0 {
		return nil
	}
	from := ""
	if len(here) > 0 {
		from = ", from " + strings.Join(here, " or ")
	}
	return fmt.Errorf("an older Sluice still uses this Redis%s: stop every replica of it, web and worker, and start this one again, "+
		"which then upgrades the stored state (nothing was changed)", from)
}

// subscribers returns the addresses of those in our database, and the number of the others.
// It finds none on a server that refuses CLIENT LIST.
func (u *upgrader) subscribers(ctx context.Context) (here []string, elsewhere int) {
	clients, _ := u.redis.Do(ctx, "CLIENT", "LIST", "TYPE", "pubsub").Text()
	for line := range strings.Lines(clients) {
		client := map[string]string{}
		for field := range strings.FieldsSeq(line) {
			name, value, _ := strings.Cut(field, "=")
			client[name] = value
		}
		switch {
		case client["db"] == "" || strings.HasPrefix(client["name"], "sentinel-"):
		case client["db"] == strconv.Itoa(u.redis.Options().DB):
			here = append(here, client["addr"])
		default:
			elsewhere++
		}
	}
	return here, elsewhere
}

// watch notices an older replica that was cut off from Redis during the upgrade, and is back.
//
// The keys that stage.lua leaves keep it from working, but can't keep it from acknowledging every
// webhook. It makes the stream "ready" before it stores a first one, which is the sign to look for them.
func (u *upgrader) watch(ctx context.Context, q *queue.Queue) {
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	var warned time.Time
	for look := true; ; { // It always looks at first, since the last process may have died after it took the sign away.
		signs, err := u.redis.Del(ctx, oldPrefix+"ready").Result()
		if errors.Is(err, redis.ErrClosed) {
			return
		}
		if signs > 0 && time.Since(warned) > time.Minute {
			u.log.Error("an older Sluice is writing to this Redis: stop it; it can do no work, and the webhooks that it stores are taken over")
			warned = time.Now()
		}
		if look = look || signs > 0 || err != nil; look {
			look = u.adoptWebhooks(ctx, q) != nil
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

// adoptWebhooks moves what an older replica has stored since the upgrade into format 2. A webhook's
// delivery id makes that safe to repeat. All other messages can only be its reminders to itself.
func (u *upgrader) adoptWebhooks(ctx context.Context, q *queue.Queue) error {
	const lists = oldPrefix + "mail:" + oldMailbox
	keys, err := scan(ctx, u.redis, lists)
	for _, key := range keys {
		for {
			body, err := u.redis.LIndex(ctx, key, 0).Bytes()
			if errors.Is(err, redis.Nil) {
				break
			} else if err != nil {
				return err
			}
			if delivery := gjson.GetBytes(body, "webhook.delivery").Str; delivery != "" {
				to := key[len(lists):]
				converted, err := threadMessage(body)
				if err != nil {
					converted = body // The runner sets it aside, where the operator sees it.
				}
				if err := q.Post(ctx, queue.Message{To: queue.Mailbox(mailboxName(to)), Body: converted, Once: delivery}); err != nil {
					return err
				}
				u.log.Warn("took over a webhook that an older Sluice had stored", "mailbox", to, "delivery", delivery)
			}
			if err := u.redis.LRem(ctx, key, 1, body).Err(); err != nil {
				return err
			}
		}
	}
	return err
}
