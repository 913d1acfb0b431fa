package workflow

import (
	"slices"
	"time"
)

// State is where a task stands.
type State string

// The states of a task.
const (
	Blocked   State = "blocked" // waits for upstream decisions
	Queued    State = "queued"  // waits for a free place; it may have run before
	Working   State = "working" // also while it waits for its preview or a conflict's resolution
	Review    State = "review"  // at its own gate or a stage's
	Asking    State = "asking"  // waits for an answer, and holds no process
	Paused    State = "paused"
	Stopped   State = "stopped"
	Held      State = "held"
	Accepted  State = State(Accept)
	Cancelled State = State(Cancel)
	Deferred  State = State(Defer)
	Rejected  State = State(Reject)
	NotRun    State = "not run" // the workflow was decided first
)

// Gate says why a task waits for review.
type Gate string

// The reasons to wait for review.
const (
	GateSetting    Gate = "setting"     // autoAccepted: none
	GateZeroOutput Gate = "zero output" // an agent changed no file
	GateRequested  Gate = "requested"   // the agent asked for review
	GateCriteria   Gate = "criteria"    // a criterion is not met or not checked
	GateLoss       Gate = "loss"        // some of its work could not be delivered
	GateRevised    Gate = "revised"     // a person took over
	GateOfStage    Gate = "stage"       // the current stage is a gate; accepting passes only that stage
)

// Task is the state of one task in a run.
type Task struct {
	Plan *TaskPlan `json:"-"`
	ID   TaskID    `json:"id"`

	State      State     `json:"state"`
	Gate       Gate      `json:"gate,omitzero"`
	Hold       *Hold     `json:"hold,omitzero"`
	Halted     *Remark   `json:"halted,omitzero"` // who paused or stopped it, and why
	Decision   *Decision `json:"decision,omitzero"`
	Settled    bool      `json:"settled,omitzero"`    // it and everything upstream of it is decided
	AcceptedIn string    `json:"acceptedIn,omitzero"` // the earlier run that did it
	// Epoch counts its changes of state. It tells one check, button or notice from the next.
	Epoch int `json:"epoch,omitzero"`

	Branch      string `json:"branch"`
	Base        string `json:"base,omitzero"`     // its base branch; none on the integration branch
	Baseline    Commit `json:"baseline,omitzero"` // empty until it has started
	Found       Commit `json:"found,omitzero"`    // the tip that a follow-up started on, and goes back to unless it is accepted
	Took        Commit `json:"took,omitzero"`     // the commit of the target branch that it builds on, or is merging in
	Head        Head   `json:"head,omitzero"`
	Placeholder Commit `json:"placeholder,omitzero"` // the empty commit that the next result replaces
	LastRound   Commit `json:"lastRound,omitzero"`   // the last commit that Sluice made of its work
	Unpushed    *Kept  `json:"unpushed,omitzero"`    // work that GitHub refused
	Pull        Pull   `json:"pull,omitzero"`
	Landed      bool   `json:"landed,omitzero"`     // its result is in the integration branch
	BaseMerged  bool   `json:"baseMerged,omitzero"` // and in its base branch
	Discarded   bool   `json:"discarded,omitzero"`  // its work was set aside, so its branch may go

	Stage     int             `json:"stage,omitzero"` // index into the plan's stages; their count once all are passed
	Stages    []StageProgress `json:"stages"`         // one for each stage of the plan
	Round     int             `json:"round,omitzero"`
	Summary   string          `json:"summary,omitzero"`
	Changes   []FileChange    `json:"changes,omitzero"`
	LeftOut   []LeftOut       `json:"leftOut,omitzero"`
	Account   Account         `json:"account,omitzero"`
	Requests  []Request       `json:"requests,omitzero"`
	Objectors []string        `json:"objectors,omitzero"` // who has sent it back since it last came to review
	Threads   []ReviewThread  `json:"threads,omitzero"`   // those that wait for its agent's reply
	Repairs   int             `json:"repairs,omitzero"`   // attempts at red CI on its own pull request
	Amended   []Remark        `json:"amended,omitzero"`
	Told      []Remark        `json:"told,omitzero"` // by /tell
	Snapshots []Snapshot      `json:"snapshots,omitzero"`
	Forms     []*Form         `json:"forms,omitzero"` // open and closed, oldest first
	Proposals []Proposal      `json:"proposals,omitzero"`
	Previews  []Preview       `json:"previews,omitzero"`
	Refused   []string        `json:"refused,omitzero"` // hosts that it was not allowed to reach
	Cost      Cost            `json:"cost,omitzero"`
	Budget    Budget          `json:"budget,omitzero"` // the parts that people have set anew

	Job           *Job               `json:"job,omitzero"`
	Chores        []Chore            `json:"chores,omitzero"`  // to do to its branch before any further work
	Pending       []Order            `json:"pending,omitzero"` // commands that wait for its current step
	Notes         []Note             `json:"notes,omitzero"`   // what its agent has not been told yet
	Sessions      map[string]Session `json:"sessions,omitzero"`
	Asides        []Aside            `json:"asides,omitzero"`
	AgentFiles    string             `json:"agentFiles,omitzero"` // where its agent's ignored files are stored
	Stored        []string           `json:"stored,omitzero"`     // the sessions and files that its steps stored, until they are deleted
	Unfinished    []Commit           `json:"unfinished,omitzero"` // what its command committed without getting to its end
	Conflict      string             `json:"conflict,omitzero"`   // the branch of the conflict that its baseline waits for
	AwaitsPreview bool               `json:"awaitsPreview,omitzero"`
	GatePassedAt  time.Time          `json:"gatePassedAt,omitzero"`
	Revised       bool               `json:"revised,omitzero"`    // a person took over, so it waits whatever its setting
	Refreshing    bool               `json:"refreshing,omitzero"` // /update comes before anything else on its route
}

// Started reports whether the task has a branch.
func (t *Task) Started() bool { return t.Baseline != "" }

// Over reports whether nothing more will be done or decided on the task.
func (t *Task) Over() bool { return t.Decision != nil || t.State == NotRun }

// NeedsPerson reports whether the task waits for somebody.
func (t *Task) NeedsPerson() bool {
	return t.State == Review || t.State == Asking || t.halted() || t.asks()
}

// upForReview reports whether t is at a gate, or was stopped to be looked at.
func (t *Task) upForReview() bool {
	return t.State == Review || (t.State == Stopped || t.stopping()) && t.Started()
}

func (t *Task) active() bool { return t.Started() && !t.Over() }

func (t *Task) held() bool { return t.State == Held }

func (t *Task) halted() bool { return t.State == Paused || t.State == Stopped || t.State == Held }

func (t *Task) asks() bool { return len(t.OpenForms()) > 0 }

func (t *Task) heldFor(reason HoldReason) bool { return t.held() && t.Hold.Reason == reason }

// form returns the form with that id, or nil.
func (t *Task) form(id int) *Form {
	return find(t.Forms, func(f *Form) bool { return f.ID == id })
}

// OpenForms returns the forms that wait for an answer: at most one of the card and one live.
// The live one can be open while the task is still working.
func (t *Task) OpenForms() []*Form {
	return keep(t.Forms, func(f *Form) bool { return f.State == FormOpen })
}

// CurrentStage returns the stage that the task is in, or nil once it has passed them all.
func (t *Task) CurrentStage() *Stage {
	if t.Stage < len(t.Plan.Stages) {
		return &t.Plan.Stages[t.Stage]
	}
	return nil
}

// Preview returns the latest deployment of the task's head, or nil.
func (t *Task) Preview() *Preview {
	for _, p := range slices.Backward(t.Previews) {
		if p.Commit == t.Head.Commit {
			return &p
		}
	}
	return nil
}

// ZeroOutput reports whether an agent has been through the whole task and changed no file.
func (t *Task) ZeroOutput() bool {
	return t.CurrentStage() == nil && t.Plan.hasAgent() && len(t.Changes) == 0
}

// result is the commit that the task passes downstream, if any.
func (t *Task) result() Commit {
	if t.Decision == nil || t.Decision.Verdict != Accept {
		return ""
	}
	return t.Decision.Commit
}

// ChangeKind says what happened to a file.
type ChangeKind string

// The kinds of change to a file.
const (
	Added    ChangeKind = "added"
	Modified ChangeKind = "modified"
	Removed  ChangeKind = "removed"
	Renamed  ChangeKind = "renamed"
)

// FileChange is one file of a diff.
type FileChange struct {
	Path    string     `json:"path"`
	From    string     `json:"from,omitzero"` // the old path of a renamed file
	Kind    ChangeKind `json:"kind"`
	Added   int        `json:"added,omitzero"`
	Removed int        `json:"removed,omitzero"`
	Binary  bool       `json:"binary,omitzero"`
}

// RequestKind says how a task was sent back.
type RequestKind string

// The ways to send a task back.
const (
	ChangesRequested RequestKind = "changes"
	Reworked         RequestKind = "rework"
	SentBack         RequestKind = "goto"
	Instructed       RequestKind = "continue"
	Repaired         RequestKind = "ci"     // by no person, and with no text
	Unverified       RequestKind = "verify" // likewise
)

// Request is one piece of feedback, and the round that followed it.
type Request struct {
	Kind RequestKind `json:"kind"`
	By   string      `json:"by"`
	Text string      `json:"text,omitzero"` // word for word, with any inline comments
	URL  string      `json:"url,omitzero"`
	Fold bool        `json:"fold,omitzero"` // its round goes into the last commit
	From Commit      `json:"from,omitzero"` // From..To is what the round changed
	To   Commit      `json:"to,omitzero"`   // empty until it has ended
}

// Snapshot is work that was set aside. It is a branch, or a stored bundle if GitHub refused that.
type Snapshot struct {
	Branch string `json:"branch,omitzero"`
	Bundle string `json:"bundle,omitzero"`
	Commit Commit `json:"commit"`
}

// Kept is a commit that exists only as a bundle in Sluice's storage.
type Kept struct {
	Commit Commit `json:"commit"`
	Bundle string `json:"bundle"`
}

// Session is an agent's conversation, which a later round can go on with.
type Session struct {
	ID       string  `json:"id"`
	Blob     string  `json:"blob"`              // where its files are stored
	USD      float64 `json:"usd,omitzero"`      // what the agent last gave as its running total
	Proven   bool    `json:"proven,omitzero"`   // a turn has ended well in it, so the agent has saved it
	Replaces bool    `json:"replaces,omitzero"` // its last turn began it, in place of one that was lost
}
