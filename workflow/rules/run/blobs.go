package run

import (
	"maps"
	"slices"

	"sluice/workflow/job"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

// names reports whether a later step of t can need a blob.
func names(t *state.Task, blob string) bool {
	for _, session := range t.Agent.Sessions {
		if session.Blob == blob {
			return true
		}
	}
	return t.Agent.Files == blob || slices.ContainsFunc(t.Route.Stages, func(p state.StageProgress) bool { return p.Files == blob })
}

// DeleteUnusedBlobs must come before new jobs start: a task with a job keeps all, since that job may read it.
func DeleteUnusedBlobs(s *step.Step) {
	r := s.Run
	if r.Ended() {
		return // its cleanup takes everything
	}
	supersedeEarlierWorkers(r)
	var unused []string
	for _, t := range r.Tasks {
		t.Agent.Blobs = slices.DeleteFunc(t.Agent.Blobs, func(blob string) bool {
			needed := t.Job() != nil || names(t, blob) || slices.ContainsFunc(r.Tasks, func(u *state.Task) bool { return names(u, blob) }) ||
				slices.ContainsFunc(s.Issue.Jobs, func(job *state.Job) bool { return job.Reads == blob })
			if !needed {
				unused = append(unused, blob)
			}
			return !needed
		})
	}
	if len(unused) > 0 {
		s.Emit(job.DeleteBlobs{Ticket: job.Ticket{Subject: r.Subject(nil)}, Blobs: unused})
	}
}

// supersedeEarlierWorkers gives the finished tasks of a one-task workflow the session as its last
// accepted follow-up left it. They had copies of that one session, and only /ask still uses it.
func supersedeEarlierWorkers(r *state.Run) {
	if !r.Tasks[len(r.Tasks)-1].FollowsUp() {
		return
	}
	last := r.LastAgentTask()
	for _, t := range r.Tasks {
		if last != nil && t != last && t.Over() && t.Job() == nil && len(t.Agent.Sessions) > 0 && !maps.Equal(t.Agent.Sessions, last.Agent.Sessions) {
			t.Agent.Sessions, t.Agent.Files = maps.Clone(last.Agent.Sessions), ""
			for n := range t.Route.Stages {
				t.Route.Stages[n].Files = ""
			}
		}
	}
}
