package wire

import (
	"maps"
	"slices"
	"strings"

	"sluice/standin/internal/git"
	"sluice/standin/internal/model"
)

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
	for _, ref := range slices.Sorted(maps.Keys(r.Repo.Git.Refs())) {
		if len(branches) < maxStatusBranches && strings.HasPrefix(ref, git.Heads) && r.Repo.Git.Resolve(ref).Contains(s.Commit) {
			branches = append(branches, r.ListedBranch(ref))
		}
	}
	return report(s).With(Object{"sha": s.Commit.SHA, "name": r.Repo.FullName(), "commit": r.Commit(s.Commit), "branches": branches})
}
