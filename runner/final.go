package runner

import (
	"context"
	"slices"
	"sync"

	"sluice/gh"
	"sluice/gh/view"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/command"
)

// threadsAtHand is how many threads are read before a decision that is about fewer. A command on
// another task's pull request can reach it too, but each one costs some of the GraphQL limit.
const threadsAtHand = 10

var finalCommands = []command.Name{command.Accept, command.Cancel, command.Defer, command.Reject}

// meaning is the command that an act stands for, as far as its webhook tells.
func (r *reading) meaning() command.Command {
	hook, text := r.hook, r.hook.Comment.Body
	switch {
	case hook.Kind == webhooks.CheckButton:
		press, _ := view.ParseButton(hook.Check.ExternalID, hook.Check.Identifier)
		if press.Subject.Task != 0 {
			press.Command.IDs = []int{int(press.Subject.Task)}
		}
		return press.Command
	case hook.Kind == webhooks.IssueClosed, hook.Kind == webhooks.PullClosed && !hook.Pull.Merged:
		return command.Command{Name: command.Cancel, Workflow: r.subject.Task == 0}
	case hook.Review.State == webhooks.ReviewApproved:
		return command.Command{Name: command.Accept}
	case hook.Review.State == webhooks.ReviewChangesRequested:
		return command.Command{Name: command.RequestChanges}
	case hook.Kind == webhooks.Reviewed:
		text = hook.Review.Body
	}
	if c, _ := command.Parse(text, r.place()); c != nil {
		return *c
	}
	return command.Command{}
}

func (r *reading) merges() bool { return r.hook.Kind == webhooks.PullClosed && r.hook.Pull.Merged }

// mayBeFinal reports whether the act may be a final decision. A review can hold one in any of its comments.
func (r *reading) mayBeFinal() bool {
	switch r.hook.Kind {
	case webhooks.Reviewed:
		return true
	case webhooks.PullClosed:
		return !r.hook.Sender.Bot
	case webhooks.IssueClosed:
		return !r.hook.Sender.Bot && r.issue.Latest().Decision == nil
	default:
		return slices.Contains(finalCommands, r.meaning().Name)
	}
}

// firstUnseenInRun is firstUnseen for the comments, reviews, closings and buttons of the issue and its pull requests.
func (r *reading) firstUnseenInRun(ctx context.Context, run *workflow.Run) (*missed, error) {
	threads := r.threadsThatMatter(run)
	var unseen []*missed
	var presses sync.WaitGroup
	presses.Go(func() {
		var err error
		// All installations share the log and its rate limit, so no decision depends on it.
		if unseen, err = r.lostPresses(ctx); err != nil && ctx.Err() == nil {
			r.Log.Warn("cannot look for missed presses of buttons now", "error", err)
		}
	})
	talks, err := talksOf(ctx, r.client, threads)
	presses.Wait()
	if err != nil {
		return nil, err
	}
	for n, thread := range threads {
		there := r.on(thread)
		unseen = append(unseen, there.unseenIn(run, talks[n])...)
		closesIt := thread == r.thread() && (r.hook.Kind == webhooks.PullClosed || r.hook.Kind == webhooks.IssueClosed)
		if !talks[n].Closed || closesIt || !there.believedOpen(run) {
			continue
		}
		closing, err := there.closing(ctx)
		if err != nil {
			return nil, err
		} else if closing != nil && !closing.hook.Sender.Bot && !closing.dealtWith() {
			unseen = append(unseen, closing)
		}
	}
	return r.firstOf(ctx, unseen)
}

// threadsThatMatter lists this thread, the issue, the delivery, the pull requests of the tasks that
// the act is about, and a few of the others.
func (r *reading) threadsThatMatter(run *workflow.Run) []thread {
	_, branches := r.issue.Branches(workflow.Commanded{Order: workflow.Order{Command: r.meaning()}, Subject: r.subject})
	threads, others := []thread{r.thread()}, []thread(nil)
	for _, open := range openThreads(r.issue) {
		switch t := run.Task(open.subject.Task); {
		case open.number == r.hook.Thread.Number:
		case t == nil || slices.Contains(branches, t.Branch):
			threads = append(threads, open)
		default:
			others = append(others, open)
		}
	}
	return append(threads, others[:max(0, min(len(others), threadsAtHand-len(threads)))]...)
}

// believedOpen reports whether it would be news, and decide something, if the thread were closed.
func (r *reading) believedOpen(run *workflow.Run) bool {
	if r.subject.Run == "" {
		return run.Decision == nil && run.Halt != workflow.HaltClosed
	}
	return slices.Contains(openThreads(r.issue), r.thread())
}

// closing finds the act that closed or merged the thread, if GitHub lists it yet.
func (r *reading) closing(ctx context.Context) (*missed, error) {
	own, kind, what := *r, webhooks.IssueClosed, "closed"
	if r.subject.Run != "" {
		pull, err := own.readPull(ctx)
		if err != nil {
			return nil, err
		}
		kind, what = webhooks.PullClosed, string(pull.State())
	}
	act, err := r.lastAct(ctx, func(act gh.Act) bool { return act.What == what })
	if act.ID == 0 {
		return nil, err
	}
	return &missed{reading: own.with(own.hookOf(kind, act))}, nil
}
