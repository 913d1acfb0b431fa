package web

import (
	"iter"
	"regexp"
	"strings"
)

// heading starts a passage of a log: a round's title, a speaker in brackets, or a shell command.
var heading = regexp.MustCompile(`^\n?(?:=== (.+)\n|\[(Prompt|Agent|Thinking|Plan|Tool|Notice|Stderr|Sluice)\]\n|\$ )`)

// passage is one part of a log, as the page shows it.
type passage struct {
	Round      string // the title of a round that starts here
	Who        string
	Lead, Text string // Lead is the first line of a folded passage
}

// folded lists the speakers whose passages are shown by their first line until they are opened.
var folded = map[string]bool{"Tool": true, "Thinking": true, "Stderr": true}

// conversation splits a log into passages.
func conversation(log string) []passage {
	var passages []passage
	add := func(who, text string) {
		p := passage{Who: who, Text: strings.Trim(text, "\n")}
		if folded[who] {
			p.Lead, _, _ = strings.Cut(p.Text, "\n")
		}
		if p.Text != "" {
			passages = append(passages, p)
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
			passages = append(passages, passage{Round: round})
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
