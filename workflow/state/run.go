package state

import (
	"time"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/plan"
	"sluice/workflow/ruleset"
)

// Run is one submission of a workflow, from its position in the queue to its delivery.
type Run struct {
	Record
	Plan       *plan.Plan      `json:"-"`
	Background plan.Background `json:"-"`
	Tasks      []*Task         `json:"-"` // in the plan's order
	Archived   bool            `json:"-"` // only an [ArchivedRun] is left of it, and no rule changes its tasks

	Rules    ruleset.Rules  `json:"rules,omitzero"` // as they were last read
	Readings Readings       `json:"readings,omitzero"`
	Image    workflow.Image `json:"image,omitzero"` // pinned before its first task starts

	Position workflow.Position    `json:"position,omitzero"`
	GateAt   time.Time            `json:"gateAt,omitzero"` // since when the workflow waits for its own review; zero if it does not
	Halt     Halt                 `json:"halt,omitzero"`
	Pending  *workflow.Invocation `json:"pending,omitzero"` // a decision that waits for working tasks

	Budget           workflow.Budget   `json:"budget,omitzero"`       // the parts that people have set anew
	AllowedHosts     []string          `json:"allowedHosts,omitzero"` // by /allow
	Conflicts        []*Conflict       `json:"conflicts,omitzero"`
	Red              []*RedCommit      `json:"red,omitzero"`
	MissedObjections []workflow.Origin `json:"missedObjections,omitzero"` // the next accept is told of them

	jobs  *Jobs
	index map[workflow.TaskID]*Task
	next  map[workflow.TaskID][]*Task // the tasks that depend directly on each

	attached []Attached // only once it is archived
}

// Record is the part of a run that is kept for good.
type Record struct {
	Name        string      `json:"name"` // "12", then "12-2"
	Submission  Submission  `json:"submission"`
	Workspace   Workspace   `json:"workspace"`
	Integration Integration `json:"integration,omitzero"`
	Target      Target      `json:"target,omitzero"`
	Delivery    Delivery    `json:"delivery,omitzero"`
	CI          CI          `json:"ci,omitzero"`
	Cleanup     Cleanup     `json:"cleanup,omitzero"`

	Hold     *workflow.Hold     `json:"hold,omitzero"`
	Decision *workflow.Decision `json:"decision,omitzero"`
	EndedAt  time.Time          `json:"endedAt,omitzero"` // only a run that has its decision ends
	// Epoch counts the times that the workflow itself came to need a person. It tells one check,
	// button or notice from the next.
	Epoch  int `json:"epoch,omitzero"`
	LastID int `json:"lastID,omitzero"` // of jobs, instructions and forms
}

// Submission says who started a run.
type Submission struct {
	By       string    `json:"by"`
	At       time.Time `json:"at"`
	Resumes  string    `json:"resumes,omitzero"`  // the run that it goes on from
	Inherits []string  `json:"inherits,omitzero"` // who submitted that one's undelivered work
}

// Integration is the commits of the integration branch. All are empty until the run has begun.
type Integration struct {
	Start       workflow.Commit `json:"start,omitzero"`
	From        workflow.Commit `json:"from,omitzero"` // a resumed run's work, or a start that was rewritten; tasks build on this
	Head        workflow.Head   `json:"head,omitzero"`
	Placeholder workflow.Commit `json:"placeholder,omitzero"` // the empty commit with which the branch was made, to start no CI
	Delivers    bool            `json:"delivers,omitzero"`    // Head's files differ from Start's
	Discard     bool            `json:"discard,omitzero"`     // the branch is not to be kept
}

// Target is how a run stands to the branch that it delivers to. A result is ready only while
// Probed is its head and there is no Problem.
type Target struct {
	Commit  workflow.Commit     `json:"commit,omitzero"`  // the last one that the run took in
	Replays bool                `json:"replays,omitzero"` // Commit only copies a rewritten branch, so the work has yet to move there
	Problem workflow.HoldReason `json:"problem,omitzero"` // what keeps the work from going there
	Moved   bool                `json:"moved,omitzero"`   // a person has changed either branch since the last probe began
	Probed  workflow.Commit     `json:"probed,omitzero"`  // the finished result that has been tried against it
}

// Delivery is what a run knows of its delivery, beside the pull request in its [Workspace].
type Delivery struct {
	WantsPull bool             `json:"wantsPull,omitzero"` // the pull request should exist by now
	Reopened  bool             `json:"reopened,omitzero"`  // a person has opened it again since the run ended
	Retired   []int            `json:"retired,omitzero"`   // the run's pull requests that made way for new ones
	Approval  Approval         `json:"approval,omitzero"`
	Owners    CodeOwners       `json:"owners,omitzero"`
	Reviews   AgentReviews     `json:"reviews,omitzero"`   // of the whole result, by /review
	Verified  workflow.Commit  `json:"verified,omitzero"`  // the last commit on which the workflow's `verify` passed
	Linear    workflow.Commit  `json:"linear,omitzero"`    // the last head that had its history for the delivery
	Kept      workflow.Commit  `json:"kept,omitzero"`      // the last head that was ready, to which Sluice only appends
	Misworded bool             `json:"misworded,omitzero"` // the target's rules refuse a message in Linear, so only a squash can merge it
	CIWait    *workflow.CIWait `json:"ciWait,omitzero"`    // it counts only while its commit is the head
}

// Approval is how the delivery stands to its target's review rule. The App is the delivery's author,
// so GitHub would let the submitter meet that rule alone. Dismissing their approval takes a moment,
// so the check also waits for somebody else's.
type Approval struct {
	Pull      workflow.Pull   `json:"pull,omitzero"` // with Commit, what the reviews were last asked for
	Commit    workflow.Commit `json:"commit,omitzero"`
	Unread    bool            `json:"unread,omitzero"` // no answer has come for those yet
	Required  bool            `json:"required,omitzero"`
	Given     bool            `json:"given,omitzero"`     // by a writer other than the submitters
	Announced bool            `json:"announced,omitzero"` // that it was merged without
}

// Missing reports whether a review is required, and nobody but the submitter has approved.
func (a Approval) Missing() bool { return a.Required && !a.Given }

// Cleanup is the removal of what an ended run no longer needs.
type Cleanup struct {
	Branches []job.ObsoleteBranch `json:"branches,omitzero"` // kept afterwards, since a late push can bring one back
	Done     bool                 `json:"done,omitzero"`
}

func (r *Run) addTask(p *plan.Task) *Task {
	t := &Task{Plan: p, ID: p.ID, Status: StatusBlocked, Workspace: r.workspaceFor(p), Route: Route{Stages: FreshStages(p)}}
	r.Tasks = append(r.Tasks, t)
	return t
}

// AppendTask adds a follow-up to the plan and the run, with the next free id.
func (r *Run) AppendTask(p plan.Task) *Task {
	for _, t := range r.Tasks {
		p.ID = max(p.ID, t.ID+1)
	}
	r.Plan.Tasks = append(r.Plan.Tasks, p)
	t := r.addTask(&p)
	r.link()
	return t
}

func (r *Run) link() {
	r.index, r.next = make(map[workflow.TaskID]*Task, len(r.Tasks)), map[workflow.TaskID][]*Task{}
	for n, t := range r.Tasks {
		t.Plan, r.index[t.ID] = &r.Plan.Tasks[n], t
		if t.Ahead != nil {
			t.Ahead.Draft.Plan = t.Plan
		}
		for _, id := range t.Plan.Dependencies {
			r.next[id] = append(r.next[id], t)
		}
	}
	r.MarkCleared()
}

// Task returns the task with that id, or nil.
func (r *Run) Task(id workflow.TaskID) *Task { return r.index[id] }

// Undecided returns the tasks that are not over.
func (r *Run) Undecided() []*Task { return lists.Keep(r.Tasks, (*Task).Undecided) }

// AtGate reports whether the workflow waits for its own review.
func (r *Run) AtGate() bool { return !r.GateAt.IsZero() }

// SetHold holds the workflow itself or, with nil, lifts its hold. People see that, so it starts a new epoch.
func (r *Run) SetHold(hold *workflow.Hold) { r.Hold, r.Epoch = hold, r.Epoch+1 }

// SetHalt halts the workflow or, with none, lets it go on. That starts a new epoch too.
func (r *Run) SetHalt(halt Halt) { r.Halt, r.Epoch = halt, r.Epoch+1 }

// Ended reports whether the run is over, so that another can be submitted.
func (r *Run) Ended() bool { return !r.EndedAt.IsZero() }

// Single reports whether this is a one-task workflow, whose task and workflow are decided as one.
// That ends with its first follow-up.
func (r *Run) Single() bool { return len(r.Tasks) == 1 && r.OnIntegration() }

// Subject names t, or the workflow if t is nil.
func (r *Run) Subject(t *Task) workflow.Subject {
	if t == nil {
		return workflow.Subject{Run: r.Name}
	}
	return workflow.Subject{Run: r.Name, Task: t.ID}
}

// Cost adds up what the run has used.
func (r *Run) Cost() (sum workflow.Cost) {
	for _, t := range r.Tasks {
		sum = sum.Plus(t.Cost)
	}
	return sum
}

// MayDecide reports whether the person is an approver of this run.
func (r *Run) MayDecide(o workflow.Origin) bool {
	approvers := r.Plan.Policy.Approvers
	return o.Writer && (len(approvers) == 0 || workflow.HasLogin(approvers, o.By) || o.Team != "" && workflow.HasLogin(approvers, o.Team))
}

// Likeliest returns the tasks that are under way or, failing those, the ones that are left.
func (r *Run) Likeliest() []*Task {
	for _, test := range []func(*Task) bool{(*Task).Active, (*Task).Undecided} {
		if tasks := lists.Keep(r.Tasks, test); len(tasks) > 0 {
			return tasks
		}
	}
	return r.Tasks
}
