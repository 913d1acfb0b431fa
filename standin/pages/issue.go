package pages

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/go-github/v62/github"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"sluice/standin"
)

// A threadState is the word in the badge of an issue or pull request.
type threadState string

const (
	stateOpen   threadState = "open"
	stateDraft  threadState = "draft"
	stateMerged threadState = "merged"
)

func (v *visit) issuePath() string { return fmt.Sprintf("/issues/%d", v.number) }

func (v *visit) issue() error {
	issue, posts := v.readThread()
	if issue.IsPullRequest() {
		return v.redirect(v.link("/pull/", v.number))
	}
	state := threadState(issue.GetState())
	return v.show(issue.GetTitle(),
		heading(issue, state),
		v.conversation(posts),
		v.commentForm(issue, state),
		v.editForms(issue),
	)
}

// heading has the title, and below it the state, any details and the labels.
func heading(issue *github.Issue, state threadState, details ...g.Node) g.Node {
	return g.Group{
		h.H1(g.Text(issue.GetTitle()), space, muted(fmt.Sprint("#", issue.GetNumber()))),
		h.Div(h.Class("row"),
			badge(string(state), h.ID("state")),
			g.Group(details),
			h.Span(h.ID("labels"), h.Class("grow"), g.Map(issue.Labels, labelChip)),
		),
	}
}

func (v *visit) commentForm(issue *github.Issue, state threadState) g.Node {
	return form(v.link(v.issuePath(), "/comment"), h.ID("comment-form"),
		h.Textarea(h.ID("comment-body"), h.Name("body"), h.Rows("3"), h.Aria("label", "Comment"),
			h.Placeholder("Comment as "+v.who+". Try /help")),
		h.Div(h.Class("row"),
			h.Button(h.ID("comment-submit"), h.Class("primary"), g.Text("Comment")),
			g.If(state != stateMerged, closeOrReopen(issue)),
		),
	)
}

func closeOrReopen(issue *github.Issue) g.Node {
	if issue.GetState() != "open" {
		return h.Button(h.ID("reopen"), sends("state", "open"), g.Text("Reopen"))
	}
	caption := "Close issue"
	if issue.IsPullRequest() {
		caption = "Close pull request"
	}
	return h.Button(h.ID("close"), h.Class("danger"), sends("state", "closed"), g.Text(caption))
}

// comment posts the text, and then closes or reopens the thread if that was the button.
func (v *visit) comment() error {
	body, state := v.r.PostForm.Get("body"), v.field("state")
	if state == nil || strings.TrimSpace(body) != "" {
		if _, _, err := v.api.Issues.CreateComment(v.ctx(), v.owner, v.repo, int(v.number), &github.IssueComment{Body: &body}); err != nil {
			return err
		}
	}
	if state == nil {
		return v.done(nil)
	}
	return v.change(http.MethodPatch, v.issuePath(), github.IssueRequest{State: state})
}

func (v *visit) editForms(issue *github.Issue) g.Node {
	return h.Details(h.ID("edit"), h.Class("box"),
		h.Summary(g.Text("Edit the title, description or labels")),
		form(v.link(v.issuePath(), "/edit"), h.ID("edit-form"), h.Class("pad"),
			textField("Title", "edit-title", "title", h.Value(issue.GetTitle()), h.Required()),
			h.Label(g.Text("Description "), h.Textarea(h.ID("edit-body"), h.Name("body"), h.Rows("10"), verbatim(issue.GetBody()))),
			h.Button(h.ID("edit-submit"), g.Text("Save")),
		),
		form(v.link(v.issuePath(), "/label"), h.ID("label-form"), h.Class("pad"),
			textField("Label", "label-name", "add", h.Required()),
			h.Button(h.ID("label-submit"), g.Text("Add label")),
			g.Map(issue.Labels, removeLabelButton),
		),
	)
}

func removeLabelButton(label *github.Label) g.Node {
	return g.Group{space, h.Button(sends("remove", label.GetName()), h.FormNoValidate(), g.Textf("Remove “%s”", label.GetName()))}
}

func (v *visit) editIssue() error {
	return v.change(http.MethodPatch, v.issuePath(), github.IssueRequest{Title: v.field("title"), Body: v.field("body")})
}

func (v *visit) label() error {
	if name := v.field("remove"); name != nil {
		return v.change(http.MethodDelete, v.issuePath()+"/labels/"+url.PathEscape(*name), nil)
	}
	return v.change(http.MethodPost, v.issuePath()+"/labels", []string{strings.TrimSpace(v.r.PostForm.Get("add"))})
}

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
