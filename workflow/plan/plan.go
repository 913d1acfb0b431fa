// Package plan describes a workflow as it was submitted: its tasks, their stages, and the repository's policy at
// the time. How far a run of it has come is in package state.
package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"sluice/workflow"
)

// Plan is a valid workflow with every default filled in. Once submitted, it only gains follow-ups.
type Plan struct {
	Name           string            `json:"name"`
	BaseRef        string            `json:"baseRef"`
	Shared         bool              `json:"shared,omitzero"` // executionMode: shared-workspace
	MaxConcurrency int               `json:"maxConcurrency"`
	WorkAhead      bool              `json:"workAhead,omitzero"`
	Gated          bool              `json:"gated,omitzero"`    // dagAutoAccepted: none
	Queue          string            `json:"queue,omitzero"`    // "" starts at once; "@login" is that person's own queue
	Resolver       Agent             `json:"resolver,omitzero"` // zero: the task's own agent
	Tasks          []Task            `json:"tasks"`
	Verify         string            `json:"verify,omitzero"`      // must pass on the merged result; the tasks' routes have it already
	Review         Stage             `json:"review,omitzero"`      // for follow-ups; the tasks' routes have it already
	Mention        *Task             `json:"mention,omitzero"`     // what a mention's task is like, if the run began with a review
	Reviewers      []string          `json:"reviewers,omitzero"`   // logins, teams and [CodeOwners]
	RemindAfter    time.Duration     `json:"remindAfter,omitzero"` // zero: never
	Policy         Policy            `json:"policy,omitzero"`
	Budget         workflow.Budget   `json:"budget,omitzero"`
	Inputs         map[string]string `json:"inputs,omitzero"` // a template's, by the names of their variables
}

const (
	// CodeOwners stands among reviewers for the owners of the changed files.
	CodeOwners = "codeowners"
	// Devcontainer stands for the image that the repository's devcontainer.json names.
	Devcontainer = "devcontainer"
	// MostReviewers is how many GitHub lets a pull request ask.
	MostReviewers = 15
)

// WithoutTexts returns a copy of the plan without its prompts and commands.
func (p Plan) WithoutTexts() *Plan {
	p.Policy.Setup, p.Review.Text, p.Mention, p.Tasks = "", "", nil, slices.Clone(p.Tasks)
	for n := range p.Tasks {
		stages := slices.Clone(p.Tasks[n].Stages)
		for n := range stages {
			stages[n].Text = ""
		}
		p.Tasks[n].Stages = stages
	}
	return &p
}

// Policy is what the repository's settings said when the workflow was submitted.
type Policy struct {
	Image       string     `json:"image,omitzero"` // a reference, or [Devcontainer]
	Setup       string     `json:"setup,omitzero"`
	SetupInputs []string   `json:"setupInputs,omitzero"`
	AllowHosts  []string   `json:"allowHosts,omitzero"`
	Approvers   []string   `json:"approvers,omitzero"` // logins and teams; empty: every writer
	SelfReview  SelfReview `json:"selfReview,omitzero"`
	AutoArbiter bool       `json:"autoArbiter,omitzero"`
	FixCI       int        `json:"fixCI,omitzero"` // how often red CI goes back to an agent
	// IgnoreChecks start no agent when they fail. They still keep a delivery from being ready to merge.
	IgnoreChecks CheckPatterns `json:"ignoreChecks,omitzero"`
	SignOff      bool          `json:"signOff,omitzero"`
	// AlwaysCI lets CI run on work that no person has seen, whatever CI can reach.
	AlwaysCI bool `json:"alwaysCI,omitzero"`

	Env      map[string]string `json:"env,omitzero"`
	Services []Service         `json:"services,omitzero"`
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

// Fault is one thing wrong with a workflow or with the settings it relies on.
type Fault struct {
	File    string `json:"file,omitzero"` // empty: the submitted text itself
	Line    int    `json:"line,omitzero"` // counted in the whole issue body or file; zero if it has none
	Message string `json:"message"`       // plain text, with names in `backticks`
}

// Background is what every agent of a run is told besides its own prompt.
type Background struct {
	Title    string                `json:"title,omitzero"`
	Prose    string                `json:"prose,omitzero"`    // the body without the workflow
	Comments workflow.Conversation `json:"comments,omitzero"` // as they were last read
}

// Draft is a valid workflow that the planner wrote.
type Draft struct {
	Number int    `json:"number"`
	YAML   string `json:"yaml"`
}

// Task describes one task. Every task is a route: a prompt, a command or a loop is a
// route of one stage, and verify adds another.
type Task struct {
	ID             workflow.TaskID   `json:"id"`
	Title          string            `json:"title"`
	Dependencies   []workflow.TaskID `json:"dependencies,omitzero"`
	Stages         []Stage           `json:"stages"`
	Gated          bool              `json:"gated,omitzero"`     // autoAccepted: none
	Agent          Agent             `json:"agent"`              // also set for a command, which may meet a conflict
	AsksFirst      bool              `json:"asksFirst,omitzero"` // mode: ask
	Branch         string            `json:"branch,omitzero"`    // branchName
	Criteria       []string          `json:"criteria,omitzero"`
	Reviewers      []string          `json:"reviewers,omitzero"` // in place of the workflow's
	RequirePreview bool              `json:"requirePreview,omitzero"`
	Timeout        time.Duration     `json:"timeout"`
	FollowUp       FollowUp          `json:"followUp,omitzero"`
	Budget         workflow.Budget   `json:"budget,omitzero"`
}

// HasAgent reports whether an agent works in any of the task's stages.
func (t *Task) HasAgent() bool { return slices.ContainsFunc(t.Stages, Stage.HasAgent) }

// HasLoop reports whether any stage of the task is a loop.
func (t *Task) HasLoop() bool {
	return slices.ContainsFunc(t.Stages, func(s Stage) bool { return s.Kind == LoopStage })
}

// Verify returns the task's `verify` command, if it has one.
func (t *Task) Verify() string {
	if at := slices.IndexFunc(t.Stages, func(s Stage) bool { return s.Verifies }); at >= 0 {
		return t.Stages[at].Text
	}
	return ""
}

// FollowUp says why a task was added to a run. Such a task
// works on the integration branch, and has it to itself. It changes no earlier decision.
type FollowUp string

// The reasons for a follow-up. A task of the workflow itself has none.
const (
	ForFeedback FollowUp = "feedback" // a change request or a rework
	ForCI       FollowUp = "ci"
	ForVerify   FollowUp = "verify"
	ForUpdate   FollowUp = "update" // it merges the target branch in, and has no agent of its own
)

const maxSlug = 40

var (
	accents    = regexp.MustCompile(`\p{Mn}`)
	separators = regexp.MustCompile(`[^a-z0-9]+`)
)

// Stem is tID-slug, the part of a branch's name that says which task it is for.
func (t *Task) Stem() string {
	plain := strings.ToLower(accents.ReplaceAllString(norm.NFKD.String(t.Title), ""))
	slug := strings.Trim(separators.ReplaceAllString(plain, "-"), "-")
	slug = strings.TrimRight(slug[:min(len(slug), maxSlug)], "-")
	if slug == "" {
		slug = "task"
	}
	return fmt.Sprintf("t%d-%s", t.ID, slug)
}

// StageKind says who acts in a stage.
type StageKind string

// The kinds of stage.
const (
	PromptStage StageKind = "prompt"
	RunStage    StageKind = "run"
	GateStage   StageKind = "gate"
	LoopStage   StageKind = "loop"
	ReviewStage StageKind = "review"
	MergeStage  StageKind = "merge" // an update's only stage
)

// Stage is one part of a task's route.
type Stage struct {
	Name      string    `json:"name"`
	Kind      StageKind `json:"kind"`
	Text      string    `json:"text,omitzero"`     // the prompt, the shell command, or what a review looks for
	Agent     Agent     `json:"agent,omitzero"`    // who does a prompt or a review; a loop's worker
	ReturnTo  string    `json:"returnTo,omitzero"` // an earlier stage's name, as that stage spells it
	Attempts  int       `json:"attempts,omitzero"` // runs in all, for a command or a review with ReturnTo
	Verifies  bool      `json:"verifies,omitzero"` // the command is a `verify`
	Guards    []string  `json:"guards,omitzero"`   // more commands of a follow-up's `verify`; see job.Work
	Lead      Agent     `json:"lead,omitzero"`
	MaxRounds int       `json:"maxRounds,omitzero"`
}

// HasAgent reports whether an agent works in the stage. One that only reviews does not count.
func (s Stage) HasAgent() bool { return s.Kind == PromptStage || s.Kind == LoopStage }

// AgentFor returns the agent that has that role in the stage.
func (s Stage) AgentFor(role workflow.Role) Agent {
	if role == workflow.Lead {
		return s.Lead
	}
	return s.Agent
}

// DefaultAttempts is how often a command runs in all, if its failures go back to an agent.
const DefaultAttempts = 3

// WithVerify adds a `verify` to a route. It follows all the work, and since it may change files,
// it goes before the reviews and gates that end the route.
func WithVerify(route []Stage, command string, guards []string) []Stage {
	return afterWork(route, Stage{Name: "verify", Kind: RunStage, Text: command, Verifies: true, Guards: guards}, DefaultAttempts)
}
