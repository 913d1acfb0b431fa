package pages

import (
	"fmt"
	"net/http"
	"strconv"

	"github.com/google/go-github/v62/github"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"
)

// A post is the opening text, a comment or a review.
type post struct {
	id        int64
	anchor    string
	author    *github.User
	time      github.Timestamp
	body      string
	tickPath  string // where its checkboxes are ticked, if they can be
	reactions *github.Reactions
	verdict   string
	inline    []*github.PullRequestComment
}

// readThread reads what an issue and a pull request have in common.
func (v *visit) readThread() (*github.Issue, []post) {
	issue := get[github.Issue](v, v.issuePath())
	posts := []post{{
		anchor: "description", author: issue.User, time: issue.GetCreatedAt(), body: issue.GetBody(),
		tickPath: v.issuePath() + "/tick", reactions: issue.Reactions,
	}}
	for _, c := range list[*github.IssueComment](v, v.issuePath()+"/comments") {
		posts = append(posts, post{
			id: c.GetID(), anchor: fmt.Sprint("issuecomment-", c.GetID()), author: c.User, time: c.GetCreatedAt(), body: c.GetBody(),
			tickPath: fmt.Sprintf("/comments/%d/tick", c.GetID()), reactions: c.Reactions,
		})
	}
	return issue, posts
}

func (v *visit) conversation(posts []post) g.Node {
	return h.Div(h.ID("conversation"), g.Map(posts, v.postPanel))
}

func (v *visit) postPanel(p post) g.Node {
	login := p.author.GetLogin()
	return h.Article(h.ID(p.anchor), h.Class("box post"), h.Data("author", login),
		h.Header(h.Class("row"),
			h.Span(h.Class("avatar "+p.author.GetType()), h.Aria("hidden", "true"), g.Textf("%.1s", login)),
			h.B(g.Text(login)),
			g.If(p.verdict != "", badge(p.verdict)),
			h.A(h.Href("#"+p.anchor), timestamp(p.time.Time)),
		),
		g.If(p.body != "", v.prose(p.body,
			g.If(p.tickPath != "", g.Group{h.Data("tick", v.link(p.tickPath)), h.Data("version", textVersion(p.body))}),
		)),
		g.Map(p.inline, v.inlineComment),
		reactionRow(p.reactions),
	)
}

func reactionRow(r *github.Reactions) g.Node {
	if r.GetTotalCount() == 0 {
		return nil
	}
	return h.Footer(h.Class("row"),
		reaction("👍", r.GetPlusOne()), reaction("👎", r.GetMinusOne()), reaction("😄", r.GetLaugh()), reaction("🎉", r.GetHooray()),
		reaction("😕", r.GetConfused()), reaction("❤️", r.GetHeart()), reaction("🚀", r.GetRocket()), reaction("👀", r.GetEyes()),
	)
}

func reaction(emoji string, count int) g.Node {
	return g.If(count > 0, span("reaction", fmt.Sprintf("%s %d", emoji, count)))
}

func (v *visit) tickIssue() error { return v.tick(v.issuePath()) }

func (v *visit) tickComment() error { return v.tick(fmt.Sprintf("/issues/comments/%d", v.number)) }

// tick edits the body of the thing at path, as the person: that is all a tick is on GitHub.
func (v *visit) tick(path string) error {
	type text struct {
		Body string `json:"body"`
	}
	v.ticks.Lock()
	defer v.ticks.Unlock()
	old := get[text](v, path)
	if v.err != nil {
		return v.err
	}
	offset, err := strconv.Atoi(v.r.PostForm.Get("offset"))
	body, found := setCheckbox(old.Body, offset, v.r.PostForm.Get("checked") == "true")
	if err != nil || !found || v.r.PostForm.Get("version") != textVersion(old.Body) {
		return refusal{http.StatusConflict, "The text has changed. Read it again, then tick."}
	}
	return v.change(http.MethodPatch, path, text{body})
}
