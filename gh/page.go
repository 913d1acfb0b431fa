package gh

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sluice/workflow"
	"sluice/workflow/act"
	"sluice/workflow/trust"
)

const (
	wordsFields = `id url body createdAt lastEditedAt author{__typename login} editor{__typename login}`
	moreFields  = `pageInfo{hasNextPage endCursor}`
	// A thread's lines are those of the commit on which it began, like its hunk.
	inlineFields = moreFields + ` nodes{fullDatabaseId diffHunk pullRequestReview{fullDatabaseId state} ` + wordsFields + `}`
	issueWords   = `title ` + wordsFields + ` comments(first:100 after:$comments){` + moreFields + ` nodes{fullDatabaseId ` + wordsFields + `}}`

	pageQuery = `query($owner:String! $name:String! $number:Int! $comments:String $reviews:String $reviewThreads:String){` +
		`repository(owner:$owner name:$name){isPrivate issueOrPullRequest(number:$number){...on Issue{` + issueWords + `}` +
		`...on PullRequest{isCrossRepository ` + issueWords +
		` reviews(first:100 after:$reviews){` + moreFields + ` nodes{fullDatabaseId state submittedAt ` + wordsFields + `}}` +
		` reviewThreads(first:100 after:$reviewThreads){` + moreFields +
		` nodes{id path originalLine originalStartLine isResolved isOutdated comments(first:100){` + inlineFields + `}}}}}}}`
	threadQuery = `query($id:ID! $after:String){node(id:$id){...on PullRequestReviewThread{comments(first:100 after:$after){` + inlineFields + `}}}}`
)

// ErrPrivate is the refusal to read a private repository other than the client's own.
var ErrPrivate = errors.New("the repository is private")

// Page reads all that stands on an issue or a pull request, with one query for each hundred entries of its longest
// list. repo is OWNER/NAME of a public repository, or empty for the client's own.
func (c *Client) Page(ctx context.Context, repo string, number int) (page trust.Page, err error) {
	owner, name, _ := strings.Cut(cmp.Or(repo, c.repo.FullName()), "/")
	variables := fields{"owner": owner, "name": name, "number": number}
	var inline []trust.Post
	for more := true; more; {
		reply, err := c.rawQuery(ctx, pageQuery, variables)
		if err != nil {
			return page, err
		} else if reply.Get("repository.isPrivate").Bool() && !c.Is(repo) {
			return page, ErrPrivate
		}
		found := reply.Get("repository.issueOrPullRequest")
		page.Number, page.Title, page.Fork = number, found.Get("title").Str, found.Get("isCrossRepository").Bool()
		page.Description = postIn(found, trust.Comment)
		for _, node := range found.Get("comments.nodes").Array() {
			page.Posts = append(page.Posts, postIn(node, trust.Comment))
		}
		for _, node := range found.Get("reviews.nodes").Array() {
			page.Posts = append(page.Posts, inReview(postIn(node, trust.Review), node))
		}
		for _, thread := range found.Get("reviewThreads.nodes").Array() {
			posts, err := c.postsOfThread(ctx, number, thread)
			if err != nil {
				return page, err
			}
			inline = append(inline, posts...)
		}
		more = false
		for _, list := range []string{"comments", "reviews", "reviewThreads"} { // one that has ended gives nothing after its cursor
			if cursor := found.Get(list + ".pageInfo.endCursor").Str; cursor != "" {
				variables[list] = cursor
			}
			more = more || found.Get(list+".pageInfo.hasNextPage").Bool()
		}
	}
	slices.SortStableFunc(page.Posts, func(a, b trust.Post) int { return a.At.Compare(b.At) })
	page.Posts = append(page.Posts, inline...)
	return page, nil
}

// Is reports whether repo, as [Client.Page] takes it, is the client's own.
func (c *Client) Is(repo string) bool {
	return repo == "" || strings.EqualFold(repo, c.repo.FullName())
}

func (c *Client) postsOfThread(ctx context.Context, pull int, thread gjson.Result) (posts []trust.Post, err error) {
	first, to := thread.Get("comments.nodes.0"), int(thread.Get("originalLine").Int())
	inline := workflow.Inline{
		Pull: pull, Thread: first.Get("fullDatabaseId").Int(), Path: thread.Get("path").Str, Hunk: first.Get("diffHunk").Str,
		From: cmp.Or(int(thread.Get("originalStartLine").Int()), to), To: to,
		Outdated: thread.Get("isOutdated").Bool(), Resolved: thread.Get("isResolved").Bool(),
	}
	for list := thread.Get("comments"); ; {
		for _, node := range list.Get("nodes").Array() {
			post := inReview(postIn(node, trust.InlineComment), node.Get("pullRequestReview"))
			post.Inline = inline
			posts = append(posts, post)
		}
		if !list.Get("pageInfo.hasNextPage").Bool() {
			return posts, nil
		}
		reply, err := c.rawQuery(ctx, threadQuery, fields{"id": thread.Get("id").Str, "after": list.Get("pageInfo.endCursor").Str})
		if err != nil {
			return nil, err
		}
		list = reply.Get("node.comments")
	}
}

func postIn(node gjson.Result, kind trust.Kind) trust.Post {
	return trust.Post{
		Kind: kind, ID: node.Get("fullDatabaseId").Int(), Node: node.Get("id").Str, URL: node.Get("url").Str, Body: node.Get("body").Str,
		By: loginOf(node.Get("author")), Editor: loginOf(node.Get("editor")),
		At: cmp.Or(node.Get("submittedAt").Time(), node.Get("createdAt").Time()), Edited: node.Get("lastEditedAt").Time(),
	}
}

func inReview(p trust.Post, review gjson.Result) trust.Post {
	p.Review, p.Verdict = review.Get("fullDatabaseId").Int(), act.Verdict(strings.ToLower(review.Get("state").Str))
	return p
}

// loginOf spells a login as REST and webhooks do. An imported comment's mannequin has none, since it can bear anybody's.
func loginOf(actor gjson.Result) string {
	switch actor.Get("__typename").Str {
	case "User":
		return actor.Get("login").Str
	case "Bot":
		return actor.Get("login").Str + "[bot]"
	}
	return ""
}

// rawQuery returns the data of a query that githubv4 has no type for.
func (c *Client) rawQuery(ctx context.Context, query string, variables fields) (gjson.Result, error) {
	reply, _, err := send[json.RawMessage](ctx, c.app.rest(c.installation.rawGraphQL), http.MethodPost, c.app.options.GraphQLURL,
		fields{"query": query, "variables": variables})
	if fault := gjson.GetBytes(reply, "errors.0"); err == nil && fault.Exists() {
		err = errors.New("GitHub's GraphQL API failed: " + fault.Get("message").Str)
	}
	return gjson.GetBytes(reply, "data"), err
}
