package workflow

import (
	"slices"
	"strconv"
)

// Strayed lists the branches of a run that exist. One that was swept can come back, if a worker
// that was given up for dead repeats its push, and a sweep can have been refused.
type Strayed struct {
	Run      string   `json:"run"`
	Branches []string `json:"branches"`
}

func (e Strayed) apply(s *step) {
	r := s.issue.Run(e.Run)
	if r == nil || !r.Archived {
		return
	}
	// The outcome is not waited for: an archived run no longer changes.
	if strays := keep(r.Spent, func(spent Spent) bool { return slices.Contains(e.Branches, spent.Branch) }); len(strays) > 0 {
		s.run = r
		for n := range strays {
			strays[n].Snapshot = s.snapshotName("stray-" + strconv.Itoa(n+1))
		}
		s.emit(Sweep{Ticket: Ticket{Subject: s.run.Subject(nil)}, Branches: strays})
	}
}
