package web

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"sluice/lists"
	"sluice/runner/board"
	"sluice/workflow"
)

// filter is what a viewer has narrowed the board or the spend to. It never holds a repository that they may not see.
type filter struct {
	visible, repos []workflow.Repo
	repo, person   string
	page           string
	query          url.Values
}

// filterOf reads the filter from the request. The page keeps those further parameters in its links.
func (s *Site) filterOf(c echo.Context, kept ...string) (filter, error) {
	known, err := board.Repos(c.Request().Context(), s.Queue)
	viewer := viewerOf(c)
	f := filter{
		visible: lists.Keep(known, func(repo workflow.Repo) bool { return viewer.Sees(repo.ID) }),
		repo:    c.QueryParam("repo"), person: strings.TrimPrefix(strings.TrimSpace(c.QueryParam("person")), "@"),
		page: s.path(c.Path()), query: url.Values{},
	}
	f.repos = board.Named(f.visible, f.repo)
	for _, name := range append(kept, "repo", "person") {
		if value := c.QueryParam(name); value != "" {
			f.query.Set(name, value)
		}
	}
	return f, err
}

func (f filter) narrows() bool { return f.repo != "" || f.person != "" }

// with is the address of this page with other values for some parameters, given as pairs. An empty value removes one.
func (f filter) with(pairs ...string) string {
	query := url.Values{}
	for name := range f.query {
		query.Set(name, f.query.Get(name))
	}
	for pair := range slices.Chunk(pairs, 2) {
		if query.Set(pair[0], pair[1]); pair[1] == "" {
			query.Del(pair[0])
		}
	}
	return (&url.URL{Path: f.page, RawQuery: query.Encode()}).String()
}

// form suggests the people, and carries the hidden parameters along.
func (f filter) form(people []string, hidden ...string) g.Node {
	names := lists.Map(f.visible, workflow.Repo.FullName)
	if len(f.repos) == 0 && f.repo != "" {
		names = append(names, f.repo)
	}
	return h.Form(h.Class("filter"), h.Action(f.page), h.Role("search"),
		g.Map(lists.Keep(hidden, f.query.Has), func(name string) g.Node {
			return h.Input(h.Type("hidden"), h.Name(name), h.Value(f.query.Get(name)))
		}),
		h.Select(h.Name("repo"), h.Aria("label", "Repository"), g.Map(append([]string{""}, names...), func(name string) g.Node {
			return h.Option(h.Value(name), g.If(strings.EqualFold(name, f.repo), h.Selected()), g.Text(cmp.Or(name, "All repositories")))
		})),
		h.Input(h.Type("search"), h.Name("person"), h.Value(f.person), h.Aria("label", "Person"), h.Placeholder("Anybody"),
			h.List("people"), h.AutoComplete("off"), g.Attr("autocapitalize", "none")),
		h.DataList(h.ID("people"), g.Map(slices.Compact(slices.Sorted(slices.Values(people))), func(name string) g.Node { return h.Option(h.Value(name)) })),
		h.Button(g.Text("Filter")),
		g.If(f.narrows(), h.A(h.Href(f.with("repo", "", "person", "")), g.Text("Clear"))),
	)
}
