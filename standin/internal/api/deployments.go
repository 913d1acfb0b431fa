package api

import (
	"sluice/lists"
	"sluice/standin/internal/model"
)

func listDeployments(c *call) (any, error) {
	found := lists.Keep(c.Repo.Deployments, func(d *model.Deployment) bool {
		return c.matches("sha", d.Commit.SHA) && c.matches("ref", d.Ref) && c.matches("task", d.Task) && c.matches("environment", d.Environment)
	})
	return page(c, newestFirst(found), c.Deployment), nil
}

func deploy(c *call, request model.DeploymentRequest) (any, error) {
	return created(c, c.Deployment)(c.Repo.Deploy(c.by, request))
}

func getDeployment(c *call) (any, error) { return c.Deployment(c.deployment), nil }

func listDeploymentStatuses(c *call) (any, error) {
	return page(c, newestFirst(c.deployment.Statuses), c.DeploymentStatus), nil
}

func reportDeployment(c *call, request model.StatusRequest) (any, error) {
	return created(c, c.DeploymentStatus)(c.Repo.ReportDeployment(c.by, c.deployment, request))
}
