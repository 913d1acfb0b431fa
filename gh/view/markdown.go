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
	tableRule    = regexp.MustCompile(`^\|(?: *:?-+:? *\|)+$`)
)

// markdown rewrites somebody's Markdown with only its harmless parts: paragraphs, emphasis,
// lists, quotes, tables and code. Headings become bold, so that none passes for one of ours, and
// links and images show their address. Whatever was left open is closed.
func markdown(source string) string {
	source = clean(source)
	if deepNesting.MatchString(source) {
		return codeBlock(source) // unreadable as Markdown, and slow to parse
	}
	raw := []byte(source)
	return rewriteChildren(blockParser.Parse(text.NewReader(raw)), raw)
}

func rewriteChildren(parent ast.Node, source []byte) string {
	var blocks []string
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if block := rewriteBlock(node, source); block != "" {
			blocks = append(blocks, block)
		}
	}
	return strings.Join(blocks, "\n\n")
}

func rewriteBlock(node ast.Node, source []byte) string {
	content := string(node.Lines().Value(source))
	switch node := node.(type) {
	case *ast.List:
		return rewriteList(node, source)
	case *ast.Blockquote:
		return quoted(rewriteChildren(node, source))
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		return codeBlock(content)
	case *ast.Heading:
		return bold(inline(strings.ReplaceAll(content, "**", "")))
	}
	return rewriteParagraph(content)
}

func rewriteList(list *ast.List, source []byte) string {
	var items []string
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		marker := "- "
		if list.IsOrdered() {
			marker = strconv.Itoa(min(list.Start, 1e6)+len(items)) + ". "
		}
		if content := rewriteChildren(item, source); content != "" {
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
