package state

import (
	"cmp"
	"slices"

	"sluice/lists"
	"sluice/workflow"
)

// Conflict is two results that do not merge by themselves. It is resolved once, as a merge
// commit that stands in for both wherever they meet.
type Conflict struct {
	workflow.Clash
	Tasks      []workflow.TaskID `json:"tasks"`            // whose results meet
	Private    bool              `json:"private,omitzero"` // one side is the integration branch itself, so no baseline may use it
	Branch     string            `json:"branch"`
	For        workflow.TaskID   `json:"for"`             // the task whose agent resolves it
	Advice     string            `json:"advice,omitzero"` // what a person said with /continue
	Resolution workflow.Commit   `json:"resolution,omitzero"`
	ByPerson   bool              `json:"byPerson,omitzero"`
	Hold       *workflow.Hold    `json:"hold,omitzero"`
	BlocksRun  bool              `json:"blocksRun,omitzero"` // the integration branch waits for it
	Pushed     bool              `json:"pushed,omitzero"`    // a person has pushed to the integration branch since it was met
}

// HoldsRun reports whether the integration branch waits for a person to resolve c.
func (c *Conflict) HoldsRun() bool { return c.BlocksRun && c.Hold != nil }

// Conflict returns the conflict that has that branch, or nil.
func (r *Run) Conflict(branch string) *Conflict {
	return lists.Find(r.Conflicts, func(c *Conflict) bool { return c.Branch == branch })
}

// BaselinePieces returns the commits that make up t's baseline: the results upstream of it,
// the resolutions of conflicts among those and no others, and the target branch as the last update took it in.
func (r *Run) BaselinePieces(t *Task) []workflow.Commit {
	pieces := lists.Map(r.UpstreamResults(t), (*Task).AcceptedCommit)
	if len(r.Conflicts) == 0 {
		return append(pieces, r.newerBase()...)
	}
	upstream := map[workflow.TaskID]bool{}
	for _, u := range r.Above(t) {
		upstream[u.ID] = true
	}
	return slices.Concat(pieces, r.Resolutions(upstream, func(c *Conflict) bool { return !c.Private }), r.newerBase())
}

// newerBase returns the target's commit that the run has taken in, unless it simply started there.
func (r *Run) newerBase() []workflow.Commit {
	if r.Target.Commit == "" || r.Target.Commit == cmp.Or(r.Integration.From, r.Integration.Start) {
		return nil
	}
	return []workflow.Commit{r.Target.Commit}
}

// Resolutions returns the wanted resolutions that hold only the results of the given tasks.
func (r *Run) Resolutions(among map[workflow.TaskID]bool, wanted func(*Conflict) bool) []workflow.Commit {
	var commits []workflow.Commit
	for _, c := range r.Conflicts {
		if c.Resolution != "" && wanted(c) && !slices.ContainsFunc(c.Tasks, func(id workflow.TaskID) bool { return !among[id] }) {
			commits = append(commits, c.Resolution)
		}
	}
	return commits
}

// Waiters returns the tasks whose baselines wait for c.
func (r *Run) Waiters(c *Conflict) []*Task {
	return lists.Keep(r.Tasks, func(t *Task) bool { return t.Conflict() == c.Branch })
}

// ResolutionsFor returns the resolutions that were made for an update.
func (r *Run) ResolutionsFor(t *Task) (commits []workflow.Commit) {
	for _, c := range r.Conflicts {
		if c.For == t.ID && c.Resolution != "" {
			commits = append(commits, c.Resolution)
		}
	}
	return commits
}

// Landed returns what the integration branch is made of, and the tasks whose results are among that.
func (r *Run) Landed() (pieces []workflow.Commit, tasks map[workflow.TaskID]bool) {
	pieces, tasks = r.newerBase(), map[workflow.TaskID]bool{}
	for _, t := range r.Tasks {
		if t.Merged.IntoIntegration {
			pieces, tasks[t.ID] = append(pieces, t.AcceptedCommit()), true
		}
	}
	return append(pieces, r.Resolutions(tasks, func(c *Conflict) bool { return !c.Private })...), tasks
}
