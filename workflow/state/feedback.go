package state

import (
	"time"

	"sluice/workflow"
)

// FeedbackKind says how a task was sent back.
type FeedbackKind string

// The ways to send a task back.
const (
	ChangesRequested FeedbackKind = "changes"
	Requested        FeedbackKind = "mention" // what a task on a person's pull request is for
	Reworked         FeedbackKind = "rework"
	SentBack         FeedbackKind = "goto"
	Instructed       FeedbackKind = "continue"
	Repaired         FeedbackKind = "ci"     // by no person, and with no text
	Unverified       FeedbackKind = "verify" // likewise
)

// FeedbackItem is one piece of feedback, and the round that followed it.
type FeedbackItem struct {
	Kind FeedbackKind    `json:"kind"`
	By   string          `json:"by"`
	Text string          `json:"text,omitzero"` // the command's message, word for word
	Node string          `json:"node,omitzero"`
	URL  string          `json:"url,omitzero"`
	Fold bool            `json:"fold,omitzero"` // its round goes into the last commit
	From workflow.Commit `json:"from,omitzero"` // From..To is what the round changed
	To   workflow.Commit `json:"to,omitzero"`   // empty until it has ended

	Conversation workflow.Conversation `json:"conversation,omitzero"` // what was new on the pull request
}

// Proposal is the arbiter's suggestion for a held task.
type Proposal struct {
	Text      string    `json:"text"`
	Epoch     int       `json:"epoch"` // of the hold that it answers
	At        time.Time `json:"at"`
	AppliedBy string    `json:"appliedBy,omitzero"`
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

	Attachments []workflow.Attachment
}

// Criteria judges the task's criteria. Only a claim with evidence meets one.
func (t *Task) Criteria() []Criterion {
	criteria := make([]Criterion, len(t.Plan.Criteria))
	for n, text := range t.Plan.Criteria {
		criteria[n] = Criterion{Text: text, Status: NotChecked}
	}
	for _, claim := range t.Output.Account.Claims {
		if claim.Criterion < 1 || claim.Criterion > len(criteria) {
			continue
		}
		c := &criteria[claim.Criterion-1]
		c.Evidence, c.Attachments = claim.Evidence, claim.Attachments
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

// Feedback is what people have said of a task. A rework keeps all of it.
type Feedback struct {
	Items     []FeedbackItem          `json:"requests,omitzero"`
	Objectors []string                `json:"objectors,omitzero"` // who has sent it back since it last came to review
	Threads   []workflow.ReviewThread `json:"threads,omitzero"`   // those that wait for its agent's reply
	Amended   []workflow.Remark       `json:"amended,omitzero"`   // by /amend
	Told      []workflow.Remark       `json:"told,omitzero"`      // by /tell
	Proposals []Proposal              `json:"proposals,omitzero"`
	Reading   int                     `json:"reading,omitzero"` // the last of the run's readings of the issue that its agent was given
}

// Proposal returns the arbiter's latest proposal for t's present hold, or nil.
func (t *Task) Proposal() *Proposal {
	if last := len(t.Feedback.Proposals) - 1; last >= 0 && t.Held() && t.Feedback.Proposals[last].Epoch == t.Epoch {
		return &t.Feedback.Proposals[last]
	}
	return nil
}
