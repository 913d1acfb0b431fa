package tasklog

import (
	"regexp"
	"strings"
)

// unmarkedStart is how a section began, after an empty line, in stored format 1. A round's title is held to its
// date, so that the output of `go test -v` is not taken for one.
var unmarkedStart = regexp.MustCompile(`^(?:=== .+, [\d-]{10} [\d:]{8} UTC\n|\[(?:Prompt|Agent|Thinking|Plan|Tool|Notice|Stderr|Sluice)\]\n|\$ )`)

// splitUnmarked reads a log of stored format 1, which has no marks. The upgrade leaves logs as they are, since they are large and expire.
func splitUnmarked(log string) (sections []Section) {
	from, at, afterEmptyLine := 0, 0, true
	end := func() {
		section := readSection(Text(log[from:at]))
		if section.Kind == Command {
			section.Title, section.Text, _ = strings.Cut(section.Title, "\n")
		}
		sections, from = add(sections, section), at
	}
	for line := range strings.Lines(log) {
		if afterEmptyLine && unmarkedStart.MatchString(line) {
			end()
		}
		at, afterEmptyLine = at+len(line), line == "\n"
	}
	end()
	return sections
}
