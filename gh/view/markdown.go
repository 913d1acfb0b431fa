package view

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sluice/lists"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// blockParser knows no HTML and no link definitions, so those stay words of a paragraph.
var blockParser = parser.NewParser(parser.WithBlockParsers(
	util.Prioritized(parser.NewSetextHeadingParser(), 1),
	util.Prioritized(parser.NewThematicBreakParser(), 2),
	util.Prioritized(parser.NewListParser(), 3),
	util.Prioritized(parser.NewListItemParser(), 4),
	util.Prioritized(parser.NewCodeBlockParser(), 5),
	util.Prioritized(parser.NewATXHeadingParser(), 6),
	util.Prioritized(parser.NewFencedCodeBlockParser(), 7),
	util.Prioritized(parser.NewBlockquoteParser(), 8),
	util.Prioritized(parser.NewParagraphParser(), 9),
))

var (
	deepNesting  = regexp.MustCompile(`(?m)^(?:[ \t]*(?:>|(?:[-+*]|\d+[.)])[ \t])){10}`)
	markdownLink = regexp.MustCompile(`(^|[\s(*_])!?\[([^\[\]]+)\]\(([^\s()]+)\)`)
	tickBox      = regexp.MustCompile(`^\[[ xX]\][ \t]`)
	tableRule    = regexp.MustCompile(`^\|(?: *:?-+:? *\|)+$`)
)

// markdown rewrites somebody's Markdown with only its harmless parts: paragraphs, emphasis,
// lists, quotes, tables and code. Headings become bold, so that none passes for one of ours, and
// links and images show their address. Whatever was left open is closed.
func markdown(source string) string { return rewriter{}.rewrite(source) }

// prose is markdown for a pull request's description, which follows a template and so keeps its headings.
// A squash can make it a commit's message, where a line that credits somebody would act.
func prose(source string) string { return defuseCredits(rewriter{headings: true}.rewrite(source)) }

type rewriter struct {
	source   []byte
	headings bool // those at the top level stay headings
}

func (w rewriter) rewrite(source string) string {
	source = clean(source)
	if deepNesting.MatchString(source) {
		return codeBlock(source) // unreadable as Markdown, and slow to parse
	}
	w.source = []byte(source)
	return w.children(blockParser.Parse(text.NewReader(w.source)))
}

func (w rewriter) children(parent ast.Node) string {
	var blocks []string
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if block := w.block(node); block != "" {
			blocks = append(blocks, block)
		}
	}
	return strings.Join(blocks, "\n\n")
}

func (w rewriter) block(node ast.Node) string {
	content := string(node.Lines().Value(w.source))
	switch node := node.(type) {
	case *ast.List:
		return w.list(node)
	case *ast.Blockquote:
		return quoted(w.children(node))
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		return codeBlock(content)
	case *ast.Heading:
		words := inline(strings.ReplaceAll(content, "**", ""))
		if w.headings && node.Parent().Kind() == ast.KindDocument {
			return around(strings.Repeat("#", min(max(node.Level, 2), 3))+" ", words, "")
		}
		return bold(words)
	}
	if node.Parent().Kind() == ast.KindListItem && node.PreviousSibling() == nil {
		content = tickBox.ReplaceAllStringFunc(content, tickSign)
	}
	return rewriteParagraph(content)
}

// tickSign stands for a box. A real one could be clicked, which would edit Sluice's own text.
func tickSign(box string) string {
	if strings.HasPrefix(box, "[ ]") {
		return "☐ "
	}
	return "☑ "
}

func (w rewriter) list(list *ast.List) string {
	var items []string
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		marker := "- "
		if list.IsOrdered() {
			marker = strconv.Itoa(min(list.Start, 1e6)+len(items)) + ". "
		}
		if content := w.children(item); content != "" {
			items = append(items, listItem(marker, content))
		}
	}
	return strings.Join(items, "\n")
}

func rewriteParagraph(content string) string {
	var lines []string
	for line := range strings.Lines(content) {
		if line = oneLine(line); line != "" {
			lines = append(lines, markdownLink.ReplaceAllString(line, "$1$2 ($3)"))
		}
	}
	isTable := len(lines) > 1 && tableRule.MatchString(lines[1]) &&
		!slices.ContainsFunc(lines, func(line string) bool { return line[0] != '|' })
	for n, line := range lines {
		switch {
		case !isTable:
			lines[n] = emphatic(line)
		case n != 1:
			lines[n] = row(lists.Map(strings.Split(strings.TrimSuffix(line[1:], "|"), "|"), emphatic)...)
		}
	}
	return strings.Join(lines, "\n")
}

// sentences is inline for plain text of several lines.
func sentences(plain string) string {
	return strings.TrimSpace(strings.Join(lists.Map(strings.Split(clean(plain), "\n"), inline), "\n"))
}

func bold(line string) string { return around("**", line, "**") }

func quoted(blocks string) string {
	if blocks == "" {
		return ""
	}
	return prefixed(blocks, "> ")
}

func listItem(marker, blocks string) string {
	return marker + strings.TrimLeft(prefixed(blocks, strings.Repeat(" ", len(marker))), " ")
}

func prefixed(blocks, prefix string) string {
	return strings.Join(lists.Map(strings.Split(blocks, "\n"), func(line string) string {
		if line == "" {
			return strings.TrimRight(prefix, " ")
		}
		return prefix + line
	}), "\n")
}
