// Package tasklog is the form of a task's stored log: plain text, with two control characters that give it
// its structure. Only this package writes those, so nothing that a program prints can pass for structure.
package tasklog

import (
	"io"
	"strings"
)

const (
	sectionMark = "\x1e" // starts a section, whose first characters give its kind
	outputMark  = "\x1f" // ends a command, and starts its output

	roundStart   = "=== "
	commandStart = "$ "
)

// Kind says what a section holds.
type Kind string

// The kinds of section.
const (
	Round    Kind = "Round"
	Command  Kind = "Command"
	Prompt   Kind = "Prompt"
	Agent    Kind = "Agent"
	Thinking Kind = "Thinking"
	Plan     Kind = "Plan"
	Tool     Kind = "Tool"
	Notice   Kind = "Notice"
	Stderr   Kind = "Stderr"
	Sluice   Kind = "Sluice"
	Failure  Kind = "Failure"
)

// Heading starts a section, which [Text] then fills.
func Heading(kind Kind) string { return "\n" + sectionMark + "[" + string(kind) + "]\n" }

// RoundTitle starts the work of one job.
func RoundTitle(title string) string { return "\n" + sectionMark + roundStart + Text(title) + "\n" }

// CommandLine starts a command's section, which its [Output] then fills.
func CommandLine(script string) string {
	return "\n" + sectionMark + commandStart + Text(script) + outputMark + "\n"
}

// Note is a remark of Sluice's. It has no heading, since the end of a log is also read as plain text.
func Note(text string) string { return "\n" + sectionMark + Text(text) + "\n" }

// Text replaces the marks with their symbols. To drop them could join the halves of a secret.
func Text(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, sectionMark, "␞"), outputMark, "␟")
}

// Output passes what a program prints on to a log, as [Text].
func Output(log io.Writer) io.Writer { return output{log, Text} }

// Terminal passes a log on to a person, without its marks.
func Terminal(to io.Writer) io.Writer { return output{to, Plain} }

type output struct {
	to      io.Writer
	convert func(string) string
}

func (o output) Write(p []byte) (int, error) {
	_, err := io.WriteString(o.to, o.convert(string(p)))
	return len(p), err
}
