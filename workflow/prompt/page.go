package prompt

import (
	"fmt"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/textutil"
	"sluice/workflow/job"
)

// longestComment is the most characters that GitHub lets a person write at once, with room for Sluice's words before them.
const longestComment = 70_000

// page builds a prompt out of sections, leaving out the empty ones.
type page struct{ sections job.Prompt }

func (p *page) text() string { return p.sections.String() }

func (p *page) say(text string) { p.section("", text) }

// section adds texts that may be shortened.
func (p *page) section(title string, texts ...string) { p.add(job.Section{Title: title, Texts: texts}) }

// whole adds texts that are never shortened, so their length must have a bound of its own.
func (p *page) whole(title string, texts ...string) {
	p.add(job.Section{Title: title, Texts: texts, Whole: true})
}

// history adds texts, oldest first. What a person wrote in the newest is never shortened, but what follows that may be,
// such as threads or a program's output.
func (p *page) history(title string, texts ...string) {
	texts = lists.Without(texts, "")
	if len(texts) == 0 {
		return
	}
	older, newest := texts[:len(texts)-1], texts[len(texts)-1]
	if len(older) > 0 {
		p.section(title, older...)
		title = ""
	}
	kept := fmt.Sprintf("%.*s", longestComment, newest)
	if end := strings.LastIndexByte(kept, '\n'); kept != newest && end > 0 {
		kept = kept[:end]
	}
	p.whole(title, kept)
	p.say(newest[len(kept):])
}

func (p *page) add(s job.Section) {
	s.Texts = lists.Without(lists.Map(s.Texts, func(text string) string { return strings.Trim(text, "\n") }), "")
	switch last := len(p.sections) - 1; {
	case len(s.Texts) == 0:
	case s.Title == "" && last >= 0 && p.sections[last].Title == "" && p.sections[last].Whole == s.Whole:
		p.sections[last].Texts = slices.Concat(p.sections[last].Texts, s.Texts)
	default:
		p.sections = append(p.sections, s)
	}
}

// with returns a prompt whose section of that title has more texts. If it has no such section, one is added at its end.
func with(prompt job.Prompt, title string, texts ...string) job.Prompt {
	p := page{slices.Clone(prompt)}
	if at := slices.IndexFunc(prompt, func(s job.Section) bool { return s.Title == title }); at >= 0 {
		p.sections[at].Texts = slices.Concat(prompt[at].Texts, lists.Without(texts, ""))
	} else {
		p.section(title, texts...)
	}
	return p.sections
}

// inBoth changes a turn's prompt, and the one for a fresh session if it has that.
func inBoth(turn job.Turn, change func(job.Prompt) job.Prompt) job.Turn {
	turn.Prompt = change(turn.Prompt)
	if turn.FullPrompt != nil {
		turn.FullPrompt = change(turn.FullPrompt)
	}
	return turn
}

// output sets off what a program printed. Each line has a mark, so that none can close the fence, or pass for
// Sluice's or a person's where the text is shortened.
func output(text string) string {
	if text = strings.Trim(textutil.Clean(text), "\n"); text == "" {
		return ""
	}
	return "```\n| " + strings.ReplaceAll(text, "\n", "\n| ") + "\n```"
}

// script sets off a shell command.
func script(command string) string {
	if command == "" {
		return ""
	}
	fence := "```"
	for strings.Contains(command, fence) {
		fence += "`"
	}
	return fence + "sh\n" + strings.TrimSpace(command) + "\n" + fence
}
