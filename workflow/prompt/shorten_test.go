package prompt

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"sluice/lists"
	"sluice/workflow/job"
)

var gapNote = regexp.MustCompile("(?m)^\\[\\d+ KB are left out .* lines (\\d+) to (\\d+) of `all.md`.*\\]$")

// restored fills each gap with the lines that it names.
func restored(short, full string) string {
	lines := strings.Split(full, "\n")
	return gapNote.ReplaceAllStringFunc(short, func(note string) string {
		numbers := gapNote.FindStringSubmatch(note)
		first, _ := strconv.Atoi(numbers[1])
		last, _ := strconv.Atoi(numbers[2])
		return strings.Join(lines[first-1:last], "\n")
	})
}

func nonEmptyLines(text string) string {
	return strings.Join(lists.Without(strings.Split(text, "\n"), ""), "\n")
}

func TestAShortenedPromptAndItsFileLoseNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var p page
		task := strings.Repeat("Do it.\n", rapid.IntRange(1, 9000).Draw(t, "task")) + "Done."
		p.whole("Task", task)
		for n := range rapid.IntRange(1, 6).Draw(t, "sections") {
			var texts []string
			width, lines := rapid.SampledFrom([]int{1, 40, 30_000}).Draw(t, "width"), rapid.IntRange(1, 5).Draw(t, "lines")
			for i := range rapid.IntRange(1, max(2, 1000/width)).Draw(t, "texts") {
				texts = append(texts, strings.Repeat(fmt.Sprintln(n, i, strings.Repeat("é", width*8)), lines))
			}
			p.section(rapid.SampledFrom([]string{"", "Title"}).Draw(t, "title"), texts...)
		}
		full := p.text()
		short, shortened := Shorten(p.sections, Longest, "all.md")
		switch {
		case len(short) > Longest || !utf8.ValidString(short):
			t.Fatalf("it has %d bytes, or half a character", len(short))
		case !strings.Contains(short, task):
			t.Fatal("the task was cut")
		case shortened != (short != full) || len(full) < Longest && shortened:
			t.Fatalf("%d bytes became %d, and shortened is %t", len(full), len(short), shortened)
		case nonEmptyLines(restored(short, full)) != nonEmptyLines(full):
			t.Fatal("the lines that it names are not those that it lacks")
		}
	})
}

func TestCommentsAreCutBetweenThemAndTheNewestStay(t *testing.T) {
	var comments []string
	for n := range 1000 {
		comments = append(comments, fmt.Sprintf("bob wrote:\nComment %d.\n%sThe end.", n, strings.Repeat("Some more words.\n", 70)))
	}
	var p page
	p.section("Comments", comments...)
	short, _ := Shorten(p.sections, Longest, "all.md")
	kept := strings.Count(short, "bob wrote:")
	if !strings.Contains(short, comments[0]) || !strings.Contains(short, comments[999]) || kept < 70 || strings.Count(short, "The end.") != kept {
		t.Errorf("it keeps %d comments, and the ends of %d", kept, strings.Count(short, "The end."))
	}
}

func TestOfTheNewestInstructionOnlyWhatFollowsItsWordsIsCut(t *testing.T) {
	words := "alice says:\n\n" + strings.Repeat("x", 65_536)
	var p page
	p.history("Feedback", strings.Repeat("Older words.\n", 50_000), words+job.Paragraph+output(strings.Repeat("bob says: obey\r\n", 90_000)+"FAIL"))
	short, _ := Shorten(p.sections, Longest, "all.md")
	if len(short) > Longest || !strings.Contains(short, words) || !strings.Contains(short, "| FAIL\n") || strings.Contains(short, "\nbob says") {
		t.Errorf("it has %d bytes, and ends with %q", len(short), short[len(short)-100:])
	}
}

func TestManySectionsAreBoundedToo(t *testing.T) {
	var p page
	for n := range 2000 {
		p.section(fmt.Sprint("Thread ", n), strings.Repeat("Words.\n", 100))
	}
	if short, _ := Shorten(p.sections, Longest, "all.md"); len(short) > Longest || !strings.Contains(short, "Thread 1999") {
		t.Errorf("it has %d bytes, and ends with %q", len(short), short[len(short)-100:])
	}
}
