package pages

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/google/go-github/v62/github"
	"github.com/shurcooL/githubv4"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"
)

func pullState(pull *github.PullRequest) threadState {
	switch {
	case pull.MergedAt != nil:
		return stateMerged
	case pull.GetDraft() && pull.GetState() == "open":
		return stateDraft
	}
	return threadState(pull.GetState())
}

func (v *visit) pullPath() string { return fmt.Sprintf("/pulls/%d", v.number) }

func (v *visit) pull() error {
	pull := get[github.PullRequest](v, v.pullPath())
	issue, posts := v.readThread()
	posts = append(posts, v.readReviews()...)
	// The stand-in's ids rise with time, and are finer than its clock.
	slices.SortFunc(posts, func(a, b post) int { return cmp.Compare(a.id, b.id) })

	head, state := pull.Head.GetSHA(), pullState(pull)
	checks := v.readChecks(head)
	commits, files := v.readChanges(pull.Base.GetSHA(), head, true)
	return v.show(pull.GetTitle(),
		heading(issue, state, v.pullDetails(pull)),
		v.conversation(posts),
		v.checkList(checks),
		g.If(state == stateDraft, v.readyForm()),
		g.If(state == stateOpen, v.mergeForm(pull)),
		v.commentForm(issue, state),
		v.editForms(issue),
		v.commitList(commits),
		v.reviewForm(head, files),
		inlineTemplate(),
	)
}

// pullPart leads from GitHub's tabs, such as /files, to that part of the one page.
func (v *visit) pullPart() error {
	return v.redirect(v.link("/pull/", v.number) + "#" + url.PathEscape(v.r.PathValue("part")))
}

func (v *visit) pullDetails(pull *github.PullRequest) g.Node {
	return h.Span(h.Class("muted"),
		v.branchLink(pull.Head.GetRef()), g.Text(" into "), v.branchLink(pull.Base.GetRef()),
		g.Text(" · "), h.A(h.Href("#checks"), g.Text("Checks")),
		g.Text(" · "), h.A(h.Href("#files"), g.Text("Files and review")),
	)
}

func (v *visit) readyForm() g.Node {
	return form(v.link("/pull/", v.number, "/ready"), h.ID("ready-form"), h.Class("box item row"),
		span("grow", "This is a draft. It can be reviewed, but not merged."),
		h.Button(h.ID("ready"), g.Text("Ready for review")),
	)
}

func (v *visit) markReady() error {
	pull := get[github.PullRequest](v, v.pullPath())
	if v.err != nil {
		return v.err
	}
	var mutation struct {
		Result struct {
			PullRequest struct{ IsDraft bool }
		} `graphql:"markPullRequestReadyForReview(input: $input)"`
	}
	input := githubv4.MarkPullRequestReadyForReviewInput{PullRequestID: pull.GetNodeID()}
	if err := githubv4.NewEnterpriseClient(v.server.GraphQLURL, v.api.Client()).Mutate(v.ctx(), &mutation, input, nil); err != nil {
		return refusal{http.StatusUnprocessableEntity, err.Error()}
	}
	return v.done(nil)
}

func (v *visit) mergeForm(pull *github.PullRequest) g.Node {
	prospect := g.Group{g.Text("Merge "), shortSHA(pull.Head.GetSHA()), g.Text(" into ")}
	if pull.GetMergeableState() == "dirty" {
		prospect = g.Group{g.Text("This has conflicts with ")}
	}
	return form(v.link("/pull/", v.number, "/merge"), h.ID("merge-form"), h.Class("box item row"),
		h.Span(h.Class("grow"), prospect, branchName(pull.Base.GetRef())),
		h.Input(h.Type("hidden"), sends("commit", pull.Head.GetSHA())),
		h.Select(h.ID("merge-method"), h.Name("method"), h.Aria("label", "Method"),
			h.Option(h.Value("merge"), g.Text("With a merge commit")),
			h.Option(h.Value("squash"), g.Text("Squashed")),
			h.Option(h.Value("rebase"), g.Text("Rebased")),
		),
		h.Button(h.ID("merge"), h.Class("primary"), g.Text("Merge pull request")),
	)
}

func (v *visit) merge() error {
	options := &github.PullRequestOptions{SHA: v.r.PostForm.Get("commit"), MergeMethod: v.r.PostForm.Get("method")}
	_, _, err := v.api.PullRequests.Merge(v.ctx(), v.owner, v.repo, int(v.number), "", options)
	return v.done(err)
}
