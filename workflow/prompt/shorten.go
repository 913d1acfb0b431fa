package prompt

import (
	"fmt"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/workflow/job"
)

// Sizes in bytes.
const (
	// Longest is the bound on a prompt: about 25,000 tokens, which leaves a model most of its context for the work.
	Longest = 100_000
	// LongestResult is the bound on what a tool returns. Agents cut a longer result themselves.
	LongestResult = 30_000
	// leastRoom is what the other sections get if the whole ones leave less.
	leastRoom = 20_000
	// gapRoom is set aside for each note on what was left out.
	gapRoom = 300
)

// mostSections is how many can share the least room, and each keep more than its note.
const mostSections = 40

// Shorten returns a prompt's text within the bound, and whether it had to leave something out. It then says which
// lines of the file to read, which must hold the prompt in full.
func Shorten(p job.Prompt, bound int, file string) (text string, shortened bool) {
	if len(p) > mostSections {
		p = merged(p)
	}
	texts := lists.Map(p, job.Section.String)
	share, line := largestShare(p, texts, bound), 1
	for n, full := range texts {
		if !p[n].Whole && len(full) > share {
			start, end := middle(p[n], full, max(share-gapRoom, 0))
			first := line + strings.Count(full[:start], "\n")
			last := first + strings.Count(strings.TrimRight(full[start:end], "\n"), "\n")
			note := fmt.Sprintf("[%d KB are left out here, to keep this message short. Read them in lines %d to %d of `%s`, which has the whole message.]",
				(end-start+999)/1000, first, last, file)
			parts := []string{strings.TrimRight(full[:start], "\n"), note, full[end:]}
			texts[n], shortened = strings.Join(lists.Without(parts, ""), job.Paragraph), true
		}
		line += strings.Count(full+job.Paragraph, "\n")
	}
	return strings.Join(texts, job.Paragraph) + "\n", shortened
}

// merged joins neighbours that may be shortened. The text stays the same.
func merged(p job.Prompt) (fewer job.Prompt) {
	for _, s := range p {
		if last := len(fewer) - 1; last >= 0 && !fewer[last].Whole && !s.Whole {
			fewer[last].Texts = append(fewer[last].Texts, s.String())
		} else {
			fewer = append(fewer, job.Section{Texts: []string{s.String()}, Whole: s.Whole})
		}
	}
	return fewer
}

// largestShare divides the room evenly among the sections that may be shortened. What a short one doesn't need goes to
// the others, so only the longest are cut.
func largestShare(p job.Prompt, texts []string, bound int) int {
	room := bound - len(texts)*len(job.Paragraph)
	var sizes []int
	for n, text := range texts {
		if p[n].Whole {
			room -= len(text)
		} else {
			sizes = append(sizes, len(text))
		}
	}
	room = max(room, leastRoom)
	slices.Sort(sizes)
	for n, size := range sizes {
		if share := room / (len(sizes) - n); size > share {
			return share
		}
		room -= size
	}
	return bound
}

// middle returns the part of a section that must go for the rest to fit the room. Most of the room is for the end, which
// has the newest comments and a program's verdict. A gap begins and ends between two texts, or failing that between two
// lines, since the rest of a line would lack the mark that says whose it is.
func middle(s job.Section, full string, room int) (start, end int) {
	head, tail := room/4, len(full)-(room-room/4)
	start, end = strings.LastIndexByte(full[:head], '\n')+1, len(full)
	if at := strings.IndexByte(full[tail-1:], '\n'); at >= 0 {
		end = tail + at
	}
	var starts []int // of the texts after the first
	at := len(full)
	for _, text := range slices.Backward(s.Texts[1:]) {
		starts = append(starts, at-len(text))
		at -= len(text) + len(job.Paragraph)
	}
	slices.Reverse(starts)
	if n, _ := slices.BinarySearch(starts, head); n > 0 && starts[n-1] > head/2 {
		start = starts[n-1]
	}
	if n, _ := slices.BinarySearch(starts, tail); n < len(starts) && starts[n] < (tail+len(full))/2 {
		end = starts[n]
	}
	return start, end
}

// Message is the prompt for an instruction that interrupts an agent.
func Message(text string) job.Prompt {
	var p page
	p.history("", text)
	return p.sections
}
