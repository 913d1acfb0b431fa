package workflow

import (
	"slices"
	"time"
)

// TaskID names a task within its workflow. Zero stands for the workflow itself.
type TaskID int

// Plan is a valid workflow with every default filled in. Once submitted, it only gains follow-ups.
type Plan struct {
	Name           string            `json:"name"`
	BaseRef        string            `json:"baseRef"`
	Shared         bool              `json:"shared,omitzero"` // executionMode: shared-workspace
	MaxConcurrency int               `json:"maxConcurrency"`
	Gated          bool              `json:"gated,omitzero"`    // dagAutoAccepted: none
	Queue          string            `json:"queue,omitzero"`    // "" starts at once; "@login" is that person's own line
	Resolver       Agent             `json:"resolver,omitzero"` // zero: the task's own agent
	Tasks          []TaskPlan        `json:"tasks"`
	Verify         string            `json:"verify,omitzero"` // must pass on the merged result; the tasks' routes have it already
	Policy         Policy            `json:"policy,omitzero"`
	Budget         Budget            `json:"budget,omitzero"`
	Inputs         map[string]string `json:"inputs,omitzero"` // a template's, by the names of their variables
}

// Policy is what the repository's settings said when the workflow was submitted.
type Policy struct {
	Setup       string     `json:"setup,omitzero"`
	SetupInputs []string   `json:"setupInputs,omitzero"`
	AllowHosts  []string   `json:"allowHosts,omitzero"`
	Approvers   []string   `json:"approvers,omitzero"` // empty: every writer
	SelfReview  SelfReview `json:"selfReview,omitzero"`
	AutoArbiter bool       `json:"autoArbiter,omitzero"`
	FixCI       int        `json:"fixCI,omitzero"` // how often red CI goes back to an agent
}

// SelfReview says how far a submitter may review their own workflow. The App is the author of the
// pull requests, so GitHub's own rule against approving one's own does not see them.
type SelfReview string

// The values of selfReview.
const (
	SelfAtGates SelfReview = "" // their approval of the delivery does not count towards a required review
	SelfAlways  SelfReview = "always"
	SelfNever   SelfReview = "never" // nor may they accept
)

// Agent chooses a coding agent. An empty model or effort is the agent's own default.
type Agent struct {
	Name   string `json:"name"`
	Model  string `json:"model,omitzero"`
	Effort string `json:"effort,omitzero"`
}

// TaskPlan describes one task. Every task is a route: a prompt, a command or a loop is a
// route of one stage, and verify adds another.
type TaskPlan struct {
	ID             TaskID        `json:"id"`
	Title          string        `json:"title"`
	Dependencies   []TaskID      `json:"dependencies,omitzero"`
	Stages         []Stage       `json:"stages"`
	Gated          bool          `json:"gated,omitzero"`     // autoAccepted: none
	Agent          Agent         `json:"agent"`              // also set for a command, which may meet a conflict
	AsksFirst      bool          `json:"asksFirst,omitzero"` // mode: ask
	Branch         string        `json:"branch,omitzero"`    // branchName
	Criteria       []string      `json:"criteria,omitzero"`
	RequirePreview bool          `json:"requirePreview,omitzero"`
	Timeout        time.Duration `json:"timeout"`
	FollowUp       FollowUp      `json:"followUp,omitzero"`
	Budget         Budget        `json:"budget,omitzero"`
}

// StageKind says who acts in a stage.
type StageKind string

// The kinds of stage.
const (
	PromptStage StageKind = "prompt"
	RunStage    StageKind = "run"
	GateStage   StageKind = "gate"
	LoopStage   StageKind = "loop"
	MergeStage  StageKind = "merge" // an update's only stage
)

// Stage is one step of a task's route.
type Stage struct {
	Name      string    `json:"name"`
	Kind      StageKind `json:"kind"`
	Text      string    `json:"text,omitzero"`     // the prompt, or the shell command
	Agent     Agent     `json:"agent,omitzero"`    // who does a prompt; a loop's worker
	ReturnTo  string    `json:"returnTo,omitzero"` // an earlier stage's name, as that stage spells it
	Attempts  int       `json:"attempts,omitzero"` // runs in all, for a command with ReturnTo
	Verifies  bool      `json:"verifies,omitzero"` // the command is a `verify`
	Guards    []string  `json:"guards,omitzero"`   // more commands of a follow-up's `verify`; see [Work.Guards]
	Lead      Agent     `json:"lead,omitzero"`
	MaxRounds int       `json:"maxRounds,omitzero"`
}

// HasAgent reports whether an agent works in the stage.
func (s Stage) HasAgent() bool { return s.Kind == PromptStage || s.Kind == LoopStage }

func (p *TaskPlan) hasAgent() bool { return slices.ContainsFunc(p.Stages, Stage.HasAgent) }

// HasLoop reports whether any stage of the task is a loop.
func (p *TaskPlan) HasLoop() bool {
	return slices.ContainsFunc(p.Stages, func(s Stage) bool { return s.Kind == LoopStage })
}

// Fault is one thing wrong with a workflow or with the settings it relies on.
type Fault struct {
	File    string `json:"file,omitzero"` // empty: the submitted text itself
	Line    int    `json:"line,omitzero"` // counted in the whole issue body or file; zero if it has none
	Message string `json:"message"`       // plain text, with names in `backticks`
}

// Background is what every agent of a run is told besides its own prompt.
type Background struct {
	Title    string   `json:"title,omitzero"`
	Prose    string   `json:"prose,omitzero"` // the body without the workflow
	Comments []Remark `json:"comments,omitzero"`
}

// Remark is something a writer said.
type Remark struct {
	By   string `json:"by"`
	Text string `json:"text"`
}
