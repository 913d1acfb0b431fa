package model

import (
	"cmp"
	"net/http"
	"slices"
)

const (
	maxCommentBytes = 262144 // what GitHub takes, though its message says 65536 characters
	maxComments     = 2500
)

// Comment is a comment in the conversation of an issue or pull request.
type Comment struct {
	Node
	Reactions
	Issue  *Issue
	Author *User
	Body   string
	Edit   Edit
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
	comment := &Comment{Issue: issue, Author: by, Body: body}
	comment.Node = h.store(comment)
	issue.Comments = append(issue.Comments, comment)
	h.emitComment(by, "created", comment, nil)
	return comment, nil
}

// EditComment replaces a comment's text. Its author stays the same, whoever edits it.
func (h *Hub) EditComment(by *User, comment *Comment, body string) error {
	if err := cmp.Or(by.needUnless(comment.Author, Write), validComment("IssueComment", body)); err != nil {
		return err
	}
	if old := comment.Body; set(&comment.Body, &body) {
		comment.Updated, comment.Edit = Now(), Edit{By: by, At: Now()}
		h.emitComment(by, "edited", comment, Changes{"body": old})
	}
	return nil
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

// Emoji is the content of a reaction, as the REST API spells it.
type Emoji string

// Emojis lists the reactions that exist.
var Emojis = []Emoji{"+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"}

// Reaction is one user's emoji.
type Reaction struct {
	Node
	User    *User
	Content Emoji
}

// Reactions is the part of a thing that holds its reactions.
type Reactions []*Reaction

// Reactable is anything that takes reactions.
type Reactable interface{ Reacted() *Reactions }

// Reacted returns the reactions so far.
func (r *Reactions) Reacted() *Reactions { return r }

// React adds a reaction, or returns the same one from before. No webhook tells of it.
func (h *Hub) React(by *User, subject Reactable, content Emoji) (reaction *Reaction, added bool, err error) {
	if !slices.Contains(Emojis, content) {
		return nil, false, Invalid("Reaction", "content", "")
	}
	reactions := subject.Reacted()
	for _, earlier := range *reactions {
		if earlier.User == by && earlier.Content == content {
			return earlier, false, nil
		}
	}
	reaction = &Reaction{User: by, Content: content}
	reaction.Node = h.store(reaction)
	*reactions = append(*reactions, reaction)
	return reaction, true, nil
}

// Unreact takes back one's own reaction.
func (h *Hub) Unreact(by *User, subject Reactable, id int64) error {
	reactions := subject.Reacted()
	at := slices.IndexFunc(*reactions, func(r *Reaction) bool { return r.ID == id && r.User == by })
	if at < 0 {
		return ErrNotFound
	}
	delete(h.byID, id)
	*reactions = slices.Delete(*reactions, at, at+1)
	return nil
}
