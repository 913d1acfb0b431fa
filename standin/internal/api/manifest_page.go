package api

import (
	"maps"
	"net/http"
	"net/url"
	"slices"

	g "maragu.dev/gomponents"
	"maragu.dev/gomponents/components"
	h "maragu.dev/gomponents/html"

	"sluice/standin/internal/link"
	"sluice/standin/internal/model"
)

// messagePage is one page of the manifest flow.
func messagePage(status int, title, message string, more ...g.Node) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		page := components.HTML5(components.HTML5Props{
			Title:    title,
			Language: "en",
			Head:     g.Group{h.Meta(h.Name("color-scheme"), h.Content("light dark")), h.Link(h.Rel("icon"), h.Href("data:,"))},
			Body: g.Group{
				h.Style("font: 16px/1.5 system-ui; max-width: 36em; margin: 3em auto; padding: 0 1em"),
				h.H1(g.Text(title)),
				h.P(h.ID("message"), g.Text(message)),
				g.Group(more),
			},
		})
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(status)
		_ = page.Render(w) // fails only if the visitor has left
	})
}

func permissionList(permissions model.Permissions) g.Node {
	return h.Ul(g.Map(slices.Sorted(maps.Keys(permissions)), func(name string) g.Node {
		return h.Li(g.Textf("%s: %s", name, permissions[name]))
	}))
}

// buttonForm posts its fields to one of the stand-in's paths.
func buttonForm(path, id, caption string, fields ...g.Node) g.Node {
	return h.Form(h.Method("post"), h.Action(link.To(url.URL{Path: path})), g.Group(fields), h.Button(h.ID(id), g.Text(caption)))
}

func hiddenField(name, value string) g.Node {
	return h.Input(h.Type("hidden"), h.Name(name), h.Value(value))
}
