package web

import (
	"slices"

	"github.com/labstack/echo/v4"

	"sluice/workflow"
)

// Viewer is who looks at a page. The zero value sees nothing.
type Viewer struct {
	// Login is empty for somebody who came by a signed link.
	Login string
	// Repos are those in which the person is a writer, under their present names.
	Repos []workflow.Repo
	// Teams are the person's, each as ORG/SLUG.
	Teams []string
	// SeesAll is for the operator, who came by the board's signed link. Repos is then empty.
	SeesAll bool
}

// Sees reports whether the viewer may see what belongs to a repository.
func (v Viewer) Sees(repoID int64) bool {
	return v.SeesAll || slices.ContainsFunc(v.Repos, func(repo workflow.Repo) bool { return repo.ID == repoID })
}

const viewerKey = "viewer"

// viewerOf returns the viewer that [Site.signedIn] has let in.
func viewerOf(c echo.Context) Viewer {
	viewer, _ := c.Get(viewerKey).(Viewer)
	return viewer
}
