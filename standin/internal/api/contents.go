package api

import (
	"cmp"
	"net/http"
	"path"
	"strings"

	"sluice/standin/internal/git"
	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

func getContents(c *call) (any, error) {
	if c.Repo.Empty() {
		return nil, model.Refuse(http.StatusNotFound, "This repository is empty.")
	}
	ref, at := cmp.Or(c.query.Get("ref"), c.Repo.DefaultBranch), strings.Trim(c.name, "/")
	commit := c.Repo.Git.Resolve(ref)
	if commit == nil {
		return nil, model.Refuse(http.StatusNotFound, "No commit found for the ref %s", ref)
	}
	switch object := c.Repo.Git.At(commit, at); {
	case object == nil:
		return nil, model.ErrNotFound
	case object.Type == "tree":
		listing := []wire.Object{}
		for _, entry := range object.Entries() {
			// A submodule's commit is not in this repository.
			if child := c.Repo.Git.Object(entry.SHA); child != nil {
				listing = append(listing, c.Entry(ref, path.Join(at, entry.Name), child))
			}
		}
		return listing, nil
	case c.accepts("raw"):
		return media{"application/vnd.github.raw", string(object.Data)}, nil
	default:
		return c.Content(ref, at, object), nil
	}
}

type fileRequest struct {
	model.Credit
	Message string `json:"message"`
	Content []byte `json:"content"`
	SHA     string `json:"sha"`
	Branch  string `json:"branch"`
}

func putFile(c *call, request fileRequest) (any, error) {
	return c.commitFile(request, git.Draft{Files: map[string]string{c.name: string(request.Content)}})
}

func deleteFile(c *call, request fileRequest) (any, error) {
	return c.commitFile(request, git.Draft{Remove: []string{c.name}})
}

func (c *call) commitFile(request fileRequest, draft git.Draft) (any, error) {
	repo, branch := c.Repo.Git, cmp.Or(request.Branch, c.Repo.DefaultBranch)
	tip := repo.Branch(branch)
	if tip != nil {
		draft.Parents = []*git.Commit{tip}
	} else if !c.Repo.Empty() {
		return nil, errNoBranch
	}
	switch old := repo.At(tip, c.name); {
	case !git.ValidPath(c.name) || old != nil && old.Type != "blob" || belowAFile(repo, tip, c.name):
		return nil, model.Invalid("Commit", "path", "")
	case request.Message == "":
		return nil, errNoMessage
	case old == nil && draft.Remove != nil:
		return nil, model.ErrNotFound
	case old == nil:
		c.status = http.StatusCreated
	case request.SHA == "":
		return nil, model.Unprocessable("Invalid request.\n\n\"sha\" wasn't supplied.")
	case request.SHA != old.SHA:
		return nil, model.Refuse(http.StatusConflict, "%s does not match %s", c.name, request.SHA)
	}
	draft.Message = request.Message
	// Here, unlike among git's own endpoints, the author defaults to the committer.
	commit, err := c.Repo.WriteCommit(c.by, draft, model.Credit{Author: cmp.Or(request.Author, request.Committer), Committer: request.Committer})
	if err != nil {
		return nil, err
	}
	answer := wire.Object{"commit": c.GitCommit(commit), "content": nil}
	if blob := repo.At(commit, c.name); blob != nil {
		answer["content"] = c.Entry(branch, c.name, blob)
	}
	return answer, c.Repo.SetRef(c.pusher(), git.Heads+branch, commit.SHA)
}

// belowAFile reports whether a file stands where the path needs a folder.
func belowAFile(repo *git.Repo, c *git.Commit, at string) bool {
	for folder := path.Dir(at); folder != "."; folder = path.Dir(folder) {
		if object := repo.At(c, folder); object != nil {
			return object.Type != "tree"
		}
	}
	return false
}
