// Package configcheck posts the checks that belong to no run. A pull request that changes a template or the
// repository's settings gets sluice/config, and other people's pull requests and merge groups get sluice/workflow.
// It only reads files, and runs nothing of them, so it is safe for forks.
package configcheck

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"sluice/gh/view"
	"sluice/lists"
	"sluice/workflow/plan"

	"golang.org/x/time/rate"

	"sluice/config"
	"sluice/gh"
	"sluice/queue"
	"sluice/runner/store"
	"sluice/workflow"
)

// Mailboxes is how the names of this package's mailboxes start. A repository has one.
const Mailboxes = "config/"

// Proposal is a pull request that has a new head, or has entered a merge queue.
type Proposal struct {
	Repo workflow.Repo `json:"repo"`
	Pull int           `json:"pull"`
	Fork bool          `json:"fork,omitzero"`
	// Foreign says that Sluice did not open it.
	Foreign bool `json:"foreign,omitzero"`
	// Group is the commit of its merge group, if that is what is to be checked.
	Group workflow.Commit `json:"group,omitzero"`
}

// Message asks for the proposal to be checked.
func (p Proposal) Message() queue.Message {
	return queue.Message{To: queue.Mailbox(fmt.Sprint(Mailboxes, p.Repo.ID)), Body: store.Encode(p)}
}

// Anybody can open pull requests, so an installation spends only so many requests on them: some
// at once, and then one at intervals. Forks have a limit of their own, so that a flood of theirs
// delays nobody else's check. What is over its limit is tried again later.
const (
	requestsAtOnce = 100
	forkEvery      = 10 * time.Second
	branchEvery    = 3 * time.Second
	tryAgainAfter  = 5 * time.Minute
)

type limitKey struct {
	installation int64
	fork         bool
}

// Checker serves the mailboxes. It is safe for concurrent use.
type Checker struct {
	GitHub   *gh.App
	Operator config.Defaults
	Log      *slog.Logger

	limiters sync.Map // of limitKey to *rate.Limiter
}

func (c *Checker) limiterOf(p Proposal) *rate.Limiter {
	every := branchEvery
	if p.Fork {
		every = forkEvery
	}
	limiter, _ := c.limiters.LoadOrStore(limitKey{p.Repo.Installation, p.Fork}, rate.NewLimiter(rate.Every(every), requestsAtOnce))
	return limiter.(*rate.Limiter)
}

// Serve checks a repository's proposals in order, each pull request once.
func (c *Checker) Serve(ctx context.Context, lease *queue.Lease) error {
	proposals, err := store.DecodeAll[Proposal](lease.Messages)
	if err != nil {
		return err
	}
	for n, p := range proposals {
		change := queue.Change{Ack: 1}
		switch limiter := c.limiterOf(p); {
		case slices.ContainsFunc(proposals[n+1:], func(later Proposal) bool { return later == p }):
		case limiter.Tokens() < 1:
			change.Send = append(change.Send, store.After(tryAgainAfter, p.Message()))
		default:
			check := validation{Proposal: p, client: c.GitHub.Repo(p.Repo), bot: c.GitHub.Bot, operator: c.Operator}
			err := check.run(ctx)
			limiter.ReserveN(time.Now(), min(check.requests, requestsAtOnce))
			if gh.Refused(err) {
				c.Log.Warn("GitHub refused the check of a pull request", "repo", p.Repo.ID, "pull", p.Pull, "error", err)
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

// These bound the requests that one pull request can cause.
const (
	maxFiles       = 50
	maxAnnotations = 200
)

// validation is the work on one proposal.
type validation struct {
	Proposal
	client   *gh.Client
	bot      string
	operator config.Defaults
	requests int
}

func isOurs(path string) bool { return path == config.SettingsFile || config.IsTemplate(path) }

func (v *validation) run(ctx context.Context) error {
	if v.Group != "" {
		return v.judgeGroup(ctx)
	}
	if v.Foreign {
		if err := v.pass(ctx); err != nil {
			return err
		}
	}
	return v.checkFiles(ctx)
}

// readPull finds the present head. The webhook may be about an older one.
func (v *validation) readPull(ctx context.Context) (gh.Pull, error) {
	v.requests++
	return v.client.Pull(ctx, v.Pull)
}

func (v *validation) checkFiles(ctx context.Context) error {
	files, err := v.client.PullFiles(ctx, v.Pull)
	v.requests += 1 + len(files)/100
	if err != nil || !slices.ContainsFunc(files, func(f gh.PullFile) bool { return isOurs(f.Path) || isOurs(f.From) }) {
		return err
	}
	files = slices.DeleteFunc(files, func(f gh.PullFile) bool { return f.Removed || !isOurs(f.Path) })
	pull, err := v.readPull(ctx)
	if err != nil {
		return err
	}
	verdict := gh.Verdict{Name: "sluice/config", Commit: pull.Head.Commit, Conclusion: view.Failure}
	if len(files) > maxFiles {
		verdict.Title = "Too many files to check"
		verdict.Summary = fmt.Sprintf("This changes %d templates, and Sluice checks %d at most. Split it up.", len(files), maxFiles)
	} else if faults, err := v.faultsIn(ctx, verdict.Commit, files); err != nil {
		return err
	} else {
		judge(&verdict, faults)
	}
	v.requests += 1 + len(verdict.Faults)/gh.AnnotationsAtOnce
	return v.client.PostVerdict(ctx, verdict)
}

func (v *validation) faultsIn(ctx context.Context, commit workflow.Commit, files []gh.PullFile) (faults []plan.Fault, err error) {
	head := v.client.Files(ctx, commit)
	v.requests++
	settings, err := head.Read(config.SettingsFile)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		data := settings
		if file.Path != config.SettingsFile {
			v.requests++
			if data, err = head.Read(file.Path); err != nil {
				return nil, err
			}
		}
		faults = append(faults, config.CheckFile(file.Path, data, settings, v.operator)...)
	}
	return faults, nil
}

// judge puts nothing of the pull request's in the summary, which is Markdown. Annotations are plain text.
func judge(v *gh.Verdict, faults []plan.Fault) {
	v.Faults = lists.First(faults, maxAnnotations)
	v.Title = fmt.Sprint(len(faults), " faults")
	v.Summary = "Each fault is shown beside its line. Once on the default branch, a faulty template refuses the issues " +
		"that use it, and faulty settings refuse all. `sluice validate FILE` checks a file before you push it."
	switch {
	case len(faults) == 0:
		v.Conclusion, v.Title = view.Success, "Valid"
		v.Summary = "The templates and settings that this changes are valid. They take effect once they are on the default branch. " +
			"A run that has been submitted keeps what it started with."
	case len(faults) == 1:
		v.Title = "1 fault"
	case len(faults) > maxAnnotations:
		v.Summary += fmt.Sprintf(" Only the first %d are shown.", maxAnnotations)
	}
}
