package facts

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"sluice/gh"
	"sluice/gh/view"
	"sluice/workflow"
	"sluice/workflow/event"
	"sluice/workflow/job"
	"sluice/workflow/state"
)

// nextTasksAsked is how many of the tasks that would start next are looked for on GitHub.
const nextTasksAsked = 3

// comparison looks for what only Sluice can have done, and only after the state had recorded why.
type comparison struct {
	event.StateOutdated
	issue  *state.Issue
	client *gh.Client
	bot    string
	idle   job.Ticket // a job that is known to have pushed nothing
}

func (c *comparison) sign(id, format string, args ...any) {
	c.Signs = append(c.Signs, workflow.Sign{ID: id, Text: fmt.Sprintf(format, args...)})
}

func (c *comparison) readThreads(ctx context.Context) error {
	threads := c.issue.OpenThreads()
	conversations, err := conversationsOf(ctx, c.client, threads)
	for n, conversation := range conversations {
		c.findDone(threads[n].Number, conversation)
		if threads[n].Subject.Run == "" {
			c.findStatus(conversation)
		} else if err := c.comparePull(ctx, threads[n], conversation); err != nil {
			return err
		}
	}
	return err
}

// findDone finds the commands that have Sluice's thumbs-up, and that the state has not heard.
func (c *comparison) findDone(thread int, conversation gh.Conversation) {
	done := func(gesture workflow.Gesture, id int64, node, by string) {
		if name := workflow.ActID(gesture, id); conversation.ThumbedUp[node] && !slices.Contains(c.issue.Handled, name) {
			c.Done = append(c.Done, name)
			c.sign(name, "%s's %s %d on #%d has been carried out", by, gesture, id, thread)
		}
	}
	for _, comment := range conversation.Comments {
		done(workflow.ByComment, comment.ID, comment.Node, comment.By)
	}
	for _, review := range conversation.Reviews {
		done(workflow.ByReview, review.ID, review.Node, review.By)
	}
}

func (c *comparison) findStatus(conversation gh.Conversation) {
	isStatus := func(comment gh.Comment) bool {
		key, _ := view.MarkedKey(comment.Body)
		return comment.By == c.bot && strings.HasPrefix(key, "status/")
	}
	if c.issue.Latest() == nil && len(c.issue.Faults) == 0 && slices.ContainsFunc(conversation.Comments, isStatus) {
		c.sign("run", "this issue has had a run")
	}
}

// comparePull finds out whether Sluice has ended a pull request on which a decision is open, or pushed to it.
func (c *comparison) comparePull(ctx context.Context, pull state.OpenThread, conversation gh.Conversation) error {
	run := c.issue.Latest()
	branch := run.WorkspaceOf(run.Task(pull.Subject.Task)).Branch
	delivered := false
	if conversation.Closed && (pull.Subject.Task != 0 || !run.AwaitsTarget()) { // then it is Sluice that closes a delivery
		acts, err := c.client.IssueEvents(ctx, pull.Number)
		if err != nil {
			return err
		}
		if at := slices.IndexFunc(acts, func(a gh.IssueEvent) bool { return a.What == "closed" || a.What == "merged" }); at >= 0 && acts[at].By == c.bot {
			c.sign(fmt.Sprint("ended/", pull.Number), "Sluice has ended pull request #%d", pull.Number)
		}
		delivered = pull.Subject.Task == 0 && slices.ContainsFunc(acts, isMerge)
	}
	if conversation.Head == "" || conversation.Head == run.KnownHead(branch) || !delivered && c.mayBePushing(run, branch) {
		return nil
	}
	head, err := c.client.Head(ctx, branch) // a pull request's own can lag
	if head = cmp.Or(head, conversation.Head); err != nil || head == run.KnownHead(branch) {
		return err
	}
	pushes, err := c.client.Pushes(ctx, branch)
	push := pushOf(pushes, head)
	if known := run.HeadOf(branch); err == nil && overtaken(pushes, head, known) {
		err = c.client.Behind("a push", known.At)
	}
	if push.ByApp && err == nil {
		c.sign("pushed/"+head.Short()+"/"+branch, "Sluice has pushed `%s` to `%s`", head.Short(), branch)
		c.Heads = append(c.Heads, event.HeadMoved{Run: run.Name, Branch: branch, Head: workflow.Head{Commit: head, At: push.At}})
	}
	return err
}

// mayBePushing reports whether a job may have moved the branch. One that failed may have, unseen.
func (c *comparison) mayBePushing(run *state.Run, branch string) bool {
	return branch == run.Workspace.Branch && (run.BranchJob() != nil || run.Hold != nil) || slices.ContainsFunc(run.Tasks, func(t *state.Task) bool {
		return t.Workspace.Branch == branch && (t.Job() != nil && t.Job().Ticket != c.idle || t.Hold() != nil)
	})
}

// findPulls looks for pull requests that the state has yet to ask for. They outlast their branches.
func (c *comparison) findPulls(ctx context.Context) error {
	run := c.issue.Live()
	if run == nil {
		return c.findPull(ctx, c.issue.NextIntegration(), nil)
	}
	asked := 0
	for _, t := range run.Tasks {
		next := !t.Started() && !t.Over() && !t.OnIntegration() &&
			!slices.ContainsFunc(run.WaitsFor(t), func(u *state.Task) bool { return !u.Started() })
		if next && asked < nextTasksAsked {
			asked++
			if err := c.findPull(ctx, t.Workspace.Branch, run); err != nil {
				return err
			}
		}
	}
	if run.Delivery.WantsPull || run.Workspace.Pull.Number != 0 {
		return nil
	}
	return c.findPull(ctx, run.Workspace.Branch, run)
}

func (c *comparison) findPull(ctx context.Context, branch string, run *state.Run) error {
	pulls, err := c.pullsOf(ctx, branch, run)
	for _, pull := range pulls {
		c.sign(fmt.Sprint("opened/", pull.Number), "Sluice has opened pull request #%d", pull.Number)
	}
	return err
}

// pullsOf lists a run's pull requests from a branch, newest first. It takes a nil run for one that
// the state lacks. A branch's name alone could be an earlier run's.
func (c *comparison) pullsOf(ctx context.Context, branch string, run *state.Run) ([]gh.Pull, error) {
	pulls, err := c.client.PullsFrom(ctx, branch)
	return slices.DeleteFunc(pulls, func(pull gh.Pull) bool {
		issue, subject, _ := view.ParseMarker(pull.Body)
		return pull.User.Login != c.bot || issue != c.issue.Number || c.issue.Run(subject.Run) != run
	}), err
}

func isMerge(a gh.IssueEvent) bool { return a.What == "merged" }

// findDelivery finds out whether a run that has moved on has gone all the way. A merge alone is no
// sign: it can have come while Sluice was down, and then has a webhook like any other.
func (c *comparison) findDelivery(ctx context.Context) error {
	run, branch := c.issue.Live(), c.issue.NextIntegration()
	if run != nil {
		branch = run.Workspace.Branch
	}
	suspect := run != nil && (run.HeldAsRestored() || run.Delivery.WantsPull && run.Workspace.Pull.Number == 0)
	if len(c.Signs) == 0 && !suspect {
		return nil
	}
	pulls, err := c.pullsOf(ctx, branch, run)
	at := slices.IndexFunc(pulls, func(pull gh.Pull) bool { return pull.State() == workflow.PullMerged })
	if at < 0 {
		return err
	}
	pull := pulls[at]
	c.sign(fmt.Sprint("merged/", pull.Number), "pull request #%d has been merged", pull.Number)
	c.Delivery = &event.MergedDelivery{Target: pull.Base.Branch, Merge: workflow.Origin{
		Gesture: workflow.ByMerging, Thread: pull.Number, At: *pull.MergedAt, Commit: pull.Head.Commit,
	}}
	acts, err := c.client.IssueEvents(ctx, pull.Number)
	if at := slices.IndexFunc(acts, isMerge); at >= 0 {
		c.Delivery.Merge.By = acts[at].By
	}
	if err == nil && run != nil {
		c.Delivery.Tasks, err = c.endedPulls(ctx, run)
	}
	return err
}

// endedPulls finds the tasks' own pull requests that have been merged or closed.
func (c *comparison) endedPulls(ctx context.Context, run *state.Run) (map[workflow.TaskID]workflow.Pull, error) {
	ended := map[workflow.TaskID]workflow.Pull{}
	for _, t := range run.Tasks {
		if t.OnIntegration() || t.Over() && !t.Started() {
			continue
		}
		pulls, err := c.pullsOf(ctx, t.Workspace.Branch, run)
		if err != nil {
			return nil, err
		}
		if len(pulls) > 0 && pulls[0].State() != workflow.PullOpen {
			ended[t.ID] = workflow.Pull{Number: pulls[0].Number, State: pulls[0].State()}
		}
	}
	return ended, nil
}

// Compare finds the new signs that an issue's state is older than GitHub. What can't be read shows
// none. idle is a job that is known to have pushed nothing, if there is one.
func (f *Fetcher) Compare(ctx context.Context, issue *state.Issue, idle job.Ticket) (event.StateOutdated, error) {
	c := &comparison{issue: issue, client: f.GitHub.Repo(issue.Repo), bot: f.GitHub.Bot, idle: idle}
	err := c.readThreads(ctx)
	if err == nil {
		err = c.findPulls(ctx)
	}
	if err == nil {
		err = c.findDelivery(ctx)
	}
	if err != nil && !gh.Refused(err) {
		return event.StateOutdated{}, err
	}
	c.Signs = issue.NewSigns(c.Signs)
	return c.StateOutdated, nil
}
