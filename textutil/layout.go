package textutil

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// Mark says what a byte of Markdown lies within. Zero is plain text.
type Mark uint8

// A byte can have several marks.
const (
	Code Mark = 1 << iota
	Quote
	Comment
	Tagged // The code or the quote is written with HTML tags.
)

// Layout says where the code, quotes and HTML comments of some Markdown are.
type Layout struct {
	Marks  []Mark // one for each byte
	Blocks []Block
}

// Block is a block of code.
type Block struct {
	Start, End int // whole lines, with the fences
	TextStart  int
	Text       string // without the fences and the indent of what holds it
	Fenced     bool
	Closed     bool
	Language   string
}

// Scan finds the code, quotes and HTML comments in clean text, in linear time.
func Scan(source string) Layout {
	s := scanner{source: source, Layout: Layout{Marks: make([]Mark, len(source))}, unclosed: map[string]bool{}}
	blocks := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...))
	s.walk(blocks.Parse(text.NewReader(shallow(source))), 0)
	return s.Layout
}

// deepestColumn is how far in a list or a quote may still begin.
const deepestColumn = 48

// shallow keeps lists and quotes from nesting without end, which costs the parser quadratic time.
// Every byte keeps its offset.
func shallow(source string) []byte {
	out := make([]byte, 0, len(source))
	for line := range strings.Lines(source) {
		out = append(out, line...)
		if len(line)-len(strings.TrimLeft(line, ">-*+.)0123456789 \t")) > deepestColumn && strings.TrimSpace(line) != "" {
			out[len(out)-len(line)+deepestColumn] = 'x'
		}
	}
	return out
}

type scanner struct {
	Layout
	source   string
	read     int             // Inline markup before this offset has been marked.
	unclosed map[string]bool // closing tags that the rest of the source lacks
}

func (s *scanner) walk(node ast.Node, within Mark) {
	if node.Kind() == ast.KindBlockquote {
		within = Quote
	}
	if node.Type() != ast.TypeInline {
		s.leaf(node, within)
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		s.walk(child, within)
	}
}

func (s *scanner) leaf(node ast.Node, within Mark) {
	lines := node.Lines()
	if lines.Len() == 0 {
		return
	}
	start, end := lines.At(0).Start, lines.At(lines.Len()-1).Stop
	switch node := node.(type) {
	case *ast.FencedCodeBlock, *ast.CodeBlock:
		block := s.block(node, s.lineStart(start), end)
		s.Blocks = append(s.Blocks, block)
		s.mark(block.Start, block.End, Code|within)
		return
	case *ast.HTMLBlock:
		if node.HasClosure() {
			end = node.ClosureLine.Stop
		}
		s.inline(start, end, true)
	default:
		s.inline(start, end, false)
	}
	s.mark(s.lineStart(start), end, within)
}

func (s *scanner) block(node ast.Node, start, end int) Block {
	var content strings.Builder
	for _, line := range node.Lines().Sliced(0, node.Lines().Len()) {
		content.WriteString(strings.Repeat(" ", line.Padding) + s.source[line.Start:line.Stop])
	}
	block := Block{Start: start, End: end, TextStart: start, Text: content.String()}
	fence, fenced := node.(*ast.FencedCodeBlock)
	if !fenced {
		return block
	}
	block.Fenced, block.Start = true, s.lineStart(start-1)
	if fence.Info != nil {
		if words := strings.FieldsFunc(s.source[fence.Info.Segment.Start:fence.Info.Segment.Stop], IsSpace); len(words) > 0 {
			block.Language = strings.ToLower(words[0])
		}
	}
	next, _, _ := strings.Cut(s.source[end:], "\n")
	if block.Closed = closingFence.MatchString(next); block.Closed {
		block.End = min(end+len(next)+1, len(s.source))
	}
	return block
}

var (
	closingFence = regexp.MustCompile("^[> \t]*(```+|~~~+)[ \t]*$")
	openingTag   = regexp.MustCompile(`^(?i)<(pre|code|blockquote)[\s>]`)
	tableRule    = regexp.MustCompile(`(?m)^[> \t|:]*-[-|: \t]*$`)
	backticks    = regexp.MustCompile("`+")
)

// inline marks the code spans, comments and tags that begin in one block. goldmark's own inline
// parsers search again from every opener that is never closed, which is quadratic.
func (s *scanner) inline(start, end int, html bool) {
	lastRun := map[int]int{} // by a run of backticks' length, where the last one starts
	for _, run := range backticks.FindAllStringIndex(s.source[start:end], -1) {
		lastRun[run[1]-run[0]] = start + run[0]
	}
	table := tableRule.MatchString(s.source[start:end])
	lastCommentEnd := start + strings.LastIndex(s.source[start:end], "-->")
	for at := max(start, s.read); at < end; at = s.read {
		rest := s.source[at:end]
		s.read = at + 1
		switch {
		case rest[0] == '\\' && !html:
			s.read++
		case rest[0] == '`' && !html:
			length := runLength(rest)
			s.read = at + length
			if lastRun[length] <= at {
				break
			}
			if after := s.afterRun(s.read, length); !table || !leavesCell(s.source[at:after]) {
				s.read = after
				s.mark(at, after, Code)
			}
		case strings.HasPrefix(rest, "<!--") && (html || lastCommentEnd >= at+len("<!")):
			s.read = len(s.source)
			if n := strings.Index(s.source[at+len("<!"):], "-->"); n >= 0 {
				s.read = at + n + len("<!-->")
			}
			s.mark(at, s.read, Comment)
		case rest[0] == '<':
			s.tag(at)
		}
	}
}

// afterRun returns the end of the next run of exactly so many backticks, which must exist.
func (s *scanner) afterRun(at, length int) int {
	for {
		at += strings.IndexByte(s.source[at:], '`')
		run := runLength(s.source[at:])
		at += run
		if run == length {
			return at
		}
	}
}

func leavesCell(span string) bool {
	return strings.ContainsAny(strings.ReplaceAll(span, `\|`, ""), "|\n")
}

func runLength(text string) int { return len(text) - len(strings.TrimLeft(text, "`")) }

// tag marks code or a quote that is written in HTML. Comments inside it stay hidden, so it skips nothing.
func (s *scanner) tag(at int) {
	match := openingTag.FindStringSubmatch(s.source[at:min(len(s.source), at+len("<blockquote>"))])
	if match == nil {
		return
	}
	mark, closer := Code, "</"+match[1]
	if strings.EqualFold(match[1], "blockquote") {
		mark = Quote
	}
	if s.unclosed[closer] || s.Marks[at]&mark != 0 {
		return
	}
	n := strings.Index(s.source[at:], closer)
	s.unclosed[closer] = n < 0
	s.mark(at, at+n, mark|Tagged)
}

func (s *scanner) mark(start, end int, mark Mark) {
	for i := start; i < end; i++ {
		s.Marks[i] |= mark
	}
}

func (s *scanner) lineStart(at int) int {
	return strings.LastIndexByte(s.source[:max(at, 0)], '\n') + 1
}
