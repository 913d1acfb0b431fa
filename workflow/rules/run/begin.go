package run

import (
	"cmp"
	"slices"

	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// Begin has the integration branch created, once no earlier run can get in its way.
func Begin(s *step.Step) {
	r := s.Run
	begin := job.Begin{BaseRef: r.Plan.BaseRef, Integration: r.Workspace.Branch}
	if source := s.Issue.Source(r); r.BranchJob() == nil && !awaitsNames(s.Issue, r) && (source == nil || resumeFrom(&begin, source)) {
		begin.Ticket = s.Ticket(nil)
		s.StartJob(begin)
	}
}

// resumeFrom has a run begin where its source has ended. It reports false while that one's jobs
// can still move its integration branch.
func resumeFrom(b *job.Begin, source *state.Run) bool {
	switch {
	case !source.Cleanup.Done && slices.ContainsFunc(source.Tasks, func(t *state.Task) bool {
		landing := source.BranchJob() != nil || t.Workspace.Pull.Number == 0 && source.Hold == nil
		return t.OnIntegration() && t.UsesBranch() || source.AwaitsLanding(t) && landing
	}):
		return false
	case source.Workspace.Pull.State == workflow.PullMerged:
		b.BaseRef = source.Workspace.Base // the work is there, perhaps squashed
	case source.Integration.Delivers:
		b.Resumed = &job.Resumed{Branch: source.Workspace.Branch, Head: source.Integration.Head.Commit, Start: source.Integration.Start}
	default:
		b.BaseRef = source.Plan.BaseRef
	}
	return true
}

// awaitsNames reports whether r names a branch of its own choice while an earlier run, which may
// have had the same, has yet to be cleaned up.
func awaitsNames(i *state.Issue, r *state.Run) bool {
	names := func(t *state.Task) bool { return t.Plan.Branch != "" }
	return slices.ContainsFunc(r.Tasks, names) &&
		slices.ContainsFunc(i.Runs, func(earlier *state.Run) bool {
			return earlier != r && !earlier.Cleanup.Done && slices.ContainsFunc(earlier.Tasks, names)
		})
}

// OnBegun records where the run starts, and what it takes over from the run that it resumes.
func OnBegun(s *step.Step, e job.Begun) {
	if r := s.Run; e.Failure == nil {
		r.Integration.Start, r.Workspace.Base, r.Target.Commit = e.Start, cmp.Or(e.Target, s.Issue.Repo.DefaultBranch), e.Base
		if source := s.Issue.Source(r); source != nil {
			r.Workspace.Base, r.Integration.From, r.Integration.Delivers = source.Workspace.Base, e.From, e.From != ""
			if e.From != "" {
				r.Target.Commit, r.Target.Replays, r.Submission.Inherits = source.Target.Commit, source.Target.Replays, source.Submitters()
				recheckCI(r, e.From) // CI may have failed on it before this run could hear of that
			}
			CarryOver(s, source)
		}
		r.Integration.Head.Advance(cmp.Or(e.From, e.Start), s.Now)
	} else if r.Decision == nil {
		Hold(s, e.Failure)
	}
}

// CarryOver skips the tasks that an earlier run has accepted. It is done again when the run begins,
// for a result that was still on its way to the integration branch.
func CarryOver(s *step.Step, from *state.Run) {
	for _, t := range s.Run.Undecided() {
		if earlier := from.Carries(t.ID); earlier != nil {
			d := *earlier.Decision()
			d.Commit, d.CarriedFrom = "", cmp.Or(d.CarriedFrom, from.Name)
			task.Decide(s, t, d)
			t.Output.Summary = earlier.Output.Summary
		}
	}
}
