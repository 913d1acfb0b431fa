package runner

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"sluice/workflow"
	"sluice/workflow/command"
)

// lookupsAtOnce bounds the requests that one event has under way.
const lookupsAtOnce = 8

func (r *reading) place() command.Place {
	if r.subject.Task != 0 {
		return command.OnTaskPull
	}
	return command.OnIssue
}

func (r *reading) comment(ctx context.Context) ([]workflow.Event, error) {
	comment := r.hook.Comment
	o := r.origin(workflow.ByComment, fmt.Sprint(comment.ID))
	o.Node, o.URL = comment.NodeID, comment.URL
	c, problem := command.Parse(comment.Body, r.place())
	return r.said(ctx, o, c, problem)
}

// said handles what a comment or a review came to: a command, a problem or neither.
func (r *reading) said(ctx context.Context, o workflow.Origin, c *command.Command, problem *command.Problem) ([]workflow.Event, error) {
	var name command.Name
	switch {
	case c != nil:
		name = c.Name
	case problem != nil:
		name = problem.Name
	default:
		return nil, nil
	}
	submits := readsIssue(name)
	if r.subject.Run != "" && r.issue.Run(r.subject.Run) == nil {
		return r.forgotten(ctx, o, r.subject.Run)
	}
	if r.issue.Ignores(o) || !r.ours() && !submits && name != command.Inbox {
		return nil, nil
	}
	if problem == nil && submits {
		problem = r.cannotSubmit(*c)
	}
	switch {
	case problem != nil:
		err := r.authorize(ctx, &o)
		return []workflow.Event{workflow.Misspoke{Origin: o, Problem: *problem}}, err
	case name == command.Plan:
		return r.plan(ctx, o, *c)
	case submits:
		return r.submit(ctx, o, *c)
	}
	return r.command(ctx, workflow.Commanded{Order: workflow.Order{Origin: o, Command: *c}, Subject: r.subject})
}

// readsIssue reports whether a command acts on the issue's body, and so is heard on any issue.
func readsIssue(name command.Name) bool {
	return name == command.Submit || name == command.Validate || name == command.Plan
}

// ours reports whether the thread is one of Sluice's own issues or pull requests.
func (r *reading) ours() bool {
	return r.issue.Latest() != nil || len(r.issue.Faults) > 0 || r.issue.Planning.Asked > 0 || r.hook.Thread.HasOurLabel() && !r.hook.Thread.IsPull
}

// command looks up, all at once, its author's rights and the heads that it is about.
func (r *reading) command(ctx context.Context, commanded workflow.Commanded) ([]workflow.Event, error) {
	run, branches := r.issue.Branches(commanded)
	moves := make([][]workflow.Event, len(branches))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(lookupsAtOnce)
	group.Go(func() error { return r.authorize(ctx, &commanded.Origin) })
	for n, branch := range branches {
		group.Go(func() (err error) {
			moves[n], err = look(ctx, r.client, r.issue.Run(run), branch, "")
			return err
		})
	}
	err := group.Wait()
	return append(slices.Concat(moves...), commanded), err
}
