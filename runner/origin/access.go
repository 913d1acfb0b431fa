package origin

import (
	"context"
	"strings"

	"sluice/gh"
	"sluice/workflow"
)

// checkAccess finds a repository by its name in lower case, and returns the reason if the task may not read
// it. The files of a private repository would reach the task's log, its result and its agent, and so everyone
// who can read those.
func (o *Origin) checkAccess(ctx context.Context, name string) (found workflow.Repo, why string, err error) {
	if name == o.ownName() {
		return o.Repo, "", nil
	}
	owner, _, _ := strings.Cut(name, "/")
	if !o.nested && !o.isSubmodule(o.Submodules, name) && !strings.EqualFold(owner, o.Repo.Owner) {
		return found, "is no submodule of this one", nil
	}
	found, private, err := o.GitHub.Repo(o.Repo).Find(ctx, name)
	if gh.Refused(err) {
		found, private, err = workflow.Repo{}, true, nil
	}
	if err != nil || !private || found.ID == o.Repo.ID {
		return found, "", err
	}
	// A refusal reveals whether a repository exists only if the starting commit names it, so that no task can
	// probe for others.
	atStart, err := o.AtStart(ctx)
	if err != nil || !o.isSubmodule(atStart, name) {
		return found, "is not public, and the run's starting commit does not name it in its own `.gitmodules`", err
	}
	if found.ID == 0 {
		return found, "does not exist, or the App is not installed on it", nil
	}
	if _, private, err := o.GitHub.Repo(o.Repo).Find(ctx, o.ownName()); err != nil || !private {
		return found, "is private, and this one is public", err
	}
	if reads, err := o.GitHub.Repo(found).IsReader(ctx, o.Submitter); err != nil || !reads {
		return found, "is private, and " + o.Submitter + ", who submitted this workflow, cannot read it", err
	}
	return found, "", nil
}

func (o *Origin) ownName() string { return strings.ToLower(o.Repo.FullName()) }
