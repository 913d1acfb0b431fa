package work

import (
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

// adopts has t take its next step from its work ahead, and reports false if there is none that fits.
func adopts(s *step.Step, t *state.Task) bool {
	ahead, j := t.Ahead, t.AheadJob()
	if ahead == nil {
		return false
	}
	if t.InAgentStage() {
		catchUpOnIssue(s, t)
	}
	switch {
	case len(ahead.Steps) > 0 && ahead.Steps[0].Equal(t.Position()):
		t.Agent.Instructions = ahead.Steps[0].Instructions // by the numbers that the step reports
		work, agent := stepOf(s, t)
		s.StartJob(job.Adopt{Work: work, Done: ahead.Steps[0].Done}).JobAgent = agent
	case len(ahead.Steps) == 0 && j != nil && j.Kind == job.KindFor[job.WorkAhead]() && ahead.Draft.Position().Equal(t.Position()):
		// From now on people can tell it things, answer it and stop it like any other step.
		s.Issue.RemoveJobs(j)
		j.Kind, j.Commit = job.KindFor[job.Work](), t.Work.Head.Commit
		s.Issue.AddJob(j)
		s.Emit(job.Signal{Ticket: j.Ticket, Adopted: true})
		t.Agent.Instructions, t.Ahead = ahead.Draft.Agent.Instructions, nil
	default:
		DropAhead(s, t)
		return false
	}
	return true
}

// AdoptOwn pushes a step that began ahead and became t's own while it ran. The new job takes the place of that one.
func AdoptOwn(s *step.Step, t *state.Task, j *state.Job, done job.WorkedAhead) {
	if done.Outside || t.CurrentStage() == nil {
		t.Dropped = t.Dropped.Plus(done.Cost)
		OnStepEnded(s, t, j, job.Worked{Stale: true})
		return
	}
	work, _ := stepOf(s, t)
	work.Head = j.Commit // what people have pushed since is not what it worked on
	j.Ticket, j.Kind, j.Spent, j.Delayed = work.Ticket, job.KindFor[job.Adopt](), workflow.Cost{}, false
	s.Issue.AddJob(j)
	s.Emit(job.Adopt{Work: work, Done: done})
}

// OnStepEnded takes an adopted step like one that has just been done. If it did not fit, t does it now.
func OnStepEnded(s *step.Step, t *state.Task, j *state.Job, e job.Worked) {
	if e.Stale {
		if DropAhead(s, t); t.State() == state.Working {
			afterStep(s, t, j, nil)
		}
		return
	}
	if t.Ahead != nil {
		t.Ahead.Steps = t.Ahead.Steps[1:]
	}
	OnWorked(s, t, j, e)
}

// DropAhead gives up what t has done ahead and not adopted.
func DropAhead(s *step.Step, t *state.Task) {
	if t.Ahead != nil {
		t.Dropped, t.Ahead = t.Dropped.Plus(t.Ahead.Cost()), nil
	}
	if j := t.AheadJob(); j != nil {
		s.Kill(j)
	}
}
