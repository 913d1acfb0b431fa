package wire

import (
	"cmp"

	"sluice/standin/internal/model"
)

// Deployment renders a deployment.
func (r Renderer) Deployment(d *model.Deployment) Object {
	self := r.API("/deployments/%d", d.ID)
	return dated("DE", d.Node).With(Object{
		"sha": d.Commit.SHA, "ref": d.Ref, "task": d.Task, "payload": d.Payload, "description": OrNull(d.Description),
		"environment": d.Environment, "original_environment": d.Environment, "creator": r.User(d.Creator),
		"transient_environment": d.Transient, "production_environment": d.Environment == "production",
		"url": self, "statuses_url": self + "/statuses", "repository_url": r.API(""),
	})
}

// DeploymentStatus renders a report on a deployment.
func (r Renderer) DeploymentStatus(s *model.DeploymentStatus) Object {
	deployment := r.API("/deployments/%d", s.Deployment.ID)
	return dated("DES", s.Node).With(Object{
		"state": s.State, "description": s.Description, "creator": r.User(s.Creator),
		"environment": s.Environment, "target_url": cmp.Or(s.LogURL, r.Page("/deployments")),
		"url": deployment + "/statuses/" + itoa(s.ID), "deployment_url": deployment, "repository_url": r.API(""),
	}).WithOptional(Object{"environment_url": s.EnvironmentURL, "log_url": s.LogURL}) // The description allows no empty address.
}
