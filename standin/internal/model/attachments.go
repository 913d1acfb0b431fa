package model

import (
	"github.com/google/uuid"

	"sluice/lists"
)

// Attachment is an image or a video that a person has uploaded for a post. Whoever can see its repository can see it.
type Attachment struct {
	Node
	UUID, Name, ContentType string
	Data                    []byte
	Uploader                *User
	Repo                    *Repository
}

// Attach stores an upload. An App can make none.
func (r *Repository) Attach(by *User, name, contentType string, data []byte) (*Attachment, error) {
	if by.Type != Person {
		return nil, ErrNotFound
	}
	if name == "" || contentType == "" || len(data) == 0 {
		return nil, Unprocessable("An attachment needs a name, a content_type and content.")
	}
	a := &Attachment{UUID: uuid.NewString(), Name: name, ContentType: contentType, Data: data, Uploader: by, Repo: r}
	a.Node = r.store(a)
	r.hub.attachments = append(r.hub.attachments, a)
	return a, nil
}

// Attachment returns the one with that UUID, or nil.
func (h *Hub) Attachment(id string) *Attachment {
	return lists.Find(h.attachments, func(a *Attachment) bool { return a.UUID == id })
}
