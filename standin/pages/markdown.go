package pages

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/microcosm-cc/bluemonday"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	markdownhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"
)

var gfm = goldmark.New(
	goldmark.WithExtensions(extension.Linkify, extension.Strikethrough, extension.TaskList,
		extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))),
	goldmark.WithRendererOptions(markdownhtml.WithUnsafe(), markdownhtml.WithHardWraps(),
		renderer.WithNodeRenderers(util.Prioritized(checkboxRenderer{}, 0))),
)

var (
	// checkboxMark is a secret that tells a task list's checkbox from an <input> that somebody typed.
	checkboxMark = rand.Text()

	reference = regexp.MustCompile(`\B(#\d+|@[A-Za-z0-9][A-Za-z0-9-]*)\b|\b[0-9a-f]{40}\b`)
	alert     = regexp.MustCompile(`(?i)^\[!(note|tip|important|warning|caution)\]$`)
)

// sanitizer allows no id, class or style, so text can't pose as part of the page.
var sanitizer = func() *bluemonday.Policy {
	policy := bluemonday.NewPolicy()
	policy.AllowElements(strings.Fields(`h1 h2 h3 h4 h5 h6 p br hr div span blockquote pre code kbd b i em strong del ins s
		sub sup ul ol li dl dt dd table thead tbody tr th td details summary`)...)
	policy.AllowStandardURLs()
	policy.AllowAttrs("href", "title").OnElements("a")
	policy.AllowAttrs("src", "alt").OnElements("img")
	policy.AllowAttrs("align").OnElements("th", "td")
	policy.AllowAttrs("start").OnElements("ol")
	policy.AllowAttrs("open").OnElements("details")
	policy.AllowAttrs("class").Matching(regexp.MustCompile(`^language-mermaid$`)).OnElements("code")
	policy.AllowAttrs("value").Matching(regexp.MustCompile(`^` + checkboxMark + `\d+$`)).OnElements("input")
	return policy
}()

// prose shows a person's Markdown, after any attributes or elements that are to come first.
func (v *visit) prose(text string, first ...g.Node) g.Node {
	rendered := g.NodeFunc(func(w io.Writer) error { return renderMarkdown(w, v.link(), text) })
	return h.Div(h.Class("markdown"), g.Group(first), rendered)
}

// renderMarkdown renders text as GitHub does: to HTML, then sanitized, then decorated.
// References link below repoPath.
func renderMarkdown(w io.Writer, repoPath, text string) error {
	var raw bytes.Buffer
	if err := gfm.Convert([]byte(text), &raw); err != nil {
		return err
	}
	root := &html.Node{Type: html.ElementNode, Data: "div", DataAtom: atom.Div}
	nodes, err := html.ParseFragment(sanitizer.SanitizeReader(&raw), root)
	if err != nil { // nested too deeply
		return h.Pre(g.Text(text)).Render(w)
	}
	for _, node := range nodes {
		root.AppendChild(node)
	}
	decorator{repoPath, text}.children(root, true)
	labelCheckboxes(root)

	for node := range root.ChildNodes() {
		if err := html.Render(w, node); err != nil {
			return err
		}
	}
	return nil
}

// A decorator adds what the sanitizer must not let an author write.
type decorator struct{ repoPath, source string }

func (d decorator) children(parent *html.Node, prose bool) {
	for node := parent.FirstChild; node != nil; node = node.NextSibling {
		switch {
		case node.Type == html.TextNode && prose:
			d.linkReferences(node)
		case node.DataAtom == atom.Input:
			node.Attr = checkboxAttributes(d.source, node.Attr[0].Val)
		case node.DataAtom == atom.Pre:
			drawDiagram(node)
		case node.DataAtom == atom.Blockquote:
			markAlert(node)
		}
		d.children(node, prose && node.DataAtom != atom.A && node.DataAtom != atom.Code && node.DataAtom != atom.Pre)
	}
}

// linkReferences marks up #12, @name and commit ids.
func (d decorator) linkReferences(text *html.Node) {
	marked := reference.ReplaceAllStringFunc(strings.NewReplacer("&", "&amp;", "<", "&lt;").Replace(text.Data), func(found string) string {
		switch found[0] {
		case '#':
			return fmt.Sprintf(`<a href="%s/issues/%s">%s</a>`, html.EscapeString(d.repoPath), found[1:], found)
		case '@':
			return `<b class="mention">` + found + `</b>`
		default:
			return fmt.Sprintf(`<a href="%s/commit/%s"><code>%s</code></a>`, html.EscapeString(d.repoPath), found, short(found))
		}
	})
	text.Type, text.Data = html.RawNode, marked
}

func drawDiagram(pre *html.Node) {
	code := pre.FirstChild
	if code == nil || code.DataAtom != atom.Code || len(code.Attr) == 0 || code.FirstChild == nil {
		return
	}
	if chart, ok := parseFlowchart(code.FirstChild.Data); ok {
		pre.RemoveChild(code)
		pre.Type, pre.Data = html.RawNode, chart.svg()
	}
}

// markAlert turns a quote whose first line is like [!NOTE] into an alert.
func markAlert(quote *html.Node) {
	for node := range quote.Descendants() {
		if node.Type != html.TextNode || strings.TrimSpace(node.Data) == "" {
			continue
		}
		if match := alert.FindStringSubmatch(node.Data); match != nil && node.Parent.Parent == quote {
			kind := strings.ToLower(match[1])
			quote.Attr = []html.Attribute{{Key: "class", Val: "alert " + kind}}
			node.Type, node.Data = html.RawNode, `<b class="alert-title">`+kind+`</b>`
		}
		return
	}
}
