package workflow

import (
	"fmt"
	"slices"
	"strings"

	"sluice/textutil"
)

// The App is the delivery's author, so GitHub would let the submitter meet a branch's review rule
// alone. Dismissing their approval takes a moment, so the check also waits for somebody else's.

// Approval is how the delivery stands to its target's review rule.
type Approval struct {
	Pull      Pull   `json:"pull,omitzero"` // with Commit, what the reviews were last asked for
	Commit    Commit `json:"commit,omitzero"`
	Job       JobID  `json:"job,omitzero"`
	Unread    bool   `json:"unread,omitzero"` // no answer has come for those yet
	Required  bool   `json:"required,omitzero"`
	Given     bool   `json:"given,omitzero"`     // by a writer other than the submitters
	Announced bool   `json:"announced,omitzero"` // that it was merged without
}

// Missing reports whether a review is required, and nobody but the submitter has approved.
func (a Approval) Missing() bool { return a.Required && !a.Given }

// DeliveryReviewed is a review of the delivery being submitted or dismissed.
type DeliveryReviewed struct {
	Run      string
	Pull     int
	Review   int64
	Approver string // empty unless it approves
}

// ReadReviews finds out whether Base requires a review, and whether somebody other than Submitter
// and those in Inherits has approved.
type ReadReviews struct {
	Ticket
	Pull      int      `json:"pull"`
	Base      string   `json:"base"`
	Submitter string   `json:"submitter"`
	Inherits  []string `json:"inherits,omitzero"`
}

// ReviewsRead is the outcome of [ReadReviews].
type ReviewsRead struct {
	Ticket
	Required bool  `json:"required,omitzero"`
	Given    bool  `json:"given,omitzero"`
	Hold     *Hold `json:"hold,omitzero"` // nothing could be found out
}

func (ReadReviews) effect() {}

// Submitters lists everybody whose own work the run would deliver.
func (r *Run) Submitters() []string { return union(slices.Clone(r.Inherits), r.Submitter) }

func (r *Run) submittedBy(login string) bool { return hasLogin(r.Submitters(), login) }

func hasLogin(logins []string, login string) bool {
	return slices.ContainsFunc(logins, func(other string) bool { return strings.EqualFold(other, login) })
}

// Counts reports whether that person's approval is somebody else's.
func (e ReadReviews) Counts(login string) bool {
	return !strings.EqualFold(login, e.Submitter) && !hasLogin(e.Inherits, login)
}

func (r *Run) trustsSubmitter() bool { return r.Plan.Policy.SelfReview == SelfAlways }

// ApprovalUnknown reports whether Sluice has yet to learn if the delivery lacks an approval.
func (r *Run) ApprovalUnknown() bool {
	return r.Approval.Unread && r.Approval.Job != 0 || r.LacksDelivery() && !r.trustsSubmitter()
}

// startReviews has the reviews read for each result that is ready, and after a merge that may have lacked one.
func (s *step) startReviews() {
	r, a := s.run, &s.run.Approval
	due := r.Pull.State == PullMerged || r.deliveryOpen() && r.Hold == nil && r.Ready()
	if !due || r.trustsSubmitter() || a.Pull == r.Pull && a.Commit == r.Head.Commit {
		return
	}
	known := a.Pull.Number == r.Pull.Number && a.Commit == r.Head.Commit && a.Job == 0
	if a.Pull, a.Commit = r.Pull, r.Head.Commit; !known || a.Missing() {
		a.Unread = true
		s.readReviews()
	}
}

// readReviews takes the place of a reading that is under way, which may be too early.
func (s *step) readReviews() {
	r, ticket := s.run, s.ticket(nil)
	r.Approval.Job = ticket.Job
	s.emit(ReadReviews{ticket, r.Approval.Pull.Number, r.Target, r.Submitter, r.Inherits})
}

// apply also serves an archived run, since the news of a review can come after that of the merge.
func (e DeliveryReviewed) apply(s *step) {
	if s.run = s.issue.Run(e.Run); s.run == nil || s.run.trustsSubmitter() {
		return
	}
	r := s.run
	if r.submittedBy(e.Approver) {
		s.emit(Dismiss{Pull: e.Pull, Review: e.Review, Base: r.Target})
	}
	if r.Approval.Pull.Number == e.Pull {
		s.readReviews()
	}
}

func (e ReviewsRead) apply(s *step) {
	if s.run = s.issue.Run(e.Subject.Run); s.run == nil || s.run.Approval.Job != e.Job {
		return
	}
	r, a := s.run, &s.run.Approval
	a.Job = 0
	if e.Hold != nil {
		if !r.Ended() && r.Pull.State == PullOpen {
			a.Commit = "" // ask again once the hold is lifted
			s.holdRun(e.Hold)
		}
		return
	}
	a.Unread, a.Required, a.Given = false, e.Required, e.Given
	if a.Missing() && a.Pull.State == PullMerged && !a.Announced {
		a.Announced = true
		s.emit(Reply{Thread: a.Pull.Number, To: r.Submitter, Text: fmt.Sprintf("This pull request was merged without the review that `%s` "+
			"requires: nobody other than %s, who submitted the workflow, had approved it. Have somebody else review the merged work.",
			r.Target, textutil.Listed(r.Submitters(), "and"))})
	}
}
