package workflow

import "slices"

// Delayed says that a job has been waiting for one of the server's places, or that this is over.
// A job that soon gets one says nothing.
type Delayed struct {
	Ticket
	Over bool `json:"over,omitzero"`
}

func (e Delayed) apply(s *step) {
	if !s.enter(e.Subject.Run) {
		return
	}
	r := s.run
	r.Delayed = keep(r.Delayed, func(job JobID) bool { return job != e.Job })
	if !e.Over {
		r.Delayed = append(r.Delayed, e.Job)
	}
}

func (r *Run) delayed(job JobID) bool { return slices.Contains(r.Delayed, job) }

// AwaitsPlace reports whether t's job, or the resolver that it waits for, has no place on the server.
func (r *Run) AwaitsPlace(t *Task) bool {
	if t.Job != nil {
		return r.delayed(t.Job.ID)
	}
	return slices.ContainsFunc(r.Conflicts, func(c *Conflict) bool { return c.Branch == t.Conflict && r.delayed(c.Job) })
}

// OnlyAwaitsPlaces reports whether some of the run's jobs wait for a place, and none is at work.
func (r *Run) OnlyAwaitsPlaces() bool {
	return len(r.Delayed) > 0 && (r.Verifying == nil || r.delayed(r.Verifying.Job)) &&
		!slices.ContainsFunc(r.Tasks, func(t *Task) bool { return t.Job != nil && !r.delayed(t.Job.ID) }) &&
		!slices.ContainsFunc(r.Conflicts, func(c *Conflict) bool { return c.Job != 0 && !r.delayed(c.Job) })
}

// pauseDelayed pauses at once the tasks that have no place, since no step is under way to be finished.
func (s *step) pauseDelayed() {
	for _, t := range s.run.Tasks {
		if t.halting() && s.run.AwaitsPlace(t) {
			s.interrupt(t)
		}
	}
}
