package model

import "net/http"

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
func (h *Hub) AddComment(by *User, issue *Issue, body string) (*Comment, error) {
	if err := validComment("IssueComment", body); err != nil {
		return nil, err
	}
	if issue.Locked && (by.Role < Write || by.Type == Bot) {
		return nil, errLocked
	}
	if len(issue.Comments) >= maxComments {
		return nil, Refuse(http.StatusForbidden, "Commenting is disabled on issues with more than %d comments", maxComments)
	}
	comment := &Comment{Issue: issue, Post: Post{Author: by, Body: body}}
	comment.Node = h.store(comment)
	issue.Comments = append(issue.Comments, comment)
	h.emitComment(by, "created", comment, nil)
	return comment, nil
}

// EditComment replaces a comment's text. Its author stays the same, whoever edits it.
func (h *Hub) EditComment(by *User, comment *Comment, body string) error {
	changes, err := comment.rewrite(by, "IssueComment", body)
	if changes != nil {
		comment.Updated = comment.Edited
		h.emitComment(by, "edited", comment, changes)
	}
	return err
}

// DeleteComment removes a comment.
func (h *Hub) DeleteComment(by *User, comment *Comment) error {
	if err := by.needUnless(comment.Author, Write); err != nil {
		return err
	}
	delete(h.byID, comment.ID)
	comment.Issue.Comments = without(comment.Issue.Comments, comment)
	h.emitComment(by, "deleted", comment, nil)
	return nil
}

func (h *Hub) emitComment(by *User, action Action, comment *Comment, changes Changes) {
	comment.Issue.Updated = Now()
	h.Emit(Event{Name: IssueCommentEvent, Action: action, Sender: by, Issue: comment.Issue, Comment: comment, Changes: changes})
}
