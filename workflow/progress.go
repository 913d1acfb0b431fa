package workflow

import "time"

// StageResult is how a stage last ended. The zero value is a stage that has yet to end.
type StageResult string

// The results of a stage.
const (
	StagePassed StageResult = "passed"
	StageFailed StageResult = "failed"
)

// StageProgress is what happened in one stage of a route.
type StageProgress struct {
	Result   StageResult `json:"result,omitzero"`
	Commit   Commit      `json:"commit,omitzero"`  // the head when it ended
	Output   string      `json:"output,omitzero"`  // a command's output, an agent's summary or a gate's note
	By       string      `json:"by,omitzero"`      // who passed a gate
	Runs     int         `json:"runs,omitzero"`    // of a command, since its attempts were last renewed
	Briefed  bool        `json:"briefed,omitzero"` // the agent's session has this stage's prompt
	Files    string      `json:"files,omitzero"`   // where a command's ignored output is stored, for the next command
	Loop     Loop        `json:"loop,omitzero"`
	Failures []string    `json:"failures,omitzero"` // the output of its last failed runs, for the arbiter
}

// Loop is the state of a lead and worker loop.
type Loop struct {
	Rounds     int    `json:"rounds,omitzero"`
	MaxRounds  int    `json:"maxRounds,omitzero"`
	Idle       int    `json:"idle,omitzero"`       // rounds in a row that changed nothing
	Changed    bool   `json:"changed,omitzero"`    // the round under way has changed a file, in any of its turns
	Assignment string `json:"assignment,omitzero"` // set while it is the worker's turn
	Report     string `json:"report,omitzero"`     // the worker's, until the lead has read it
}

// Account is what the agent says of its own work. Sluice has checked none of it.
type Account struct {
	Claims        []Claim  `json:"claims,omitzero"`
	Remaining     []string `json:"remaining,omitzero"`
	Blockers      []string `json:"blockers,omitzero"`
	ReviewRequest string   `json:"reviewRequest,omitzero"` // why it wants a person to look; empty if it does not
}

// Claim is an agent's word on one criterion.
type Claim struct {
	Criterion int    `json:"criterion"` // counted from 1
	Met       bool   `json:"met"`
	Evidence  string `json:"evidence"`
}

// CriterionStatus says what is known of a criterion.
type CriterionStatus string

// What can be known of a criterion.
const (
	Met        CriterionStatus = "met"
	NotMet     CriterionStatus = "not met"
	NotChecked CriterionStatus = "not checked"
)

// Criterion is one of a task's criteria with the agent's claim about it.
type Criterion struct {
	Text     string
	Status   CriterionStatus
	Evidence string
}

// Criteria judges the task's criteria. Only a claim with evidence meets one.
func (t *Task) Criteria() []Criterion {
	criteria := make([]Criterion, len(t.Plan.Criteria))
	for n, text := range t.Plan.Criteria {
		criteria[n] = Criterion{Text: text, Status: NotChecked}
	}
	for _, claim := range t.Account.Claims {
		if claim.Criterion < 1 || claim.Criterion > len(criteria) {
			continue
		}
		c := &criteria[claim.Criterion-1]
		c.Evidence = claim.Evidence
		switch {
		case !claim.Met:
			c.Status = NotMet
		case claim.Evidence != "":
			c.Status = Met
		default:
			c.Status = NotChecked
		}
	}
	return criteria
}

// Proposal is the arbiter's suggestion for a held task.
type Proposal struct {
	Text      string    `json:"text"`
	Epoch     int       `json:"epoch"` // of the hold that it answers
	At        time.Time `json:"at"`
	AppliedBy string    `json:"appliedBy,omitzero"`
}

// PreviewState is how far a deployment has got.
type PreviewState string

// The states of a preview.
const (
	PreviewPending PreviewState = "pending"
	PreviewReady   PreviewState = "ready"
	PreviewFailed  PreviewState = "failed"
)

// Preview is a deployment of one commit.
type Preview struct {
	Commit      Commit       `json:"commit"`
	State       PreviewState `json:"state"`
	Environment string       `json:"environment,omitzero"`
	URL         string       `json:"url,omitzero"`
	ID          int64        `json:"id,omitzero"` // of the status: a later one has a higher id
}
