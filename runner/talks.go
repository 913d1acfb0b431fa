package runner

import (
	"context"

	"sluice/gh"
	"sluice/webhooks"
	"sluice/workflow"
)

// thread is an issue or, with a subject, one of its pull requests.
type thread struct {
	number  int
	subject workflow.Subject
}

// openThreads lists the issue, and its live run's pull requests on which something is still to be decided.
func openThreads(issue *workflow.Issue) []thread {
	threads, run := []thread{{number: issue.Number}}, issue.Latest()
	if run == nil || run.Ended() {
		return threads
	}
	if run.Pull.State == workflow.PullOpen {
		threads = append(threads, thread{run.Pull.Number, run.Subject(nil)})
	}
	for _, t := range run.Tasks {
		if t.Pull.State == workflow.PullOpen && !t.Over() {
			threads = append(threads, thread{t.Pull.Number, run.Subject(t)})
		}
	}
	return threads
}

func talksOf(ctx context.Context, client *gh.Client, threads []thread) ([]gh.Talk, error) {
	wanted := make([]gh.Thread, len(threads))
	for n, t := range threads {
		wanted[n] = gh.Thread{Number: t.number, IsPull: t.subject.Run != ""}
	}
	return client.Talks(ctx, wanted)
}

func (r *reading) thread() thread { return thread{r.hook.Thread.Number, r.subject} }

// on is a reading of another of the issue's threads.
func (r *reading) on(t thread) *reading {
	other := *r
	other.subject, other.hook.Thread = t.subject, webhooks.Thread{Number: t.number, IsPull: t.subject.Run != "", Open: true}
	return &other
}
