package tasklog

import (
	"regexp"
	"strings"
)

// Section is one part of a log.
type Section struct {
	Kind  Kind
	Title string // of a round, or a command's script
	Text  string
}

// Alarms are what test runners and compilers say where something is wrong.
var Alarms = [...]string{"FAIL", "not ok ", "panic:", "error:", "Error:", "ERROR", "error[", "✖"}

var heading = regexp.MustCompile(`^\[(Prompt|Agent|Thinking|Plan|Tool|Notice|Stderr|Sluice|Failure)\]\n`)

// Split returns a log's sections. Each writer begins with a round, so all before the first is an earlier release's.
func Split(log string) []Section {
	unmarked, marked, found := strings.Cut(log, sectionMark+roundStart)
	sections := splitUnmarked(unmarked)
	if found {
		for part := range strings.SplitSeq(log[len(log)-len(marked)-len(roundStart):], sectionMark) {
			sections = add(sections, readSection(part))
		}
	}
	return sections
}

func readSection(part string) Section {
	if title, ok := strings.CutPrefix(part, roundStart); ok {
		title, rest, _ := strings.Cut(title, "\n")
		return Section{Kind: Round, Title: title, Text: rest}
	}
	if command, ok := strings.CutPrefix(part, commandStart); ok {
		script, output, _ := strings.Cut(command, outputMark)
		return Section{Kind: Command, Title: script, Text: output}
	}
	if found := heading.FindStringSubmatch(part); found != nil {
		return Section{Kind: Kind(found[1]), Text: part[len(found[0]):]}
	}
	return Section{Kind: Sluice, Text: part}
}

// add leaves out a section that is empty.
func add(sections []Section, s Section) []Section {
	if s.Text = strings.Trim(s.Text, "\n"); s.Text == "" && s.Title == "" {
		return sections
	}
	return append(sections, s)
}

// Plain returns a log without its marks.
func Plain(log string) string {
	return strings.ReplaceAll(strings.ReplaceAll(log, sectionMark, ""), outputMark, "")
}

// Place is where a line starts: at an offset in the text of one of a log's sections.
type Place struct{ Section, Offset int }

// FindFailure returns where the last round first failed. After a command, that is the first line of its output with an alarm.
func FindFailure(sections []Section) (at Place, found bool) {
	for n := len(sections) - 1; n >= 0 && sections[n].Kind != Round; n-- {
		if sections[n].Kind == Failure {
			at, found = Place{Section: n}, true
		}
	}
	if !found || at.Section == 0 || sections[at.Section-1].Kind != Command {
		return at, found
	}
	output := sections[at.Section-1].Text
	first := len(output)
	for _, alarm := range Alarms {
		if offset := strings.Index(output, alarm); offset >= 0 {
			first = min(first, offset)
		}
	}
	if first == len(output) {
		return at, true
	}
	return Place{at.Section - 1, strings.LastIndexByte(output[:first], '\n') + 1}, true
}
