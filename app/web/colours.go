package web

import (
	"io"
	"iter"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/parser"
	"github.com/charmbracelet/x/cellbuf"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"
)

// lineEnds keeps what a carriage return would overwrite, so that output can hide nothing.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// terminal turns a program's output into text with classes. Of its escape sequences only colours and
// styles count; links, images and the cursor's moves are dropped.
type terminal struct {
	parser *ansi.Parser
	style  cellbuf.Style
}

func newTerminal() *terminal {
	p := new(ansi.Parser)
	p.SetParamsSize(parser.MaxParamsSize)
	p.SetDataSize(1) // Only the sequences that are dropped have data.
	return &terminal{parser: p}
}

// pieces yields the text between escape sequences, each while the terminal has its style.
func (t *terminal) pieces(output string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := output; rest != ""; {
			plain, _, _ := strings.Cut(rest, "\x1b")
			if plain != "" && !yield(lineEnds.Replace(plain)) {
				return
			}
			rest = rest[len(plain):]
			rest = rest[t.obey(rest):]
		}
	}
}

// text renders output in the style that the text before it has left.
func (t *terminal) text(output string) g.Node {
	return g.NodeFunc(func(w io.Writer) error {
		for piece := range t.pieces(output) {
			node := g.Text(piece)
			if classes := t.classes(); classes != "" {
				node = h.Span(h.Class(classes), node)
			}
			if err := node.Render(w); err != nil {
				return err
			}
		}
		return nil
	})
}

func withoutEscapes(output string) string {
	var text strings.Builder
	for piece := range newTerminal().pieces(output) {
		text.WriteString(piece)
	}
	return text.String()
}

// obey reads the sequence at the start of text, and returns its length. One that is never closed ends with its line.
func (t *terminal) obey(text string) (length int) {
	t.parser.Reset()
	for length < len(text) && text[length] != '\n' && (length == 0 || t.parser.State() != parser.GroundState) {
		action := t.parser.Advance(text[length])
		length++
		if action == parser.DispatchAction && text[1] == '[' && t.parser.Command() == 'm' {
			cellbuf.ReadStyle(t.parser.Params(), &t.style)
		}
	}
	return length
}

// classes gives each colour as the nearest of sixteen, for which the style sheet has a light and a dark shade.
func (t *terminal) classes() string {
	var classes []string
	add := func(class string, has bool) {
		if has {
			classes = append(classes, class)
		}
	}
	if t.style.Fg != nil {
		classes = append(classes, "fg"+strconv.Itoa(int(ansi.Convert16(t.style.Fg))))
	}
	if t.style.Bg != nil {
		classes = append(classes, "bg", "bg"+strconv.Itoa(int(ansi.Convert16(t.style.Bg))))
	}
	add("bold", t.style.Attrs.Contains(cellbuf.BoldAttr))
	add("dim", t.style.Attrs.Contains(cellbuf.FaintAttr))
	add("italic", t.style.Attrs.Contains(cellbuf.ItalicAttr))
	add("underlined", t.style.UlStyle != cellbuf.NoUnderline)
	return strings.Join(classes, " ")
}
