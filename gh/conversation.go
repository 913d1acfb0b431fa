package gh

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"sluice/workflow"
	"sluice/workflow/act"
)

// threadsInQuery keeps a query within GitHub's limit of 500,000 nodes.
const threadsInQuery = 40

const (
	postFields  = `id fullDatabaseId url body author{__typename login} reactionGroups{content viewerHasReacted}`
	issueFields = `closed comments(last:100){totalCount nodes{createdAt ` + postFields + `}}`
	pullFields  = issueFields + ` headRefOid reviews(last:50){totalCount nodes{state submittedAt commit{oid} ` +
		postFields + ` comments(first:100){nodes{id body}}}}`
)

// Conversation is what has been said on a thread, oldest first, and how the thread stands.
type Conversation struct {
	Comments []Comment
	Reviews  []Review
	Closed   bool            // A merged pull request is closed too.
	Head     workflow.Commit // Only a pull request has one.

	// These cover the latest 100 comments and 50 reviews, by their node ids.
	ThumbedUp map[string]bool                // Only the App's own reaction counts.
	Inline    map[string][]act.InlineComment // Only Node and Body are set.
}

// Conversations reads threads, of which it needs only Number and IsPull, with one query for each forty.
func (c *Client) Conversations(ctx context.Context, threads []Thread) ([]Conversation, error) {
	var conversations []Conversation
	for some := range slices.Chunk(threads, threadsInQuery) {
		found, err := c.queryThreads(ctx, some)
		if err != nil {
			return nil, err
		}
		for _, thread := range some {
			conversation, err := c.conversationIn(ctx, thread, found.Get(fmt.Sprint("t", thread.Number)))
			if err != nil {
				return nil, err
			}
			conversations = append(conversations, conversation)
		}
	}
	return conversations, nil
}

// queryThreads writes its own query, since githubv4 needs a type for each set of aliases.
func (c *Client) queryThreads(ctx context.Context, threads []Thread) (gjson.Result, error) {
	var query strings.Builder
	for _, thread := range threads {
		field, selection := "issue", issueFields
		if thread.IsPull {
			field, selection = "pullRequest", pullFields
		}
		fmt.Fprintf(&query, "t%d:%s(number:%[1]d){%[3]s}", thread.Number, field, selection)
	}
	reply, _, err := send[json.RawMessage](ctx, c.rest, http.MethodPost, c.app.options.GraphQLURL, fields{
		"query":     "query($owner:String!$name:String!){repository(owner:$owner name:$name){" + query.String() + "}}",
		"variables": fields{"owner": c.repo.Owner, "name": c.repo.Name},
	})
	return gjson.GetBytes(reply, "data.repository"), unlessRefused(err)
}

// conversationIn falls back on REST for a list that the query did not give whole, whatever the reason.
func (c *Client) conversationIn(ctx context.Context, thread Thread, found gjson.Result) (conversation Conversation, err error) {
	conversation = Conversation{
		Closed: found.Get("closed").Bool(), Head: workflow.Commit(found.Get("headRefOid").Str),
		ThumbedUp: map[string]bool{}, Inline: map[string][]act.InlineComment{},
	}
	post := func(node gjson.Result, dated string) Comment {
		id := node.Get("id").Str
		conversation.ThumbedUp[id] = node.Get(`reactionGroups.#(content=="THUMBS_UP").viewerHasReacted`).Bool()
		return Comment{
			ID: node.Get("fullDatabaseId").Int(), Node: id, URL: node.Get("url").Str, Body: node.Get("body").Str,
			By: loginOf(node.Get("author")), ByBot: node.Get("author.__typename").Str == "Bot", At: node.Get(dated).Time(),
		}
	}
	for _, node := range found.Get("comments.nodes").Array() {
		conversation.Comments = append(conversation.Comments, post(node, "createdAt"))
	}
	for _, node := range found.Get("reviews.nodes").Array() {
		p := post(node, "submittedAt")
		conversation.Reviews = append(conversation.Reviews, Review{
			Comment: p, State: strings.ToLower(node.Get("state").Str), Commit: workflow.Commit(node.Get("commit.oid").Str),
		})
		for _, inline := range node.Get("comments.nodes").Array() {
			conversation.Inline[p.Node] = append(conversation.Inline[p.Node], act.InlineComment{Node: inline.Get("id").Str, Body: inline.Get("body").Str})
		}
	}
	whole := func(list string, got int) bool {
		total := found.Get(list + ".totalCount")
		return total.Exists() && int(total.Int()) <= got
	}
	if !whole("comments", len(conversation.Comments)) {
		conversation.Comments, err = c.Comments(ctx, thread.Number, time.Time{})
	}
	if err == nil && thread.IsPull && !whole("reviews", len(conversation.Reviews)) {
		conversation.Reviews, err = c.Reviews(ctx, thread.Number)
	}
	return conversation, unlessGone(err)
}
