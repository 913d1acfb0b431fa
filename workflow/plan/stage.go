package plan

import (
	"fmt"
	"slices"
	"strings"

	"sluice/workflow"
)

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

func (stage *Stage) AgentFor(role workflow.Role) Agent {
	if role == workflow.Lead {
		return stage.Lead
	}
	return stage.Agent
}

// DefaultAttempts is how often a command runs in all, if its failures go back to an agent.
const DefaultAttempts = 3

// WithVerify adds a `verify` to a route. It follows all the work, and since it may change files,
// it goes before the gates that end the route.
func WithVerify(route []Stage, command string, guards []string) []Stage {
	verify, at := Stage{Name: "verify", Kind: RunStage, Text: command, Verifies: true, Guards: guards}, 0
	for n, stage := range route {
		if stage.Kind != GateStage {
			at = n + 1
		}
		if stage.HasAgent() {
			verify.ReturnTo, verify.Attempts = stage.Name, DefaultAttempts
		}
	}
	for n := 2; slices.ContainsFunc(route, func(s Stage) bool { return strings.EqualFold(s.Name, verify.Name) }); n++ {
		verify.Name = fmt.Sprint("verify-", n)
	}
	return slices.Insert(slices.Clone(route), at, verify)
}
