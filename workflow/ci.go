package workflow

import (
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
}

func (e CIFailed) apply(s *step) {
	if !s.enter(e.Run) || s.run.Ended() || s.run.Plan.Policy.FixCI == 0 {
		return
	}
	r := s.run
	if known := find(r.Red, func(red *Red) bool { return red.Commit == e.Commit }); known != nil {
		known.Unread = true
		return
	}
	if len(r.Red) >= len(r.Tasks)+keptRed {
		r.Red = keep(r.Red, func(red *Red) bool {
			return red.Commit == r.Head.Commit || slices.ContainsFunc(r.Tasks, func(t *Task) bool { return t.Head.Commit == red.Commit })
		})
	}
	r.Red = append(r.Red, &Red{Commit: e.Commit, Unread: true})
}

// repairer says who can take up a failure now: a task or, with none, a new follow-up. News that
// nobody can take up waits, since its commit may yet come to rest as a head.
func (r *Run) repairer(red *Red) (t *Task, can bool) {
	if r.Ended() || r.Pending != nil {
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

// startRepairs has the output of failed checks fetched, for the heads that can be repaired.
func (s *step) startRepairs() {
	r := s.run
	for _, red := range keep(r.Red, func(red *Red) bool { return red.Unread && red.Job == 0 }) {
		if t, can := r.repairer(red); can {
			read := ReadCI{s.ticket(t), r.Integration, red.Commit}
			red.Unread, red.Job = false, read.Job
			if t != nil {
				read.Branch = t.Branch
			}
			s.emit(read)
		}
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
