package view

import (
	"fmt"
	"strings"

	"sluice/lists"
)

// maxBody is what GitHub takes, less a margin for the marker that Marked adds.
const maxBody = 64_000

// allowance is how much of each text and each list a page may show.
type allowance struct{ bytes, items int }

var allowances = []allowance{
	{56_000, 500}, {16_000, 500}, {4_000, 500}, {4_000, 250}, {2_000, 100},
	{1_000, 50}, {400, 20}, {200, 8}, {100, 3}, {40, 1},
}

// page collects the Markdown blocks of one body.
type page struct {
	allowance
	blocks    []string
	free      int  // bytes; negative once the page is too long
	shortened bool // some text lost its start or end
}

// write returns a body that GitHub will take. whole is the address of what had to be left out.
func write(whole string, fill func(*page)) string { return writeWithin(maxBody, whole, fill) }

// writeWithin fills pages with smaller and smaller allowances until one fits. Text is shortened
// before it becomes Markdown, so the result is always well formed.
func writeWithin(limit int, whole string, fill func(*page)) string {
	footer := "_Shortened to fit._"
	if whole != "" {
		footer = "_Shortened to fit. " + link("The log", whole) + " has the whole text._"
	}
	var p *page
	for _, a := range allowances {
		p = &page{allowance: a, free: limit - len(footer)}
		fill(p)
		if p.free >= 0 {
			break
		}
	}
	if p.shortened || p.free < 0 {
		p.blocks = append(p.blocks, footer)
	}
	return strings.Join(p.blocks, "\n\n")
}

// add appends blocks of Markdown, leaving out empty ones.
func (p *page) add(blocks ...string) {
	for _, block := range blocks {
		// A title that ends in "fix" may stand right before a number of ours.
		p.addLive(defuseClosing(block, spacedReference))
	}
}

// addLive appends a block whose closing keywords are meant to act.
func (p *page) addLive(block string) {
	if block == "" {
		return
	}
	p.free -= len(block) + len("\n\n")
	if p.free >= 0 {
		p.blocks = append(p.blocks, block)
	}
}

func (p *page) addf(format string, args ...any) { p.add(fmt.Sprintf(format, args...)) }

// section appends blocks under a heading, unless they are all empty.
func (p *page) section(heading string, blocks ...string) {
	if strings.Join(blocks, "") != "" {
		p.add("### " + heading)
		p.add(blocks...)
	}
}

// fold hides what fill adds behind a summary of our own words. The fold is closed even if the page runs out of room.
func (p *page) fold(summary string, fill func()) {
	start := len(p.blocks)
	p.free -= len(folded(summary, "\n\n"))
	if fill(); len(p.blocks) > start {
		p.blocks = append(p.blocks[:start], folded(summary, paragraphs(p.blocks[start:]...)))
	}
}

// ruledOff draws a line under what fill adds. Nobody else's Markdown keeps such a line, so it shows where our words start.
func (p *page) ruledOff(fill func()) {
	start := len(p.blocks)
	if fill(); len(p.blocks) > start {
		p.add("---")
	}
}

func (p *page) clip(text string) string {
	if p.free < 0 {
		return "" // this page will be thrown away
	}
	text, cut := firstBytes(text, p.bytes)
	p.shortened = p.shortened || cut
	return text
}

// text shows somebody's words within a line.
func (p *page) text(words string) string { return inline(p.clip(words)) }

// title shows a title or label, of which a long one loses nothing that matters.
func (p *page) title(words string) string { return inline(caption(words, min(256, p.bytes/2))) }

// name shows a path, branch or command as code.
func (p *page) name(name string) string { return code(p.clip(name)) }

// quote shows somebody's Markdown, set apart from our own words.
func (p *page) quote(source string) string { return quoted(markdown(p.clip(source))) }

// prose shows somebody's Markdown as a pull request's own description.
func (p *page) prose(source string) string { return prose(p.clip(source)) }

// output shows the end of what a program printed.
func (p *page) output(printed string) string {
	if strings.TrimSpace(printed) == "" {
		return ""
	}
	printed, cut := lastBytes(printed, p.bytes)
	p.shortened = p.shortened || cut
	return codeBlock(printed)
}

// shown renders as many items as the page allows, and says how many it left out.
func shown[T any](p *page, items []T, render func(T) string) (lines []string, more string) {
	size := 0
	for _, item := range lists.First(items, p.items) {
		if size > p.free {
			break // this page will not fit anyway
		}
		line := render(item)
		lines, size = append(lines, line), size+len(line)
	}
	if left := len(items) - len(lines); left > 0 {
		more = fmt.Sprintf("\n\n… and %d more.", left)
	}
	return lines, more
}

func bullets[T any](p *page, items []T, render func(T) string) string {
	lines, more := shown(p, items, func(item T) string { return listItem("- ", render(item)) })
	return strings.Join(lines, "\n") + more
}

// table shows a lone item as a line, with each cell after its heading.
func table[T any](p *page, header []string, items []T, cells func(T) []string) string {
	if len(items) != 1 {
		return grid(p, header, items, cells)
	}
	var facts []string
	for n, cell := range cells(items[0]) {
		facts = append(facts, around(bold(header[n]+":")+" ", cell, ""))
	}
	return joined(" · ", facts...)
}

// grid is a table also for one item, for cells that are too long to share a line.
func grid[T any](p *page, header []string, items []T, cells func(T) []string) string {
	if len(items) == 0 {
		return ""
	}
	lines, more := shown(p, items, func(item T) string { return row(cells(item)...) })
	return row(header...) + "\n" + strings.Repeat("|-", len(header)) + "|\n" + strings.Join(lines, "\n") + more
}

// folded hides blocks behind a summary of our own words.
func folded(summary, blocks string) string {
	return around("<details><summary>"+summary+"</summary>\n\n", blocks, "\n\n</details>")
}

// optionalName is name for one that may be missing.
func (p *page) optionalName(name string) string {
	if name == "" {
		return ""
	}
	return p.name(name)
}
