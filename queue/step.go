package queue

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// ErrFenced means that the worker no longer holds its mailbox or job, and may change nothing more.
var ErrFenced = errors.New("the lease was lost")

//go:embed step.lua
var stepSource string

var stepScript = redis.NewScript(stepSource)

// step is a list of operations of step.lua, which Redis applies all at once.
type step []any

func op(name string, args ...any) step { return step(nil).then(name, args...) }

func (s step) then(name string, args ...any) step {
	return append(append(s, name, len(args)), args...)
}

func (q *Queue) run(ctx context.Context, s step) *redis.Cmd {
	// The key is named only so that proxies and access lists can route the script.
	reply := stepScript.Run(ctx, q.redis, []string{formatKey}, append(step{prefix}, s...)...)
	if reply.Val() == "fenced" {
		reply.SetErr(ErrFenced)
	}
	return reply
}

// persist repeats try, which must be harmless to repeat, for as long as Redis is away or full.
func persist(ctx context.Context, try func() error) error {
	return retry(ctx, 200*time.Millisecond, isTemporary, try)
}

// isTemporary reports whether waiting may cure err.
func isTemporary(err error) bool {
	refusal, answered := errors.AsType[redis.Error](err)
	if !answered {
		return !errors.Is(err, ErrFenced) && !errors.Is(err, redis.ErrClosed)
	}
	states := []string{"LOADING ", "BUSY ", "OOM ", "MISCONF ", "READONLY ", "MASTERDOWN ", "NOREPLICAS ", "max number of clients"}
	return slices.ContainsFunc(states, func(state string) bool { return strings.Contains(refusal.Error(), state) })
}

func key(kind, name string) string { return prefix + kind + ":" + name }

// milliseconds rounds up, so that nothing happens early.
func milliseconds(d time.Duration) int64 {
	if d%time.Millisecond > 0 {
		return d.Milliseconds() + 1
	}
	return d.Milliseconds()
}
