package state

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/plan"
)

// Ahead is a blocked task's work on results that have yet to be accepted. A draft of the task goes along the route
// by the ordinary rules, and its steps are kept. Once the task itself starts, it adopts each in place of doing it.
type Ahead struct {
	Basis   Basis       `json:"basis"`
	Draft   *Task       `json:"draft"`
	Bundles []string    `json:"bundles,omitzero"` // they hold the draft's commits or, until it has started, those upstream
	Steps   []AheadStep `json:"steps,omitzero"`   // those that the task has yet to adopt
	Stop    AheadStop   `json:"stop,omitzero"`
}

// Basis is what work ahead takes for granted.
type Basis struct {
	Results  map[workflow.TaskID]workflow.Commit `json:"results"`
	Target   workflow.Commit                     `json:"target,omitzero"`
	Said     int                                 `json:"said,omitzero"`     // how many things people have said to the task
	Comments string                              `json:"comments,omitzero"` // a digest of those on the issue, if an agent reads them
}

// Equal reports whether work on one basis is work on the other.
func (b Basis) Equal(other Basis) bool {
	return maps.Equal(b.Results, other.Results) && b.Target == other.Target && b.Said == other.Said && b.Comments == other.Comments
}

// AheadStep is one step of a draft.
type AheadStep struct {
	Position
	Done job.WorkedAhead `json:"done"`
}

// Position says which step a task has next.
type Position struct {
	Stage        int                    `json:"stage,omitzero"`
	Role         workflow.Role          `json:"role,omitzero"`
	Instructions []workflow.Instruction `json:"instructions,omitzero"`
}

// Position returns t's, which must have a stage left.
func (t *Task) Position() Position {
	return Position{t.Route.At, t.Role(), slices.Clone(t.Agent.Instructions)}
}

// Equal reports whether the two steps are the same. Their instructions may be numbered differently.
func (p Position) Equal(other Position) bool {
	return p.Stage == other.Stage && p.Role == other.Role &&
		slices.EqualFunc(p.Instructions, other.Instructions, func(a, b workflow.Instruction) bool { return a.Text == b.Text })
}

// AheadStop says why a draft goes no further, although its own status would let it.
type AheadStop string

// The reasons to stop.
const (
	StopConflict AheadStop = "conflict" // the results upstream clash
	StopOutside  AheadStop = "outside"  // a step needs something outside the sandbox
	StopFailure  AheadStop = "failure"  // a step failed in a way that a later try may not
	StopBudget   AheadStop = "budget"
)

// Cost adds up what the steps have used.
func (a *Ahead) Cost() (sum workflow.Cost) {
	for _, step := range a.Steps {
		sum = sum.Plus(step.Done.Cost)
	}
	return sum
}

// AheadJob returns the job that works ahead for t, or nil. Its draft may have been dropped.
func (t *Task) AheadJob() *Job { return t.aheadJob }

// HasLog reports whether anything has run for t, be it ahead of a gate.
func (t *Task) HasLog() bool {
	return t.Started() || t.Ahead != nil && t.Ahead.Draft.Started() || t.Dropped != workflow.Cost{}
}

// WorksAhead reports whether any task has work ahead.
func (r *Run) WorksAhead() bool {
	return slices.ContainsFunc(r.Tasks, func(t *Task) bool { return t.Ahead != nil })
}

// Result returns the commit that t has passed downstream, or would if people accepted what there is. It is empty if
// there is work left to do.
func (t *Task) Result() workflow.Commit {
	switch {
	case t.Over():
		return t.AcceptedCommit()
	case t.Ahead != nil:
		return t.Ahead.Draft.Result()
	case t.Route.TakenOver || t.Work.UpdateDue || t.Asks() || len(t.Work.Rollbacks)+len(t.Agent.Instructions) > 0,
		slices.ContainsFunc(t.Plan.Stages[t.Route.At:], func(s plan.Stage) bool { return s.Kind != plan.GateStage }):
		return ""
	}
	return t.Work.Head.Commit
}

// BasisFor returns what t would start on, and false if a task upstream has no result yet. comments is [Run.CommentsDigest].
func (r *Run) BasisFor(t *Task, comments string) (Basis, bool) {
	basis := Basis{
		Results: map[workflow.TaskID]workflow.Commit{}, Target: r.Target.Commit,
		Said: len(t.Feedback.Amended) + len(t.Feedback.Items) + len(t.Feedback.Told),
	}
	if t.Plan.HasAgent() {
		basis.Comments = comments
	}
	for todo := slices.Clone(t.Plan.Dependencies); len(todo) > 0; todo = todo[1:] {
		u := r.Task(todo[0])
		if _, seen := basis.Results[u.ID]; seen {
			continue
		}
		switch basis.Results[u.ID] = u.Result(); {
		case u.Result() != "":
		case u.Decision() == nil:
			return basis, false
		default: // it passes nothing on, and is looked through
			todo = append(todo, u.Plan.Dependencies...)
		}
	}
	return basis, true
}

// CommentsDigest stands for the issue's comments that ask something of agents. An outsider's are not among them, so
// they can't make anybody's work be dropped.
func (r *Run) CommentsDigest() string {
	hash := sha256.New()
	for _, remark := range lists.Keep(r.Background.Comments, workflow.Remark.Asks) {
		fmt.Fprintf(hash, "%q", remark.Key())
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

// RenameResult has the work that builds on one of t's commits know it by the id of its replacement.
func (r *Run) RenameResult(t *Task, old, replacement workflow.Commit) {
	for _, u := range r.Tasks {
		if u.Ahead != nil && old != "" && u.Ahead.Basis.Results[t.ID] == old {
			u.Ahead.Basis.Results[t.ID] = replacement
		}
	}
}

// NewDraft returns t as it would start.
func (t *Task) NewDraft() *Task {
	return &Task{
		Plan: t.Plan, ID: t.ID, Status: StatusQueued, Workspace: t.Workspace, Route: Route{Stages: FreshStages(t.Plan)},
		Feedback: Feedback{Amended: slices.Clone(t.Feedback.Amended), Items: slices.Clone(t.Feedback.Items)},
		Agent:    Agent{Instructions: slices.Clone(t.Agent.Instructions)},
	}
}

// Supposing returns an issue with only r, as that would be if everything upstream of t were accepted. It has t's draft in
// t's place, and nothing else that a rule could change for r.
func (i *Issue) Supposing(r *Run, t *Task) *Issue {
	issue, run := *i, *r
	issue.Runs, issue.Jobs = []*Run{&run}, nil
	run.Pending, run.Tasks = nil, lists.Map(r.Tasks, func(u *Task) *Task { return new(*u) })
	run.Tasks[slices.Index(r.Tasks, t)] = t.Ahead.Draft
	issue.Link()
	for _, u := range lists.Keep(r.Above(t), (*Task).Undecided) {
		supposed := run.Task(u.ID)
		if u.Ahead != nil {
			*supposed = *u.Ahead.Draft
		}
		supposed.Status = StatusDecided(workflow.Decision{Verdict: workflow.Accept, Commit: u.Result()})
	}
	return &issue
}

// SpentAhead is what t has used ahead of a gate, and not adopted.
func (t *Task) SpentAhead() workflow.Cost {
	spent := t.Dropped
	if t.Ahead != nil {
		spent = spent.Plus(t.Ahead.Cost())
	}
	if t.aheadJob != nil {
		spent = spent.Plus(t.aheadJob.Spent)
	}
	return spent
}

// SpentAhead adds that up for the run.
func (r *Run) SpentAhead() (sum workflow.Cost) {
	for _, t := range r.Tasks {
		sum = sum.Plus(t.SpentAhead())
	}
	return sum
}

// AheadAllowance is what an agent of t may still spend ahead of a gate.
func (r *Run) AheadAllowance(t *Task) workflow.Budget {
	allowance := workflow.Half(t.Balance().Left(), t.SpentAhead())
	if left := r.Balance().Left(); left != (workflow.Budget{}) {
		allowance = workflow.Tighter(allowance, workflow.Half(left, r.SpentAhead()))
	}
	return allowance
}
