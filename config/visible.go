package config

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"sluice/textutil"
)

// Visible removes from Markdown what its reader could not see: HTML comments, other markup that
// is not shown, and invisible characters. What is shown in code stays, as do the joiners of emoji
// and of scripts that need them.
func Visible(text string) string {
	text = textutil.Clean(text)
	return visible(text, scan(text).Marks)
}

func visible(text string, marks []textutil.Mark) string {
	shown := make([]byte, 0, len(text))
	for i := range len(text) {
		if marks[i]&textutil.Comment == 0 {
			shown = append(shown, text[i])
		}
	}
	return withoutInvisible(string(shown))
}

const (
	nonJoiner      = '\u200c'
	joiner         = '\u200d'
	textSelector   = '\ufe0e'
	emojiSelector  = '\ufe0f'
	blackFlag      = '🏴'
	firstTag       = 0xe0000
	tagSequenceEnd = "\U000e007f"
)

func withoutInvisible(text string) string {
	var b strings.Builder
	previous, skipTo := ' ', 0
	for i, r := range text {
		if i < skipTo {
			continue
		}
		_, size := utf8.DecodeRuneInString(text[i:])
		rest := text[i+size:]
		if isInvisible(r) && !affectsNeighbours(previous, r, rest) {
			continue
		}
		b.WriteRune(r)
		previous = r
		if r == blackFlag {
			tags := flagTags(rest)
			b.WriteString(tags)
			skipTo = i + size + len(tags)
		}
	}
	return b.String()
}

func isInvisible(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r) || r == 0xfffe || r == 0xffff
}

// affectsNeighbours reports whether an invisible character changes how its neighbours look.
func affectsNeighbours(previous, r rune, rest string) bool {
	next, size := utf8.DecodeRuneInString(rest)
	joinable := func(r rune) bool { return r >= utf8.RuneSelf && !isInvisible(r) && !unicode.IsSpace(r) }
	switch r {
	case joiner, nonJoiner:
		return size > 0 && joinable(next) && (joinable(previous) || previous == emojiSelector)
	case textSelector, emojiSelector:
		return joinable(previous) || next == '\u20e3' && !isInvisible(previous) // a keycap
	}
	return unicode.Is(unicode.Variation_Selector, r) && unicode.In(previous, unicode.Han, unicode.Mongolian) && !isInvisible(previous)
}

// flagTags returns the start of text if it turns a black flag into England's, Scotland's or Wales's.
// Any other tag characters would be hidden ASCII.
func flagTags(text string) string {
	for _, region := range []string{"gbeng", "gbsct", "gbwls"} {
		if tags := strings.Map(func(r rune) rune { return firstTag + r }, region) + tagSequenceEnd; strings.HasPrefix(text, tags) {
			return tags
		}
	}
	return ""
}
