package view

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"sluice/lists"
	"sluice/textutil"
)

var (
	backticks = regexp.MustCompile("`+")
	entity    = regexp.MustCompile(`^&#?\w{1,32};`)
	// The starts of lines that Markdown takes for a list, heading, quote, rule, fence or table.
	numberedStart = regexp.MustCompile(`^(\d+)([.)](?: |$))`)
	blockStart    = regexp.MustCompile(`^(?:[-+=>|:]|#+(?: |$)|\* |[*_ ]+$|~~~)`)
	plainWord     = regexp.MustCompile(`^[\w./:+-]+$`)

	withoutMarks = strings.NewReplacer("*", "", "_", "", "~", "", "`", "", `\`, "")
)

// inline turns somebody's words into one line of Markdown that shows them and does nothing else.
// Only names in `backticks` keep their formatting. It is safe at the start of a line.
func inline(text string) string { return escapeLine(oneLine(text), false) }

// emphatic is inline for a line that was meant as Markdown: it also keeps bold and italics.
func emphatic(text string) string { return escapeLine(oneLine(text), true) }

func escapeLine(line string, emphasis bool) string {
	seen := withoutMarks.Replace(line)
	var out string
	if closes(seen) && !closes(line) {
		// Formatting hides a closing keyword, as in fix**es**, so the marks stay as text.
		out = escapeWords(line, false)
	} else {
		out = escapeAroundCode(defuseClosing(line, spacedReference), emphasis)
	}
	if guard := commandGuard(seen); guard != "" {
		return guard + out
	}
	if blockStart.MatchString(out) {
		return `\` + out
	}
	return numberedStart.ReplaceAllString(out, `$1\$2`)
}

func closes(text string) bool { return defuseClosing(text, anyReference) != text }

// escapeAroundCode keeps the code spans of a line, and escapes what lies between them.
func escapeAroundCode(line string, emphasis bool) string {
	runs := backticks.FindAllStringIndex(line, -1)
	closer, latest := make([]int, len(runs)), map[int]int{}
	for n := len(runs) - 1; n >= 0; n-- {
		length := runs[n][1] - runs[n][0]
		closer[n], latest[length] = latest[length], n
	}
	var out strings.Builder
	done := 0
	for n, open := range runs {
		if open[0] < done || closer[n] == 0 {
			continue
		}
		end := runs[closer[n]]
		before := escapeWords(line[done:open[0]], emphasis)
		out.WriteString(before)
		// GitHub would take the opening backtick into a web address that runs up to it.
		if word := before[strings.LastIndexByte(before, ' ')+1:]; strings.Contains(word, "://") || strings.Contains(strings.ToLower(word), "www.") {
			out.WriteByte(' ')
		}
		out.WriteString(span(defuseCode(strings.TrimSpace(line[open[1]:end[0]]))))
		done = end[1]
	}
	return out.String() + escapeWords(line[done:], emphasis)
}

// escapeWords escapes only what could act, so that ordinary words can still be searched for.
func escapeWords(text string, emphasis bool) string {
	text = Defuse(text)
	var out strings.Builder
	for at := 0; at < len(text); at++ {
		c, next := text[at], text[at+1:]
		switch {
		case c == '<' && !startsWithAny(next, " =0123456789"):
			out.WriteString("&lt;")
		case c == '&' && entity.MatchString(text[at:]):
			out.WriteString("&amp;")
		case c == '\\' && emphasis && startsWithAny(next, `\*_~[]()#.!|+->`):
			out.WriteString(text[at : at+2])
			at++
		case c == '\\' || c == '`' || c == '[',
			!emphasis && (c == '*' || c == '~' || c == '_' && !insideWord(text, at)):
			out.WriteString(`\` + text[at:at+1])
		default:
			out.WriteByte(c)
		}
	}
	return out.String()
}

func insideWord(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at+1:])
	return unicode.In(before, unicode.L, unicode.N) && unicode.In(after, unicode.L, unicode.N)
}

// code shows a name, such as a path or a branch, as code. Characters that can't be seen are spelled out.
func code(name string) string {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		name = strconv.QuoteToGraphic(name)
	}
	return span(defuseCode(name))
}

func span(text string) string {
	if text == "" {
		text = " "
	}
	marks := backticksAround(text, 1)
	if len(marks) > 1 {
		text = " " + text + " "
	}
	return marks + text + marks
}

// codeBlock shows a program's output, or other text whose lines matter.
func codeBlock(text string) string { return codeIn("text", text) }

func codeIn(language, text string) string {
	lines := strings.Split(defuseCode(strings.Trim(clean(text), "\n")), "\n")
	for n, line := range lines {
		lines[n] = commandGuard(strings.ReplaceAll(line, "`", "")) + line
	}
	return fenced(language, strings.Join(lines, "\n"))
}

func fenced(language, text string) string {
	marks := backticksAround(text, 3)
	return marks + language + "\n" + text + "\n" + marks
}

// backticksAround returns a run of backticks that is longer than any in text.
func backticksAround(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

// shellWord makes one argument of a shell command.
func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return textutil.ShellQuoted(word)
}

// link makes a link with a label of our own. Anything but a web address gives the label alone.
func link(label, address string) string {
	if !strings.HasPrefix(address, "https://") && !strings.HasPrefix(address, "http://") || len(address) > 2000 {
		return label
	}
	var out strings.Builder
	for _, c := range []byte(address) {
		if c <= ' ' || c > '~' || strings.IndexByte("()<>[]\\`\"|", c) >= 0 {
			fmt.Fprintf(&out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
	}
	return "[" + label + "](" + out.String() + ")"
}

// row makes a table's row of cells that are Markdown already.
func row(cells ...string) string {
	return strings.Join(lists.Map(cells, func(cell string) string { return "| " + strings.ReplaceAll(cell, "|", `\|`) + " " }), "") + "|"
}

// caption is plain text of at most limit characters, for a title or a button.
func caption(text string, limit int) string {
	text, _ = firstBytes(text, 8*limit)
	runes := []rune(Defuse(oneLine(text)))
	if len(runes) > limit {
		runes = append(runes[:limit-1], '…')
	}
	return string(runes)
}

// firstBytes returns the start of text, in whole characters, and whether that left something out.
func firstBytes(text string, limit int) (string, bool) {
	if len(text) <= limit {
		return text, false
	}
	return strings.ToValidUTF8(text[:limit], "") + "…", true
}

// lastBytes is firstBytes for the end of text.
func lastBytes(text string, limit int) (string, bool) {
	if len(text) <= limit {
		return text, false
	}
	return "…" + strings.ToValidUTF8(text[len(text)-limit:], ""), true
}
