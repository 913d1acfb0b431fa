package workflow

import (
	"cmp"
	"strings"
)

// Description is how an agent presents its task's change. Any part can be missing.
type Description struct {
	Message string `json:"message,omitzero"` // of the commit that holds all of the task's work
	Title   string `json:"title,omitzero"`   // of the delivery
	Body    string `json:"body,omitzero"`    // of a pull request, in Markdown
}

// With returns the description with the parts that a newer one gives.
func (d Description) With(newer Description) Description {
	return Description{cmp.Or(newer.Message, d.Message), cmp.Or(newer.Title, d.Title), cmp.Or(newer.Body, d.Body)}
}

// SplitMessage returns the first line of a commit's message, and the rest.
func SplitMessage(message string) (subject, body string) {
	subject, body, _ = strings.Cut(strings.TrimSpace(message), "\n")
	return strings.TrimSpace(subject), strings.Trim(body, "\r\n")
}

// TidyMessage puts the blank line after a message's subject, without which git takes the body for more of it.
func TidyMessage(message string) string {
	subject, body := SplitMessage(message)
	return strings.TrimSpace(subject + "\n\n" + body)
}

// Conventions is what shows how a repository's people describe their changes.
type Conventions struct {
	Subjects []string // of its last commits, newest first
	Files    []string // the paths of its pull request template, its guide for contributors and the like
}
