package wire

import (
	"cmp"

	"sluice/standin/internal/git"
	"sluice/standin/internal/model"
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

const maxStatusBranches = 10

func report(s *model.Status) Object {
	return dated("SC", s.Node).With(Object{
		"state": s.State, "context": s.Context, "description": OrNull(s.Description),
		"target_url": OrNull(s.TargetURL), "avatar_url": nil,
	})
}

// LatestStatus renders a commit status as the combined status holds it: without its creator.
func (r Renderer) LatestStatus(s *model.Status) Object {
	return report(s).With(Object{"url": r.API("/statuses/%s", s.Commit.SHA)})
}

// Status renders a commit status.
func (r Renderer) Status(s *model.Status) Object {
	return r.LatestStatus(s).With(Object{"creator": r.User(s.Creator)})
}

// statusEvent names no pull request. Its branches hold the commit, though not always at their tips.
func (r Renderer) statusEvent(s *model.Status) Object {
	branches := []Object{}
	for _, ref := range r.Repo.Git.RefsUnder(git.Heads) {
		if len(branches) < maxStatusBranches && r.Repo.Git.Resolve(ref).Contains(s.Commit) {
			branches = append(branches, r.ListedBranch(ref))
		}
	}
	return report(s).With(Object{"sha": s.Commit.SHA, "name": r.Repo.FullName(), "commit": r.Commit(s.Commit), "branches": branches})
}
