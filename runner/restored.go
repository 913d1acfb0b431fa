package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sluice/gh"
	"sluice/gh/view"
	"sluice/queue"
	"sluice/runner/store"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/command"
)

// Nothing tells a start from a start on a restored backup. So whatever is older than this process
// is compared with GitHub before it has any effect: a live run, a job and a submission.

// nextTasksAsked is how many of the tasks that would start next are looked for on GitHub.
const nextTasksAsked = 3

// eventsUnlessMovedOn is eventsIn, but if GitHub shows that the issue has moved on, that news goes first.
func (h *handling) eventsUnlessMovedOn(ctx context.Context, letter store.Message) ([]workflow.Event, error) {
	box, run := webhooks.Mailbox(h.issue.Repo.ID, h.issue.Number), h.issue.Latest()
	live := run != nil && !run.Ended()
	if _, compared := h.compared.Load(box); !live {
		h.compared.Delete(box)
	} else if !compared && !run.SubmittedAt.After(h.started) || mayTellOfMerge(letter) && run.HeldAsRestored() {
		if moved, err := h.compare(ctx, h.issue, workflow.Ticket{}); err != nil || len(moved.Signs) > 0 {
			h.again = true
			return []workflow.Event{moved}, err
		}
		h.compared.Store(box, true)
	}
	events, err := h.eventsIn(ctx, letter)
	if err != nil || live || !slices.ContainsFunc(events, h.oldSubmission) {
		return events, err
	}
	moved, err := h.compare(ctx, h.issue, workflow.Ticket{})
	return slices.Insert(events, 0, workflow.Event(moved)), err
}

// mayTellOfMerge reports whether a merged delivery can be the letter's cause.
func mayTellOfMerge(letter store.Message) bool {
	return letter.Webhook != nil && slices.Contains([]webhooks.Kind{webhooks.PullClosed, webhooks.IssueClosed, webhooks.Recheck}, letter.Webhook.Kind)
}

func (h *handling) oldSubmission(event workflow.Event) bool {
	var o workflow.Origin
	switch e := event.(type) {
	case workflow.Submitted:
		o = e.Origin
	case workflow.PlanAsked:
		o = e.Origin
	}
	return o.Writer && !o.At.After(h.started)
}

// stopIfMovedOn finishes a job undone if GitHub shows that its run has moved on.
func (r *Runner) stopIfMovedOn(ctx context.Context, queued *queue.Job, job store.Job) (stopped bool, err error) {
	_, ticket := store.Awaiting(queued.Body)
	if job.Made.After(r.started) || ticket.Job == 0 {
		return false, nil
	}
	box := webhooks.Mailbox(job.Repo.ID, job.Issue)
	state, err := r.Queue.State(ctx, box)
	if err != nil {
		return false, err
	}
	issue, err := store.LoadIssue(state)
	if err != nil || issue.Run(ticket.Subject.Run) == nil {
		return false, err
	}
	moved := workflow.MovedOn{Signs: issue.Rewound.Signs}
	if !issue.Rewound.At.After(job.Made) {
		if issue.Run(ticket.Subject.Run).Ended() {
			return false, nil
		}
		var idle workflow.Ticket
		if queued.Checkpoints[store.PushCheckpoint] == nil {
			idle = ticket
		}
		if moved, err = r.compare(ctx, issue, idle); err != nil || len(moved.Signs) == 0 {
			return false, err
		}
		// The box is not held here, so what seemed unknown may just have been new.
		if now, err := r.Queue.State(ctx, box); err != nil || !maps.EqualFunc(state, now, slices.Equal) {
			return false, cmp.Or(err, queue.RetryAfter(errors.New("the issue changed while it was compared with GitHub"), 0))
		}
	}
	return true, queued.Finish(ctx, job.Tell(moved), job.Tell(workflow.Lost{Ticket: ticket, Hold: workflow.MovedOnHold(moved.Signs)}))
}

// comparison looks for what only Sluice can have done, and only after the state had recorded why.
type comparison struct {
	workflow.MovedOn
	issue  *workflow.Issue
	client *gh.Client
	bot    string
	idle   workflow.Ticket // a job that is known to have pushed nothing
}

// compare finds the signs that are new. What cannot be read shows none.
func (r *Runner) compare(ctx context.Context, issue *workflow.Issue, idle workflow.Ticket) (workflow.MovedOn, error) {
	c := &comparison{issue: issue, client: r.GitHub.Repo(issue.Repo), bot: r.GitHub.Bot, idle: idle}
	err := c.readThreads(ctx)
	if err == nil {
		err = c.findPulls(ctx)
	}
	if err == nil {
		err = c.findDelivery(ctx)
	}
	if err != nil && !gh.Refused(err) {
		return workflow.MovedOn{}, err
	}
	c.Signs = issue.NewSigns(c.Signs)
	return c.MovedOn, nil
}

func (c *comparison) sign(format string, args ...any) {
	c.Signs = append(c.Signs, fmt.Sprintf(format, args...))
}

func (c *comparison) readThreads(ctx context.Context) error {
	threads := openThreads(c.issue)
	talks, err := talksOf(ctx, c.client, threads)
	for n, talk := range talks {
		c.findDone(threads[n].number, talk)
		if threads[n].subject.Run == "" {
			c.findStatus(talk)
		} else if err := c.comparePull(ctx, threads[n], talk); err != nil {
			return err
		}
	}
	return err
}

// findDone finds the commands that have Sluice's thumbs-up, and that the state has not heard.
func (c *comparison) findDone(thread int, talk gh.Talk) {
	done := func(gesture workflow.Gesture, id int64, node, by string) {
		if name := fmt.Sprint(gesture, "/", id); talk.ThumbedUp[node] && !slices.Contains(c.issue.Heard, name) {
			c.Done = append(c.Done, name)
			c.sign("%s's %s %d on #%d has been carried out", by, gesture, id, thread)
		}
	}
	for _, comment := range talk.Comments {
		done(workflow.ByComment, comment.ID, comment.Node, comment.By)
	}
	for _, review := range talk.Reviews {
		done(workflow.ByReview, review.ID, review.Node, review.By)
	}
}

func (c *comparison) findStatus(talk gh.Talk) {
	isStatus := func(comment gh.Comment) bool {
		key, _ := view.MarkedKey(comment.Body)
		return comment.By == c.bot && strings.HasPrefix(key, "status/")
	}
	if c.issue.Latest() == nil && len(c.issue.Faults) == 0 && slices.ContainsFunc(talk.Comments, isStatus) {
		c.sign("this issue has had a run")
	}
}

// comparePull finds out whether Sluice has ended a pull request on which a decision is open, or pushed to it.
func (c *comparison) comparePull(ctx context.Context, pull thread, talk gh.Talk) error {
	run, branch := c.issue.Latest(), c.issue.Latest().Integration
	if t := run.Task(pull.subject.Task); t != nil {
		branch = t.Branch
	}
	delivered := false
	if talk.Closed && (pull.subject.Task != 0 || !run.AwaitsTarget()) { // then it is Sluice that closes a delivery
		acts, err := c.client.Acts(ctx, pull.number)
		if err != nil {
			return err
		}
		if at := slices.IndexFunc(acts, func(act gh.Act) bool { return act.What == "closed" || act.What == "merged" }); at >= 0 && acts[at].By == c.bot {
			c.sign("Sluice has ended pull request #%d", pull.number)
		}
		delivered = pull.subject.Task == 0 && slices.ContainsFunc(acts, isMerge)
	}
	if talk.Head == "" || talk.Head == run.KnownHead(branch) || !delivered && c.mayBePushing(run, branch) {
		return nil
	}
	head, err := c.client.Head(ctx, branch) // a pull request's own can lag
	if head = cmp.Or(head, talk.Head); err != nil || head == run.KnownHead(branch) {
		return err
	}
	push, err := c.client.PushOf(ctx, branch, head)
	if push.ByApp {
		c.sign("Sluice has pushed `%s` to `%s`", head.Short(), branch)
		c.Heads = append(c.Heads, workflow.HeadMoved{Run: run.Name, Branch: branch, Head: workflow.Head{Commit: head, At: push.At}})
	}
	return err
}

// mayBePushing reports whether a job may have moved the branch. One that failed may have, unseen.
func (c *comparison) mayBePushing(run *workflow.Run, branch string) bool {
	return branch == run.Integration && (run.Job != 0 || run.Hold != nil) || slices.ContainsFunc(run.Tasks, func(t *workflow.Task) bool {
		return t.Branch == branch && (t.Job != nil && t.Job.ID != c.idle.Job || t.Hold != nil)
	})
}

// findPulls looks for pull requests that the state has yet to ask for. They outlast their branches.
func (c *comparison) findPulls(ctx context.Context) error {
	run := c.issue.Latest()
	if run == nil || run.Ended() {
		return c.findPull(ctx, c.issue.NextIntegration(), nil)
	}
	asked := 0
	for _, t := range run.Tasks {
		next := !t.Started() && !t.Over() && !run.Direct(t) &&
			!slices.ContainsFunc(run.WaitsFor(t), func(id workflow.TaskID) bool { return !run.Task(id).Started() })
		if next && asked < nextTasksAsked {
			asked++
			if err := c.findPull(ctx, t.Branch, run); err != nil {
				return err
			}
		}
	}
	if run.WantsPull || run.Pull.Number != 0 {
		return nil
	}
	return c.findPull(ctx, run.Integration, run)
}

func (c *comparison) findPull(ctx context.Context, branch string, run *workflow.Run) error {
	pulls, err := c.pullsOf(ctx, branch, run)
	for _, pull := range pulls {
		c.sign("Sluice has opened pull request #%d", pull.Number)
	}
	return err
}

// pullsOf lists a run's pull requests from a branch, newest first. It takes a nil run for one that
// the state lacks. A branch's name alone could be an earlier run's.
func (c *comparison) pullsOf(ctx context.Context, branch string, run *workflow.Run) ([]gh.Pull, error) {
	pulls, err := c.client.PullsFrom(ctx, branch)
	return slices.DeleteFunc(pulls, func(pull gh.Pull) bool {
		issue, subject, _ := view.ParseMarker(pull.Body)
		return pull.User.Login != c.bot || issue != c.issue.Number || c.issue.Run(subject.Run) != run
	}), err
}

func isMerge(act gh.Act) bool { return act.What == "merged" }

// findDelivery finds out whether a run that has moved on has gone all the way. A merge alone is no
// sign: it can have come while Sluice was down, and then has a webhook like any other.
func (c *comparison) findDelivery(ctx context.Context) error {
	run, branch := c.issue.Latest(), c.issue.NextIntegration()
	if run != nil && !run.Ended() {
		branch = run.Integration
	} else {
		run = nil
	}
	suspect := run != nil && (run.HeldAsRestored() || run.WantsPull && run.Pull.Number == 0)
	if len(c.Signs) == 0 && !suspect {
		return nil
	}
	pulls, err := c.pullsOf(ctx, branch, run)
	at := slices.IndexFunc(pulls, func(pull gh.Pull) bool { return pull.State() == workflow.PullMerged })
	if at < 0 {
		return err
	}
	pull := pulls[at]
	c.sign("pull request #%d has been merged", pull.Number)
	c.Delivery = &workflow.MergedDelivery{Target: pull.Base.Branch, Merge: workflow.Origin{
		Gesture: workflow.ByMerging, Thread: pull.Number, At: *pull.MergedAt, Commit: pull.Head.Commit,
	}}
	acts, err := c.client.Acts(ctx, pull.Number)
	if at := slices.IndexFunc(acts, isMerge); at >= 0 {
		c.Delivery.Merge.By = acts[at].By
	}
	if err == nil && run != nil {
		c.Delivery.Tasks, err = c.endedPulls(ctx, run)
	}
	return err
}

// endedPulls finds the tasks' own pull requests that have been merged or closed.
func (c *comparison) endedPulls(ctx context.Context, run *workflow.Run) (map[workflow.TaskID]workflow.Pull, error) {
	ended := map[workflow.TaskID]workflow.Pull{}
	for _, t := range run.Tasks {
		if run.Direct(t) || t.Over() && !t.Started() {
			continue
		}
		pulls, err := c.pullsOf(ctx, t.Branch, run)
		if err != nil {
			return nil, err
		}
		if len(pulls) > 0 && pulls[0].State() != workflow.PullOpen {
			ended[t.ID] = workflow.Pull{Number: pulls[0].Number, State: pulls[0].State()}
		}
	}
	return ended, nil
}

// forgottenPull reports whether a pull request was opened and ended in the time that the state has
// lost. Its end says nothing of the work that the state remembers.
func (r *reading) forgottenPull() bool {
	run := r.issue.Run(r.subject.Run)
	if run == nil || !r.hook.At.Before(r.issue.Rewound.At) {
		return false
	}
	known := run.Pull
	if t := run.Task(r.subject.Task); t != nil {
		known = t.Pull
	}
	return known.Number != r.hook.Thread.Number
}

// forgotten answers an act on a pull request or a check whose run the state does not have.
func (r *reading) forgotten(ctx context.Context, o workflow.Origin, run string) ([]workflow.Event, error) {
	err := r.authorize(ctx, &o)
	return []workflow.Event{workflow.Misspoke{Origin: o, Problem: command.Problem{Cause: fmt.Sprintf(
		"Sluice has no memory of run %s, as after a restore from an older backup, so nothing was done. Its branches are as it left them: "+
			"merge or close its pull requests by hand, or submit #%d again.", run, r.issue.Number)}}}, err
}
