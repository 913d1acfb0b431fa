package pages

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A task list's checkbox is known by the offset of its "[" in the source.
var (
	checkbox       = regexp.MustCompile(`^\[[\sxX]\]`)
	tickedCheckbox = regexp.MustCompile(`^\[[xX]\]`)
)

// checkboxRenderer writes each checkbox as an <input> that carries its offset past the sanitizer.
type checkboxRenderer struct{}

func (checkboxRenderer) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(extast.KindTaskCheckBox, func(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			fmt.Fprintf(w, `<input value="%s%d"> `, checkboxMark, node.Parent().Lines().At(0).Start)
		}
		return ast.WalkContinue, nil
	})
}

func checkboxAttributes(source, marked string) []html.Attribute {
	offset := strings.TrimPrefix(marked, checkboxMark)
	attributes := []html.Attribute{{Key: "type", Val: "checkbox"}, {Key: "class", Val: "task"}, {Key: "value", Val: offset}}
	if at, _ := strconv.Atoi(offset); tickedCheckbox.MatchString(source[min(at, len(source)):]) {
		attributes = append(attributes, html.Attribute{Key: "checked"})
	}
	return attributes
}

// afterLabel holds the elements that end a checkbox's own text.
var afterLabel = []atom.Atom{atom.Ul, atom.Ol, atom.P, atom.Div, atom.Pre, atom.Blockquote, atom.Table, atom.Details, atom.Input}

// labelCheckboxes puts each checkbox and its text into a <label>, which names it and takes a tap for it.
func labelCheckboxes(root *html.Node) {
	for _, box := range slices.Collect(root.Descendants()) {
		if box.DataAtom != atom.Input {
			continue
		}
		parent, label := box.Parent, &html.Node{Type: html.ElementNode, Data: "label", DataAtom: atom.Label}
		parent.InsertBefore(label, box)
		for node := box; node != nil && (node == box || !slices.Contains(afterLabel, node.DataAtom)); node = label.NextSibling {
			parent.RemoveChild(node)
			label.AppendChild(node)
		}
	}
}

// textVersion changes with any edit but a tick, so that an old page can't tick the wrong checkbox.
func textVersion(text string) string {
	sum := sha256.Sum256([]byte(strings.NewReplacer("[x]", "[ ]", "[X]", "[ ]").Replace(text)))
	return fmt.Sprintf("%x", sum[:8])
}

// setCheckbox changes the one character inside a checkbox, and reports whether there is a checkbox at offset.
func setCheckbox(text string, offset int, checked bool) (string, bool) {
	if offset < 0 || offset > len(text) || !checkbox.MatchString(text[offset:]) {
		return text, false
	}
	mark := " "
	if checked {
		mark = "x"
	}
	return text[:offset+1] + mark + text[offset+2:], true
}
