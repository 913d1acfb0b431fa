package pages

import (
	"strconv"

	g "maragu.dev/gomponents"
	"maragu.dev/gomponents/components"
	h "maragu.dev/gomponents/html"
)

// layout is what surrounds every page. The script keeps #page current, and reports in #error.
func (v *visit) layout(title string, content g.Group) g.Node {
	return components.HTML5(components.HTML5Props{
		Title:    title + " · " + v.fullName() + " (stand-in)",
		Language: "en",
		Head: g.Group{
			h.Link(h.Rel("icon"), h.Href("data:,")),
			h.Link(h.Rel("stylesheet"), h.Href("/assets/pages.css")),
			h.Script(h.Type("module"), h.Src("/assets/pages.js")),
		},
		Body: g.Group{
			h.Div(h.ID("error"), h.Role("alert"), g.Attr("hidden")),
			h.Div(h.ID("page"), notice(), v.topBar(), h.Main(content)),
		},
	})
}

func notice() g.Node {
	return h.Div(h.Class("notice"),
		span("here", "This is a local stand-in for GitHub. Nothing you do here reaches GitHub."),
		span("gone", "The local stand-in does not answer. Is the demo still running?"),
	)
}

func (v *visit) topBar() g.Node {
	return h.Header(h.Class("top row"),
		h.A(h.Class("plain"), h.Href(v.link()), g.Text(v.fullName())),
		h.Nav(h.Class("row grow"),
			h.A(h.Href(v.link()), g.Text("Issues and pull requests")),
			h.A(h.Href(v.link("/branches")), g.Text("Branches")),
			h.A(h.ID("new-issue"), h.Href(v.link("/issues/new")), g.Text("New issue")),
			g.Map(v.links, func(link Link) g.Node { return h.A(h.Href(link.URL), g.Text(link.Text)) }),
		),
		form("/who", h.ID("who"), h.Class("row"), muted("You are"), g.Map(people, v.personButton)),
	)
}

func (v *visit) personButton(login string) g.Node {
	return h.Button(h.ID("who-"+login), sends("who", login), h.Aria("pressed", strconv.FormatBool(login == v.who)), g.Text(login))
}
