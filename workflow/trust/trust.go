// Package trust holds the one rule for which of the words on an issue or a pull request an agent may read:
// those that only writers have had a hand in, and those that a writer has vouched for. Any others leave a gap.
package trust

import (
	"slices"
	"strings"
	"time"

	"sluice/workflow"
	"sluice/workflow/act"
	"sluice/workflow/command"
)

// Page is all that stands on an issue or a pull request, by anybody.
type Page struct {
	Number      int
	Title       string
	Description Post
	Posts       []Post // in the order of a [workflow.Conversation]
	Fork        bool   // its code, and the names of its files, can be anybody's
}

// Kind says what a post is.
type Kind int

// The kinds of post.
const (
	Comment Kind = iota
	Review
	InlineComment
)

// Post is a description, a comment, a review's body or an inline comment. A bot's login ends in "[bot]",
// and an account that is gone has none.
type Post struct {
	Kind       Kind
	ID         int64
	Node, URL  string
	Body       string
	By, Editor string    // Editor made the last edit
	At, Edited time.Time // Edited is zero if there was none

	Review  int64       // that it is, or is part of
	Verdict act.Verdict // of that review
	Inline  workflow.Inline
}

// IsBot reports whether the login is a bot's.
func IsBot(login string) bool { return strings.HasSuffix(login, "[bot]") }

// People lists those whose rights decide what may be read of the pages.
func People(pages ...Page) []string {
	var logins []string
	for _, page := range pages {
		for _, p := range page.Posts {
			logins = append(logins, p.By, p.Editor)
		}
	}
	slices.Sort(logins)
	return slices.DeleteFunc(slices.Compact(logins), func(login string) bool { return login == "" || IsBot(login) })
}

// Shows reports whether the page has each of the nodes.
func (page Page) Shows(nodes ...string) bool {
	return !slices.ContainsFunc(nodes, func(node string) bool {
		return !slices.ContainsFunc(page.Posts, func(p Post) bool { return p.Node == node })
	})
}

// WithoutLaterRequests leaves out the reviews that request changes and are not older than a. Each is a command that is yet to be carried out.
func (page Page) WithoutLaterRequests(a act.Act) Page {
	later := map[int64]bool{}
	for _, p := range page.Posts {
		if p.Kind == Review && p.Verdict == act.RequestsChanges && !p.At.Before(a.At.Truncate(time.Second)) {
			later[p.Review] = a.Gesture != workflow.ByReview || p.Review > a.Number
		}
	}
	page.Posts = slices.DeleteFunc(slices.Clone(page.Posts), func(p Post) bool { return later[p.Review] })
	return page
}

// Rule holds what the rule of trust goes by.
type Rule struct {
	Writers  []string // of the repository that the agent works in, wherever the page is
	App      string   // Sluice's own login
	Included []workflow.Inclusion
	// Visible removes from a text what its readers could not see.
	Visible func(string) string
}

// Read returns what an agent may read of the page's posts.
func (r Rule) Read(page Page) (c workflow.Conversation) {
	for _, p := range page.Posts {
		if remark := r.remark(page, p); remark.Omitted || remark.Text != "" {
			c = append(c, remark)
		}
	}
	return c
}

// Joined returns what writers have included in the page's conversation from elsewhere.
func (r Rule) Joined(page Page) (c workflow.Conversation) {
	for _, included := range r.Included {
		if included.Thread == page.Number && !page.Shows(included.Node) {
			included.Inline.Thread, included.Inline.Resolved = 0, false
			c = append(c, included.Remark)
		}
	}
	return c
}

// remark is the rule itself. It returns neither a text nor a gap for a post that is no part of the conversation.
func (r Rule) remark(page Page, p Post) workflow.Remark {
	remark := page.remark(p)
	included := slices.IndexFunc(r.Included, func(i workflow.Inclusion) bool { return i.Node == p.Node })
	switch own := p.By == r.App; {
	case p.isNote():
	case own && p.Kind != InlineComment: // cards and notices, which also repeat the notes of approvals
	case (own || r.isWriter(p.By)) && (p.Edited.IsZero() || r.isWriter(p.Editor)):
		words, aside := act.Words(p.Body, command.Slug(r.App), p.Kind == InlineComment, p.Verdict)
		remark.Text, remark.Aside = r.Shown(words), aside || own
	case included >= 0:
		remark.Text, remark.IncludedBy = r.Included[included].Text, r.Included[included].IncludedBy
	default:
		// Somebody who only tried a command has had their answer.
		text := r.Shown(p.Body)
		remark.Omitted = text != "" && (strings.Contains(text, "\n") || !act.Act{}.Speaks(p.Body))
	}
	return remark
}

func (r Rule) isWriter(login string) bool { return workflow.HasLogin(r.Writers, login) }

// Shown returns what a reader sees of a text.
func (r Rule) Shown(text string) string { return strings.TrimSpace(r.Visible(text)) }

// isNote reports whether the post is the note of an approval or an /accept, or may have been one. No agent gets that.
func (p Post) isNote() bool {
	said, _ := command.Parse(p.Body, command.OnIssue)
	return p.Kind == Review && !slices.Contains([]act.Verdict{act.Comments, act.RequestsChanges}, p.Verdict) ||
		said != nil && said.Name == command.Accept
}

// hunkContext is how many lines of a diff an inline comment gets above those that it is on.
const hunkContext = 8

// remark is a post without its text.
func (page Page) remark(p Post) workflow.Remark {
	// The hunk ends at the comment's last line. A range that starts on a removed line is
	// numbered on both sides of the diff, so it can seem to run backwards.
	inline, lines := p.Inline, strings.Split(strings.TrimRight(strings.ReplaceAll(p.Inline.Hunk, "\r\n", "\n"), "\r\n"), "\n")
	inline.Hunk = strings.Join(lines[max(0, len(lines)-hunkContext-max(1, inline.To-inline.From+1)):], "\n")
	if page.Fork {
		inline.Path, inline.Hunk = "", ""
	}
	return workflow.Remark{By: p.By, Node: p.Node, URL: p.URL, Inline: inline}
}

// Whole returns the page with its title and description as its first post.
func (page Page) Whole() Page {
	first := page.Description
	first.Body = "# " + page.Title + "\n\n" + first.Body
	page.Posts = append([]Post{first}, page.Posts...)
	return page
}
