package workflow

import (
	"fmt"
	"slices"
)

// A run that has ended stays so. But a person can reopen its delivery and merge it, and then it has delivered.

// endedDelivery enters the run, if it has ended and the subject is its delivery. It may be archived.
func (s *step) endedDelivery(subject Subject) bool {
	s.run = s.issue.Run(subject.Run)
	return s.run != nil && s.run.Ended() && subject.Task == 0
}

// deliveryReopened leaves the pull request closed in the state, so that Sluice does not close it again or wait for it.
func (s *step) deliveryReopened(number int) {
	r := s.run
	if r.Reopened || r.Pull.State == PullMerged {
		return
	}
	r.Reopened = true
	s.emit(Reply{Thread: number, Text: fmt.Sprintf("Run %s is over, and reopening its pull request starts nothing. "+
		"Merging it delivers the work as it is, which Sluice no longer checks. The status is in #%d.", r.Name, s.issue.Number)})
}

// lateEnd records the end of a delivery whose run had ended before it.
func (s *step) lateEnd(pull Pull) {
	r := s.run
	r.Reopened = false
	first := r.Pull.Number == 0 && !slices.Contains(r.Retired, pull.Number)
	if pull.State == PullMerged || first || r.Pull == (Pull{pull.Number, PullOpen}) {
		r.Pull = pull
	}
	s.startReviews()
}
