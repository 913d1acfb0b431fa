package news

import (
	"fmt"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/effect"
	"sluice/workflow/event"
	"sluice/workflow/rules/run"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// OnStateOutdated keeps an old state from doing work again. It holds a live run, or ends one that was delivered.
func OnStateOutdated(s *step.Step, e event.StateOutdated) {
	i, r, signs := s.Issue, s.Issue.Live(), s.Issue.NewSigns(e.Signs)
	if len(signs) == 0 {
		return
	}
	s.Run, i.Handled = r, lists.Union(i.Handled, e.Done...)
	i.Outdated = state.Outdated{At: s.Exact, Signs: append(i.Outdated.Signs, signs...)}
	switch {
	case r != nil && e.Delivery != nil:
		endAsDelivered(s, *e.Delivery)
	case e.Delivery != nil:
		s.Emit(effect.Reply{Thread: i.Number, Text: fmt.Sprintf("%s. This issue's work was delivered in #%d, so nothing was started again.",
			workflow.OlderState, e.Delivery.Merge.Thread)})
	case r == nil:
		s.Emit(effect.Reply{Thread: i.Number, Try: []string{step.Submit.String()},
			Text: workflow.OlderState + ": " + e.Signs[0].Text + ". So nothing was started again, " +
				"and Sluice no longer steers that run. To start afresh, submit it."})
	default:
		for _, moved := range e.Heads {
			OnHeadMoved(s, moved)
		}
		for _, t := range r.Tasks {
			if t.Busy() && !r.Single() {
				task.Hold(s, t, workflow.OutdatedHold(e.Signs))
			}
		}
		run.Hold(s, workflow.OutdatedHold(e.Signs))
	}
}

// endAsDelivered ends the run with nothing left to do. Its pull requests know more than the state
// does, so they are not written again.
func endAsDelivered(s *step.Step, d event.MergedDelivery) {
	r := s.Run
	for _, t := range r.Tasks {
		pull, ended := d.Tasks[t.ID]
		switch {
		case !ended && !t.OnIntegration():
			continue // it ends as at any early merge
		case t.Over():
		case pull.State == workflow.PullClosed:
			task.Decide(s, t, workflow.Decision{Verdict: workflow.Cancel, At: d.Merge.At})
		default:
			task.Decide(s, t, workflow.Decision{Verdict: workflow.Accept, By: d.Merge.By, At: d.Merge.At})
		}
		if t.Decision() != nil {
			t.Decision().Commit = "" // so that nothing is merged again
		}
		t.Workspace.Pull, t.Work.Baseline, t.Work.Rollbacks, t.Work.Unpushed = pull, "", nil, nil
		s.Issue.RemoveJobs(t.Job())
	}
	r.Workspace.Pull, r.Workspace.Base, r.Delivery.WantsPull = workflow.Pull{Number: d.Merge.Thread, State: workflow.PullMerged}, d.Target, false
	r.Hold, r.Conflicts = nil, nil
	s.Issue.RemoveJobs(r.Jobs(func(j *state.Job) bool { return j == r.BranchJob() || j.Conflict != "" })...)
	deliveryMerged(s, d.Merge)
}
