// Package plan describes a workflow as it was submitted: its tasks, their stages, and the repository's policy at
// the time. How far a run of it has come is in package state.
package plan

import (
	"slices"

	"sluice/workflow"
)

// Plan is a valid workflow with every default filled in. Once submitted, it only gains follow-ups.
type Plan struct {
	Name           string            `json:"name"`
	BaseRef        string            `json:"baseRef"`
	Shared         bool              `json:"shared,omitzero"` // executionMode: shared-workspace
	MaxConcurrency int               `json:"maxConcurrency"`
	Gated          bool              `json:"gated,omitzero"`    // dagAutoAccepted: none
	Queue          string            `json:"queue,omitzero"`    // "" starts at once; "@login" is that person's own queue
	Resolver       Agent             `json:"resolver,omitzero"` // zero: the task's own agent
	Tasks          []Task            `json:"tasks"`
	Verify         string            `json:"verify,omitzero"` // must pass on the merged result; the tasks' routes have it already
	Policy         Policy            `json:"policy,omitzero"`
	Budget         workflow.Budget   `json:"budget,omitzero"`
	Inputs         map[string]string `json:"inputs,omitzero"` // a template's, by the names of their variables
}

// WithoutTexts returns a copy of the plan without its prompts and commands.
func (p Plan) WithoutTexts() *Plan {
	p.Policy.Setup, p.Tasks = "", slices.Clone(p.Tasks)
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

// Fault is one thing wrong with a workflow or with the settings it relies on.
type Fault struct {
	File    string `json:"file,omitzero"` // empty: the submitted text itself
	Line    int    `json:"line,omitzero"` // counted in the whole issue body or file; zero if it has none
	Message string `json:"message"`       // plain text, with names in `backticks`
}

// Background is what every agent of a run is told besides its own prompt.
type Background struct {
	Title    string            `json:"title,omitzero"`
	Prose    string            `json:"prose,omitzero"` // the body without the workflow
	Comments []workflow.Remark `json:"comments,omitzero"`
}

// Draft is a valid workflow that the planner wrote.
type Draft struct {
	Number int    `json:"number"`
	YAML   string `json:"yaml"`
}
