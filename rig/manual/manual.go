// Package manual takes the examples out of the project's pages, for the tests that check and run them.
package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// Section is a page's text from one heading to the next.
type Section struct {
	Page, Anchor string
	Links, Spans []string // Spans are the code inside its sentences
	Blocks       []Block
	Untried      bool // it says so
}

// Place names the section as a link does, such as "docs/demo.md#options".
func (s Section) Place() string { return s.Page + "#" + s.Anchor }

// Block is a block of code.
type Block struct{ Language, Text string }

// Path leads to a file of the checkout.
func Path(name string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(here, "../../..", name)
}

// Glob lists the files of the checkout that match the patterns, each of which must match some.
func Glob(t testing.TB, patterns ...string) (names []string) {
	t.Helper()
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(Path(pattern))
		if len(paths) == 0 {
			t.Fatalf("no file matches %s", pattern)
		}
		for _, path := range paths {
			names = append(names, strings.TrimPrefix(path, Path("")+"/"))
		}
	}
	return names
}

// Text is a file of the checkout.
func Text(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile(Path(name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// Pages lists the whole manual.
func Pages(t testing.TB) []string {
	t.Helper()
	return Glob(t, "*.md", "docs/*.md", "docs/guide/*.md", "examples/*.md", "workflow/rules/testdata/README.md")
}

var notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

// Sections reads a page.
func Sections(t testing.TB, page string) []Section {
	t.Helper()
	source, sections := []byte(Text(t, page)), []Section{{Page: page}}
	root := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch s := &sections[len(sections)-1]; node := node.(type) {
		case *ast.Heading:
			words := notInAnchor.ReplaceAllString(strings.ToLower(string(node.Lines().Value(source))), "")
			sections = append(sections, Section{Page: page, Anchor: strings.ReplaceAll(words, " ", "-")})
		case *ast.Text:
			s.Untried = s.Untried || strings.Contains(string(node.Value(source)), "untried")
		case *ast.Link:
			s.Links = append(s.Links, string(node.Destination))
		case *ast.Image:
			s.Links = append(s.Links, string(node.Destination))
		case *ast.CodeSpan:
			var span []byte
			for part := node.FirstChild(); part != nil; part = part.NextSibling() {
				span = append(span, part.(*ast.Text).Value(source)...)
			}
			s.Spans = append(s.Spans, strings.ReplaceAll(string(span), "\n", " "))
		case *ast.CodeBlock:
			s.Blocks = append(s.Blocks, Block{"", string(node.Lines().Value(source))})
		case *ast.FencedCodeBlock:
			s.Blocks = append(s.Blocks, Block{string(node.Language(source)), string(node.Lines().Value(source))})
		}
		return ast.WalkContinue, nil
	})
	return sections
}

// Take returns the blocks of a place for a test to run. It fails unless there are just that many,
// so that a new one is not passed over.
func Take(t testing.TB, place string, count int) (blocks []string) {
	t.Helper()
	page, _, _ := strings.Cut(place, "#")
	for _, section := range Sections(t, page) {
		if section.Place() == place {
			for _, block := range section.Blocks {
				blocks = append(blocks, block.Text)
			}
		}
	}
	if len(blocks) != count {
		t.Fatalf("%s has %d blocks of code, and this test runs %d", place, len(blocks), count)
	}
	return blocks
}
