package web

import (
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"sluice/runner/tasklog"
)

// folded lists the kinds of section that are shown by their first line until they are opened.
var folded = map[tasklog.Kind]bool{tasklog.Tool: true, tasklog.Thinking: true, tasklog.Stderr: true}

// sectionViews shows a log's sections, and marks the place of its failure if it has one.
func sectionViews(sections []tasklog.Section) (views g.Group) {
	failure, failed := tasklog.FindFailure(sections)
	for n, section := range sections {
		screen := newTerminal()
		text := screen.text(section.Text)
		if failed && n == failure.Section {
			text = g.Group{screen.text(section.Text[:failure.Offset]), h.Span(h.ID("failure")), screen.text(section.Text[failure.Offset:])}
		}
		views = append(views, sectionView(section, g.If(section.Text != "", h.Pre(text))))
	}
	return views
}

func sectionView(section tasklog.Section, text g.Node) g.Node {
	class, speaker := h.Class(string(section.Kind)), h.B(g.Text(string(section.Kind)))
	switch {
	case section.Kind == tasklog.Round:
		return h.Div(class, h.H2(g.Text(section.Title)), text)
	case section.Kind == tasklog.Command:
		return h.Section(class, h.Pre(h.Class("script"), g.Text("$ "+section.Title)), text)
	case folded[section.Kind]:
		lead, _, _ := strings.Cut(section.Text, "\n")
		return h.Details(class, h.Summary(speaker, g.Text(" "), newTerminal().text(lead)), text)
	}
	return h.Section(class, speaker, text)
}
