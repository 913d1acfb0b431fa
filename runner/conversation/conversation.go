// Package conversation reads issues and pull requests for agents. It is the only way from a comment to a prompt,
// apart from a writer's own command. Package trust has the rule.
package conversation

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"sluice/config"
	"sluice/gh"
	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/trust"
)

const (
	// mostAsked is how many people's rights are asked one by one. For more, the list of writers costs less.
	mostAsked = 5
	// pagesAtOnce bounds the requests that are under way.
	pagesAtOnce = 8
)

// Reader reads on behalf of one issue.
type Reader struct {
	Client   *gh.Client
	App      string               // Sluice's own login
	Included []workflow.Inclusion // the issue's
	Writer   string               // somebody whom GitHub has just named as a writer, if anybody
}

// Whole returns an issue or a pull request with its title and description first, and all its review threads.
// repo is OWNER/NAME, or empty for this one. [gh.Gone] and [gh.ErrPrivate] tell of one that can't be read.
func (r Reader) Whole(ctx context.Context, repo string, number int) (workflow.Conversation, error) {
	page, err := r.Client.Page(ctx, repo, number)
	if err != nil {
		return nil, err
	}
	page = page.Whole()
	rule, err := r.ruleFor(ctx, page)
	if err != nil {
		return nil, err
	}
	return rule.Read(page), nil
}

// Pages reads issues and pull requests of this repository. What they hold is not for an agent yet.
func (r Reader) Pages(ctx context.Context, numbers ...int) ([]trust.Page, error) {
	pages := make([]trust.Page, len(numbers))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(pagesAtOnce)
	for n, number := range numbers {
		group.Go(func() (err error) {
			if pages[n], err = r.Client.Page(ctx, "", number); gh.Gone(err) {
				pages[n], err = trust.Page{Number: number}, r.Client.Reach(ctx) // a deleted issue has no comments
			}
			return err
		})
	}
	return pages, group.Wait()
}

// Conversations returns what an agent may read of the pages, by their numbers, with what writers have included there.
func (r Reader) Conversations(ctx context.Context, pages ...trust.Page) (map[int]workflow.Conversation, error) {
	rule, err := r.ruleFor(ctx, pages...)
	if err != nil {
		return nil, err
	}
	all := map[int]workflow.Conversation{}
	for _, page := range pages {
		all[page.Number] = append(rule.Read(page), rule.Joined(page)...)
	}
	return all, nil
}

// Rule returns the rule of trust, with no writers looked up.
func (r Reader) Rule() trust.Rule {
	return trust.Rule{App: r.App, Included: r.Included, Visible: config.Visible, Writers: lists.Without([]string{r.Writer}, "")}
}

// ruleFor asks GitHub afresh each time, so that losing write access counts at once.
func (r Reader) ruleFor(ctx context.Context, pages ...trust.Page) (rule trust.Rule, err error) {
	rule, people := r.Rule(), lists.Without(trust.People(pages...), r.Writer)
	if len(people) > mostAsked {
		rule.Writers, err = r.Client.Writers(ctx)
		return rule, err
	}
	writes := make([]bool, len(people))
	group, ctx := errgroup.WithContext(ctx)
	for n, login := range people {
		group.Go(func() (err error) {
			writes[n], err = r.Client.IsWriter(ctx, login)
			return err
		})
	}
	err = group.Wait()
	rule.Writers = append(rule.Writers, lists.Keep(people, func(login string) bool { return writes[slices.Index(people, login)] })...)
	return rule, err
}
