package model

import (
	"net/http"

	"sluice/lists"
)

const (
	maxCommentBytes = 262144 // what GitHub takes, though its message says 65536 characters
	maxComments     = 2500
)

// Comment is a comment in the conversation of an issue or pull request.
type Comment struct {
	Node
	Post
	Issue *Issue
}

func validComment(resource, body string) error {
	if len(body) > maxCommentBytes {
		return Invalid(resource, "body", "Body is too long (maximum is 65536 characters)")
	}
	return required(resource, "body", body)
}

// AddComment comments on an issue or pull request.
func (r *Repository) AddComment(by *User, issue *Issue, body string) (*Comment, error) {
	if err := validComment("IssueComment", body); err != nil {
		return nil, err
	}
	if issue.Locked && (r.Role(by) < Write || by.Type == Bot) {
		return nil, errLocked
	}
	if len(issue.Comments) >= maxComments {
		return nil, Refuse(http.StatusForbidden, "Commenting is disabled on issues with more than %d comments", maxComments)
	}
	comment := &Comment{Issue: issue, Post: Post{Author: by, Body: body}}
	comment.Node = r.store(comment)
	issue.Comments = append(issue.Comments, comment)
	r.emitComment(by, "created", comment, nil)
	return comment, nil
}

// EditComment replaces a comment's text. Its author stays the same, whoever edits it.
func (r *Repository) EditComment(by *User, comment *Comment, body string) error {
	changes, err := r.rewrite(by, &comment.Post, "IssueComment", body)
	if changes != nil {
		comment.Updated = comment.Edited
		r.emitComment(by, "edited", comment, changes)
	}
	return err
}

// DeleteComment removes a comment.
func (r *Repository) DeleteComment(by *User, comment *Comment) error {
	if err := r.needUnless(by, comment.Author, Write); err != nil {
		return err
	}
	delete(r.hub.byID, comment.ID)
	comment.Issue.Comments = lists.Without(comment.Issue.Comments, comment)
	r.emitComment(by, "deleted", comment, nil)
	return nil
}

func (r *Repository) emitComment(by *User, action Action, comment *Comment, changes Changes) {
	comment.Issue.Updated = Now()
	r.emit(Event{Name: IssueCommentEvent, Action: action, Sender: by, Issue: comment.Issue, Comment: comment, Changes: changes})
}
