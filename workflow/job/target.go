package job

import "sluice/workflow"

// TargetMerge says how a branch takes the target branch in. If that no longer holds Known, it has been
// rewritten, and a merge would bring back what it dropped. Then a copy of its files, as a child of
// Known, is merged instead, and the result goes on top of it as one commit.
type TargetMerge struct {
	Target     string          `json:"target,omitzero"`
	Known      workflow.Commit `json:"known,omitzero"`
	Copy       string          `json:"copy,omitzero"`       // the branch for that copy
	Stays      bool            `json:"stays,omitzero"`      // other branches have yet to be merged into this one, so it keeps its history
	Unfinished bool            `json:"unfinished,omitzero"` // the delivery has yet to get its history, so its merge starts no CI
	Rebases    bool            `json:"rebases,omitzero"`    // a rule allows no merge commit
	CI         CIGuard         `json:"ci,omitzero"`
}

// MergedTarget is what a [TargetMerge] found.
type MergedTarget struct {
	Tip      workflow.Commit `json:"tip"`               // of the target branch
	Merged   workflow.Commit `json:"merged"`            // Tip, or the copy of it
	Replayed bool            `json:"replayed,omitzero"` // the work now has Tip's history in place of its own
}

// UpdateTask merges a new baseline into a task's branch, and has an agent resolve any conflict. For a
// task with a base branch, that is the branch with Pieces merged in. For an only task it is the target branch.
type UpdateTask struct {
	Ticket
	Environment Environment     `json:"environment"`
	Branch      string          `json:"branch"`
	Head        workflow.Commit `json:"head"` // as last seen; used only if the branch has been deleted
	TargetMerge
	Base     string            `json:"base,omitzero"`
	Baseline workflow.Commit   `json:"baseline,omitzero"` // used only if Base has been deleted
	Pieces   []workflow.Commit `json:"pieces,omitzero"`
	Resolver Turn              `json:"resolver"`
	Message  Message           `json:"message"`
}

// TaskUpdated is the outcome of [UpdateTask]. With no head, clash or hold, it was stopped.
type TaskUpdated struct {
	Result
	Baseline     workflow.Commit       `json:"baseline,omitzero"`
	Head         workflow.Commit       `json:"head,omitzero"`
	Changes      []workflow.FileChange `json:"changes,omitzero"`
	MergedTarget MergedTarget          `json:"mergedTarget,omitzero"`
	Clash        *workflow.Clash       `json:"clash,omitzero"`    // among Pieces
	Resolved     []string              `json:"resolved,omitzero"` // the files whose conflicts an agent has resolved
	CIWait       *workflow.CIWait      `json:"ciWait,omitzero"`
}

// Probe tries the integration branch against the target branch, and keeps nothing.
type Probe struct {
	Ticket
	Integration string          `json:"integration"`
	Head        workflow.Commit `json:"head,omitzero"`
	Target      string          `json:"target"`
	Base        workflow.Commit `json:"base,omitzero"` // Target has been rewritten if it lacks this
}

// Probed is the outcome of [Probe].
type Probed struct {
	Result
	Head      workflow.Commit     `json:"head,omitzero"`
	Problem   workflow.HoldReason `json:"problem,omitzero"`
	Base      workflow.Commit     `json:"base,omitzero"` // the last commit that the two branches share
	Conflicts bool                `json:"conflicts,omitzero"`
}
