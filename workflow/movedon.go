package workflow

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"sluice/workflow/command"
)

// A state that is restored from a backup can be older than what Sluice has done on GitHub.
// To go on from it would do that again, so only a person may.

// Rewound records that the state was found to be so.
type Rewound struct {
	At    time.Time `json:"at"`
	Signs []string  `json:"signs"` // those that people have been told of
}

// MovedOn says that GitHub shows work of Sluice's which the state does not know of.
type MovedOn struct {
	Signs []string    `json:"signs"`          // each a clause, with names in `backticks`
	Done  []string    `json:"done,omitzero"`  // ids of the gestures that were carried out
	Heads []HeadMoved `json:"heads,omitzero"` // where that has left branches

	Delivery *MergedDelivery `json:"delivery,omitzero"`
}

// MergedDelivery is how GitHub shows a run that has been delivered.
type MergedDelivery struct {
	Merge  Origin          `json:"merge"` // its thread is the pull request
	Target string          `json:"target"`
	Tasks  map[TaskID]Pull `json:"tasks,omitzero"` // their own pull requests that have ended
}

const olderState = "Sluice's memory is older than what GitHub shows, as after a restore from a backup"

// MovedOnHold is the hold for such signs.
func MovedOnHold(signs []string) Hold {
	const most = 3
	return Hold{Reason: StateRestored, Cause: olderState + ": " + strings.Join(signs[:min(len(signs), most)], "; ") +
		". Nothing has been repeated. To go on is to start from what Sluice remembers, which can do work again."}
}

func (e MovedOn) apply(s *step) {
	i, r := s.issue, s.issue.Latest()
	if len(i.NewSigns(e.Signs)) == 0 {
		return
	}
	i.Rewound, i.Heard = Rewound{s.exact, union(i.Rewound.Signs, e.Signs...)}, union(i.Heard, e.Done...)
	switch live := r != nil && !r.Ended(); {
	case live && e.Delivery != nil:
		s.run = r
		s.endAsDelivered(*e.Delivery)
		return
	case e.Delivery != nil:
		s.emit(Reply{Thread: i.Number, Text: fmt.Sprintf("%s. This issue's work was delivered in #%d, so nothing was started again.",
			olderState, e.Delivery.Merge.Thread)})
		return
	case !live:
		s.emit(Reply{Thread: i.Number, Try: []string{command.Command{Name: command.Submit}.String()},
			Text: olderState + ": " + e.Signs[0] + ". So nothing was started again, and Sluice no longer steers that run. To start afresh, submit it."})
		return
	}
	s.run = r
	for _, moved := range e.Heads {
		moved.apply(s)
	}
	for _, t := range r.Tasks {
		if t.busy() && !r.Single() {
			s.hold(t, new(MovedOnHold(e.Signs)))
		}
	}
	s.holdRun(new(MovedOnHold(e.Signs)))
}

// endAsDelivered ends the run with nothing left to do. Its pull requests know more than the state
// does, so they are not written again.
func (s *step) endAsDelivered(d MergedDelivery) {
	r := s.run
	for _, t := range r.Tasks {
		pull, ended := d.Tasks[t.ID]
		switch {
		case !ended && !r.Direct(t):
			continue // it ends as at any early merge
		case t.Over():
		case pull.State == PullClosed:
			s.decide(t, Decision{Verdict: Cancel, At: d.Merge.At})
		default:
			s.decide(t, Decision{Verdict: Accept, By: d.Merge.By, At: d.Merge.At})
		}
		if t.Decision != nil {
			t.Decision.Commit = "" // so that nothing is merged again
		}
		t.Pull, t.Baseline, t.Job, t.Chores, t.Unpushed = pull, "", nil, nil, nil
	}
	r.Pull, r.Target, r.WantsPull = Pull{d.Merge.Thread, PullMerged}, d.Target, false
	r.Hold, r.Job, r.Conflicts = nil, 0, nil
	s.deliveryMerged(d.Merge)
}

// HeldAsRestored reports whether the run waits for a person because its state was found to be old.
func (r *Run) HeldAsRestored() bool {
	return r.Hold != nil && r.Hold.Reason == StateRestored ||
		slices.ContainsFunc(r.Tasks, func(t *Task) bool { return t.heldFor(StateRestored) })
}

// NewSigns keeps the signs that nobody has been told of.
func (i *Issue) NewSigns(signs []string) []string {
	return keep(signs, func(sign string) bool { return !slices.Contains(i.Rewound.Signs, sign) })
}

// NextIntegration is the integration branch that the issue's next run would get, unless it names its own.
func (i *Issue) NextIntegration() string {
	return (&Run{Name: runName(i.Number, len(i.Runs))}).branch("integration")
}

// mayBeRepeat turns away an act from before the state was found to be old.
func (s *step) mayBeRepeat(o Origin) bool {
	if !o.At.Before(s.issue.Rewound.At.Truncate(time.Second)) {
		return false
	}
	if o.Gesture != ByLabel && o.Gesture != ByEditing {
		s.reply(o, refuse("%s, and you did this before that was found. It may have been carried out already, so nothing was done now. "+
			"Do it again if you still want it.", olderState))
	}
	return true
}
