package workflow

import (
	"cmp"
	"fmt"
	"slices"
)

// keptRed bounds how many failed commits a run remembers beyond one for each task.
const keptRed = 16

// CIFailed is news that one of the repository's own checks failed on a commit of a run's branch.
// It may come before the commit is known to be a head, twice, or late.
type CIFailed struct {
	Run    string
	Commit Commit
}

// CIPassed is news that one of those checks passed, perhaps one that has failed before.
type CIPassed CIFailed

// CIUnheard says that checks of a finished delivery may have ended without Sluice being told.
type CIUnheard struct{}

// ReadCI fetches the output of the checks that fail on Commit, if that is still Branch's head.
type ReadCI struct {
	Ticket
	Branch string `json:"branch"`
	Commit Commit `json:"commit"`
}

// CIRead is the outcome of [ReadCI].
type CIRead struct {
	Ticket
	Failures []CIFailure `json:"failures,omitzero"`
	Outdated bool        `json:"outdated,omitzero"` // nothing was read, as when the branch has moved on
}

func (ReadCI) effect() {}

// CIFailure is a failed check run or commit status. All its text is CI's.
type CIFailure struct {
	Name   string `json:"name"`
	Output string `json:"output,omitzero"`
}

// Red is a commit on which CI has failed. However many checks fail on it, it takes one attempt.
type Red struct {
	Commit Commit   `json:"commit"`
	Unread bool     `json:"unread,omitzero"`
	Job    JobID    `json:"job,omitzero"`
	Task   TaskID   `json:"task,omitzero"`   // the one that was given it
	Checks []string `json:"checks,omitzero"` // those that it was told of

	Failing []string `json:"failing,omitzero"` // the checks that failed when it was last read
	Stale   bool     `json:"stale,omitzero"`   // a check has ended since
	Times   int      `json:"times,omitzero"`   // how often it has turned red
	Quiet   bool     `json:"quiet,omitzero"`   // it is read only to be sure, so what has been said stands meanwhile
}

func (r *Run) redAt(commit Commit) *Red {
	return find(r.Red, func(red *Red) bool { return red.Commit == commit })
}

// RedHead tells of CI's failures on the delivery's head. It is zero if there have been none.
func (r *Run) RedHead() Red { return *cmp.Or(r.redAt(r.Head.Commit), &Red{}) }

func (e CIPassed) apply(s *step) {
	if !s.enter(e.Run) {
		return
	}
	if red := s.run.redAt(e.Commit); red != nil && (len(red.Failing) > 0 || red.Job != 0) {
		red.Stale = true
	}
}

func (e CIFailed) apply(s *step) {
	if !s.enter(e.Run) || s.run.Ended() {
		return
	}
	red := s.run.doubtCI(e.Commit)
	red.Unread, red.Quiet = true, false
}

func (CIUnheard) apply(s *step) {
	if r := s.issue.Latest(); r != nil && r.Awaits() != "" {
		said := r.Awaits() == AwaitsMerge || r.Awaits() == AwaitsApproval
		r.doubtCI(r.Head.Commit).Quiet = said
		s.run = r
	}
}

// doubtCI notes that the commit's checks may not stand as they were last read.
func (r *Run) doubtCI(commit Commit) *Red {
	if known := r.redAt(commit); known != nil {
		known.Stale = true
		return known
	}
	if len(r.Red) >= len(r.Tasks)+keptRed {
		r.Red = keep(r.Red, func(red *Red) bool {
			return red.Commit == r.Head.Commit || slices.ContainsFunc(r.Tasks, func(t *Task) bool { return t.Head.Commit == red.Commit })
		})
	}
	red := &Red{Commit: commit, Stale: true}
	r.Red = append(r.Red, red)
	return red
}

// repairer says who can take up a failure now: a task or, with none, a new follow-up. News that
// nobody can take up waits, since its commit may yet come to rest as a head.
func (r *Run) repairer(red *Red) (t *Task, can bool) {
	if r.Ended() || r.Pending != nil || r.Plan.Policy.FixCI == 0 {
		return nil, false
	}
	if t = r.Task(red.Task); t != nil {
		return t, t.State.underWay() && (!t.Started() || t.Head.Commit == red.Commit)
	}
	for _, t := range r.Tasks {
		ownWork := t.Head.Commit == red.Commit && red.Commit != t.Placeholder && red.Commit != t.Baseline
		if ownWork && t.State == Review && !t.Revised && t.Plan.hasAgent() && (!r.Direct(t) || r.Head.Commit == red.Commit) {
			return t, r.Halt == ""
		}
	}
	return nil, r.Head.Commit == red.Commit && r.deliveryRests()
}

// startRepairs has the output of failed checks fetched, for the heads that can be repaired, and for
// a delivery that would otherwise be called ready.
func (s *step) startRepairs() {
	r := s.run
	for _, red := range keep(r.Red, func(red *Red) bool { return red.Job == 0 && (red.Unread || red.Stale) }) {
		if t, can := r.repairer(red); can && red.Unread {
			s.readCI(red, t)
		} else if red.Stale && red.Commit == r.Head.Commit && r.Awaits() != "" {
			s.readCI(red, nil)
		}
	}
}

func (s *step) readCI(red *Red, t *Task) {
	read := ReadCI{s.ticket(t), s.run.Integration, red.Commit}
	red.Unread, red.Stale, red.Job = false, false, read.Job
	if t != nil {
		read.Branch = t.Branch
	}
	s.emit(read)
}

// record notes which checks fail now.
func (red *Red) record(failures []CIFailure) {
	if len(red.Failing) == 0 && len(failures) > 0 {
		red.Times++
	}
	red.Failing = nil
	for _, failure := range failures {
		red.Failing = union(red.Failing, failure.Name)
	}
}

// dropStaleRepairs calls off a repair that waits for a person, once the head that failed is history.
func (s *step) dropStaleRepairs() {
	for _, t := range s.run.FollowUps() {
		if t.held() && !t.Started() && t.Hold.Red != "" && t.Hold.Red != s.run.Head.Commit {
			s.drop(t, NotRun)
		}
	}
}

func (e CIRead) apply(s *step) {
	if !s.enter(e.Subject.Run) {
		return
	}
	r := s.run
	red := find(r.Red, func(red *Red) bool { return red.Job == e.Job })
	if red == nil {
		return
	}
	if !e.Outdated {
		red.record(e.Failures)
	}
	news := keep(e.Failures, func(f CIFailure) bool { return !slices.Contains(red.Checks, f.Name) })
	t, can := r.repairer(red)
	red.Job = 0
	if len(news) == 0 || !can {
		red.Unread = red.Unread || len(news) > 0
		return
	}
	for _, failure := range news {
		red.Checks = union(red.Checks, failure.Name)
	}
	if red.Task != 0 {
		s.pipe(t, s.addWork(t, failedCIText(ciOutput(news)))) // one more failure, for the attempt that is under way
		return
	}
	if t == nil {
		t = s.followUpWithAgent(ForCI, "Fix CI")
	}
	red.Task = t.ID
	s.repair(t, red, ciOutput(news))
}

// repairs counts the attempts at red CI on the pull request that shows t.
func (r *Run) repairs(t *Task) *int {
	if r.Direct(t) {
		return &r.Repairs
	}
	return &t.Repairs
}

// repair sends a failure back to t's agent or, once the attempts are used up, calls a person.
func (s *step) repair(t *Task, red *Red, output string) {
	attempts := s.run.repairs(t)
	t.renewAttempts()
	t.returnTo(t.feedbackStage())
	s.note(t, Note{Text: failedCIText(output)})
	if *attempts >= s.run.Plan.Policy.FixCI {
		s.hold(t, &Hold{Reason: RetriesExhausted, Red: red.Commit, Output: output, Cause: fmt.Sprintf(
			"CI still fails on `%s`, and the attempts at a repair are used up (`fixCI: %d`).", red.Commit.Short(), s.run.Plan.Policy.FixCI)})
		return
	}
	*attempts++
	t.Requests = append(t.Requests, Request{Kind: Repaired})
	s.advance(t)
}
