package web

import (
	"iter"
	"regexp"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"
)

// heading starts a section of a log: a round's title, a speaker in brackets, or a shell command.
var heading = regexp.MustCompile(`^\n?(?:=== (.+)\n|\[(Prompt|Agent|Thinking|Plan|Tool|Notice|Stderr|Sluice)\]\n|\$ )`)

// section is one part of a log: a round's title, or what somebody said.
type section struct{ round, who, text string }

// folded lists the speakers whose sections are shown by their first line until they are opened.
var folded = map[string]bool{"Tool": true, "Thinking": true, "Stderr": true}

func (p section) view() g.Node {
	if p.round != "" {
		return h.H2(g.Text(p.round))
	}
	speaker, text := h.B(g.Text(p.who)), h.Pre(g.Text(p.text))
	if folded[p.who] {
		lead, _, _ := strings.Cut(p.text, "\n")
		return h.Details(h.Class(p.who), h.Summary(speaker, g.Text(" "), g.Text(lead)), text)
	}
	return h.Section(h.Class(p.who), speaker, text)
}

// splitLog splits a log into sections.
func splitLog(log string) []section {
	var sections []section
	add := func(who, text string) {
		if text = strings.Trim(text, "\n"); text != "" {
			sections = append(sections, section{who: who, text: text})
		}
	}
	who, from := "Sluice", 0
	for at := range emptyLines(log) {
		found := heading.FindStringSubmatch(log[at:])
		if found == nil || at < from {
			continue
		}
		add(who, log[from:at])
		who, from = "Sluice", at+len(found[0])
		switch round, speaker := found[1], found[2]; {
		case round != "":
			sections = append(sections, section{round: round})
		case speaker != "":
			who = speaker
		default:
			who, from = "Command", from-len("$ ")
		}
	}
	add(who, log[from:])
	return sections
}

// emptyLines yields the offsets of the log's start and of each empty line, where alone a heading can be. A
// regular expression would take a second to search a long log for headings.
func emptyLines(log string) iter.Seq[int] {
	return func(yield func(int) bool) {
		at := 0
		for line := range strings.Lines(log) {
			if (at == 0 || line == "\n") && !yield(at) {
				return
			}
			at += len(line)
		}
	}
}
