// Package configcheck gives a pull request that changes a template or the repository's settings
// the check sluice/config. It only reads those files, and runs nothing of them, so it is safe for forks.
package configcheck

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"sluice/config"
	"sluice/gh"
	"sluice/queue"
	"sluice/runner/store"
	"sluice/workflow"
)

// Mailboxes is how the names of this package's boxes start. A repository has one.
const Mailboxes = "config/"

// Proposal is a pull request that has a new head.
type Proposal struct {
	Repo workflow.Repo `json:"repo"`
	Pull int           `json:"pull"`
	Fork bool          `json:"fork,omitzero"`
}

// Message asks for the proposal to be checked.
func (p Proposal) Message() queue.Message {
	return queue.Message{To: queue.Mailbox(fmt.Sprint(Mailboxes, p.Repo.ID)), Body: store.Encode(p)}
}

// Anybody can open pull requests, so an installation spends only so many requests on them: some
// at once, and then one at intervals. Forks have a ration of their own, so that a flood of theirs
// delays nobody else's check. What finds its ration spent is tried again later.
const (
	requestsAtOnce = 100
	forkEvery      = 10 * time.Second
	branchEvery    = 3 * time.Second
	tryAgainAfter  = 5 * time.Minute
)

type rationKey struct {
	installation int64
	fork         bool
}

// Checker serves the boxes. It is safe for concurrent use.
type Checker struct {
	GitHub   *gh.App
	Operator config.Defaults
	Log      *slog.Logger

	rations sync.Map // of rationKey to *rate.Limiter
}

func (c *Checker) rationOf(p Proposal) *rate.Limiter {
	every := branchEvery
	if p.Fork {
		every = forkEvery
	}
	ration, _ := c.rations.LoadOrStore(rationKey{p.Repo.Installation, p.Fork}, rate.NewLimiter(rate.Every(every), requestsAtOnce))
	return ration.(*rate.Limiter)
}

// Serve checks a repository's proposals in order, each pull request once.
func (c *Checker) Serve(ctx context.Context, lease *queue.Lease) error {
	var proposals []Proposal
	for _, body := range lease.Messages {
		proposal, err := store.Decode[Proposal](body)
		if err != nil {
			return err
		}
		proposals = append(proposals, proposal)
	}
	for n, p := range proposals {
		change := queue.Change{Ack: 1}
		switch ration := c.rationOf(p); {
		case slices.ContainsFunc(proposals[n+1:], func(later Proposal) bool { return later.Pull == p.Pull }):
		case ration.Tokens() < 1:
			later := p.Message()
			later.After = tryAgainAfter
			change.Send = append(change.Send, later)
		default:
			review := review{Proposal: p, client: c.GitHub.Repo(p.Repo), operator: c.Operator}
			err := review.run(ctx)
			ration.ReserveN(time.Now(), min(review.requests, requestsAtOnce))
			if gh.Refused(err) {
				c.Log.Warn("GitHub refused the check of a pull request's settings", "repo", p.Repo.ID, "pull", p.Pull, "error", err)
			} else if err != nil {
				return err
			}
		}
		if err := lease.Commit(ctx, change); err != nil {
			return err
		}
	}
	return nil
}
