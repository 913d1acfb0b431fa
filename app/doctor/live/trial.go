package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const readTries = 3

// trial is the try of one assumption. After its first failure every step does nothing, and that failure
// replaces its finding. So a try reads as a list of steps, and no verdict can rest on one that failed.
type trial struct {
	*session
	ctx context.Context
	err error
}

func (s *session) try(ctx context.Context, a assumption) finding {
	t := &trial{session: s, ctx: ctx}
	var found finding
	if t.renewToken(); !t.stopped() {
		found = a.try(t)
	}
	switch {
	case t.err == nil:
		return found
	case ctx.Err() != nil:
		return untried.saw("Interrupted.")
	}
	return failed.saw("A step failed: %v.", t.err)
}

func (t *trial) fail(err error) { t.err = cmp.Or(t.err, err) }

func (t *trial) stopped() bool {
	t.fail(t.ctx.Err())
	return t.err != nil
}

// step lets a request that has begun come to its end. If it were cut off, it could take effect after the clean-up.
func (t *trial) step(do func(context.Context) error) {
	if !t.stopped() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(t.ctx), stepTimeout)
		defer cancel()
		t.fail(do(ctx))
	}
}

// send returns a refusal as it came. An outage or a rate limit says nothing of any assumption, and fails the trial.
func (t *trial) send(token, line string, body fields) (r reply) {
	t.step(func(ctx context.Context) (err error) {
		for range readTries {
			if r, err = t.api.send(ctx, token, line, body); err == nil && r.status < http.StatusInternalServerError || !strings.HasPrefix(line, "GET ") {
				break
			}
		}
		if err == nil && (r.status >= http.StatusInternalServerError || strings.Contains(r.Get("message").Str, "rate limit")) {
			t.must(r)
		}
		return err
	})
	return r
}

func (t *trial) must(r reply) gjson.Result {
	if !r.ok() {
		t.fail(fmt.Errorf("GitHub answered %s", r))
	}
	return r.Result
}

// call is a request of the installation that has to succeed.
func (t *trial) call(line string, body fields) gjson.Result {
	return t.must(t.send(t.token, line, body))
}

func (t *trial) graphQL(query, node string) gjson.Result {
	return t.call("POST "+t.GitHub.GraphQLURL, fields{"query": query, "variables": fields{"id": node}})
}

// tryGit returns git's words if it fails.
func (t *trial) tryGit(token string, args ...string) (refused refusal) {
	t.step(func(ctx context.Context) error {
		_, err := t.clone.run(ctx, token, "", args...)
		if errors.As(err, &refused) && refused != "" {
			return nil
		}
		return err
	})
	return refused
}

func (t *trial) git(args ...string) string { return t.feedGit("", args...) }

func (t *trial) feedGit(input string, args ...string) (output string) {
	t.step(func(ctx context.Context) (err error) {
		output, err = t.clone.run(ctx, t.token, input, args...)
		return err
	})
	return output
}

// wait is how waiting for something went.
type wait struct {
	met   bool
	late  bool // The first look did not find it.
	spent time.Duration
}

func (w wait) String() string { return fmt.Sprintf("%.1f s", w.spent.Seconds()) }

// finding judges a wait by whether it ended in time. The subject reads like "It was listed".
func (w wait) finding(subject string) finding {
	switch {
	case !w.met:
		return differs.saw("%s: not within %s.", subject, w)
	case w.late:
		return holds.saw("%s after %s.", subject, w)
	}
	return holds.saw("%s at once.", subject)
}

// await looks at once, and then ever less often. Its last look is after the limit.
func (t *trial) await(limit time.Duration, found func() bool) (w wait) {
	const leastPause, mostPause = 100 * time.Millisecond, 5 * time.Second
	for start := time.Now(); ; w.late = true {
		last := time.Since(start) >= limit
		w.met, w.spent = found(), time.Since(start)
		if w.met || last || t.stopped() {
			return w
		}
		select {
		case <-time.After(min(max(w.spent/4, leastPause), mostPause)):
		case <-t.ctx.Done():
		}
	}
}
