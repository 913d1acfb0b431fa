package pages

import (
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"
)

// A part is a value for a template, together with the visit that it is shown in.
type part struct {
	*visit
	It any
}

// Pass prepares a value for another template.
func (v *visit) Pass(value any) part { return part{v, value} }

// Link makes the address of a page below the repository's, from unescaped pieces.
func (v *visit) Link(pieces ...any) string {
	link := url.URL{Path: "/" + v.Repo + fmt.Sprint(pieces...)}
	return link.EscapedPath()
}

// Markdown renders a text of this repository.
func (v *visit) Markdown(text string) (template.HTML, error) { return renderMarkdown(v.Link(), text) }

var templateFuncs = template.FuncMap{
	"pullState": pullState,
	"version":   textVersion,
	"short":     short,
	"subject":   subject,
	"reactions": reactions,
	"words":     func(name string) string { return strings.ReplaceAll(name, "_", " ") },
	"lastLines": func(text string) string {
		lines := strings.Split(text, "\n")
		return strings.Join(lines[max(0, len(lines)-4):], "\n")
	},
}

func subject(message string) string {
	first, _, _ := strings.Cut(message, "\n")
	return first
}

type reaction struct {
	Emoji string
	Count int
}

func reactions(r *github.Reactions) []reaction {
	return slices.DeleteFunc([]reaction{
		{"👍", r.GetPlusOne()}, {"👎", r.GetMinusOne()}, {"😄", r.GetLaugh()}, {"🎉", r.GetHooray()},
		{"😕", r.GetConfused()}, {"❤️", r.GetHeart()}, {"🚀", r.GetRocket()}, {"👀", r.GetEyes()},
	}, func(r reaction) bool { return r.Count == 0 })
}
