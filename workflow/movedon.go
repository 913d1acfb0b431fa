package workflow

import (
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
	if r == nil || r.Ended() {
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
