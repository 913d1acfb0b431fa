package web

import (
	"regexp"
	"strings"
)

// heading starts a passage of a log: a round's title, a speaker in brackets, or a shell command.
var heading = regexp.MustCompile(`(?m)(?:\A|^\n)(?:=== (.+)\n|\[(Prompt|Agent|Thinking|Plan|Tool|Notice|Stderr|Sluice)\]\n|\$ )`)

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
	for _, at := range heading.FindAllStringSubmatchIndex(log, -1) {
		add(who, log[from:at[0]])
		who, from = "Sluice", at[1]
		switch {
		case at[2] >= 0:
			passages = append(passages, passage{Round: log[at[2]:at[3]]})
		case at[4] >= 0:
			who = log[at[4]:at[5]]
		default:
			who, from = "Command", from-len("$ ")
		}
	}
	add(who, log[from:])
	return passages
}
