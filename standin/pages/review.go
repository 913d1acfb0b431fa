package pages

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/google/go-github/v62/github"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"sluice/lists"
	"sluice/standin/internal/git"
)

func (v *visit) readReviews() []post {
	reviews := list[*github.PullRequestReview](v, v.pullPath()+"/reviews")
	comments := list[*github.PullRequestComment](v, v.pullPath()+"/comments")
	return lists.Map(reviews, func(r *github.PullRequestReview) post {
		return post{
			id: r.GetID(), anchor: fmt.Sprintf("pullrequestreview-%d", r.GetID()), author: r.User, time: r.GetSubmittedAt(),
			body: r.GetBody(), verdict: strings.ToLower(r.GetState()),
			inline: lists.Keep(comments, func(c *github.PullRequestComment) bool { return c.GetPullRequestReviewID() == r.GetID() }),
		}
	})
}

// inlineComment shows a review's comment below the last lines of its hunk.
func (v *visit) inlineComment(c *github.PullRequestComment) g.Node {
	hunk := strings.Split(c.GetDiffHunk(), "\n")
	return h.Div(h.ID(fmt.Sprint("discussion_r", c.GetID())), h.Class("item inline"),
		h.Code(g.Textf("%s:%d", c.GetPath(), cmp.Or(c.GetLine(), c.GetOriginalLine()))),
		v.prose(c.GetBody(), h.Pre(g.Text(strings.Join(hunk[max(0, len(hunk)-4):], "\n")))),
		reactionRow(c.Reactions),
	)
}

// reviewForm surrounds the diff, so that the comments typed into it are sent with the verdict.
func (v *visit) reviewForm(head string, files []git.File) g.Node {
	return form(v.link("/pull/", v.number, "/review"), h.ID("review"), h.Data("head", head),
		changedFiles(files, true),
		h.H2(g.Text("Review "), shortSHA(head), space, muted("Point at a line and press + to comment on it.")),
		h.P(h.Class("if-stale"), g.Text("Newer commits have arrived. This review is still about the diff above.")),
		h.Input(h.Type("hidden"), sends("commit", head)),
		h.Textarea(h.ID("review-body"), h.Name("body"), h.Rows("3"), h.Aria("label", "Review"), h.Placeholder("Review as "+v.who)),
		h.Div(h.Class("row"),
			h.Button(h.ID("review-approve"), h.Class("primary"), sends("event", "APPROVE"), g.Text("Approve")),
			h.Button(h.ID("review-request-changes"), h.Class("danger"), sends("event", "REQUEST_CHANGES"), g.Text("Request changes")),
			h.Button(h.ID("review-comment"), sends("event", "COMMENT"), g.Text("Comment")),
		),
	)
}

// addCommentButton has the script put an [inlineTemplate] below a line of the diff.
func addCommentButton(path string, line git.Line) g.Node {
	side, number := "RIGHT", line.New
	if number == 0 {
		side, number = "LEFT", line.Old
	}
	return g.If(number != 0, h.Button(h.Type("button"), h.Class("add-comment"), h.Aria("label", "Comment on this line"),
		h.Data("path", path), h.Data("side", side), h.Data("line", strconv.Itoa(number))))
}

func inlineTemplate() g.Node {
	return h.Template(h.ID("inline-template"), h.Tr(h.Class("unsent"), h.Td(h.ColSpan("3"),
		h.Input(h.Type("hidden"), h.Name("path")),
		h.Input(h.Type("hidden"), h.Name("side")),
		h.Input(h.Type("hidden"), h.Name("line")),
		h.Textarea(h.Name("inline"), h.Rows("2"), h.Aria("label", "Comment on this line"), h.Placeholder("This is sent with your review")),
		h.Button(h.Type("button"), h.Class("discard"), g.Text("Discard")),
	)))
}

// review submits a verdict on the commit that the page showed, with its inline comments.
func (v *visit) review() error {
	form := v.r.PostForm
	request := &github.PullRequestReviewRequest{CommitID: v.field("commit"), Body: v.field("body"), Event: new(cmp.Or(form.Get("event"), "COMMENT"))}
	paths, sides, lines := form["path"], form["side"], form["line"]
	for i, body := range form["inline"] {
		if i >= min(len(paths), len(sides), len(lines)) {
			return refusal{http.StatusBadRequest, "Each inline comment needs a path, a side and a line."}
		}
		line, _ := strconv.Atoi(lines[i]) // the API refuses line 0
		if strings.TrimSpace(body) != "" {
			request.Comments = append(request.Comments, &github.DraftReviewComment{Path: &paths[i], Side: &sides[i], Line: &line, Body: &body})
		}
	}
	return v.change(http.MethodPost, v.pullPath()+"/reviews", request)
}
