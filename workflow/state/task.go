package state

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"sluice/lists"
	"sluice/textutil"
	"sluice/workflow"
	"sluice/workflow/plan"
)

// Task is the state of one task in a run. Once the run is archived, only what [ArchivedTask] has is left of it.
type Task struct {
	Plan   *plan.Task      `json:"-"`
	ID     workflow.TaskID `json:"id"`
	Status Status          `json:"status"`
	// Epoch counts the changes of status that people see. It tells one check, button or notice from the next.
	Epoch int `json:"epoch,omitzero"`

	Workspace Workspace  `json:"workspace"`
	Work      Work       `json:"work,omitzero"`
	Merged    Merged     `json:"merged,omitzero"`
	Route     Route      `json:"route"`
	Output    Output     `json:"output,omitzero"`
	Feedback  Feedback   `json:"feedback,omitzero"`
	Agent     Agent      `json:"agent,omitzero"`
	Owners    CodeOwners `json:"owners,omitzero"`
	Ahead     *Ahead     `json:"ahead,omitzero"`
	Mention   *Mention   `json:"mention,omitzero"` // every task on a person's pull request has one, and no other

	Forms   []*workflow.Form      `json:"forms,omitzero"`   // oldest first; none is open once the task is over
	Pending []workflow.Invocation `json:"pending,omitzero"` // commands that wait for its current step, in order
	Cost    workflow.Cost         `json:"cost,omitzero"`
	Dropped workflow.Cost         `json:"dropped,omitzero"` // the part of Cost that went into work ahead which was dropped
	Budget  workflow.Budget       `json:"budget,omitzero"`  // the parts that people have set anew

	job, aheadJob *Job
	cleared       bool // it and everything upstream of it is decided
}

// Work is a task's commits. All are empty until the task has started, and from then on
// Baseline..Head is its work. Work leaves the branch only by a [Rollback].
type Work struct {
	Baseline    workflow.Commit `json:"baseline,omitzero"`
	Head        workflow.Head   `json:"head,omitzero"`
	StartedOn   workflow.Commit `json:"startedOn,omitzero"`   // the tip that a follow-up found, and goes back to unless it is accepted
	Target      workflow.Commit `json:"target,omitzero"`      // the target branch's commit that it builds on, or is merging in
	Placeholder workflow.Commit `json:"placeholder,omitzero"` // the empty commit that the next result replaces
	LastRound   workflow.Commit `json:"lastRound,omitzero"`   // the last commit that Sluice made of its work

	CIWait *workflow.CIWait `json:"ciWait,omitzero"` // it counts only while its commit is the head

	Unpushed   *workflow.BundledCommit `json:"unpushed,omitzero"`   // work that GitHub refused; it stays until a step or a snapshot has it
	Unfinished []workflow.Commit       `json:"unfinished,omitzero"` // what its command committed without getting to its end
	Snapshots  []workflow.Snapshot     `json:"snapshots,omitzero"`

	Rollbacks []Rollback `json:"rollbacks,omitzero"` // they come before any further work
	UpdateDue bool       `json:"updateDue,omitzero"` // /update comes before anything else on its route
	Obsolete  bool       `json:"setAside,omitzero"`  // the task is over and its work is saved, so its branch may go
}

// Rollback is a demand to put a task's branch back to its baseline, after a snapshot.
type Rollback struct {
	Discard workflow.Commit `json:"discard,omitzero"` // a head that its author saw and wants no snapshot of
}

// Merged says where an accepted result has arrived. It stays zero for a task on the integration branch.
type Merged struct {
	IntoIntegration bool `json:"intoIntegration,omitzero"`
	IntoBase        bool `json:"intoBase,omitzero"` // which makes GitHub show its pull request as merged
}

// Route is how far a task has come through its stages.
type Route struct {
	At           int             `json:"at,omitzero"` // an index into Stages, or their count once all are passed
	Stages       []StageProgress `json:"stages"`      // one for each stage of the plan
	Round        int             `json:"round,omitzero"`
	GatePassedAt time.Time       `json:"gatePassedAt,omitzero"` // an older accept was for that gate, and decides nothing more
	TakenOver    bool            `json:"takenOver,omitzero"`    // by a person, so it waits for review whatever its setting
}

// Output is what a reviewer is told of a task's work.
type Output struct {
	Summary      string                `json:"summary,omitzero"`
	Changes      []workflow.FileChange `json:"changes,omitzero"`
	LeftOut      []workflow.LeftOut    `json:"leftOut,omitzero"`
	Account      workflow.Account      `json:"account,omitzero"`
	Reviews      AgentReviews          `json:"reviews,omitzero"`
	Previews     []workflow.Preview    `json:"previews,omitzero"`
	RefusedHosts []string              `json:"refusedHosts,omitzero"` // those that it was not allowed to reach
	Unfetched    []workflow.Fetch      `json:"unfetched,omitzero"`    // what its agents could not be given
}

// Agent is what a task's agents have from one turn to the next.
type Agent struct {
	Instructions []workflow.Instruction      `json:"instructions,omitzero"` // each stays until a job reports that it was delivered
	Sessions     map[string]workflow.Session `json:"sessions,omitzero"`
	Files        string                      `json:"files,omitzero"` // the blob of its ignored files
	Blobs        []string                    `json:"blobs,omitzero"` // all that its steps have stored, until it is deleted
}

// ListBlobs records what a step has stored, whether or not the task comes to use it, so that it gets deleted.
func (a *Agent) ListBlobs(blobs ...string) {
	a.Blobs = lists.Union(a.Blobs, lists.Without(blobs, "")...)
}

// Carried reports whether t was skipped, because an earlier run has its accepted result.
func (t *Task) Carried() bool { return t.Decision() != nil && t.Decision().CarriedFrom != "" }

// Started reports whether the task has a branch.
func (t *Task) Started() bool { return t.Work.Baseline != "" }

// Over reports whether nothing more will be done or decided on the task.
func (t *Task) Over() bool { return t.Decision() != nil || t.State() == NotRun }

// NeedsPerson reports whether the task waits for somebody.
func (t *Task) NeedsPerson() bool {
	return t.State() == Review || t.State() == Asking || t.AwaitsContinue() || t.Asks()
}

// UpForReview reports whether t is at a gate, or was stopped to be looked at.
func (t *Task) UpForReview() bool {
	return t.State() == Review || (t.State() == Stopped || t.Stopping()) && t.Started()
}

// Active reports whether the task has started and is not over.
func (t *Task) Active() bool { return t.Started() && !t.Over() }

func (t *Task) Held() bool { return t.State() == Held }

// AwaitsContinue reports whether t is paused, stopped or on hold.
func (t *Task) AwaitsContinue() bool {
	return t.State() == Paused || t.State() == Stopped || t.State() == Held
}

// Asks reports whether one of the task's forms waits for an answer.
func (t *Task) Asks() bool { return len(t.OpenForms()) > 0 }

func (t *Task) HeldFor(reason workflow.HoldReason) bool { return t.Held() && t.Hold().Reason == reason }

// OpenForms returns the forms that wait for an answer: at most one that ended a turn, and one live.
// The live one can be open while the task is still working.
func (t *Task) OpenForms() []*workflow.Form {
	return lists.Keep(t.Forms, func(f *workflow.Form) bool { return f.State == workflow.FormOpen })
}

// CurrentStage returns the stage that the task is in, or nil once it has passed them all.
func (t *Task) CurrentStage() *plan.Stage {
	if t.Route.At < len(t.Plan.Stages) {
		return &t.Plan.Stages[t.Route.At]
	}
	return nil
}

// InAgentStage reports whether an agent works in the task's current stage.
func (t *Task) InAgentStage() bool { return t.CurrentStage() != nil && t.CurrentStage().HasAgent() }

// Preview returns the latest deployment of the task's head, or nil.
func (t *Task) Preview() *workflow.Preview {
	for _, p := range slices.Backward(t.Output.Previews) {
		if p.Commit == t.Work.Head.Commit {
			return &p
		}
	}
	return nil
}

// ZeroOutput reports whether an agent has been through the whole task and changed no file.
func (t *Task) ZeroOutput() bool {
	return t.CurrentStage() == nil && t.Plan.HasAgent() && len(t.Output.Changes) == 0
}

// AcceptedCommit is the commit that the task passes downstream, if any.
func (t *Task) AcceptedCommit() workflow.Commit {
	if t.State() != Accepted {
		return ""
	}
	return t.Decision().Commit
}

// Undecided is the opposite of [Task.Over].
func (t *Task) Undecided() bool { return !t.Over() }

// Busy reports whether t is at work, as people see it.
func (t *Task) Busy() bool { return t.State() == Working || t.State() == Queued && t.Started() }

// Continuable reports whether /continue has something to lift.
func (t *Task) Continuable() bool { return t.AwaitsContinue() || t.Halting() }

// Unfinished reports whether t may still change its branch.
func (t *Task) Unfinished() bool { return !t.Over() || t.UsesBranch() }

// UsesBranch reports whether a job is at work on t's branch, or a rollback of it is due.
func (t *Task) UsesBranch() bool { return t.Job() != nil || len(t.Work.Rollbacks) > 0 }

// PassesOn reports whether the tasks downstream of t have its work in their checkouts.
func (t *Task) PassesOn() bool { return t.AcceptedCommit() != "" || t.Carried() }

// FollowsUp reports whether t is a follow-up.
func (t *Task) FollowsUp() bool { return t.Plan.FollowUp != "" }

// Updates reports whether t is a follow-up that merges the target branch in.
func (t *Task) Updates() bool { return t.Plan.FollowUp == plan.ForUpdate }

// Form returns the form with that id, or nil.
func (t *Task) Form(id int) *workflow.Form {
	return lists.Find(t.Forms, func(f *workflow.Form) bool { return f.ID == id })
}

// AwaitsJob reports whether a job can still change what a decision on t would cover.
func (t *Task) AwaitsJob() bool { return t.Job() != nil && !t.Over() }

// Named lists tasks for a sentence: "task 2", "tasks 2, 3 and 4".
func Named(tasks []*Task) string {
	const most = 20
	words := lists.Map(lists.First(tasks, most), func(t *Task) string { return strconv.Itoa(int(t.ID)) })
	if len(tasks) > most {
		words = append(words, fmt.Sprintf("%d more", len(tasks)-most))
	}
	if len(tasks) == 1 {
		return "task " + words[0]
	}
	return "tasks " + textutil.Listed(words, "and")
}

// Named names the task for a sentence: "task 2".
func (t *Task) Named() string { return Named([]*Task{t}) }
