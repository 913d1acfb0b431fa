package job

import (
	"time"

	"sluice/workflow"
	"sluice/workflow/plan"
)

// Environment is how a workspace is set up for a command or an agent.
type Environment struct {
	Start       workflow.Commit   `json:"start"`           // the only commit on which Setup may reach public addresses
	Target      string            `json:"target,omitzero"` // the branch that the run delivers to
	Base        workflow.Commit   `json:"base,omitzero"`   // where Target stood when the run last took it in, if it ever did
	Pulls       []int             `json:"pulls,omitzero"`  // the pull requests on which people speak to its agent
	Image       workflow.Image    `json:"image,omitzero"`
	Submitter   string            `json:"submitter,omitzero"`
	Setup       string            `json:"setup,omitzero"`
	SetupInputs []string          `json:"setupInputs,omitzero"` // patterns, beside the known manifests and lock files
	AllowHosts  []string          `json:"allowHosts,omitzero"`
	Timeout     time.Duration     `json:"timeout"`
	Inputs      map[string]string `json:"inputs,omitzero"`    // variables for its commands
	Variables   map[string]string `json:"variables,omitzero"` // for its agents and setup too
	Services    []plan.Service    `json:"services,omitzero"`
}

// NewEnvironment has the part that a repository's settings decide.
func NewEnvironment(policy plan.Policy) Environment {
	return Environment{
		Setup: policy.Setup, SetupInputs: policy.SetupInputs, AllowHosts: policy.AllowHosts, Variables: policy.Env, Services: policy.Services,
	}
}

// Turn is one run of an agent.
type Turn struct {
	Role         workflow.Role    `json:"role"`
	Agent        plan.Agent       `json:"agent"`
	AsksFirst    bool             `json:"asksFirst,omitzero"`
	Session      workflow.Session `json:"session,omitzero"` // zero: a fresh one
	Prompt       Prompt           `json:"prompt"`
	FullPrompt   Prompt           `json:"fullPrompt,omitzero"`   // the prompt for a fresh session, should Session be lost
	Instructions []int            `json:"instructions,omitzero"` // those that the prompt holds
	Criteria     int              `json:"criteria,omitzero"`
	Threads      []int64          `json:"threads,omitzero"`   // the review threads in which it may reply
	Answered     []*workflow.Form `json:"answered,omitzero"`  // live forms that were answered after the agent was released
	Allowance    workflow.Budget  `json:"allowance,omitzero"` // what is left for this turn
	Since        workflow.Commit  `json:"since,omitzero"`     // where the change begins that a reviewer reads
	Reviewed     workflow.Commit  `json:"-"`                  // where it ends; the job fills it in
	Message      Message          `json:"-"`                  // of the commit that its work goes into; the job fills it in
}

// Work runs one step of a task, an agent's turn or else a command, and pushes what it made.
type Work struct {
	Ticket
	Environment Environment `json:"environment"`
	Stage       string      `json:"stage"`
	Turn        *Turn       `json:"turn,omitzero"`
	Command     string      `json:"command,omitzero"`
	Feedback    string      `json:"feedback,omitzero"`
	// Verifies says that the command is a check: only its changes to tracked files are committed,
	// and it must then pass without changing more.
	Verifies bool `json:"verifies,omitzero"`
	// Guards are further checks. Each must pass on the result, unless it fails on Baseline too.
	Guards []string `json:"guards,omitzero"`
	// Undo lists the commits of the command's unfinished runs, oldest first. It starts without their changes.
	Undo       []workflow.Commit `json:"undo,omitzero"`
	Files      string            `json:"files,omitzero"`      // stored files that it starts with, beside its commit
	KeepsFiles bool              `json:"keepsFiles,omitzero"` // a later step gets the files that this one leaves

	Branch       string                  `json:"branch"`
	Head         workflow.Commit         `json:"head"` // as last seen; used only if the branch has been deleted
	Baseline     workflow.Commit         `json:"baseline"`
	Shared       bool                    `json:"shared,omitzero"`
	Inherits     bool                    `json:"inherits,omitzero"` // Baseline may have people's commits on this very pull request
	Replace      workflow.Commit         `json:"replace,omitzero"`  // if this is still the head, the new commit replaces it
	Unpushed     *workflow.BundledCommit `json:"unpushed,omitzero"`
	AlwaysCommit bool                    `json:"alwaysCommit,omitzero"` // also if no file changed, provided that it ends well
	Message      Message                 `json:"message"`
	CI           CIGuard                 `json:"ci,omitzero"`
	Resolver     Turn                    `json:"resolver"` // for a clash with what a person pushes meanwhile
	Snapshot     string                  `json:"snapshot"` // the branch for its work if that clash stays
}

// Worked is the outcome of [Work].
type Worked struct {
	Result
	Interrupted bool `json:"interrupted,omitzero"` // by a person, or by the server shutting down
	Stale       bool `json:"stale,omitzero"`       // it was done ahead on other files, or is no longer stored, so nothing was adopted
	CutShort    bool `json:"cutShort,omitzero"`    // its command did not come to an end of its own

	From      workflow.Commit         `json:"from,omitzero"`      // the head that it started on
	Head      workflow.Commit         `json:"head,omitzero"`      // the head that it left
	Committed bool                    `json:"committed,omitzero"` // Head is this round's commit
	Changed   bool                    `json:"changed,omitzero"`   // it changed a file
	Changes   []workflow.FileChange   `json:"changes,omitzero"`   // from the baseline; in a shared workspace, this round's
	Delivers  bool                    `json:"delivers,omitzero"`  // Head differs from the run's start
	CIWait    *workflow.CIWait        `json:"ciWait,omitzero"`
	Unpushed  *workflow.BundledCommit `json:"unpushed,omitzero"`
	Snapshot  *workflow.Snapshot      `json:"snapshot,omitzero"` // work that clashed with a person's push
	Captured  bool                    `json:"captured,omitzero"` // its workspace was read, which gave LeftOut and Files
	LeftOut   []workflow.LeftOut      `json:"leftOut,omitzero"`
	Files     string                  `json:"files,omitzero"` // where the files are stored that it left for a later step

	Output       string           `json:"output,omitzero"` // a command's output or an agent's summary
	RefusedHosts []string         `json:"refusedHosts,omitzero"`
	Fetches      []workflow.Fetch `json:"fetches,omitzero"`

	Reached    bool             `json:"reached,omitzero"` // the prompt got to the agent
	Told       []int            `json:"told,omitzero"`    // the instructions that did
	Session    workflow.Session `json:"session,omitzero"`
	Afresh     bool             `json:"afresh,omitzero"` // its session was lost, and the agent got the full prompt in a fresh one
	Account    workflow.Account `json:"account,omitzero"`
	Form       *workflow.Form   `json:"form,omitzero"`
	Released   bool             `json:"released,omitzero"` // nobody answered its live form in time
	Assignment string           `json:"assignment,omitzero"`
	Done       bool             `json:"done,omitzero"` // the lead is satisfied

	Review *workflow.AgentReview `json:"review,omitzero"` // nil unless a reviewer has finished
}

// Blobs lists what the step has stored, with an empty name for what it has not.
func (e Worked) Blobs() []string { return []string{e.Session.Blob, e.Files} }

// Consult runs an agent on a copy of a task, and keeps nothing but its reply or its review.
type Consult struct {
	Ticket
	Environment Environment     `json:"environment"`
	Turn        Turn            `json:"turn"`
	Branch      string          `json:"branch"`
	Commit      workflow.Commit `json:"commit"`
}

// Consulted is the outcome of [Consult].
type Consulted struct {
	Result
	Text    string           `json:"text,omitzero"`
	Afresh  bool             `json:"afresh,omitzero"` // as in [Worked]
	Fetches []workflow.Fetch `json:"fetches,omitzero"`

	Review *workflow.AgentReview `json:"review,omitzero"`
}

// WritePlan has a read-only agent write a workflow, and mend it until it is valid.
type WritePlan struct {
	Ticket
	Environment Environment `json:"environment"`
	Turn        Turn        `json:"turn"`
	BaseRef     string      `json:"baseRef"`
	Settings    []byte      `json:"settings,omitzero"` // the repository's, which the workflow is checked with
}

// PlanWritten is the outcome of [WritePlan].
type PlanWritten struct {
	Result
	YAML    string     `json:"yaml,omitzero"`
	Plan    *plan.Plan `json:"plan,omitzero"`
	Summary string     `json:"summary,omitzero"`
}
