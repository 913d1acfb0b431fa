package wire

import (
	"cmp"

	"sluice/gh/standin/internal/git"
	"sluice/gh/standin/internal/model"
)

// CheckRun renders a check run. GitHub never gives its buttons back.
func (r Renderer) CheckRun(run *model.CheckRun) Object {
	suite, self := run.Suite, r.API("/check-runs/%d", run.ID)
	return identity("CR", run.ID).With(Object{
		"name": run.Name, "head_sha": suite.Head.SHA, "external_id": run.ExternalID,
		"status": run.Status, "conclusion": OrNull(run.Conclusion),
		"started_at": Time(run.Started), "completed_at": Time(run.Completed),
		"url": self, "html_url": r.Page("/runs/%d", run.ID), "details_url": cmp.Or(run.DetailsURL, r.Base+"/apps/"+suite.App.Slug),
		"check_suite": Object{"id": suite.ID}, "app": r.App(suite.App), "pull_requests": r.pullsAt(suite.Head),
		"output": Object{
			"title": OrNull(run.Title), "summary": OrNull(run.Summary), "text": OrNull(run.Text),
			"annotations_count": len(run.Annotations), "annotations_url": self + "/annotations",
		},
	})
}

// Annotation is an annotation as the API returns it.
type Annotation struct {
	model.Annotation
	BlobHref string `json:"blob_href"`
}

// Annotation renders one of a run's annotations.
func (r Renderer) Annotation(run *model.CheckRun, a model.Annotation) Annotation {
	return Annotation{a, r.Page("/blob/%s/%s", run.Suite.Head.SHA, escapePath(a.Path))}
}

// CheckSuite renders a check suite, without its repository.
func (r Renderer) CheckSuite(s *model.CheckSuite) Object {
	status, conclusion := s.Outcome()
	self, before := r.API("/check-suites/%d", s.ID), git.Zero
	if parent := s.Head.FirstParent(); parent != nil {
		before = parent.SHA
	}
	return dated("CS", s.Node).With(Object{
		"head_branch": OrNull(s.Branch), "head_sha": s.Head.SHA, "head_commit": simpleCommit(s.Head),
		"status": status, "conclusion": OrNull(conclusion), "before": before, "after": s.Head.SHA,
		"app": r.App(s.App), "pull_requests": r.pullsAt(s.Head),
		"url": self, "check_runs_url": self + "/check-runs", "latest_check_runs_count": len(s.Latest()),
	})
}

func simpleCommit(c *git.Commit) Object {
	who := func(s git.Signature) Object { return Object{"name": s.Name, "email": s.Email} }
	return Object{
		"id": c.SHA, "tree_id": c.Tree, "message": c.Message, "timestamp": Time(c.Committer.When),
		"author": who(c.Author), "committer": who(c.Committer),
	}
}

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
	status := dated("DES", s.Node).With(Object{
		"state": s.State, "description": s.Description, "creator": r.User(s.Creator),
		"environment": s.Environment, "target_url": cmp.Or(s.LogURL, r.Page("/deployments")),
		"url": deployment + "/statuses/" + itoa(s.ID), "deployment_url": deployment, "repository_url": r.API(""),
	})
	// The description allows no empty address.
	for name, address := range map[string]string{"environment_url": s.EnvironmentURL, "log_url": s.LogURL} {
		if address != "" {
			status[name] = address
		}
	}
	return status
}
