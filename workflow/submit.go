package workflow

import (
	"cmp"
	"slices"

	"sluice/workflow/command"
)

func (e Submitted) apply(s *step) {
	i, o := s.issue, e.Origin
	if o.Gesture == ByEditing && !o.Writer || !s.admit(o) {
		return
	}
	switch last := i.Latest(); {
	case e.DryRun:
		s.emit(Report{To: o.By, Faults: e.Faults, Plan: e.Plan, DryRun: true})
		s.acknowledge(o)
	case e.Resume:
		s.resumeRun(e)
	case last != nil && !last.Ended():
		s.run = last
		s.reply(o, s.stillLive())
	case len(e.Faults) > 0:
		if o.Gesture != ByLabel || !slices.Equal(e.Faults, i.Faults) {
			s.emit(Report{To: o.By, Faults: e.Faults})
		}
		i.Faults, i.Again, i.Closed = e.Faults, e.Again, false
	default:
		s.start(e)
		s.acknowledge(o)
	}
}

func (s *step) stillLive() *refusal {
	const orResume = "Or edit the workflow and say `/submit --resume`, which ends the run and keeps what was accepted."
	if s.run.Decision != nil && !s.run.LacksDelivery() {
		return refuse("This issue's run is not over: merge or close its delivery pull request first, then submit again. " + orResume).try(submitResume)
	}
	return refuse("This issue already has a live run, and can have only one. To start afresh, cancel it first. "+orResume).
		try(cancelWorkflow, submitResume)
}

func (s *step) start(e Submitted) {
	s.issue.Faults, s.issue.Again = nil, command.Command{}
	r := &Run{
		Name: runName(s.issue.Number, len(s.issue.Runs)), Plan: e.Plan, Background: e.Background,
		Submitter: e.Origin.By, SubmittedAt: e.Origin.At,
	}
	for n := range r.Plan.Tasks {
		plan := &r.Plan.Tasks[n]
		r.Tasks = append(r.Tasks, &Task{Plan: plan, ID: plan.ID, State: Blocked, Stages: freshStages(plan)})
	}
	r.Integration = r.branch("integration")
	if r.Single() {
		r.Integration = cmp.Or(r.Tasks[0].Plan.Branch, r.Integration)
	}
	for _, t := range r.Tasks {
		t.Branch = r.Integration
		if !r.OnIntegration() {
			t.Branch = cmp.Or(t.Plan.Branch, r.branch(t.Plan.stem()))
			t.Base = r.baseBranch(t)
		}
	}
	s.run, s.issue.Runs = r, append(s.issue.Runs, r)
	if r.Plan.Queue == "" {
		r.Place.Turn = true
	} else {
		s.emit(Arrival{Queue: r.Plan.Queue, Member: Member{Issue: s.issue.Number, Run: r.Name, At: r.SubmittedAt}})
	}
}

func freshStages(plan *TaskPlan) []StageProgress {
	stages := make([]StageProgress, len(plan.Stages))
	for n, stage := range plan.Stages {
		stages[n].Loop.MaxRounds = stage.MaxRounds
	}
	return stages
}
