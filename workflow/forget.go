package workflow

import (
	"maps"
	"slices"
)

// Forget deletes stored sessions and files that nothing names any more. It has no outcome. It is
// stored along with the state that no longer names them, so no crash can leave a name without its blob.
type Forget struct {
	Blobs []string `json:"blobs"`
}

func (Forget) effect() {}

// recordStored takes note of what a step has stored, whether or not the task comes to use it.
func (t *Task) recordStored(e Worked) {
	t.Stored = union(t.Stored, keep([]string{e.Session.Blob, e.Files}, func(blob string) bool { return blob != "" })...)
}

// names reports whether a later step, or a running /ask, of t can need a blob.
func (t *Task) names(blob string) bool {
	for _, session := range t.Sessions {
		if session.Blob == blob {
			return true
		}
	}
	return t.AgentFiles == blob || slices.ContainsFunc(t.Stages, func(p StageProgress) bool { return p.Files == blob }) ||
		slices.ContainsFunc(t.Asides, func(a Aside) bool { return a.Session == blob })
}

// forgetSuperseded must come before new jobs start: a task with a job keeps all, since that job may read it.
func (s *step) forgetSuperseded() {
	r := s.run
	if r.Ended() {
		return // its sweep takes everything
	}
	r.supersedeEarlierWorkers()
	var forget Forget
	for _, t := range r.Tasks {
		t.Stored = slices.DeleteFunc(t.Stored, func(blob string) bool {
			needed := t.Job != nil || t.names(blob) || slices.ContainsFunc(r.Tasks, func(u *Task) bool { return u.names(blob) })
			if !needed {
				forget.Blobs = append(forget.Blobs, blob)
			}
			return !needed
		})
	}
	if len(forget.Blobs) > 0 {
		s.emit(forget)
	}
}

// supersedeEarlierWorkers gives the finished tasks of a one-task workflow the session as its last
// accepted follow-up left it. They had copies of that one session, and only /ask still uses it.
func (r *Run) supersedeEarlierWorkers() {
	if !r.Tasks[len(r.Tasks)-1].FollowsUp() {
		return
	}
	last := r.lastWorker()
	for _, t := range r.Tasks {
		if last != nil && t != last && t.Over() && t.Job == nil && len(t.Sessions) > 0 && !maps.Equal(t.Sessions, last.Sessions) {
			t.Sessions, t.AgentFiles = maps.Clone(last.Sessions), ""
			for n := range t.Stages {
				t.Stages[n].Files = ""
			}
		}
	}
}
