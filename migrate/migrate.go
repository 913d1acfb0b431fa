// Package migrate upgrades a store from format 1 to format 2 at start-up. No other code knows
// format 1. It works on Redis's keys and raw JSON, so later changes to Sluice's types leave it alone.
//
// The key sluice:format says how far an upgrade has come, and each change of it is atomic:
//
//	1            Everything is converted once without a write, so that a failure changes nothing.
//	             Then one script moves all keys to a staging prefix, out of an older program's reach.
//	1-upgrading  Format 2 is written from the staged keys, which don't change meanwhile.
//	2            The staged keys are deleted.
//
// Every write can be repeated, and takes effect only while the format is what its writer last saw.
// So a replica may be killed at any point, and several may upgrade at once without a lock.
//
// Blobs, branches and the markers in comments are the same in both formats.
package migrate

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/redis/go-redis/v9"

	"sluice/queue"
)

const (
	formatKey = "sluice:format"

	oldFormat, oldPrefix       = "1", "sluice:1:"
	stagedFormat, stagedPrefix = "1-upgrading", "sluice:staged:"
	newFormat, newPrefix       = "2", "sluice:2:"

	// commandTimeout allows for the staging script, which keeps Redis busy for a few seconds for each million keys.
	commandTimeout = 5 * time.Minute
	batchSize      = 1000 // keys or commands in one round trip
)

//go:embed stage.lua
var stageScript string

// Open is [queue.Open] for a server: it first upgrades a store in format 1. In a store that has ever
// been upgraded, it then watches for writes of an older program until ctx ends or the queue is closed.
func Open(ctx context.Context, o queue.Options) (*queue.Queue, error) {
	u := &upgrader{log: cmp.Or(o.Log, slog.Default())}
	o.Upgrade = func(ctx context.Context, client *redis.Client) error {
		u.redis = client.WithTimeout(commandTimeout)
		return u.upgrade(ctx)
	}
	q, err := queue.Open(ctx, o)
	if err == nil && u.wasUpgraded {
		go u.watch(ctx, q)
	}
	return q, err
}

type upgrader struct {
	redis       *redis.Client
	log         *slog.Logger
	wasUpgraded bool // now or at an earlier start
}

// upgrade starts again from the stored format whenever another replica has got ahead of it.
func (u *upgrader) upgrade(ctx context.Context) error {
	_, err := backoff.Retry(ctx, func() (any, error) {
		err := u.advance(ctx)
		if errors.Is(err, errOvertaken) || redis.HasErrorPrefix(err, "BUSY ") {
			return nil, err
		}
		return nil, backoff.Permanent(err)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(50*time.Millisecond)))
	return err
}

var errOvertaken = errors.New("another replica has changed the stored format")

// advance takes the store from the stage that it is in to the end. The queue judges any other format.
func (u *upgrader) advance(ctx context.Context) error {
	format, err := u.redis.Get(ctx, formatKey).Result()
	if err != nil && !errors.Is(err, redis.Nil) {
		return fmt.Errorf("check the stored format: %w", err)
	}
	switch format {
	case oldFormat:
		if err := u.stage(ctx); err != nil {
			return err
		}
		fallthrough
	case stagedFormat:
		u.log.Info("upgrading the stored state", "from", oldFormat, "to", newFormat)
		if err := convert(ctx, u.redis, stagedFormat); err != nil {
			return fmt.Errorf("the upgrade of the stored state stopped: %w; nothing is lost, and the next start goes on with it", err)
		}
		u.log.Info("the stored state is upgraded")
		fallthrough
	case newFormat:
		return u.deleteStaged(ctx)
	}
	return nil
}

// stage is the point of no return: afterwards no older program can start on the store.
func (u *upgrader) stage(ctx context.Context) error {
	if err := u.refuseOlderReplicas(ctx); err != nil {
		return err
	}
	trial := convert(ctx, u.redis, oldFormat)
	if err := u.refuseOlderReplicas(ctx); err != nil { // One may have started during the trial.
		return err
	}
	if trial != nil {
		return fmt.Errorf("the stored state can't be upgraded: %w; nothing was changed, so the older Sluice can still run on it", trial)
	}
	staged, err := u.redis.Eval(ctx, stageScript, []string{formatKey}, oldFormat, oldPrefix, stagedFormat, stagedPrefix).Int()
	if err != nil {
		return fmt.Errorf("begin the upgrade of the stored state: %w", err)
	}
	if staged == 0 {
		return errOvertaken
	}
	return nil
}

func (u *upgrader) deleteStaged(ctx context.Context) error {
	blockers, err := u.redis.Exists(ctx, oldPrefix+"streams").Result() // Only stage.lua leaves this key behind.
	if u.wasUpgraded = blockers > 0; !u.wasUpgraded {
		return err
	}
	keys, err := scan(ctx, u.redis, stagedPrefix)
	for batch := range slices.Chunk(keys, batchSize) {
		if err == nil {
			err = u.redis.Del(ctx, batch...).Err()
		}
	}
	if err != nil {
		return fmt.Errorf("delete the old copy of the upgraded state: %w", err)
	}
	return nil
}

// scan lists the keys with a prefix, in order.
func scan(ctx context.Context, client *redis.Client, prefix string) (keys []string, err error) {
	found := client.Scan(ctx, 0, prefix+"*", batchSize).Iterator()
	keys = distinct(slices.Collect(found.Vals(ctx)))
	return keys, found.Err()
}
