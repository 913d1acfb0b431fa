package workflow

import (
	"fmt"
	"slices"
	"time"
)

// Results that pass alone can fail together, so the workflow's `verify` also runs on the whole.

// Verify runs the workflow's `verify` on the integration branch, and keeps nothing.
type Verify struct {
	Ticket
	Site    Site   `json:"site"`
	Branch  string `json:"branch"`
	Commit  Commit `json:"commit"`
	Command string `json:"command"`
	Passed  Commit `json:"passed,omitzero"` // it need not run if this commit has the same files
}

// Verified is the outcome of [Verify].
type Verified struct {
	Ticket
	Failure *Hold `json:"failure,omitzero"`
}

func (Verify) effect() {}

// Verifying is the [Verify] that a run waits for.
type Verifying struct {
	Ticket
	Commit Commit `json:"commit"`
}

func (r *Run) verified() bool { return r.Plan.Verify == "" || r.Verified == r.Head.Commit }

// awaitsVerify reports whether the tasks have left a result that has yet to pass.
func (r *Run) awaitsVerify() bool { return r.Delivers && !r.verified() && r.ownDecided() }

// startVerify checks the result once it rests, and stops a check of one that is going to change.
func (s *step) startVerify() {
	r := s.run
	wanted := r.awaitsVerify() && r.resultRests() && !r.FollowUpOpen()
	if r.Verifying != nil && (!wanted || r.Verifying.Commit != r.Head.Commit) {
		s.emit(Signal{Ticket: r.Verifying.Ticket})
		r.Verifying = nil
	}
	if !wanted || r.Verifying != nil || !r.fits() {
		return
	}
	var only *Task
	if r.Single() {
		only = r.Tasks[0] // its log is the one that the check shows
	}
	r.Verifying = &Verifying{s.ticket(only), r.Head.Commit}
	site := s.site(r.Tasks[0])
	site.Base, site.Timeout = r.Base, r.longestTimeout()
	s.emit(Verify{r.Verifying.Ticket, site, r.Integration, r.Head.Commit, r.Plan.Verify, r.Verified})
}

func (r *Run) longestTimeout() (longest time.Duration) {
	for _, t := range r.Tasks {
		longest = max(longest, t.Plan.Timeout)
	}
	return longest
}

func (e Verified) apply(s *step) {
	if !s.enter(e.Subject.Run) || s.run.Verifying == nil || s.run.Verifying.Ticket != e.Ticket {
		return
	}
	r := s.run
	commit := r.Verifying.Commit
	r.Verifying = nil
	if e.Failure == nil {
		r.Verified = commit
		r.doubtProbe() // that may have taken long
		return
	}
	hold, last := *e.Failure, r.Tasks[len(r.Tasks)-1]
	hold.Red, hold.Cause = commit, fmt.Sprintf("The workflow's `verify` did not pass on `%s`, the merged result. %s", commit.Short(), hold.Cause)
	// A follow-up ends by itself only once the check passes. If a person ended one short of that, no other is started unasked.
	gaveUp := last.Plan.FollowUp == ForVerify && (last.result() == "" || last.result() != r.Verified)
	if gaveUp || hold.Reason != CheckFailed && hold.Reason != Timeout {
		s.holdRun(&hold)
		return
	}
	t := s.followUpWithAgent(ForVerify, "Fix the merged result")
	t.returnTo(t.feedbackStage())
	s.note(t, Note{Text: failedMergedText(r.Plan.Verify, e.Failure)})
	t.Requests = append(t.Requests, Request{Kind: Unverified})
}

// dropStaleFailure lifts the hold for a failed `verify` once the result has changed, or is going to.
func (s *step) dropStaleFailure() {
	r := s.run
	if r.Hold != nil && r.Hold.Red != "" && (r.Hold.Red != r.Head.Commit || slices.ContainsFunc(r.FollowUps(), undecided)) {
		s.liftHold()
	}
}
