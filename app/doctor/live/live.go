// Package live tries what Sluice assumes about GitHub on a scratch repository, and reports what it saw.
// It has clients of its own, because those of gh and repo hide the very lags and refusals that it looks for.
package live

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"sluice/gh"
)

// Patience is how long each kind of thing is waited for.
type Patience struct {
	Answer time.Duration // from input that is no terminal
	Token  time.Duration
	Lag    time.Duration
	Merge  time.Duration
	Run    time.Duration // a run of Actions that should start
	NoRun  time.Duration // one that should not
	Log    time.Duration
}

// Usual has the limits that Sluice itself allows GitHub.
var Usual = Patience{
	Answer: 10 * time.Second, Token: 45 * time.Second, Lag: gh.MaxLag, Merge: 15 * time.Second,
	Run: 2 * time.Minute, NoRun: 30 * time.Second, Log: 15 * time.Minute,
}

// ErrDiffers says that the table has a row in which GitHub differs.
var ErrDiffers = errors.New("GitHub differs from what Sluice expects: please attach the table to a bug report")

// Doctor tries the assumptions on one repository.
type Doctor struct {
	GitHub   gh.Options
	Repo     string // OWNER/REPO
	Version  string // Sluice's
	Agreed   bool   // The question is not asked.
	Patience Patience

	In    io.Reader
	Talk  io.Writer // gets the plan, the question and the progress
	Table io.Writer
}

// Run changes nothing until the person agrees. From then on it cleans up and prints the table, also if ctx ends.
func (d Doctor) Run(ctx context.Context) error { return d.try(ctx, assumptions) }

func (d Doctor) try(ctx context.Context, assumptions []assumption) error {
	dir, err := os.MkdirTemp("", "sluice-doctor-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	s, err := open(ctx, d, dir)
	if err != nil {
		return err
	}
	if err := d.getConsent(ctx, s); err != nil {
		return err
	}
	var rows []row
	for n, a := range assumptions {
		if ctx.Err() == nil {
			fmt.Fprintf(d.Talk, "%d/%d %s\n", n+1, len(assumptions), a.subject)
		}
		rows = append(rows, row{a, s.try(ctx, a)})
	}
	fmt.Fprintln(d.Talk, "Cleaning up.")
	leftovers := s.cleanUp(context.WithoutCancel(ctx))
	return errors.Join(d.print(s, rows), leftovers, outcome(ctx, rows))
}

func outcome(ctx context.Context, rows []row) error {
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted, so the table is incomplete")
	case count(rows, differs) > 0:
		return ErrDiffers
	case count(rows, failed) > 0:
		return errors.New("some tries failed: the table says why")
	}
	return nil
}
