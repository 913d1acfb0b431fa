package doctor

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"sluice/queue"
)

// checkRedis asks the Redis that the server uses. If that is a private one and does not run, it only tries the program.
func (d *Doctor) checkRedis(ctx context.Context) {
	var warnings strings.Builder
	options := d.Queue
	options.Log = slog.New(slog.NewJSONHandler(&warnings, &slog.HandlerOptions{Level: slog.LevelWarn}))
	switch private := queue.PrivateURL(ctx, options.Dir); {
	case options.URL != "":
		d.report("redis", tryQueue(ctx, options), "The server at REDIS_URL answers.")
	case private != "":
		d.report("redis", pingPrivate(ctx, private, options.Dir), "The server's own Redis answers.")
	default:
		if err := tryProgram(ctx, options); err != nil {
			d.report("redis", err, "")
		} else {
			d.advise("redis", "None is running in %s. The program works, and `sluice serve` starts it.", options.Dir)
		}
	}
	for line := range strings.Lines(warnings.String()) {
		d.advise("redis", "%s", sentence(gjson.Get(line, slog.MessageKey).Str))
	}
}

func pingPrivate(ctx context.Context, address, dir string) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	if err := queue.Ping(ctx, address); err != nil {
		return fmt.Errorf("the server's own Redis does not answer (%w): check the disk of %s, and restart Sluice", err, dir)
	}
	return nil
}

// tryProgram uses a folder of its own, so that a server can start on the real one meanwhile.
func tryProgram(ctx context.Context, options queue.Options) (err error) {
	if options.Dir, err = os.MkdirTemp("", "sluice-doctor-"); err != nil {
		return fmt.Errorf("there is no temporary folder (%w): set TMPDIR to one that this user may write to", err)
	}
	defer os.RemoveAll(options.Dir)
	return tryQueue(ctx, options)
}

func tryQueue(ctx context.Context, options queue.Options) error {
	q, err := queue.Open(ctx, options)
	if err != nil {
		return fmt.Errorf("it can't be used: %w", err)
	}
	return q.Close()
}
