package prompt

import (
	"strings"

	"sluice/lists"
	"sluice/workflow"
)

// page builds a prompt out of headed sections, leaving out the empty ones.
type page struct{ strings.Builder }

func (p *page) say(text string) {
	if text != "" {
		p.WriteString(text + "\n\n")
	}
}

func (p *page) section(heading string, texts ...string) {
	texts = lists.Keep(texts, func(text string) bool { return text != "" })
	if len(texts) > 0 {
		p.say("## " + heading)
		p.say(strings.Join(texts, "\n\n"))
	}
}

func (p *page) text() string { return strings.TrimSuffix(p.String(), "\n") }

func remarks(all []workflow.Remark) []string {
	texts := make([]string, len(all))
	for n, remark := range all {
		texts[n] = remark.By + " wrote:\n" + remark.Text
	}
	return texts
}
