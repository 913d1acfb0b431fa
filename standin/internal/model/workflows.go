package model

import (
	"cmp"
	"slices"

	"sluice/lists"
	"sluice/standin/internal/git"
)

const workflowsFolder = ".github/workflows"

// workflowRefusal says why an App without `workflows` may not move a ref between two commits, or returns "".
// Only the tips count. A new ref is compared with the default branch, so to be behind that is a change too.
// A ref that exists may take a file as another branch has it.
func (r *Repository) workflowRefusal(before, after *git.Commit) string {
	from := cmp.Or(before, r.Git.Branch(r.DefaultBranch))
	if after == nil || r.Git.IDAt(from, workflowsFolder) == r.Git.IDAt(after, workflowsFolder) {
		return ""
	}
	paths, err := r.Git.ChangedUnder(from, after, workflowsFolder)
	if err != nil {
		return err.Error()
	}
	for _, path := range paths {
		hasIt := func(ref string) bool {
			return r.Git.IDAt(r.Git.Commit(r.Git.Refs()[ref]), path) == r.Git.IDAt(after, path)
		}
		if before == nil || !slices.ContainsFunc(r.Git.RefsUnder(git.Heads), hasIt) {
			return "refusing to allow a GitHub App to create or update workflow `" + path + "` without `workflows` permission"
		}
	}
	return ""
}

// TimeOut refuses a push as GitHub does when it can't tell in time whether that changes a workflow. It returns
// nothing for a push that needs no such check, or whose first ref has timed out the last time.
func (r *Repository) TimeOut(by Pusher, push git.Push) map[string]git.Refusal {
	if !by.lacksWorkflows() || !slices.ContainsFunc(push.Updates, func(u git.Update) bool { return u.New != git.Zero }) {
		return nil
	}
	if first := push.Updates[0].Ref; slices.Contains(r.timedOut, first) {
		r.timedOut = lists.Without(r.timedOut, first)
		return nil
	}
	r.timedOut = append(r.timedOut, push.Updates[0].Ref)
	return push.RefuseAll("Unable to determine if workflow can be created or updated due to timeout; `workflows` scope may be required.")
}

func (p Pusher) lacksWorkflows() bool { return p.App != nil && !p.Token.Allow("workflows", "write") }
