package pages

import (
	"strings"

	"github.com/google/go-github/v62/github"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"sluice/standin"
)

func (v *visit) newIssue() error {
	return v.show("New issue",
		h.H1(g.Text("New issue")),
		form(v.link("/issues"), h.ID("issue-form"), h.Class("box pad"), g.Attr("data-leave"), h.Div(
			textField("Title", "issue-title", "title", h.Required(), h.AutoFocus()),
			h.Label(g.Text("Description, in Markdown "), h.Textarea(h.ID("issue-body"), h.Name("body"), h.Rows("14"))),
			textField("Labels, with commas between them", "issue-labels", "labels", h.Value(standin.AppSlug)),
			h.Button(h.ID("issue-submit"), h.Class("primary"), g.Text("Create issue")),
		)),
	)
}

func (v *visit) createIssue() error {
	labels := []string{}
	for label := range strings.SplitSeq(v.r.PostForm.Get("labels"), ",") {
		if label = strings.TrimSpace(label); label != "" {
			labels = append(labels, label)
		}
	}
	issue, _, err := v.api.Issues.Create(v.ctx(), v.owner, v.repo,
		&github.IssueRequest{Title: v.field("title"), Body: v.field("body"), Labels: &labels})
	if err != nil {
		return err
	}
	return v.redirect(v.link("/issues/", issue.GetNumber()))
}
