package job

import (
	"strings"

	"sluice/lists"
)

// Prompt is what an agent is told. It stays in sections until it is sent, so that its job can add what only a job
// knows, and then shorten it.
type Prompt []Section

// Section is a part of a prompt. One with no title goes on from the one before.
type Section struct {
	Title string   `json:"title,omitzero"`
	Texts []string `json:"texts"`
	Whole bool     `json:"whole,omitzero"` // it is never shortened
}

// Paragraph stands between a prompt's sections, and between their texts.
const Paragraph = "\n\n"

// String returns the prompt in full, as Markdown.
func (p Prompt) String() string { return strings.Join(lists.Map(p, Section.String), Paragraph) + "\n" }

// String returns the section as Markdown, with no final line feed.
func (s Section) String() string {
	if s.Title == "" {
		return strings.Join(s.Texts, Paragraph)
	}
	return "## " + s.Title + Paragraph + strings.Join(s.Texts, Paragraph)
}

// Texts returns the texts of all sections, in order.
func (p Prompt) Texts() (texts []string) {
	for _, s := range p {
		texts = append(texts, s.Texts...)
	}
	return texts
}
