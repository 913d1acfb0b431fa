package run

import (
	"maps"
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/event"
	"sluice/workflow/job"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// StartCleanup clears up after an ended run, once nothing uses its branches and GitHub has
// reported every pull request merged or closed: deleting a branch would close one.
func StartCleanup(s *step.Step) {
	r := s.Run
	if !r.Ended() || r.Cleanup.Done || r.BranchJob() != nil || r.Workspace.Pull.State == workflow.PullOpen ||
		state.Running[job.Resolve](r) != nil || state.Running[job.Consult](r) != nil ||
		slices.ContainsFunc(r.Tasks, func(t *state.Task) bool { return usesBranches(r, t) }) {
		return
	}
	if !r.OnPersonsPull() { // there each task's branch has gone with its task
		r.Cleanup.Branches = obsoleteBranches(s)
	}
	s.StartJob(job.CleanUp{Ticket: s.Ticket(nil), Branches: r.Cleanup.Branches})
}

// usesBranches reports whether a job, a merge or an open pull request still needs t's branches.
func usesBranches(r *state.Run, t *state.Task) bool {
	switch {
	case t.UsesBranch() || t.AheadJob() != nil || t.AwaitsAppend():
		return true
	case t.AcceptedCommit() == "":
		return t.Workspace.Pull.State == workflow.PullOpen
	}
	return r.Hold == nil && !t.OnIntegration() && (!t.Merged.IntoBase || t.Workspace.Pull.State == workflow.PullOpen)
}

// obsoleteBranches returns the branches whose work was accepted, snapshotted or discarded.
func obsoleteBranches(s *step.Step) []job.ObsoleteBranch {
	r := s.Run
	var obsolete []job.ObsoleteBranch
	add := func(id workflow.TaskID, branch, stem string, known ...workflow.Commit) {
		obsolete = append(obsolete, job.ObsoleteBranch{Task: id, Branch: branch, Known: lists.Without(known, ""), Snapshot: s.SnapshotName(stem)})
	}
	for _, t := range r.Tasks {
		if !t.OnIntegration() && t.Started() && (t.Merged.IntoIntegration && t.Workspace.Pull.State != workflow.PullOpen || t.Work.Obsolete) {
			add(t.ID, t.Workspace.Branch, t.Plan.Stem(), t.AcceptedCommit(), t.Work.Baseline)
			add(t.ID, t.Workspace.Base, t.Plan.Stem()+"-base", t.AcceptedCommit(), t.Work.Baseline)
		}
	}
	for n, c := range r.Conflicts {
		if c.Resolution != "" && !slices.ContainsFunc(r.Tasks, r.AwaitsLanding) {
			add(0, c.Branch, state.ConflictStem(n), c.Resolution)
		}
	}
	if r.Target.Replays {
		add(0, r.CopyBranch(), "base-copy", r.Target.Commit)
	}
	empty := r.Decision.Verdict == workflow.Accept && !r.Integration.Delivers && r.Workspace.Pull.State != workflow.PullMerged
	if r.Integration.Start != "" && (r.Integration.Discard || empty) {
		add(0, r.Workspace.Branch, "integration", r.Integration.Head.Commit, r.Integration.Start)
	}
	return obsolete
}

// OnCleanedUp gives up the branches that a person has taken over, so that no cleanup looks at them again.
func OnCleanedUp(s *step.Step, j *state.Job, e job.CleanedUp) {
	r := s.Run
	if r != nil && len(e.Kept) > 0 {
		r.Cleanup.Branches = lists.Keep(r.Cleanup.Branches, func(b job.ObsoleteBranch) bool { return !slices.Contains(e.Kept, b.Branch) })
	}
	if j != nil {
		r.Cleanup.Done = true
		task.AnnounceLate(s, e.Late)
	}
}

// OnShown archives the run. Only the reviews of its delivery can still matter.
func OnShown(s *step.Step, e event.Shown) {
	if r := s.Issue.Run(e.Run); r != nil && !r.Archived && r.Cleanup.Done && r.BranchJob() == nil {
		s.Issue.RemoveJobs(r.Jobs(func(j *state.Job) bool { return j.Kind != job.KindFor[job.ReadReviews]() })...)
		*r = *r.Archive().Run()
		s.Issue.Link()
	}
}

// OnBranchesFound deletes an archived run's obsolete branches that have come back.
func OnBranchesFound(s *step.Step, e event.BranchesFound) {
	r := s.Issue.Run(e.Run)
	if r == nil || !r.Archived {
		return
	}
	// The outcome is not waited for, so the ticket names no job.
	if strays := lists.Keep(r.Cleanup.Branches, func(b job.ObsoleteBranch) bool { return slices.Contains(e.Branches, b.Branch) }); len(strays) > 0 {
		s.Run = r
		for n := range strays {
			strays[n].Snapshot = ""
		}
		s.Emit(job.CleanUp{Ticket: job.Ticket{Subject: s.Run.Subject(nil)}, Branches: strays})
	}
}

// needsBlob reports whether a later step of t can need a blob.
func needsBlob(t *state.Task, blob string) bool {
	for _, session := range t.Agent.Sessions {
		if session.Blob == blob {
			return true
		}
	}
	if t.Ahead != nil && slices.Contains(t.Ahead.Bundles, blob) {
		return true
	}
	return t.Agent.Files == blob || slices.ContainsFunc(t.Route.Stages, func(p state.StageProgress) bool { return p.Files == blob })
}

// DeleteUnusedBlobs must come before new jobs start: a task with a job keeps all, since that job may read it.
func DeleteUnusedBlobs(s *step.Step) {
	r := s.Run
	if r.Ended() {
		return // its cleanup takes everything
	}
	shareLastSession(r)
	var unused []string
	for _, t := range r.Tasks {
		t.Agent.Blobs = slices.DeleteFunc(t.Agent.Blobs, func(blob string) bool {
			needed := t.Job() != nil || t.Ahead != nil || t.AheadJob() != nil || needsBlob(t, blob) ||
				slices.ContainsFunc(r.Tasks, func(u *state.Task) bool { return needsBlob(u, blob) }) ||
				slices.ContainsFunc(s.Issue.Jobs, func(j *state.Job) bool { return j.Reads == blob })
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

// shareLastSession gives the finished tasks of a one-task workflow the session as its last accepted follow-up left
// it. They had copies of that one session, and only /ask still uses it.
func shareLastSession(r *state.Run) {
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
