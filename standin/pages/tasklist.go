package pages

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"
	"golang.org/x/net/html"
)

// A task list's box is known by the offset of its "[" in the source.
var (
	box       = regexp.MustCompile(`^\[[\sxX]\]`)
	tickedBox = regexp.MustCompile(`^\[[xX]\]`)
)

// boxRenderer writes each box as an <input> that carries its offset past the sanitizer.
type boxRenderer struct{}

func (boxRenderer) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(extast.KindTaskCheckBox, func(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			fmt.Fprintf(w, `<input value="%s%d"> `, boxMark, node.Parent().Lines().At(0).Start)
		}
		return ast.WalkContinue, nil
	})
}

func boxAttributes(source, marked string) []html.Attribute {
	offset := strings.TrimPrefix(marked, boxMark)
	attributes := []html.Attribute{{Key: "type", Val: "checkbox"}, {Key: "class", Val: "task"}, {Key: "value", Val: offset}}
	if at, _ := strconv.Atoi(offset); tickedBox.MatchString(source[min(at, len(source)):]) {
		attributes = append(attributes, html.Attribute{Key: "checked"})
	}
	return attributes
}

// textVersion changes with any edit but a tick, so that an old page can't tick the wrong box.
func textVersion(text string) string {
	sum := sha256.Sum256([]byte(strings.NewReplacer("[x]", "[ ]", "[X]", "[ ]").Replace(text)))
	return fmt.Sprintf("%x", sum[:8])
}

// setBox changes the one character inside a box, and reports whether there is a box at offset.
func setBox(text string, offset int, checked bool) (string, bool) {
	if offset < 0 || offset > len(text) || !box.MatchString(text[offset:]) {
		return text, false
	}
	mark := " "
	if checked {
		mark = "x"
	}
	return text[:offset+1] + mark + text[offset+2:], true
}
