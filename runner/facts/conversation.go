package facts

import (
	"context"
	"slices"

	"sluice/gh"
	"sluice/lists"
	"sluice/runner/conversation"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/act"
	"sluice/workflow/command"
	"sluice/workflow/trust"
)

// reader reads for an act whose author is a writer.
func (l *lookup) reader(a act.Act) conversation.Reader {
	return conversation.Reader{Client: l.client, App: l.GitHub.Bot, Included: l.issue.Included, Writer: a.By}
}

// pages reads threads for a writer's act, once the act's own shows it. Until then it may lack earlier comments too.
func (l *lookup) pages(ctx context.Context, a act.Act, threads ...int) ([]trust.Page, error) {
	pages, err := l.reader(a).Pages(ctx, threads...)
	nodes := lists.Without(append(lists.Map(a.Inline, func(c act.InlineComment) string { return c.Node }), a.Node), "")
	if at := slices.Index(threads, a.Thread); err == nil && at >= 0 && !pages[at].Shows(nodes...) {
		err = l.client.Behind("the command's comment", l.acted)
	}
	return pages, err
}

// conversations reads the threads that a writer's command carries to an agent, by their numbers.
func (l *lookup) conversations(ctx context.Context, a act.Act, threads []int) (map[int]workflow.Conversation, error) {
	pages, err := l.pages(ctx, a, threads...)
	if err != nil {
		return nil, err
	}
	if !a.OnPersonsPull() {
		pages = lists.Map(pages, func(page trust.Page) trust.Page { return page.WithoutLaterRequests(a) })
	}
	return l.reader(a).Conversations(ctx, pages...)
}

// submittedComments returns the open conversation of the issue that a writer submits, and then the command's message.
func (l *lookup) submittedComments(ctx context.Context, f Facts, c command.Command) (comments workflow.Conversation, err error) {
	if f.Kind == webhooks.IssueOpened || c.Name == command.Validate {
		return nil, nil
	}
	reader, origin := l.reader(f.Act), f.Act.Read().Origin
	pages, err := l.pages(ctx, f.Act, l.issue.Number)
	if err != nil {
		return nil, err
	}
	for _, p := range pages[0].Posts {
		// A label has no id among the comments, and none of its second may be caught up on.
		if f.Act.Number == 0 && p.Kind == trust.Comment && !p.At.After(f.At) {
			l.markRead(f.ofComment(gh.Comment{ID: p.ID, At: p.At}))
		}
	}
	all, err := reader.Conversations(ctx, pages...)
	comments = all[l.issue.Number].Open(origin.Threads)
	if message := reader.Rule().Shown(c.Message); message != "" {
		comments = append(comments, workflow.Remark{By: f.Act.By, Text: message, Node: origin.Node, Submits: true})
	}
	return comments, err
}

// include looks up what /include vouches for. It takes all of its links, or none.
func (l *lookup) include(ctx context.Context, f Facts, c command.Command) ([]Facts, error) {
	if err := l.authorize(ctx, &f.Act.Origin); err != nil || !f.Act.Writer {
		return []Facts{f}, err
	}
	links, problem := trust.Links(c.Message, l.client.WebURL())
	if f.Problem = problem; problem != nil {
		return []Facts{f}, nil
	}
	threads := lists.Union(nil, lists.Map(links, func(link trust.Link) int { return link.Thread })...)
	pages, err := l.pages(ctx, f.Act, threads...)
	if err != nil {
		return nil, err
	}
	for _, link := range links {
		included, problem := l.reader(f.Act).Rule().Include(pages[slices.Index(threads, link.Thread)], link, f.Act.Origin)
		if f.Included, f.Problem = append(f.Included, included...), problem; problem != nil {
			break
		}
	}
	return []Facts{f}, nil
}

// unread tells of a comment on the issue that the live run has not read: the webhook's own, or one in a list
// that was read anyway. It asks GitHub nothing.
func (l *lookup) unread(hook Hook) []Facts {
	run, comments := l.issue.Live(), l.onIssue
	if hook.Kind == webhooks.Commented && hook.Thread.Number == l.issue.Number {
		comments = append(slices.Clip(comments), gh.Comment{Node: hook.Comment.NodeID, Body: hook.Comment.Body, At: hook.At})
	}
	for _, c := range slices.Backward(comments) {
		if run == nil || c.By == l.GitHub.Bot || (act.Act{Slug: hook.Slug}).Speaks(c.Body) {
			continue
		}
		if slices.ContainsFunc(run.Background.Comments, func(r workflow.Remark) bool { return r.Node == c.Node }) {
			break
		}
		made := hook.ofComment(c)
		made.Kind = webhooks.Discussed
		return []Facts{{Hook: made}}
	}
	return nil
}
