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

func (p *Task) HasAgent() bool { return slices.ContainsFunc(p.Stages, Stage.HasAgent) }

// HasLoop reports whether any stage of the task is a loop.
func (p *Task) HasLoop() bool {
	return slices.ContainsFunc(p.Stages, func(s Stage) bool { return s.Kind == LoopStage })
}

// Verify returns the task's `verify` command, if it has one.
func (p *Task) Verify() string {
	if at := slices.IndexFunc(p.Stages, func(s Stage) bool { return s.Verifies }); at >= 0 {
		return p.Stages[at].Text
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
func (p *Task) Stem() string {
	plain := strings.ToLower(accents.ReplaceAllString(norm.NFKD.String(p.Title), ""))
	slug := strings.Trim(separators.ReplaceAllString(plain, "-"), "-")
	slug = strings.TrimRight(slug[:min(len(slug), maxSlug)], "-")
	if slug == "" {
		slug = "task"
	}
	return fmt.Sprintf("t%d-%s", p.ID, slug)
}
