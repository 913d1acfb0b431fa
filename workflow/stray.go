package workflow

import "slices"

// Strayed lists the branches of a run that exist. One that was swept can come back, if a worker
// that was given up for dead repeats its push, and a sweep can have been refused. A person can
// bring one back too, and it is theirs once they have pushed to it.
type Strayed struct {
	Run      string   `json:"run"`
	Branches []string `json:"branches"`
}

func (e Strayed) apply(s *step) {
	r := s.issue.Run(e.Run)
	if r == nil || !r.Archived {
		return
	}
	// The outcome is not waited for, so the ticket names no job.
	if strays := keep(r.Spent, func(spent Spent) bool { return slices.Contains(e.Branches, spent.Branch) }); len(strays) > 0 {
		s.run = r
		for n := range strays {
			strays[n].Snapshot = ""
		}
		s.emit(Sweep{Ticket: Ticket{Subject: s.run.Subject(nil)}, Branches: strays})
	}
}

// leave gives up the branches that a person has taken over, so that no sweep looks at them again.
func (e Swept) leave(s *step) {
	if r := s.issue.Run(e.Subject.Run); r != nil && len(e.Left) > 0 {
		r.Spent = keep(r.Spent, func(spent Spent) bool { return !slices.Contains(e.Left, spent.Branch) })
	}
}
