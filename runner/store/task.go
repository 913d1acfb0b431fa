package store

import (
	"slices"

	"sluice/workflow"
	"sluice/workflow/state"
)

// storedTask is a task that says nothing twice, which makes it a quarter smaller. Tasks that wait
// for people are most of what Redis holds.
type storedTask struct {
	state.Task
	// SummaryStage is set in place of a summary that is the output of that stage, counted from 1.
	SummaryStage int `json:"summaryIsOfStage,omitzero"`
}

// These stand for a commit that is the task's head or baseline. No commit's id looks like them.
const headName, baselineName workflow.Commit = "head", "baseline"

func storedTaskOf(t *state.Task) storedTask {
	s := storedTask{Task: *t}
	s.Route.Stages = slices.Clone(s.Route.Stages)
	s.replace(s.Work.Head.Commit, headName)
	s.replace(s.Work.Baseline, baselineName)
	if summary := s.Output.Summary; summary != "" {
		s.SummaryStage = 1 + slices.IndexFunc(s.Route.Stages, func(stage state.StageProgress) bool { return stage.Output == summary })
	}
	if s.SummaryStage > 0 {
		s.Output.Summary = ""
	}
	return s
}

func (s *storedTask) task() *state.Task {
	s.replace(headName, s.Work.Head.Commit)
	s.replace(baselineName, s.Work.Baseline)
	if s.SummaryStage > 0 && s.SummaryStage <= len(s.Route.Stages) {
		s.Output.Summary = s.Route.Stages[s.SummaryStage-1].Output
	}
	return &s.Task
}

// replace changes the fields that tend to repeat the head or the baseline.
func (s *storedTask) replace(from, to workflow.Commit) {
	in := func(field *workflow.Commit) {
		if *field == from && from != "" {
			*field = to
		}
	}
	in(&s.Work.Target)
	in(&s.Work.LastRound)
	for n := range s.Route.Stages {
		in(&s.Route.Stages[n].Commit)
	}
}
