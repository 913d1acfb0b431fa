package pages

import (
	"fmt"
	"slices"

	"github.com/google/go-github/v62/github"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"
)

func (v *visit) home() error {
	issues := slices.DeleteFunc(list[*github.Issue](v, "/issues?state=all"), (*github.Issue).IsPullRequest)
	pulls := list[*github.PullRequest](v, "/pulls?state=all")
	return v.show("Issues and pull requests",
		listPanel("issues", "Issues", g.Map(issues, v.issueRow),
			g.Text("None yet. "), h.A(h.Href(v.link("/issues/new")), g.Text("Open one."))),
		listPanel("pulls", "Pull requests", g.Map(pulls, v.pullRow), g.Text("None yet.")),
	)
}

func (v *visit) issueRow(issue *github.Issue) g.Node {
	number := issue.GetNumber()
	return h.Div(h.ID(fmt.Sprint("thread-", number)), h.Class("item row"),
		badge(issue.GetState()),
		h.A(h.Class("plain"), h.Href(v.link("/issues/", number)), g.Text(issue.GetTitle())),
		h.Span(h.Class("grow"), g.Map(issue.Labels, labelChip)),
		muted(fmt.Sprintf("#%d by %s", number, issue.User.GetLogin())),
	)
}

func (v *visit) pullRow(pull *github.PullRequest) g.Node {
	number := pull.GetNumber()
	return h.Div(h.ID(fmt.Sprint("thread-", number)), h.Class("item row"),
		badge(string(pullState(pull))),
		h.A(h.Class("plain grow"), h.Href(v.link("/pull/", number)), g.Text(pull.GetTitle())),
		h.Span(h.Class("muted"), g.Textf("#%d into ", number), branchName(pull.Base.GetRef())),
	)
}
