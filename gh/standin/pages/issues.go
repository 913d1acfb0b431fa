package pages

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-github/v62/github"

	"sluice/gh/standin"
)

type homePage struct {
	Issues []*github.Issue
	Pulls  []*github.PullRequest
}

func (v *visit) home() error {
	issues, err := list[*github.Issue](v, "/issues?state=all")
	if err != nil {
		return err
	}
	pulls, err := list[*github.PullRequest](v, "/pulls?state=all")
	if err != nil {
		return err
	}
	return v.render("home", "Issues and pull requests", homePage{slices.DeleteFunc(issues, (*github.Issue).IsPullRequest), pulls})
}

func (v *visit) newIssue() error { return v.render("new", "New issue", standin.AppSlug) }

// A thread is what an issue and a pull request have in common.
type thread struct {
	Issue *github.Issue
	State threadState
	Posts []post
}

// A post is the opening text, a comment or a review.
type post struct {
	ID        int64
	Anchor    string
	Author    *github.User
	Time      github.Timestamp
	Body      string
	TickPath  string // where its boxes are ticked, if they can be
	Reactions *github.Reactions
	Verdict   string
	Inline    []*github.PullRequestComment
}

func (v *visit) issuePath() string { return fmt.Sprintf("/issues/%d", v.number) }

func (v *visit) readThread() (*thread, error) {
	issue, err := get[*github.Issue](v, v.issuePath())
	if err != nil {
		return nil, err
	}
	comments, err := list[*github.IssueComment](v, v.issuePath()+"/comments")
	if err != nil {
		return nil, err
	}
	posts := []post{{
		Anchor: "description", Author: issue.User, Time: issue.GetCreatedAt(), Body: issue.GetBody(),
		TickPath: v.issuePath() + "/tick", Reactions: issue.Reactions,
	}}
	for _, c := range comments {
		posts = append(posts, post{
			ID: c.GetID(), Anchor: fmt.Sprintf("issuecomment-%d", c.GetID()), Author: c.User, Time: c.GetCreatedAt(), Body: c.GetBody(),
			TickPath: fmt.Sprintf("/comments/%d/tick", c.GetID()), Reactions: c.Reactions,
		})
	}
	return &thread{Issue: issue, State: threadState(issue.GetState()), Posts: posts}, nil
}

func (v *visit) issue() error {
	thread, err := v.readThread()
	if err != nil {
		return err
	}
	if thread.Issue.IsPullRequest() {
		return v.redirect(fmt.Sprintf("/pull/%d", v.number))
	}
	return v.render("issue", thread.Issue.GetTitle(), thread)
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
	return v.redirect(fmt.Sprintf("/issues/%d", issue.GetNumber()))
}

// field is nil if the form does not have it.
func (v *visit) field(name string) *string {
	if !v.r.PostForm.Has(name) {
		return nil
	}
	return new(v.r.PostForm.Get(name))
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
	return v.edit(&github.IssueRequest{State: state})
}

func (v *visit) editIssue() error {
	return v.edit(&github.IssueRequest{Title: v.field("title"), Body: v.field("body")})
}

func (v *visit) edit(change *github.IssueRequest) error {
	_, _, err := v.api.Issues.Edit(v.ctx(), v.owner, v.repo, int(v.number), change)
	return v.done(err)
}

func (v *visit) label() error {
	if name := v.field("remove"); name != nil {
		_, err := v.api.Issues.RemoveLabelForIssue(v.ctx(), v.owner, v.repo, int(v.number), url.PathEscape(*name))
		return v.done(err)
	}
	_, _, err := v.api.Issues.AddLabelsToIssue(v.ctx(), v.owner, v.repo, int(v.number), []string{strings.TrimSpace(v.r.PostForm.Get("add"))})
	return v.done(err)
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
	old, err := get[text](v, path)
	if err != nil {
		return err
	}
	offset, err := strconv.Atoi(v.r.PostForm.Get("offset"))
	body, found := setBox(old.Body, offset, v.r.PostForm.Get("checked") == "true")
	if err != nil || !found || v.r.PostForm.Get("version") != textVersion(old.Body) {
		return refusal{http.StatusConflict, "The text has changed. Read it again, then tick."}
	}
	_, err = v.call(http.MethodPatch, path, text{body}, nil)
	return v.done(err)
}
