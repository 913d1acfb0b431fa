package pages

import (
	"strings"
	"time"

	"github.com/google/go-github/v62/github"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"
)

// The small parts that several pages share. Their classes are those of assets/pages.css.

// space parts two inline elements. A row needs none.
var space = g.Text(" ")

func span(class, text string) g.Node { return h.Span(h.Class(class), g.Text(text)) }

func muted(text string) g.Node { return span("muted", text) }

// badge shows a state, such as action_required, in its colour.
func badge(state string, attributes ...g.Node) g.Node {
	return h.Span(g.Group(attributes), h.Class("badge "+state), g.Text(strings.ReplaceAll(state, "_", " ")))
}

// labelChip can trust the colour, as the API takes only six hex digits.
func labelChip(label *github.Label) g.Node {
	return g.Group{h.Span(h.Class("label"), h.Style("--tone: #"+label.GetColor()), g.Text(label.GetName())), space}
}

func branchName(name string) g.Node { return h.Code(h.Class("branch"), g.Text(name)) }

func shortSHA(sha string) g.Node { return h.Code(g.Text(short(sha))) }

func short(sha string) string { return sha[:min(len(sha), 7)] }

func timestamp(t time.Time) g.Node {
	return h.Time(h.Class("muted"), g.Text(t.Local().Format("2 Jan 15:04")))
}

// listPanel shows rows under a title, or ifEmpty in their place.
func listPanel(id, title string, rows g.Group, ifEmpty ...g.Node) g.Node {
	return h.Section(h.ID(id), h.Class("box"),
		h.Header(h.B(g.Text(title))),
		rows,
		g.If(len(rows) == 0, remark(ifEmpty...)),
	)
}

func remark(content ...g.Node) g.Node { return h.Div(h.Class("item muted"), g.Group(content)) }

// verbatim is the content of a <pre> or <textarea>, where a browser drops the first line break.
func verbatim(text string) g.Node { return g.Text("\n" + text) }

func form(action string, content ...g.Node) g.Node {
	return h.Form(h.Method("post"), h.Action(action), g.Group(content))
}

// sends gives a button or an input the field that it adds to its form.
func sends(name, value string) g.Node { return g.Group{h.Name(name), h.Value(value)} }

func textField(caption, id, name string, attributes ...g.Node) g.Node {
	return h.Label(g.Text(caption), space, h.Input(h.ID(id), h.Type("text"), h.Name(name), g.Group(attributes)))
}
