package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

const (
	format    = 1
	formatKey = "sluice:format"
	prefix    = "sluice:1:" // of every other key

	poolSize    = 64 // each lane's blocking read takes one connection
	dialTimeout = 2 * time.Second

	// The client must not retry: a step whose reply was lost may have taken effect.
	noRetries = -1
)

// The client would print to standard error what the queue already logs.
var silenceClient = sync.OnceFunc(logging.Disable)

func (q *Queue) connect(ctx context.Context, o Options) (err error) {
	silenceClient()
	if o.URL == "" {
		if q.private, err = startServer(ctx, o.Dir, q.log); err != nil {
			return err
		}
		o.URL = (&url.URL{Scheme: "unix", Path: q.private.socket}).String()
	}
	if q.redis, err = newClient(o.URL); err != nil {
		return fmt.Errorf("REDIS_URL is not like redis://:PASSWORD@HOST:6379/0: %w", err)
	}
	err = q.Ping(ctx)
	for redis.IsLoadingError(err) && sleep(ctx, 20*time.Millisecond) {
		err = q.Ping(ctx)
	}
	if err != nil {
		return fmt.Errorf("%w; start that server, correct REDIS_URL, or unset it to use a private one", err)
	}
	if err := q.checkSettings(ctx); err != nil {
		return err
	}
	return q.checkFormat(ctx)
}

func newClient(address string) (*redis.Client, error) {
	address = strings.TrimSpace(address)
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, errors.New("it is not a URL (percent-encode the password)") // err would quote the password.
	}
	if parsed.Query().Has("master_name") {
		o, err := redis.ParseFailoverURL(address)
		if err != nil {
			return nil, err
		}
		o.MaxRetries, o.DialerRetries, o.ContextTimeoutEnabled = noRetries, 1, true
		o.PoolSize, o.DialTimeout = cmp.Or(o.PoolSize, poolSize), cmp.Or(o.DialTimeout, dialTimeout)
		return redis.NewFailoverClient(o), nil
	}
	o, err := redis.ParseURL(address)
	if err != nil {
		return nil, err
	}
	o.MaxRetries, o.DialerRetries, o.ContextTimeoutEnabled = noRetries, 1, true
	o.PoolSize, o.DialTimeout = cmp.Or(o.PoolSize, poolSize), cmp.Or(o.DialTimeout, dialTimeout)
	return redis.NewClient(o), nil
}

// checkSettings judges only what the server tells: hosted ones often refuse CONFIG.
func (q *Queue) checkSettings(ctx context.Context) error {
	info := q.redis.InfoMap(ctx)
	var major, minor int
	version := info.Item("Server", "redis_version")
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err == nil && (major < 6 || major == 6 && minor < 2) {
		return fmt.Errorf("this Redis is version %s: use 6.2 or newer", version)
	}
	if info.Item("Cluster", "cluster_enabled") == "1" {
		return errors.New("this Redis is a cluster: use a single server, or Sentinel")
	}
	if policy := info.Item("Memory", "maxmemory_policy"); policy != "" && policy != "noeviction" {
		return fmt.Errorf("this Redis may evict workflows (maxmemory-policy is %s): set maxmemory-policy noeviction", policy)
	}
	if info.Item("Persistence", "aof_enabled") == "0" {
		if save, told := q.setting(ctx, "save"); told && save == "" {
			return errors.New("this Redis has no persistence, so a restart would lose every workflow: set appendonly yes and appendfsync always")
		}
		q.log.Warn("Redis has no append-only file, so its crash loses all since the last snapshot: set appendonly yes and appendfsync always")
	} else if fsync, told := q.setting(ctx, "appendfsync"); told && fsync != "always" {
		q.log.Warn("a power cut can lose Redis's latest writes: set appendfsync always", "appendfsync", fsync)
	}
	return nil
}

func (q *Queue) setting(ctx context.Context, name string) (value string, told bool) {
	value, told = q.redis.ConfigGet(ctx, name).Val()[name]
	return value, told
}

func (q *Queue) checkFormat(ctx context.Context) error {
	stored, err := q.redis.Get(ctx, formatKey).Result()
	if errors.Is(err, redis.Nil) {
		stored, err = strconv.Itoa(format), q.redis.SetNX(ctx, formatKey, format, 0).Err()
	}
	if err != nil {
		return fmt.Errorf("check the stored format: %w", err)
	}
	if stored != strconv.Itoa(format) {
		return fmt.Errorf("the stored state has format %s, and this Sluice knows only format %d: run a newer Sluice (nothing was changed)", stored, format)
	}
	return nil
}
