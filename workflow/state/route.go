package state

import (
	"slices"
	"strings"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/plan"
)

// StageResult is how a stage last ended. The zero value is a stage that has yet to end.
type StageResult string

// The results of a stage.
const (
	StagePassed StageResult = "passed"
	StageFailed StageResult = "failed"
)

// StageProgress is what happened in one stage of a route.
type StageProgress struct {
	Result   StageResult     `json:"result,omitzero"`
	Commit   workflow.Commit `json:"commit,omitzero"`  // the head when it ended
	Output   string          `json:"output,omitzero"`  // a command's output, an agent's summary or a gate's note
	By       string          `json:"by,omitzero"`      // who passed a gate
	Runs     int             `json:"runs,omitzero"`    // of a command, since its attempts were last renewed
	Briefed  bool            `json:"briefed,omitzero"` // the agent's session has this stage's prompt
	Files    string          `json:"files,omitzero"`   // where a command's ignored output is stored, for the next command
	Loop     Loop            `json:"loop,omitzero"`
	Failures []string        `json:"failures,omitzero"` // the output of its last failed runs, for the arbiter
}

// Loop is the state of a lead and worker loop.
type Loop struct {
	Rounds     int    `json:"rounds,omitzero"`
	MaxRounds  int    `json:"maxRounds,omitzero"`
	Idle       int    `json:"idle,omitzero"`       // rounds in a row that changed nothing
	Changed    bool   `json:"changed,omitzero"`    // the round under way has changed a file, in any of its turns
	Assignment string `json:"assignment,omitzero"` // set while the loop's worker works next
	Report     string `json:"report,omitzero"`     // the worker's, until the lead has read it
}

// FreshStages returns the progress of a route that has not begun.
func FreshStages(p *plan.Task) []StageProgress {
	return lists.Map(p.Stages, func(s plan.Stage) StageProgress { return StageProgress{Loop: Loop{MaxRounds: s.MaxRounds}} })
}

// StageIndex finds a stage by its name in any letter case, or returns -1.
func (t *Task) StageIndex(name string) int {
	return slices.IndexFunc(t.Plan.Stages, func(stage plan.Stage) bool { return strings.EqualFold(stage.Name, name) })
}

// LastAgentStage finds the nearest stage with an agent before the current one, or returns -1.
func (t *Task) LastAgentStage() int {
	for n := t.Route.At - 1; n >= 0; n-- {
		if t.Plan.Stages[n].HasAgent() {
			return n
		}
	}
	return -1
}

// FeedbackStage is where a person's words go. From the end of the route that is the first
// agent, so that every check runs again, or an earlier stage that a takeover has skipped.
func (t *Task) FeedbackStage() int {
	switch stage := t.CurrentStage(); {
	case stage == nil:
		first := max(0, slices.IndexFunc(t.Plan.Stages, plan.Stage.HasAgent))
		skipped := slices.IndexFunc(t.Route.Stages[:first], func(p StageProgress) bool { return p.Result != StagePassed })
		if skipped >= 0 && len(t.Agent.Sessions) == 0 { // only a fresh session hears of feedback that went to another stage
			return skipped
		}
		return first
	case stage.HasAgent():
		return t.Route.At
	case stage.ReturnTo != "":
		return t.StageIndex(stage.ReturnTo)
	case t.LastAgentStage() >= 0:
		return t.LastAgentStage()
	case !stage.Works():
		return 0
	}
	return t.Route.At
}

// ReturnTo goes back to a stage. What passed from there on, and what the agent claimed, was
// about work that is going to change.
func (t *Task) ReturnTo(stage int) {
	if stage != t.Route.At {
		t.Work.Unfinished = nil // the earlier stage takes the work up as it is
	}
	t.Route.At, t.Output.Account.Claims = stage, nil
	for n := stage; n < len(t.Route.Stages); n++ {
		progress := &t.Route.Stages[n]
		if progress.Result == StagePassed {
			progress.Result, progress.By = "", ""
		}
		progress.Loop.Assignment, progress.Loop.Idle = "", 0
	}
}

// RenewAttempts gives each of the task's commands all its attempts again.
func (t *Task) RenewAttempts() {
	for n := range t.Route.Stages {
		t.Route.Stages[n].Runs = 0
	}
}

// Pass marks the current stage as passed and goes to the next.
func (t *Task) Pass(output string) {
	progress := &t.Route.Stages[t.Route.At]
	progress.Result, progress.Commit, progress.Output = StagePassed, t.Work.Head.Commit, output
	t.Route.At++
}

// CurrentLoop returns the loop that t is in or would go back to, or nil.
func (t *Task) CurrentLoop() *Loop {
	if stage := t.FeedbackStage(); t.Plan.Stages[stage].Kind == plan.LoopStage {
		return &t.Route.Stages[stage].Loop
	}
	return nil
}

// Role says which agent works next in t's current stage; none for a command.
func (t *Task) Role() workflow.Role {
	switch stage := t.CurrentStage(); {
	case stage.Kind == plan.PromptStage:
		return workflow.Doer
	case stage.Reviews():
		return workflow.Reviewer
	case stage.Kind != plan.LoopStage:
		return ""
	case t.Route.Stages[t.Route.At].Loop.Assignment != "":
		return workflow.LoopWorker
	}
	return workflow.Lead
}

// SessionKey names the conversation of a role in a stage. Prompt stages with the same agent
// share one, so a later stage knows what an earlier one did.
func (t *Task) SessionKey(stage int, role workflow.Role) string {
	if role == workflow.Doer {
		return string(role) + ":" + t.Plan.Stages[stage].Agent.Name
	}
	return string(role) + ":" + t.Plan.Stages[stage].Name
}

// FilesFor names the stored files, beyond its commit, that t's coming step starts with. An agent
// gets back its own ignored files, and a command those of the command right before it.
func (t *Task) FilesFor(role workflow.Role) string {
	switch {
	case role == workflow.Lead || role == workflow.Reviewer:
		return ""
	case role != "":
		return t.Agent.Files
	case t.Route.At > 0:
		return t.Route.Stages[t.Route.At-1].Files
	}
	return ""
}

// CommandFollows reports whether t's route has a command right after its current stage.
func (t *Task) CommandFollows() bool {
	return t.Route.At+1 < len(t.Route.Stages) && t.Plan.Stages[t.Route.At+1].Kind == plan.RunStage
}

// Folds reports whether the coming round was asked to go into the last commit.
func (t *Task) Folds() bool {
	return slices.ContainsFunc(t.Feedback.Items, func(item FeedbackItem) bool { return item.Fold && item.To == "" })
}

// PushesFirst reports whether t's next step takes up work that GitHub refused. That work has the
// old history, so after a move to a rewritten target it would bring back what was dropped.
func (t *Task) PushesFirst() bool {
	stage := t.CurrentStage()
	return t.Work.Unpushed != nil && stage != nil && stage.Kind != plan.GateStage
}

// MoreRounds is by how much Sluice suggests raising a loop's limit.
const MoreRounds = 10
