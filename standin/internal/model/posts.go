package model

import (
	"cmp"
	"slices"
	"time"

	"sluice/lists"
)

// Post is what issues, comments, reviews and review comments share.
type Post struct {
	Author    *User
	Body      string
	Editor    *User // of the body's last change, if there was one
	Edited    time.Time
	Reactions []*Reaction
}

// HasPost is anything that embeds a post.
type HasPost interface{ Posted() *Post }

// Posted returns the post of whatever embeds it.
func (p *Post) Posted() *Post { return p }

// rewrite replaces a post's body, for its author or a writer. The changes are nil if it is the same.
func (r *Repository) rewrite(by *User, p *Post, resource, body string) (Changes, error) {
	if err := cmp.Or(r.needUnless(by, p.Author, Write), validComment(resource, body)); err != nil || body == p.Body {
		return nil, err
	}
	changes := Changes{"body": p.Body}
	p.Body, p.Editor, p.Edited = body, by, Now()
	return changes, nil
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

// React adds a reaction, or returns the same one from before. No webhook tells of it.
func (r *Repository) React(by *User, post *Post, content Emoji) (reaction *Reaction, added bool, err error) {
	if !slices.Contains(Emojis, content) {
		return nil, false, Invalid("Reaction", "content", "")
	}
	if earlier := lists.Find(post.Reactions, func(given *Reaction) bool { return given.User == by && given.Content == content }); earlier != nil {
		return earlier, false, nil
	}
	reaction = &Reaction{User: by, Content: content}
	reaction.Node = r.store(reaction)
	post.Reactions = append(post.Reactions, reaction)
	return reaction, true, nil
}

// Unreact takes back one's own reaction.
func (r *Repository) Unreact(by *User, post *Post, id int64) error {
	at := slices.IndexFunc(post.Reactions, func(given *Reaction) bool { return given.ID == id && given.User == by })
	if at < 0 {
		return ErrNotFound
	}
	delete(r.hub.byID, id)
	post.Reactions = slices.Delete(post.Reactions, at, at+1)
	return nil
}
