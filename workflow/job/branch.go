package job

import "sluice/workflow"

// Begin finds the run's starting commit and creates its integration branch.
type Begin struct {
	Ticket
	BaseRef     string   `json:"baseRef"`
	Integration string   `json:"integration"`
	Resumed     *Resumed `json:"resumed,omitzero"` // replaces BaseRef
	Message     Message  `json:"message,omitzero"`
	Image       string   `json:"image,omitzero"` // to pin, as the settings name it
}

// Resumed is the integration branch that a run goes on from.
type Resumed struct {
	Branch     string          `json:"branch"`
	Head       workflow.Commit `json:"head"`                // as last seen; used only if the branch has been deleted
	DeliversTo string          `json:"deliversTo,omitzero"` // the run's target branch
	// Start stays the start of the new run too: setup may run only on what no agent has touched.
	Start workflow.Commit `json:"start"`
}

// Begun is the outcome of [Begin].
type Begun struct {
	Result
	Start       workflow.Commit `json:"start,omitzero"`
	From        workflow.Commit `json:"from,omitzero"` // the tip of a resumed branch
	Target      string          `json:"target,omitzero"`
	Base        workflow.Commit `json:"base,omitzero"`        // the last commit of the target branch that Start holds
	Placeholder workflow.Commit `json:"placeholder,omitzero"` // an empty commit on top, where the new branch would have started CI
	Image       workflow.Image  `json:"image,omitzero"`
}

// Prepare merges Pieces into Start to make a task's baseline, and creates its branches.
// With no Base the task works on the integration branch, whose tip is its baseline. An update
// then merges Pieces and its target into that.
type Prepare struct {
	Ticket
	Start       workflow.Commit   `json:"start"`
	Pieces      []workflow.Commit `json:"pieces,omitzero"`
	Branch      string            `json:"branch"`
	Base        string            `json:"base,omitzero"`
	Head        workflow.Commit   `json:"head,omitzero"`        // as last seen; used only if the integration branch has been deleted
	Placeholder workflow.Commit   `json:"placeholder,omitzero"` // the integration branch's
	Within      []workflow.Commit `json:"within,omitzero"`      // an update's: the results that the branch holds
	DeliversTo  string            `json:"deliversTo,omitzero"`  // the run's target branch
	TargetMerge
	Message Message `json:"message"`
}

// Prepared is the outcome of [Prepare]: a branch, a clash or a hold.
type Prepared struct {
	Result
	Baseline     workflow.Commit `json:"baseline,omitzero"`
	Head         workflow.Commit `json:"head,omitzero"`
	Clash        *workflow.Clash `json:"clash,omitzero"`
	MergedTarget MergedTarget    `json:"mergedTarget,omitzero"` // by an update
}

// Land merges accepted results into their base branches and the integration branch.
type Land struct {
	Ticket
	Integration string            `json:"integration"`
	Start       workflow.Commit   `json:"start"`
	Head        workflow.Commit   `json:"head"`            // as last seen; used only if the branch has been deleted
	Within      []workflow.Commit `json:"within,omitzero"` // the results that it already holds
	Landings    []Landing         `json:"results"`
}

// Landing is one accepted result. It skips the base branch if Base is empty, and the
// integration branch if Pieces is.
type Landing struct {
	Task     workflow.TaskID   `json:"task"`
	Commit   workflow.Commit   `json:"commit"`
	Branch   string            `json:"branch"`
	Base     string            `json:"base,omitzero"`
	Baseline workflow.Commit   `json:"baseline"`
	Pieces   []workflow.Commit `json:"pieces,omitzero"`
	Snapshot string            `json:"snapshot"` // the branch for commits that were pushed after Commit
	Message  Message           `json:"message"`
}

// Landed is the outcome of [Land].
type Landed struct {
	Result
	Head     workflow.Commit   `json:"head,omitzero"`
	Delivers bool              `json:"delivers,omitzero"`
	Merged   []workflow.TaskID `json:"merged,omitzero"` // into their base branches
	Landed   []workflow.TaskID `json:"landed,omitzero"` // into the integration branch
	Late     []LateCommits     `json:"late,omitzero"`
	Clash    *workflow.Clash   `json:"clash,omitzero"`
	Clashing workflow.TaskID   `json:"clashing,omitzero"`
}

// LateCommits is commits that no decision covers, saved before their branch was moved or deleted.
type LateCommits struct {
	Task     workflow.TaskID   `json:"task,omitzero"`
	Branch   string            `json:"branch"`
	Snapshot workflow.Snapshot `json:"snapshot"`
}

// Resolve makes the merge commit for a clash and pushes it to Branch. It takes a person's
// resolution if that branch holds one, and otherwise has an agent try.
type Resolve struct {
	Ticket
	Clash       workflow.Clash `json:"clash"`
	Branch      string         `json:"branch"`
	Environment Environment    `json:"environment"`
	Turn        Turn           `json:"turn"`
	Message     Message        `json:"message"`
}

// Resolved is the outcome of [Resolve]. With neither a commit nor a hold, it was stopped.
type Resolved struct {
	Result
	Commit   workflow.Commit `json:"commit,omitzero"`
	ByPerson bool            `json:"byPerson,omitzero"`
}

// CleanUp deletes an ended run's obsolete branches and its agents' sessions.
type CleanUp struct {
	Ticket
	Branches []ObsoleteBranch `json:"branches,omitzero"`
}

// ObsoleteBranch is a branch that can go. If its files differ from those of every Known commit, it is
// saved as Snapshot first. With no Snapshot, one that a person has pushed to is left alone.
type ObsoleteBranch struct {
	Task     workflow.TaskID   `json:"task,omitzero"`
	Branch   string            `json:"branch"`
	Known    []workflow.Commit `json:"known"` // the last is where the branch started
	Snapshot string            `json:"snapshot"`
}

// CleanedUp is the outcome of [CleanUp].
type CleanedUp struct {
	Result
	Late []LateCommits `json:"late,omitzero"`
	Kept []string      `json:"left,omitzero"` // branches that a person has pushed to since the run, or that a rule keeps
}

// DeleteBlobs deletes stored sessions and files that nothing names any more. It is stored along with
// the state that no longer names them, so no crash can leave a name without its blob.
type DeleteBlobs struct {
	Ticket
	Blobs []string `json:"blobs"`
}

// RollBack snapshots a task's branch and puts it back to its baseline, in one push.
type RollBack struct {
	Ticket
	Branch     string                  `json:"branch"`
	Head       workflow.Commit         `json:"head"` // as last seen; used only if the branch has been deleted
	Baseline   workflow.Commit         `json:"baseline"`
	Snapshot   string                  `json:"snapshot"`
	Discard    workflow.Commit         `json:"discard,omitzero"`    // no snapshot if this is the head
	Bare       bool                    `json:"bare,omitzero"`       // its pull request has other commits, and so needs no placeholder
	Deletes    bool                    `json:"deletes,omitzero"`    // the branch has no pull request, and goes until there is work again
	DeliversTo string                  `json:"deliversTo,omitzero"` // the run's target branch
	Unpushed   *workflow.BundledCommit `json:"unpushed,omitzero"`
	Message    Message                 `json:"message"`
}

// RolledBack is the outcome of [RollBack].
type RolledBack struct {
	Result
	Placeholder workflow.Commit     `json:"placeholder,omitzero"`
	Snapshots   []workflow.Snapshot `json:"snapshots,omitzero"`
}

// Linearize gives the integration branch the history that it is delivered with, and leaves its files as they are:
// one commit for each task, people's own commits between those, and no merge, placeholder or skip marker.
type Linearize struct {
	Ticket
	Branch   string          `json:"branch"`
	Head     workflow.Commit `json:"head"`
	Start    workflow.Commit `json:"start"`
	Base     workflow.Commit `json:"base,omitzero"`     // the last commit of the target branch that Head holds
	Kept     workflow.Commit `json:"kept,omitzero"`     // the head that was last ready; only a rule changes its history
	Messages []Message       `json:"messages,omitzero"` // for the tasks that worked on the branch; a merged result has its own
	Rewords  bool            `json:"rewords,omitzero"`  // a person has set one of those since Kept
	CI       CIGuard         `json:"ci,omitzero"`
	Message  Message         `json:"message"` // the workflow's stamp, for an empty commit that keeps CI waiting
}

// Linearized is the outcome of [Linearize]: a head, a hold, or where somebody has moved the branch meanwhile.
type Linearized struct {
	Result
	Head      workflow.Commit  `json:"head,omitzero"`
	CIWait    *workflow.CIWait `json:"ciWait,omitzero"`
	CIStarted bool             `json:"ciStarted,omitzero"` // a person has pushed the head, so CI has run on all of it
	Misworded bool             `json:"misworded,omitzero"` // the target's rules refuse a commit's message
	MovedTo   workflow.Commit  `json:"movedTo,omitzero"`
}
