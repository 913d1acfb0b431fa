package web

import (
	"iter"
	"regexp"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"
)

// heading starts a passage of a log: a round's title, a speaker in brackets, or a shell command.
var heading = regexp.MustCompile(`^\n?(?:=== (.+)\n|\[(Prompt|Agent|Thinking|Plan|Tool|Notice|Stderr|Sluice)\]\n|\$ )`)

// passage is one part of a log: a round's title, or what somebody said.
type passage struct{ round, who, text string }

// folded lists the speakers whose passages are shown by their first line until they are opened.
var folded = map[string]bool{"Tool": true, "Thinking": true, "Stderr": true}

func (p passage) view() g.Node {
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

// conversation splits a log into passages.
func conversation(log string) []passage {
	var passages []passage
	add := func(who, text string) {
		if text = strings.Trim(text, "\n"); text != "" {
			passages = append(passages, passage{who: who, text: text})
		}
	}
	who, from := "Sluice", 0
	for at := range breaks(log) {
		found := heading.FindStringSubmatch(log[at:])
		if found == nil || at < from {
			continue
		}
		add(who, log[from:at])
		who, from = "Sluice", at+len(found[0])
		switch round, speaker := found[1], found[2]; {
		case round != "":
			passages = append(passages, passage{round: round})
		case speaker != "":
			who = speaker
		default:
			who, from = "Command", from-len("$ ")
		}
	}
	add(who, log[from:])
	return passages
}

// breaks yields the log's start and each empty line's. Only there can a heading be, and a regular
// expression would take a second to search a long log for them.
func breaks(log string) iter.Seq[int] {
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
