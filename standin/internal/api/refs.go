package api

import (
	"net/http"
	"strings"

	"sluice/standin/internal/git"
	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

var (
	errNoBranch = model.Refuse(http.StatusNotFound, "Branch not found")
	errNoRef    = model.Unprocessable("Reference does not exist")
	errNoObject = model.Unprocessable("Object does not exist")
)

func (c *call) hasRef(ref string) bool { return c.Repo.Git.Refs()[ref] != "" }

func listActivity(c *call) (any, error) {
	wanted := func(a *model.Activity) bool {
		return c.matches("ref", a.Ref, strings.TrimPrefix(a.Ref, git.Heads)) &&
			c.matches("actor", a.Actor.Login) && c.matches("activity_type", string(a.Type))
	}
	return cursorPage(c, model.Shown(c.Hub, c.Repo.Activity), "after", wanted, c.Activity)
}

func listBranches(c *call) (any, error) {
	return page(c, c.Repo.ShownRefsUnder(git.Heads), c.ListedBranch), nil
}

func getBranch(c *call) (any, error) {
	if c.Repo.ShownRef(git.Heads+c.name) == "" {
		return nil, errNoBranch
	}
	return c.Branch(c.name), nil
}

func getRef(c *call) (any, error) {
	if c.Repo.ShownRef("refs/"+c.name) == "" {
		return nil, model.ErrNotFound
	}
	return c.shownRef("refs/" + c.name), nil
}

func (c *call) shownRef(ref string) wire.Object { return c.RefAt(ref, c.Repo.ShownRef(ref)) }

// listRefs gives every ref at once unless the client asks for pages, as GitHub does.
func listRefs(c *call) (any, error) {
	refs := c.Repo.ShownRefsUnder("refs/" + c.name)
	if c.paged() {
		refs = onePage(c, refs)
	}
	return wire.List(refs, c.shownRef), nil
}

type refRequest struct {
	Ref   string `json:"ref"`
	SHA   string `json:"sha"`
	Force bool   `json:"force"`
}

func createRef(c *call, request refRequest) (any, error) {
	target := c.Repo.Git.Commit(request.SHA)
	switch {
	case c.hasRef(request.Ref):
		return nil, model.Unprocessable("Reference already exists")
	case strings.Count(request.Ref, "/") < 2:
		return nil, model.Unprocessable("Reference name must contain at least three slash-separated components.")
	case target == nil:
		return nil, errNoObject
	}
	return created(c, c.Ref)(request.Ref, c.Repo.SetRef(c.pusher(), request.Ref, target.SHA))
}

func updateRef(c *call, request refRequest) (any, error) {
	ref, target := "refs/"+c.name, c.Repo.Git.Commit(request.SHA)
	switch {
	case !c.hasRef(ref):
		return nil, errNoRef
	case target == nil:
		return nil, errNoObject
	case !request.Force && !target.Contains(c.Repo.Git.Resolve(ref)):
		return nil, model.Unprocessable("Update is not a fast forward")
	}
	err := c.Repo.SetRef(c.pusher(), ref, target.SHA)
	return c.Ref(ref), err
}

func deleteRef(c *call) (any, error) {
	if !c.hasRef("refs/" + c.name) {
		return nil, errNoRef
	}
	return nil, c.Repo.SetRef(c.pusher(), "refs/"+c.name, git.Zero)
}
