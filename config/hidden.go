package config

import (
	"regexp"
	"slices"
	"strings"

	"sluice/textutil"
)

const (
	htmlAttribute = `([A-Za-z_:][\w.:-]*)(?:\s*=\s*("[^"]*"|'[^']*'|[^\s"'=<>]+))?`
	linkLabel     = `\[((?:[^\[\]\\]|\\.)+)\]`
	linkTitle     = `(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\((?:[^()\\]|\\.)*\))`
	blockStart    = `(?m)^(?:[ \t>]|[-*+][ \t]|\d+[.)][ \t])*`
)

var (
	attribute = regexp.MustCompile(htmlAttribute)
	htmlTag   = regexp.MustCompile(`<[A-Za-z][A-Za-z0-9-]*((?:\s+` + htmlAttribute + `)+)\s*/?>`)
	// A definition has a label, an address and perhaps a title. A footnote has a label and any text.
	definition = regexp.MustCompile(blockStart + `(` + linkLabel + `:\s*(?:<[^<>\n]*>|\S+)(\s+` + linkTitle + `)?)[ \t]*$`)
	footnote   = regexp.MustCompile(blockStart + `(\[(\^[^\[\]\s]+)\]:.*(?:\n+(?: {4}|\t).*)*)`)
	reference  = regexp.MustCompile(linkLabel)
	// The first group of each of these is not shown.
	hiddenMarkup = []*regexp.Regexp{
		regexp.MustCompile(`(<(?:\?|![A-Za-z\[])[^<>]*>)`),                   // what a browser takes for a comment
		regexp.MustCompile(`!\[([^\[\]]+)\][(\[]`),                           // an image's description
		regexp.MustCompile(`\]\(\s*[^\s()\[\]]*(\s+` + linkTitle + `)\s*\)`), // a link's title
	}
	// A backtick in a tag, an address or a definition's label does not start a code span.
	literalBacktick = regexp.MustCompile(`(?m)(?:<[A-Za-z][A-Za-z0-9-]*(?:\s+` + htmlAttribute + `)*\s+[\w.:-]+\s*=\s*(?:"[^"]*|'[^']*)|<[\w+.-]+:[^\s<>]*|\]\([^()]*)` +
		"`|\\[[^\\[\\]]*`[^\\[\\]]*\\]:")
	afterLanguage = regexp.MustCompile("^[^`~\n]*(?:`{3,}|~{3,})[ \t]*[^\\s`~]+([ \t].*)")
)

// scan is textutil.Scan, with all the markup that GitHub does not show marked as a comment.
// Addresses stay, since an agent may need them.
func scan(text string) textutil.Layout {
	layout := textutil.Scan(text)
	if hasFalseCodeSpan(text, layout.Marks) {
		layout.Marks = textutil.Scan(withoutCodeSpans(text, layout.Blocks)).Marks
	}
	source := markup(text, layout.Marks)
	hide := func(start, end int) {
		for i := start; i < end; i++ {
			layout.Marks[i] |= textutil.Comment
		}
	}
	for _, pattern := range hiddenMarkup {
		for _, at := range pattern.FindAllStringSubmatchIndex(source, -1) {
			hide(at[2], at[3])
		}
	}
	for _, block := range layout.Blocks {
		if at := afterLanguage.FindStringSubmatchIndex(text[block.Start:block.TextStart]); at != nil {
			hide(block.Start+at[2], block.Start+at[3])
		}
	}
	hideAttributes(source, hide)
	hideDefinitions(source, hide)
	return layout
}

// hasFalseCodeSpan reports whether the marks may show code where GitHub sees markup.
func hasFalseCodeSpan(text string, marks []textutil.Mark) bool {
	return slices.ContainsFunc(literalBacktick.FindAllStringIndex(text, -1), func(at []int) bool { return !isInert(marks[at[0]]) })
}

func withoutCodeSpans(text string, blocks []textutil.Block) string {
	source := []byte(strings.ReplaceAll(text, "`", "."))
	for _, block := range blocks {
		copy(source[block.Start:], text[block.Start:block.End])
	}
	return string(source)
}

func isInert(mark textutil.Mark) bool {
	return mark&textutil.Comment != 0 || mark&(textutil.Code|textutil.Tagged) == textutil.Code
}

// markup blanks the brackets in code and comments. Every byte keeps its offset.
func markup(text string, marks []textutil.Mark) string {
	source := []byte(text)
	for i, mark := range marks {
		if isInert(mark) && strings.IndexByte("<>[]", text[i]) >= 0 {
			source[i] = '.'
		}
	}
	return string(source)
}

func hideAttributes(source string, hide func(start, end int)) {
	for _, tag := range htmlTag.FindAllStringSubmatchIndex(source, -1) {
		from := tag[2]
		for _, at := range attribute.FindAllStringSubmatchIndex(source[from:tag[3]], -1) {
			name := strings.ToLower(source[from+at[2] : from+at[3]])
			if name != "href" && name != "src" || strings.ContainsAny(source[from+at[0]:from+at[1]], " \t\n") {
				hide(from+at[0]-1, from+at[1])
			}
		}
	}
}

// hideDefinitions hides the definitions that nothing refers to, and the titles of the others.
func hideDefinitions(source string, hide func(start, end int)) {
	key := func(at []int) string { return strings.ToLower(oneLine(source[at[0]:at[1]])) }
	used := map[string]bool{}
	for _, at := range reference.FindAllStringSubmatchIndex(source, -1) {
		if !strings.HasPrefix(source[at[1]:], ":") {
			used[key(at[2:])] = true
		}
	}
	for _, pattern := range []*regexp.Regexp{definition, footnote} {
		for _, at := range pattern.FindAllStringSubmatchIndex(source, -1) {
			if !used[key(at[4:])] {
				hide(at[2], at[3])
			} else if pattern == definition {
				hide(at[6], at[7])
			}
		}
	}
}
