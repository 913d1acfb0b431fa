package state

import (
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/job"
)

// A run on a person's pull request has a task for each mention, and they run one after another. Each works on a branch
// of Sluice's, with no base branch or pull request, and its accepted result is added to the person's branch.
// The run has no delivery, and lasts until the pull request is merged or closed.

// OnPersonsPull reports whether the run's issue is a person's pull request.
func (r *Record) OnPersonsPull() bool { return r.Workspace.Owner == OwnedByPerson }

// Mention is the request that a task on a person's pull request answers, and what has come of it.
type Mention struct {
	Origin  workflow.Origin `json:"origin"`
	Later   workflow.Origin `json:"later,omitzero"`  // a mention at its gate, until the agent has dealt with that
	Brief   job.PullBrief   `json:"brief,omitzero"`  // only until the task is over
	Afresh  bool            `json:"afresh,omitzero"` // it does not go on with an earlier task's session
	Outcome MentionOutcome  `json:"outcome,omitzero"`
	Commit  workflow.Commit `json:"commit,omitzero"` // that it added to the person's branch
	Undo    workflow.Origin `json:"undo,omitzero"`   // the request to revert that
}

// MentionOutcome says what an accepted task has done to the person's branch. It is empty until that is known.
type MentionOutcome string

// The outcomes of a mention.
const (
	Answered  MentionOutcome = "answered" // it had nothing to add
	Added     MentionOutcome = "added"
	NotAdded  MentionOutcome = "not added"
	Reverting MentionOutcome = "reverting"
	Reverted  MentionOutcome = "reverted"
)

// AwaitsAppend reports whether t has yet to add its result to a person's branch, or to revert it.
func (t *Task) AwaitsAppend() bool {
	return t.Mention != nil && t.AcceptedCommit() != "" && (t.Mention.Outcome == "" || t.Mention.Outcome == Reverting)
}

// OnlyAnswers reports whether t's agent has answered a mention and changed no file.
func (t *Task) OnlyAnswers() bool { return t.Mention != nil && t.ZeroOutput() }

// IsNext reports whether every earlier task on a person's pull request has come to rest.
func (r *Run) IsNext(t *Task) bool {
	return r.BranchJob() == nil && !slices.ContainsFunc(r.Before(t), func(u *Task) bool { return u.Unfinished() || u.AwaitsAppend() })
}

// Before returns the tasks that were added before t.
func (r *Run) Before(t *Task) []*Task { return r.Tasks[:slices.Index(r.Tasks, t)] }

// Current returns the task that a command on a person's pull request means: the first that is undecided,
// or else the last that an agent has worked on.
func (r *Run) Current() *Task {
	if t := lists.Find(r.Tasks, (*Task).Undecided); t != nil {
		return t
	}
	for _, t := range slices.Backward(r.Tasks) {
		if t.Started() && t.Plan.HasAgent() {
			return t
		}
	}
	return r.Tasks[len(r.Tasks)-1]
}
