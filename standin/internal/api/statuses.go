package api

import (
	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

func addStatus(c *call, report model.Report) (any, error) {
	return created(c, c.Status)(c.Repo.AddStatus(c.by, c.name, report))
}

func listStatuses(c *call) (any, error) {
	return page(c, newestFirst(c.Repo.Statuses[c.commit]), c.Status), nil
}

func getCombinedStatus(c *call) (any, error) {
	state, latest := c.Repo.Combined(c.commit)
	commit := c.API("/commits/%s", c.commit.SHA)
	return wire.Object{
		"state": state, "sha": c.commit.SHA, "total_count": len(latest), "statuses": page(c, latest, c.LatestStatus),
		"repository": c.ListedRepo(), "commit_url": commit, "url": commit + "/status",
	}, nil
}
