package facts

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"sluice/gh"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/act"
	"sluice/workflow/command"
	"sluice/workflow/rules/commands"
)

// command looks up, all at once, the rights of a command's author and the heads that it is about.
func (l *lookup) command(ctx context.Context, f Facts) ([]Facts, error) {
	said := f.Act.Read()
	name, forgotten := said.Name(), l.issue.Lacks(f.Act.Subject)
	switch {
	case !said.Speaks():
		return nil, nil
	case !forgotten && (l.issue.Ignores(said.Origin) || !l.ours(f.Thread) && !f.Act.Unmistakable() && name != command.Inbox):
		return nil, nil
	case forgotten || said.Problem != nil:
		err := l.authorize(ctx, &f.Act.Origin)
		return []Facts{f}, err
	case f.Act.StartsOnPull(name) && l.issue.Live() == nil:
		return l.mention(ctx, f, *said.Command)
	case act.ReadsIssue(name) && !f.Act.OnPersonsPull():
		return l.submission(ctx, f, *said.Command)
	case name == command.Include:
		return l.include(ctx, f, *said.Command)
	}
	run, branches := commands.Branches(l.issue, *said.Command, f.Act.Subject, said.Origin.Gesture)
	threads := commands.Conversations(l.issue, workflow.Invocation{Origin: said.Origin, Command: *said.Command}, f.Act.Subject)
	pushes := make([][]workflow.Event, len(branches))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(lookupsAtOnce)
	group.Go(func() (err error) {
		if err = l.authorize(ctx, &f.Act.Origin); err != nil || !f.Act.Writer {
			return err
		}
		if f.Rules, err = l.rulesAgain(ctx, l.issue.Latest(), *said.Command); err == nil && threads != nil {
			f.Conversations, err = l.conversations(ctx, f.Act, threads)
		}
		return err
	})
	for n, branch := range branches {
		group.Go(func() (err error) {
			pushes[n], err = Push(ctx, l.client, l.issue.Run(run), branch, workflow.Head{})
			return err
		})
	}
	err := group.Wait()
	f.Pushes = slices.Concat(pushes...)
	return []Facts{f}, err
}

// ours reports whether the thread is one of Sluice's own issues or pull requests.
func (l *lookup) ours(thread webhooks.Thread) bool {
	return l.issue.Latest() != nil || len(l.issue.Faults) > 0 || l.issue.Planning.Asked > 0 || thread.HasOurLabel() && !thread.IsPull
}

// review reads a whole review. GitHub reports its inline comments by webhooks of their own: whichever
// comes first stands for the review, and the others are repeats.
func (l *lookup) review(ctx context.Context, f Facts) (_ []Facts, err error) {
	if l.issue.Ignores(f.Act.Origin) || f.Act.OnPersonsPull() && !l.ours(f.Thread) && !f.Act.Unmistakable() {
		return nil, nil
	}
	if f.Kind == webhooks.ReviewCommented {
		review, err := l.client.Review(ctx, f.Thread.Number, f.Act.Number)
		if gh.Gone(err) {
			err = cmp.Or(l.client.Behind("a review", l.acted), err)
		}
		if err != nil || act.Verdict(review.State) != act.Comments && !f.Act.OnPersonsPull() {
			return nil, err // a review with a verdict has a webhook of its own
		}
		f.Act.Verdict, f.Act.Node, f.Act.URL, f.Act.Text = act.Comments, review.Node, review.URL, review.Body
		if !f.Act.OnPersonsPull() {
			f.Act.Commit = review.Commit
		}
	}
	if f.Act.Inline, err = l.client.InlineComments(ctx, f.Thread.Number, f.Act.Number); err != nil {
		return nil, err
	}
	if lacksInline(f) {
		if err := l.authorize(ctx, &f.Act.Origin); err != nil {
			return nil, err
		} else if err := l.client.Behind("a review's inline comments", l.acted); err != nil && f.Act.Writer {
			return nil, err
		}
	}
	return l.command(ctx, f)
}
