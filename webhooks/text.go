package webhooks

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"sluice/workflow/command"
)

var checkbox = regexp.MustCompile(`[-*+.)]\s+\[[ xX]\]`)

// maySpeak reports whether a text may hold a command or a mention of the App.
func (p *payload) maySpeak(text string) bool {
	return mayHoldCommand(text) || strings.Contains(text, "@") && strings.Contains(strings.ToLower(text), "@"+strings.ToLower(command.Slug(p.botLogin)))
}

// mayHoldCommand reports whether a line starts with a slash and a letter. It errs towards yes,
// since only the command parser, which reads Markdown, can tell for certain.
func mayHoldCommand(text string) bool {
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if _, afterComment, ok := strings.Cut(line, "-->"); ok && startsLikeCommand(afterComment) {
			return true
		}
		if startsLikeCommand(line) {
			return true
		}
	}
	return false
}

func startsLikeCommand(line string) bool {
	name, ok := strings.CutPrefix(strings.TrimLeftFunc(line, func(r rune) bool { return unicode.IsSpace(r) || invisible(r) }), "/")
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(name, invisible))
	return ok && unicode.IsLetter(first)
}

func invisible(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}
