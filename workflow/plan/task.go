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
	MergeStage  StageKind = "merge" // an update's only stage
)

// Stage is one part of a task's route.
type Stage struct {
	Name      string    `json:"name"`
	Kind      StageKind `json:"kind"`
	Text      string    `json:"text,omitzero"`     // the prompt, or the shell command
	Agent     Agent     `json:"agent,omitzero"`    // who does a prompt; a loop's worker
	ReturnTo  string    `json:"returnTo,omitzero"` // an earlier stage's name, as that stage spells it
	Attempts  int       `json:"attempts,omitzero"` // runs in all, for a command with ReturnTo
	Verifies  bool      `json:"verifies,omitzero"` // the command is a `verify`
	Guards    []string  `json:"guards,omitzero"`   // more commands of a follow-up's `verify`; see job.Work
	Lead      Agent     `json:"lead,omitzero"`
	MaxRounds int       `json:"maxRounds,omitzero"`
}

// HasAgent reports whether an agent works in the stage.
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
