package pages

import (
	"maps"
	"slices"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"sluice/standin/internal/git"
)

func (v *visit) branches() error {
	var rows g.Group
	_ = v.server.ReadGit(v.repoID, func(repo *git.Repo) error { // nothing here fails
		refs := repo.Refs()
		for _, ref := range slices.Sorted(maps.Keys(refs)) {
			if name, ok := strings.CutPrefix(ref, git.Heads); ok {
				rows = append(rows, v.branchRow(name, repo.Commit(refs[ref])))
			}
		}
		return nil
	})
	return v.show("Branches", listPanel("branches", "Branches", rows))
}

func (v *visit) branchRow(name string, tip *git.Commit) g.Node {
	return h.Div(h.Class("item row"), v.branchLink(name, h.Class("grow")), muted(subject(tip)), v.commitLink(tip))
}

func (v *visit) branchLink(name string, attributes ...g.Node) g.Node {
	return h.A(g.Group(attributes), h.Href(v.link("/tree/", name)), branchName(name))
}
