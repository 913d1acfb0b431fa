package workflow

import (
	"fmt"
	"slices"
	"time"

	"sluice/lists"
)

// AgentReview is what a reviewing agent made of one commit. There is one only if the agent finished.
type AgentReview struct {
	Findings   []Finding   `json:"findings,omitzero"` // the serious ones first
	Judgements []Judgement `json:"judgements,omitzero"`
	Summary    string      `json:"summary"`
	LookFirst  string      `json:"lookFirst"` // where a person's time is best spent

	// The rules fill in the rest.
	ID     int       `json:"id,omitzero"` // of its job
	Commit Commit    `json:"commit,omitzero"`
	At     time.Time `json:"at,omitzero"`
	Agent  string    `json:"agent,omitzero"`
	Stage  string    `json:"stage,omitzero"`   // empty if a person asked for it
	By     string    `json:"askedBy,omitzero"` // that person
}

// Severity says what follows from a finding.
type Severity string

// The severities.
const (
	Serious Severity = "serious" // it goes back to the author
	Minor   Severity = "minor"   // a person decides
)

// Finding is one fault that a reviewing agent has found.
type Finding struct {
	Path     string   `json:"path,omitzero"` // empty for one about the whole change
	From     int      `json:"from,omitzero"` // From and To are zero for one about the whole file
	To       int      `json:"to,omitzero"`
	InDiff   bool     `json:"inDiff,omitzero"` // one hunk shows all its lines, so a comment can stand on them
	Severity Severity `json:"severity"`
	Text     string   `json:"text"`
}

// Location names the finding's file and lines as compilers do. It is empty if there is no file.
func (f Finding) Location() string {
	switch {
	case f.To == 0:
		return f.Path
	case f.From == f.To:
		return fmt.Sprintf("%s:%d", f.Path, f.To)
	}
	return fmt.Sprintf("%s:%d-%d", f.Path, f.From, f.To)
}

// Assessment is a reviewing agent's verdict on a criterion.
type Assessment string

// The assessments.
const (
	Fulfilled   Assessment = "met"
	Unfulfilled Assessment = "not met"
	Uncertain   Assessment = "cannot tell"
)

// Judgement is a reviewing agent's word on one criterion.
type Judgement struct {
	Criterion  int        `json:"criterion"` // counted from 1
	Assessment Assessment `json:"assessment"`
	Evidence   string     `json:"evidence"`

	Attachments []Attachment `json:"attachments,omitzero"`
}

// Judgement returns the review's word on a criterion, or the zero value.
func (r AgentReview) Judgement(criterion int) Judgement {
	if at := slices.IndexFunc(r.Judgements, func(j Judgement) bool { return j.Criterion == criterion }); at >= 0 {
		return r.Judgements[at]
	}
	return Judgement{}
}

// Doubts lists the criteria that the review does not hold to be met.
func (r AgentReview) Doubts() []Judgement {
	return lists.Keep(r.Judgements, func(j Judgement) bool { return j.Assessment != Fulfilled })
}

// Clean reports whether the review leaves nothing for a person to decide.
func (r AgentReview) Clean() bool { return len(r.Findings)+len(r.Doubts()) == 0 }

// Objects reports whether the review has something that the author must mend.
func (r AgentReview) Objects() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Severity == Serious }) ||
		slices.ContainsFunc(r.Judgements, func(j Judgement) bool { return j.Assessment == Unfulfilled })
}
