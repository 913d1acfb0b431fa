package api

import (
	"net/http"
	"strings"

	"sluice/lists"
	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

func (c *call) listedPull(i *model.Issue) wire.Object { return c.ListedPull(i.Pull) }

func listPulls(c *call) (any, error) {
	// GitHub ignores a head that lacks "owner:".
	anyHead := !strings.Contains(c.query.Get("head"), ":")
	direction := "asc"
	if c.matches("sort", "created") {
		direction = "desc"
	}
	found, err := c.listThreads(direction, func(i *model.Issue) bool {
		p := i.Pull
		return p != nil && c.matches("base", p.BaseRef) && (anyHead || c.matches("head", c.Repo.HeadRepo(p).Owner.Login+":"+p.HeadRef))
	})
	return page(c, found, c.listedPull), err
}

func openPull(c *call, change model.PullChange) (any, error) {
	pull, err := c.Repo.OpenPull(c.by, change)
	if err != nil {
		return nil, err
	}
	c.status = http.StatusCreated
	return c.Pull(pull)
}

func getPull(c *call) (any, error) {
	if c.accepts("diff") {
		files, err := c.Repo.Files(c.pull, c.pull.Head)
		return diffText(files), err
	}
	pull, err := c.Pull(c.pull)
	if err != nil || c.pull.State == model.Closed {
		return pull, err
	}
	mergeable, err := c.Repo.Mergeable(c.pull)
	state := "clean"
	switch {
	case !mergeable:
		state = "dirty"
	case c.pull.Draft:
		state = "draft"
	case c.Repo.Blocked(c.pull) || c.Repo.LacksChecks(c.pull) || c.Repo.LacksSignatures(c.pull):
		state = "blocked"
	}
	return pull.With(wire.Object{"mergeable": mergeable, "mergeable_state": state}), err
}

func editPull(c *call, change model.PullChange) (any, error) {
	if err := c.Repo.EditPull(c.by, c.pull, change); err != nil {
		return nil, err
	}
	return c.Pull(c.pull)
}

func listPullFiles(c *call) (any, error) {
	files, err := c.Repo.Files(c.pull, c.pull.Head)
	return c.Files(onePage(c, lists.First(files, maxPullFiles)), c.pull.Head), err
}

func listPullCommits(c *call) (any, error) {
	return page(c, lists.First(c.pull.Commits(), maxCommits), c.Commit), nil
}

func isMerged(c *call) (any, error) {
	if !c.pull.Merged() {
		return nil, model.ErrNotFound
	}
	return nil, nil
}

func merge(c *call, request model.MergeRequest) (any, error) {
	if err := c.Repo.Merge(c.by, c.pull, request); err != nil {
		return nil, err
	}
	return wire.Object{"merged": true, "sha": c.pull.MergeCommit.SHA, "message": "Pull Request successfully merged"}, nil
}
