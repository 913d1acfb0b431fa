package graphql

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"sluice/lists"
	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

const maxPage = 100

// reactionContents names model.Emojis, in the same order.
var reactionContents = []string{"THUMBS_UP", "THUMBS_DOWN", "LAUGH", "CONFUSED", "HEART", "HOORAY", "ROCKET", "EYES"}

type arguments map[string]any

func (a arguments) text(name string) string { return fmt.Sprint(a[name]) }

func (a arguments) number(name string) int64 {
	n, _ := strconv.ParseInt(a.text(name), 10, 64)
	return n
}

func (a arguments) input() arguments {
	input, _ := a["input"].(map[string]any)
	return input
}

type resolver struct {
	wire.Renderer
	viewer Viewer
}

func unresolved(what string) error {
	return model.Refuse(http.StatusNotFound, "Could not resolve to %s.", what)
}

func (r resolver) query() object {
	return object{
		"__typename": "Query",
		"viewer":     user(r.viewer.User),
		"node": field(func(a arguments) (any, error) {
			thing, r, err := lookUp[any](r, a.text("id"))
			return r.node(thing), err
		}),
		"repository": field(func(a arguments) (any, error) {
			repo, _ := r.Hub.Repo(a.text("owner"), a.text("name"))
			if repo == nil || !r.viewer.Reaches(repo) {
				return nil, unresolved(fmt.Sprintf("a Repository with the name '%s/%s'", a["owner"], a["name"]))
			}
			return r.in(repo).repository(), nil
		}),
	}
}

func (r resolver) mutation() object {
	return object{
		"__typename":                    "Mutation",
		"addReaction":                   field(r.addReaction),
		"convertPullRequestToDraft":     r.setDraft(true, "ConvertPullRequestToDraftPayload"),
		"markPullRequestReadyForReview": r.setDraft(false, "MarkPullRequestReadyForReviewPayload"),
		"resolveReviewThread":           r.setResolved(true, "ResolveReviewThreadPayload"),
		"unresolveReviewThread":         r.setResolved(false, "UnresolveReviewThreadPayload"),
	}
}

func (r resolver) addReaction(a arguments) (any, error) {
	input := a.input()
	subject, r, err := lookUp[model.HasPost](r, input.text("subjectId"))
	if err := cmp.Or(err, r.viewer.Allowed(r.Repo, "issues", "write")); err != nil {
		return nil, err
	}
	at := slices.Index(reactionContents, input.text("content"))
	if at < 0 {
		return nil, model.Invalid("Reaction", "content", "")
	}
	added, _, err := r.Repo.React(r.viewer.User, subject.Posted(), model.Emojis[at])
	if err != nil {
		return nil, err
	}
	return object{
		"__typename": "AddReactionPayload", "clientMutationId": input["clientMutationId"],
		"reaction": reaction(added), "subject": r.node(subject),
	}, nil
}

func (r resolver) setDraft(draft bool, payloadType string) field {
	return func(a arguments) (any, error) {
		input := a.input()
		pull, r, err := lookUp[*model.Pull](r, input.text("pullRequestId"))
		if err := cmp.Or(err, r.viewer.Allowed(r.Repo, "pull_requests", "write"), r.viewer.Allowed(r.Repo, "contents", "write")); err != nil {
			return nil, err
		}
		err = r.Repo.SetDraft(r.viewer.User, pull, draft)
		return object{"__typename": payloadType, "clientMutationId": input["clientMutationId"], "pullRequest": r.pull(pull)}, err
	}
}

func (r resolver) in(repo *model.Repository) resolver { return resolver{r.In(repo), r.viewer} }

// lookUp finds a node, and the resolver for the repository that it belongs to.
func lookUp[T any](r resolver, nodeID string) (none T, _ resolver, _ error) {
	thing, repo, err := model.Locate[T](r.Hub, wire.ParseNodeID(nodeID))
	r = r.in(repo)
	if err != nil || repo != nil && !r.viewer.Reaches(repo) || r.node(thing)["id"] != nodeID {
		return none, r, unresolved(fmt.Sprintf("a node with the global id of '%s'", nodeID))
	}
	return thing, r, nil
}

func (r resolver) node(thing any) object {
	switch t := thing.(type) {
	case *model.Repository:
		return r.repository()
	case *model.User:
		return actor(t)
	case *model.Issue:
		return r.issue(t)
	case *model.Pull:
		return r.pull(t)
	case *model.Comment:
		return r.comment(t)
	case *model.Review:
		return r.review(t)
	case *model.ReviewComment:
		return r.reviewComment(t)
	case *model.ReviewThread:
		return r.reviewThread(t)
	case *model.Reaction:
		return reaction(t)
	}
	return nil
}

func (r resolver) repository() object {
	repo := r.Repo
	return object{
		"__typename": "Repository", "id": wire.NodeID("R", repo.ID), "name": repo.Name, "nameWithOwner": repo.FullName(),
		"defaultBranchRef": r.branch(repo.DefaultBranch), "ref": field(r.ref), "rulesets": field(r.rulesets),
		"issue": field(func(a arguments) (any, error) {
			issue, err := r.Repo.Issue(a.number("number"))
			if err != nil || issue.Pull != nil {
				return nil, unresolved("an Issue with the number of " + a.text("number"))
			}
			return r.issue(issue), nil
		}),
		"isPrivate": repo.Private,
		"issueOrPullRequest": field(func(a arguments) (any, error) {
			issue, err := r.Repo.Issue(a.number("number"))
			if err != nil {
				return nil, unresolved("an issue or pull request with the number of " + a.text("number"))
			} else if issue.Pull != nil {
				return r.pull(issue.Pull), nil
			}
			return r.issue(issue), nil
		}),
		"pullRequest": field(func(a arguments) (any, error) {
			pull, err := r.Repo.Pull(a.number("number"))
			if err != nil {
				return nil, unresolved("a PullRequest with the number of " + a.text("number"))
			}
			return r.pull(pull), nil
		}),
	}
}

func (r resolver) thread(typeName, id string, i *model.Issue, more object) object {
	thread := r.post(typeName, id, &i.Post)
	maps.Copy(thread, object{
		"number": i.Number, "title": i.Title, "url": r.IssuePage(i), "createdAt": wire.Time(i.Created),
		"closed": i.State == model.Closed, "state": strings.ToUpper(string(i.State)),
		"comments": field(func(a arguments) (any, error) {
			return connection("IssueCommentConnection", a, wire.List(model.Shown(r.Hub, i.Comments), r.comment))
		}),
	})
	maps.Copy(thread, more)
	return thread
}

func (r resolver) issue(i *model.Issue) object {
	return r.thread("Issue", wire.NodeID("I", i.ID), i, object{
		"timelineItems": field(func(a arguments) (any, error) {
			shown := lists.Keep(i.Closings, func(c model.Closing) bool { return !r.Hub.Lags(c.Shows) })
			return connection("IssueTimelineItemsConnection", a, wire.List(shown, r.closedEvent))
		}),
	})
}

func (r resolver) pull(p *model.Pull) object {
	pull := r.thread("PullRequest", wire.NodeID("PR", p.PullID), p.Issue, object{
		"isDraft": p.Draft, "merged": p.Merged(), "reviewDecision": wire.OrNull(r.Repo.ReviewDecision(p)),
		"baseRef": r.branch(p.BaseRef), "baseRefName": p.BaseRef, "headRefName": p.HeadRef, "headRefOid": p.Head.SHA,
		"isCrossRepository": p.Fork != nil,
		"reviewThreads": field(func(a arguments) (any, error) {
			return connection("PullRequestReviewThreadConnection", a, wire.List(r.Repo.ShownThreads(p), r.reviewThread))
		}),
		"reviews": field(func(a arguments) (any, error) {
			visible := lists.Keep(model.Shown(r.Hub, p.Reviews), func(review *model.Review) bool { return review.VisibleTo(r.viewer.User) })
			return connection("PullRequestReviewConnection", a, wire.List(visible, r.review))
		}),
	})
	if p.Merged() {
		pull["state"] = "MERGED"
	}
	return pull
}

func (r resolver) closedEvent(c model.Closing) object {
	event := object{"__typename": "ClosedEvent", "id": wire.NodeID("CE", c.ID), "actor": actor(c.By), "createdAt": wire.Time(c.At)}
	if c.Pull != nil {
		event["closer"] = r.pull(c.Pull)
	} else if c.Commit != "" {
		event["closer"] = commit(c.Commit)
	}
	return event
}

func commit(sha string) object { return object{"__typename": "Commit", "id": "C_" + sha, "oid": sha} }

func (r resolver) comment(c *model.Comment) object {
	comment := r.post("IssueComment", wire.NodeID("IC", c.ID), &c.Post)
	maps.Copy(comment, object{"fullDatabaseId": fmt.Sprint(c.ID), "url": r.Comment(c)["html_url"], "createdAt": wire.Time(c.Created)})
	return comment
}

func (r resolver) review(v *model.Review) object {
	review := r.post("PullRequestReview", wire.NodeID("PRR", v.ID), &v.Post)
	maps.Copy(review, object{
		"fullDatabaseId": fmt.Sprint(v.ID), "url": r.Review(v)["html_url"], "state": v.State,
		"createdAt": wire.Time(v.Created), "submittedAt": wire.Time(v.Submitted), "commit": commit(v.Commit.SHA),
		"comments": field(func(a arguments) (any, error) {
			return connection("PullRequestReviewCommentConnection", a, wire.List(model.Shown(r.Hub, v.Comments), r.reviewComment))
		}),
	})
	return review
}

func (r resolver) post(typeName, id string, p *model.Post) object {
	return object{
		"__typename": typeName, "id": id, "author": actor(p.Author), "body": p.Body,
		"editor": actor(p.Editor), "lastEditedAt": wire.Time(p.Edited),
		"reactionGroups": field(func(arguments) (any, error) {
			groups := make([]object, len(model.Emojis))
			for n, emoji := range model.Emojis {
				own := slices.ContainsFunc(p.Reactions, func(given *model.Reaction) bool { return given.Content == emoji && given.User == r.viewer.User })
				groups[n] = object{"__typename": "ReactionGroup", "content": reactionContents[n], "viewerHasReacted": own}
			}
			return groups, nil
		}),
		"reactions": field(func(a arguments) (any, error) {
			reactions := slices.DeleteFunc(wire.List(p.Reactions, reaction), func(o object) bool {
				return a["content"] != nil && o["content"] != a["content"]
			})
			return connection("ReactionConnection", a, reactions)
		}),
	}
}

func reaction(r *model.Reaction) object {
	return object{
		"__typename": "Reaction", "id": wire.NodeID("REA", r.ID), "user": user(r.User),
		"content": reactionContents[slices.Index(model.Emojis, r.Content)], "createdAt": wire.Time(r.Created),
	}
}

func user(u *model.User) object {
	return object{"__typename": "User", "id": wire.NodeID("U", u.ID), "login": u.Login}
}

// actor drops "[bot]" from a bot's login, as GitHub's GraphQL API does.
func actor(u *model.User) object {
	if u == nil {
		return nil
	}
	account := user(u)
	if u.App != nil {
		account["__typename"], account["login"] = "Bot", u.App.Slug
	}
	return account
}

func connection(typeName string, a arguments, items []object) (any, error) {
	size := a.number("first") + a.number("last")
	if size < 0 || size > maxPage || a["first"] != nil && a["last"] != nil {
		return nil, model.Unprocessable("A connection takes either `first` or `last`, of at most %d.", maxPage)
	}
	total := len(items)
	if a["after"] != nil {
		at := slices.IndexFunc(items, func(item object) bool { return cursorOf(item) == a["after"] })
		if at < 0 {
			return nil, model.Unprocessable("`%s` does not appear to be a valid cursor.", a["after"])
		}
		items = items[at+1:]
	}
	shown := items[:min(int(size), len(items))]
	page := object{"__typename": "PageInfo", "hasNextPage": a["first"] != nil && len(shown) < len(items)}
	if a["last"] != nil {
		shown = items[len(items)-len(shown):]
	}
	if len(shown) > 0 {
		page["endCursor"] = cursorOf(shown[len(shown)-1])
	}
	return object{"__typename": typeName, "totalCount": total, "pageInfo": page, "nodes": field(func(arguments) (any, error) {
		if a["first"] == nil && a["last"] == nil {
			return nil, model.Unprocessable("You must provide a `first` or `last` value to properly paginate the connection.")
		}
		return shown, nil
	})}, nil
}

func cursorOf(item object) string {
	return base64.StdEncoding.EncodeToString(fmt.Append(nil, "cursor:", item["id"]))
}
