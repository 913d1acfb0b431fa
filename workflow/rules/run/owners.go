package run

import (
	"sluice/workflow/job"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

// StartOwners has the code owners looked up for each result that waits for their review.
func StartOwners(s *step.Step) {
	r := s.Run
	if r.Ended() || state.Running[job.FindOwners](r) != nil {
		return
	}
	request := job.FindOwners{Target: r.Workspace.Base, Known: r.Target.Commit}
	for _, t := range r.Tasks {
		if t.State() == state.Review && r.LacksOwners(t) {
			request.Ticket, request.From, request.To = s.Ticket(t), t.Work.Baseline, t.Work.Head.Commit
			s.StartJob(request).Commit = request.To
			return
		}
	}
	if (r.AtGate() || r.Decision != nil && r.Finished()) && r.LacksOwners(nil) {
		request.Ticket, request.From, request.To = s.Ticket(nil), r.Target.Commit, r.Integration.Head.Commit
		s.StartJob(request).Commit = request.To
	}
}

// OnOwnersFound records the owners. If the job has failed there are none, and the usual people are called.
func OnOwnersFound(s *step.Step, t *state.Task, j *state.Job, e job.OwnersFound) {
	owners, _ := s.Run.OwnersOf(t)
	*owners = state.CodeOwners{Commit: j.Commit, Names: e.Names}
}
