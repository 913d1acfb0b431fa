// Package textutil reads text as people type it: Markdown's layout, odd line ends and misspelt names.
package textutil

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// longestName bounds the bytes that are compared, and the characters that are quoted.
const longestName = 80

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Clean removes a byte order mark and ends every line with a line feed alone.
func Clean(text string) string { return lineEnds.Replace(strings.TrimPrefix(text, "\ufeff")) }

// IsSpace reports whether r shows as a gap or not at all.
func IsSpace(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

var groupedDigits = regexp.MustCompile(`^[1-9]\d{0,2}([,_]\d{3})+$`)

// Ungrouped takes the separators out of a count such as 2,000,000 or 2_000_000, and leaves other text alone.
func Ungrouped(count string) string {
	if !groupedDigits.MatchString(count) {
		return count
	}
	return strings.NewReplacer(",", "", "_", "").Replace(count)
}

// Nearest returns the first of the names closest to word, and how many typos lie between the two. Letter case
// costs nothing, and two swapped letters are one typo.
func Nearest(word string, names []string) (nearest string, typos int) {
	typos = math.MaxInt
	if len(word) > longestName {
		return "", typos
	}
	word = strings.ToLower(word)
	for _, name := range names {
		lower := strings.ToLower(name[:min(len(name), 2*longestName)])
		distance := levenshtein.ComputeDistance(word, lower)
		if distance == 2 && slices.Equal(letters(word), letters(lower)) {
			distance = 1
		}
		if distance < typos {
			nearest, typos = name, distance
		}
	}
	return nearest, typos
}

func letters(word string) []rune { return slices.Sorted(slices.Values([]rune(word))) }

// Ticked puts a person's text in backticks for a message: short, on one line, and unable to close them.
func Ticked(text string) string {
	if start := fmt.Sprintf("%.*s", longestName, text); start != text {
		text = start + "…"
	}
	text = strings.Join(strings.Fields(strings.ToValidUTF8(text, "")), " ")
	if text == "" {
		text = `""`
	}
	return "`" + strings.ReplaceAll(text, "`", "'") + "`"
}

// Either lists choices for a message, as in "`a`, `b` or `c`".
func Either(choices []string) string {
	ticked := make([]string, len(choices))
	for i, choice := range choices {
		ticked[i] = Ticked(choice)
	}
	return Listed(ticked, "or")
}

// Listed joins words as a sentence does: "a, b and c".
func Listed(words []string, conjunction string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " " + conjunction + " " + words[len(words)-1]
}

// Headline makes a title of a text's first line.
func Headline(text string) string {
	const longest = 60
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	letters := []rune(strings.Join(strings.Fields(first), " "))
	if len(letters) > longest {
		return string(letters[:longest-1]) + "…"
	}
	return string(letters)
}
