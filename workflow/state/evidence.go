package state

import (
	"slices"

	"sluice/workflow"
)

// Attached is the files that one agent has given for one criterion.
type Attached struct {
	Task      workflow.TaskID       `json:"task,omitzero"` // zero for a review of the delivery
	Criterion string                `json:"criterion"`
	Files     []workflow.Attachment `json:"files"`
	Reviewer  string                `json:"reviewer,omitzero"` // the agent; empty for the task's author
	Earlier   workflow.Commit       `json:"earlier,omitzero"`  // the commit that it reviewed, if that is no longer the head
}

// Attached lists the files of the run's claims and reviews.
func (r *Run) Attached() (all []Attached) {
	if r.Archived {
		return r.attached
	}
	for _, t := range r.Tasks {
		for _, c := range t.Criteria() {
			if len(c.Attachments) > 0 {
				all = append(all, Attached{Task: t.ID, Criterion: c.Text, Files: c.Attachments})
			}
		}
		all = append(all, r.attachedToReviews(t)...)
	}
	return append(all, r.attachedToReviews(nil)...)
}

func (r *Run) attachedToReviews(t *Task) (all []Attached) {
	reviews, head := r.ReviewsOf(t)
	for _, review := range slices.Backward(*reviews) {
		for n, criterion := range r.CriteriaOf(t) {
			a := Attached{Task: r.Subject(t).Task, Criterion: criterion, Files: review.Judgement(n + 1).Attachments, Reviewer: review.Agent}
			if review.Commit != head {
				a.Earlier = review.Commit
			}
			if len(a.Files) > 0 {
				all = append(all, a)
			}
		}
	}
	return all
}
