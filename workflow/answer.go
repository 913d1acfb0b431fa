package workflow

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sluice/lists"
	"sluice/textutil"
)

// numberedLine starts an answer: "2: yes", "2. yes", "2) yes", "- Q2: yes", or "**Question 2:** yes"
// as the form has it. "1.5" is a number, not a line.
var numberedLine = regexp.MustCompile(`^[\s\pZ]*(?:[-*+][\s\pZ]+)?(?:\*\*)?(?i:q|question )?(\d{1,3})[\s\pZ]*` +
	`(?:[:)：）](?:\*\*(?:[\s\pZ]|$))?|\.(?:[\s\pZ]|$))[\s\pZ]*(.*)$`)

// Read turns written answers, one numbered line a question, into answers, or names every fault.
// The answer to a form's only question needs no number, and one with no line keeps its ticks.
func (f *Form) Read(message string) ([]Answer, []string) {
	texts, faults := f.split(message)
	answers := f.Ticked()
	for n, q := range f.Questions {
		if texts[n] == "" {
			continue
		}
		var unknown string
		if answers[n], unknown = q.read(texts[n]); unknown != "" {
			labels := lists.Map(q.Options, func(o Option) string { return o.Label })
			faults = append(faults, fmt.Sprintf("Question %d has no choice %s: it offers %s.", n+1, textutil.Ticked(unknown), textutil.Either(labels)))
			answers[n] = Answer{Text: unknown} // named once, and not again as missing
		}
	}
	return answers, append(faults, f.FaultsOf(answers)...)
}

// split gives each question its lines. A line without a number goes on from the one before.
func (f *Form) split(message string) (texts, faults []string) {
	texts = make([]string, len(f.Questions))
	if first := numberedLine.FindStringSubmatch(strings.SplitN(message, "\n", 2)[0]); len(texts) == 1 && (first == nil || first[1] != "1") {
		return []string{message}, nil
	}
	lines := make([][]string, len(texts))
	current := -1
	for line := range strings.SplitSeq(message, "\n") {
		match := numberedLine.FindStringSubmatch(line)
		// Below the only question's free text, numbers are that text's own.
		if match == nil || current >= 0 && len(texts) == 1 && f.Questions[0].Type == FreeText {
			if current >= 0 {
				lines[current] = append(lines[current], line)
			} else if strings.TrimSpace(line) != "" {
				return texts, []string{fmt.Sprintf("%s does not start with its question's number.", textutil.Ticked(line))}
			}
			continue
		}
		switch number, _ := strconv.Atoi(match[1]); {
		case number < 1 || number > len(texts):
			faults = append(faults, fmt.Sprintf("There is no question %d.", number))
		case lines[number-1] != nil:
			faults = append(faults, fmt.Sprintf("Question %d is answered twice.", number))
		default:
			current, lines[number-1] = number-1, []string{match[2]}
		}
	}
	for n := range texts {
		texts[n] = strings.TrimSpace(strings.Join(lines[n], "\n"))
	}
	return texts, faults
}

// FaultsOf names what is missing from the answers, or too much.
func (f *Form) FaultsOf(answers []Answer) []string {
	var faults []string
	for n, q := range f.Questions {
		switch given := len(q.Words(answers[n])); {
		case given == 0 && (q.Required || f.AsksConsent()):
			faults = append(faults, fmt.Sprintf("Question %d (%s) needs an answer.", n+1, textutil.Ticked(q.Text)))
		case given > 1 && q.Type == OneChoice:
			faults = append(faults, fmt.Sprintf("Question %d (%s) takes one choice, not %d.", n+1, textutil.Ticked(q.Text), given))
		}
	}
	return faults
}

// read understands one answer, or returns the part of it that is none of the choices.
func (q Question) read(text string) (answer Answer, unknown string) {
	if q.Type == FreeText {
		return Answer{Text: text}, ""
	}
	parts := []string{text}
	if q.Type == SeveralChoices && q.option(text) < 0 {
		parts = strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == '\n' })
	}
	var others []string
	for _, part := range parts {
		if option := q.option(part); option >= 0 {
			answer.Options = lists.Union(answer.Options, option)
		} else if part = strings.TrimSpace(part); part != "" {
			others = append(others, part)
		}
	}
	answer.Text = strings.Join(others, ", ")
	if !q.Other {
		return answer, answer.Text
	}
	return answer, ""
}

// option finds a choice by its label or else its number, or returns -1.
func (q Question) option(text string) int {
	plain := func(s string) string { return strings.Trim(strings.Join(strings.Fields(s), " "), ".!\"'`“”") }
	if at := slices.IndexFunc(q.Options, func(o Option) bool { return strings.EqualFold(plain(o.Label), plain(text)) }); at >= 0 {
		return at
	}
	if number, err := strconv.Atoi(plain(text)); err == nil && number >= 1 && number <= len(q.Options) && q.Numbered() {
		return number - 1
	}
	return -1
}

// Numbered reports whether the options can be given by their numbers. Not if a label starts with
// one: whoever answers "3" to 2, 4 or 8 does not mean 8.
func (q Question) Numbered() bool {
	return !slices.ContainsFunc(q.Options, func(o Option) bool { return strings.IndexAny(o.Label, "0123456789") == 0 })
}

// Pressed reads a button's answer, "1: N", or returns -1. N counts the options, even where a
// label is itself a number.
func (f *Form) Pressed(message string) int {
	number, _ := strconv.Atoi(strings.TrimPrefix(message, "1: "))
	if number < 1 || number > len(f.Buttons()) {
		return -1
	}
	return number - 1
}
