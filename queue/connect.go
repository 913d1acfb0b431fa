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
	format    = 2
	formatKey = "sluice:format"
	prefix    = "sluice:2:" // of every other key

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
	err = retry(ctx, 20*time.Millisecond, redis.IsLoadingError, func() error { return q.Ping(ctx) })
	switch {
	case untrusted(err):
		return fmt.Errorf("%w; %s, REDIS_URL", err, trustRemedy)
	case redis.IsAuthError(err):
		return fmt.Errorf("%w; correct the password in REDIS_URL, as in redis://:PASSWORD@HOST:6379/0", err)
	case err != nil && o.URL == PrivateURL(ctx, o.Dir):
		return fmt.Errorf("%w; the server's own Redis hangs: check the disk of %s, and restart Sluice", err, o.Dir)
	case err != nil:
		return fmt.Errorf("%w; start that server, correct REDIS_URL, or unset it to use a private one", err)
	}
	if err := q.checkSettings(ctx, o.MayLose); err != nil {
		return err
	}
	if o.Upgrade != nil {
		if err := o.Upgrade(ctx, q.redis); err != nil {
			return err
		}
	}
	return q.checkFormat(ctx)
}

func newClient(address string) (*redis.Client, error) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		return nil, errors.New("it is not a URL (percent-encode the password)") // err would quote the password.
	}
	options := parsed.Query()
	authority := options.Get(caOption)
	options.Del(caOption)
	parsed.RawQuery = options.Encode()
	if options.Has("master_name") {
		return newSentinelClient(parsed.String(), authority)
	}
	o, err := redis.ParseURL(parsed.String())
	if err == nil {
		err = trust(o.TLSConfig, authority)
	}
	if err != nil {
		return nil, err
	}
	o.MaxRetries, o.DialerRetries, o.ContextTimeoutEnabled = noRetries, 1, true
	o.PoolSize, o.DialTimeout = cmp.Or(o.PoolSize, poolSize), cmp.Or(o.DialTimeout, dialTimeout)
	return redis.NewClient(o), nil
}

func newSentinelClient(address, authority string) (*redis.Client, error) {
	o, err := redis.ParseFailoverURL(address)
	if err == nil {
		err = trust(o.TLSConfig, authority)
	}
	if err != nil {
		return nil, err
	}
	if o.TLSConfig != nil {
		o.TLSConfig.ServerName = "" // Each server shows its own name, not the first Sentinel's.
	}
	if o.Password == "" {
		o.Username, o.Password = o.SentinelUsername, o.SentinelPassword
	}
	o.MaxRetries, o.DialerRetries, o.ContextTimeoutEnabled = noRetries, 1, true
	o.PoolSize, o.DialTimeout = cmp.Or(o.PoolSize, poolSize), cmp.Or(o.DialTimeout, dialTimeout)
	return redis.NewFailoverClient(o), nil
}

// checkSettings judges only what the server tells: hosted ones often refuse CONFIG.
func (q *Queue) checkSettings(ctx context.Context, mayLose bool) error {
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
	if info.Item("Replication", "role") == "slave" {
		return errors.New("this Redis is a read-only copy: name its master in REDIS_URL, or the Sentinels")
	}
	q.hasHistory = q.private == nil && historyIn(info) != ""
	if mayLose && historyIn(info) == "" {
		return errors.New("this Redis does not tell its master_replid, so Sluice could not notice a fail-over: allow the command INFO, or unset SLUICE_REDIS_MAY_LOSE")
	}
	if info.Item("Persistence", "aof_enabled") == "0" {
		if mayLose {
			return q.checkReplica(ctx, info)
		}
		return errors.New("this Redis has no append-only file, so its crash would lose all since the last snapshot, if any: " +
			"set appendonly yes and appendfsync always, or give it a replica and set SLUICE_REDIS_MAY_LOSE=last-writes")
	}
	if fsync, told := q.redis.ConfigGet(ctx, "appendfsync").Val()["appendfsync"]; told && fsync != "always" && !mayLose {
		q.log.Warn("a power cut can lose Redis's latest writes: set appendfsync always", "appendfsync", fsync)
	}
	return nil
}

func (q *Queue) checkFormat(ctx context.Context) error {
	stored, err := q.redis.Get(ctx, formatKey).Result()
	if errors.Is(err, redis.Nil) {
		stored, err = strconv.Itoa(format), q.redis.SetNX(ctx, formatKey, format, 0).Err()
	}
	if err != nil {
		return fmt.Errorf("check the stored format: %w", err)
	}
	var number int
	if _, err := fmt.Sscanf(stored, "%d", &number); err == nil && number < format {
		return fmt.Errorf("the stored state has format %s, which is older than this Sluice's: stop every older Sluice and start sluice serve, which upgrades it (nothing was changed)", stored)
	}
	if stored != strconv.Itoa(format) {
		return fmt.Errorf("the stored state has format %s, and this Sluice knows only format %d: run a newer Sluice (nothing was changed)", stored, format)
	}
	return nil
}
