package web

import (
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"
)

// The pages that the navigation leads to.
const (
	boardPath = "/"
	spendPath = "/spend"
)

// framePolicy allows only the site's own files: no inline script or style, and nothing from elsewhere.
const framePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// frame is what surrounds the content of each of the site's pages.
type frame struct {
	title         string
	style, script string // files in static/, if the page has its own
	status        int    // 200 unless set
}

// show answers a request with content in its frame.
func (s *Site) show(c echo.Context, f frame, content ...g.Node) error {
	file := func(name string) string { return s.path("/static/" + name) }
	head := g.Group{
		h.Link(h.Rel("icon"), h.Href(file("icon.svg"))),
		h.Link(h.Rel("stylesheet"), h.Href(file("base.css"))),
		g.If(f.style != "", h.Link(h.Rel("stylesheet"), h.Href(file(f.style)))),
		g.If(f.script != "", h.Script(h.Type("module"), h.Src(file(f.script)))),
	}
	body := g.Group{
		h.A(h.Class("skip button"), h.Href("#content"), g.Text("Skip to the content")),
		s.topBar(c),
		h.Main(h.ID("content"), h.TabIndex("-1"), g.Group(content)),
		h.P(h.ID("connection"), h.Role("status")),
	}
	return sendDocument(c, max(f.status, http.StatusOK), framePolicy, f.title+" · Sluice", head, body)
}

func (s *Site) topBar(c echo.Context) g.Node {
	tab := func(name, page string) g.Node {
		return h.A(h.Href(s.path(page)), g.If(c.Path() == page, h.Aria("current", "page")), g.Text(name))
	}
	login := viewerOf(c).Login
	return h.Header(h.Class("top"),
		h.Strong(g.Text("Sluice")),
		h.Nav(tab("Board", boardPath), tab("Spend", spendPath)),
		g.If(login != "", h.Form(h.Method("post"), h.Action(s.path(signOutPath)),
			h.Span(h.Class("faint"), g.Text(login)), h.Button(g.Text("Sign out")))),
	)
}

// path is how the site's pages link to one of its own. A proxy may serve the site below a folder.
func (s *Site) path(page string) string { return s.address().Path + page }

// address is the site's URL, which the settings have checked.
func (s *Site) address() *url.URL {
	address, err := url.Parse(s.URL)
	if err != nil {
		return new(url.URL)
	}
	return address
}

// href leads only to an HTTP or HTTPS address. gomponents would pass any scheme.
func href(address string) g.Node {
	target, err := url.Parse(address)
	if err != nil || target.Scheme != "http" && target.Scheme != "https" {
		return nil
	}
	return h.Href(target.String())
}
