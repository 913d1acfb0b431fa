// Package pullbody tells Sluice's part of a pull request's body from what people have written there.
//
// The part stands between two hidden markers. The second holds a checksum, so a body shows by itself
// whether it has been edited. Lines that were written inside the part are found by a diff.
package pullbody

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"sluice/lists"
)

// Opening is how the marker starts that opens Sluice's part.
const Opening = "<!-- sluice:pull "

var (
	opening   = regexp.MustCompile(Opening + `\S+ -->`)
	closing   = regexp.MustCompile(`<!-- sluice:end \w+ -->`)
	blankLine = regexp.MustCompile(`\r?\n\r?\n`)
)

// Version is what it takes to know a part again: a checksum of each line that is not blank.
type Version []byte

// VersionOf returns the version of a part. Line endings, and spaces before them, make no difference.
func VersionOf(part string) (v Version) {
	for line := range strings.Lines(unmarked(part)) {
		if !blank(line) {
			v = binary.BigEndian.AppendUint32(v, crc32.ChecksumIEEE([]byte(strings.TrimRight(line, " \t\r\n"))))
		}
	}
	return v
}

// lines has a value for each line, in the type that the diff takes.
func (v Version) lines() (sums []rune) {
	for sum := range slices.Chunk(v[:len(v)/crc32.Size*crc32.Size], crc32.Size) {
		sums = append(sums, rune(binary.BigEndian.Uint32(sum)))
	}
	return sums
}

func closingOf(part string) string {
	return fmt.Sprintf("<!-- sluice:end %08x -->", crc32.ChecksumIEEE(VersionOf(part)))
}

// Close adds the closing marker to a part, which starts with the opening one.
func Close(part string) string { return part + "\n\n" + closingOf(part) }

// Words is what people have written above and below Sluice's part.
type Words struct{ Above, Below string }

// Around returns the body that has the words around a text.
func (w Words) Around(text string) string { return joined(w.Above, text, w.Below) }

// Without returns the paragraphs that other lacks.
func (w Words) Without(other Words) Words {
	known := lists.Map(blankLine.Split(other.Around(""), -1), strings.TrimSpace)
	lacking := func(text string) string {
		return joined(lists.Keep(blankLine.Split(text, -1), func(p string) bool { return !slices.Contains(known, strings.TrimSpace(p)) })...)
	}
	return Words{lacking(w.Above), lacking(w.Below)}
}

// cut divides a body at its markers. Where one is missing, the part goes on to that end of the body.
func cut(body string) (outside Words, part string, intact bool) {
	if at := opening.FindStringIndex(body); at != nil {
		outside.Above, body = body[:at[0]], body[at[0]:]
	}
	if at := closing.FindStringIndex(body); at != nil {
		outside.Below, intact = body[at[1]:], body[at[0]:at[1]] == closingOf(body[:at[0]])
		body = body[:at[0]]
	}
	return Words{joined(unmarked(outside.Above)), joined(unmarked(outside.Below))}, body, intact
}

// Outside returns the words that stand outside the markers.
func Outside(body string) Words {
	outside, _, _ := cut(body)
	return outside
}

// Untouched reports whether a body holds nothing but a part as Sluice wrote it.
func Untouched(body string) bool {
	outside, _, intact := cut(body)
	return intact && outside == Words{}
}

// WordsIn returns all that people have written in a body, given the parts that Sluice may have put
// there. What stands inside the part moves out of it. A line that is in doubt counts as people's.
func WordsIn(body string, versions []Version) Words {
	words, part, intact := cut(body)
	if intact {
		return words
	}
	marked, part := part != unmarked(part) || closing.MatchString(body), unmarked(part)
	lines := VersionOf(part).lines()
	ours := make([]bool, len(lines))
	for _, version := range versions {
		// With no marker left, a few lines in common are chance: somebody has replaced the whole body.
		found := shared(version.lines(), lines)
		if count(found) > count(ours) && (marked || 2*count(found) > len(version.lines())) {
			ours = found
		}
	}
	runs := []string{""} // of the other lines, divided by Sluice's
	for line := range strings.Lines(part) {
		if !blank(line) {
			isOurs := ours[0]
			if ours = ours[1:]; isOurs {
				runs = append(runs, "")
				continue
			}
		}
		runs[len(runs)-1] += line
	}
	return Words{joined(words.Above, runs[0]), joined(append(runs[1:], words.Below)...)}
}

// shared says of each line whether it comes from the version.
func shared(version, lines []rune) []bool {
	found := slices.Repeat([]bool{true}, len(lines))
	for _, change := range lcs.DiffRunes(version, lines) {
		clear(found[change.ReplStart:change.ReplEnd])
	}
	return found
}

func count(found []bool) int { return len(lists.Without(found, false)) }

func unmarked(text string) string {
	return closing.ReplaceAllString(opening.ReplaceAllString(text, ""), "")
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// joined makes paragraphs of the texts that are not blank.
func joined(texts ...string) string {
	texts = lists.Keep(texts, func(text string) bool { return !blank(text) })
	return strings.Join(lists.Map(texts, func(text string) string { return strings.Trim(text, "\r\n") }), "\n\n")
}
