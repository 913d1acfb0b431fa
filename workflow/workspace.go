package workflow

import (
	"cmp"
	"time"
)

// Site is how a workspace is set up for a command or an agent.
type Site struct {
	Start       Commit            `json:"start"`           // the only commit on which Setup may reach public addresses
	Target      string            `json:"target,omitzero"` // the branch that the run delivers to
	Base        Commit            `json:"base,omitzero"`   // where Target stood when the run last took it in, if it ever did
	Submitter   string            `json:"submitter,omitzero"`
	Setup       string            `json:"setup,omitzero"`
	SetupInputs []string          `json:"setupInputs,omitzero"` // patterns, beside the known manifests and lock files
	AllowHosts  []string          `json:"allowHosts,omitzero"`
	Timeout     time.Duration     `json:"timeout"`
	Inputs      map[string]string `json:"inputs,omitzero"` // variables for its commands
}

func (s *step) site(t *Task) Site {
	r := s.run
	policy := r.Plan.Policy
	return Site{
		Start: r.Start, Target: r.Target, Base: r.baseOf(t), Submitter: r.Submitter,
		Setup: policy.Setup, SetupInputs: policy.SetupInputs, AllowHosts: r.allowedHosts(),
		Timeout: t.Plan.Timeout, Inputs: r.Plan.Inputs,
	}
}

// baseOf is the commit of the target branch that t's own branch holds.
func (r *Run) baseOf(t *Task) Commit {
	if r.Direct(t) {
		return r.Base
	}
	return cmp.Or(t.Took, r.Base)
}

// filesFor names the stored files, beyond its commit, that t's coming step starts with. An agent
// gets back its own ignored files, and a command those of the command right before it.
func (t *Task) filesFor(role Role) string {
	switch {
	case role == Lead:
		return ""
	case role != "":
		return t.AgentFiles
	case t.Stage > 0:
		return t.Stages[t.Stage-1].Files
	}
	return ""
}

// rebuild takes t back to the first of the commands whose output the coming one would get, if
// somebody else has changed the branch since. That output is of other files.
func (t *Task) rebuild() {
	if t.role() != "" || t.filesFor("") == "" || t.Head.Commit == t.Stages[t.Stage-1].Commit || t.Head.Commit == t.LastRound {
		return
	}
	for t.filesFor("") != "" {
		t.Stage--
		t.Stages[t.Stage].Result, t.Stages[t.Stage].Files = "", ""
	}
}

// commandFollows reports whether t's route has a command right after its current stage.
func (t *Task) commandFollows() bool {
	return t.Stage+1 < len(t.Stages) && t.Plan.Stages[t.Stage+1].Kind == RunStage
}

// recordWorkspace takes note of what a step left beside its commit, and of whether a command
// got to its end.
func (s *step) recordWorkspace(t *Task, job Job, e Worked) {
	if !e.Captured || t.CurrentStage() == nil {
		return
	}
	finished := e.Failure == nil && !job.Killed
	if job.Role != "" && finished {
		s.tellOfLoss(t, e)
	}
	t.recordLeftOut(job, e)
	switch {
	case job.Role != "":
		t.AgentFiles, t.Unfinished = e.Files, nil
	case finished:
		t.Stages[t.Stage].Files, t.Unfinished = e.Files, nil
	case e.Unpushed != nil:
		t.Unfinished = append(t.Unfinished, e.Unpushed.Commit)
	case !job.Killed && !e.CutShort: // it failed, which is an end too
		t.Unfinished = nil
	case e.Committed:
		t.Unfinished = append(t.Unfinished, e.Head)
	}
}

// WithSetupFailure tells an agent that its own changes keep `setup` from running.
func (turn Turn) WithSetupFailure(failure *Hold) Turn {
	var p page
	p.section("The repository's setup fails on your changes", failure.Cause+" So the checkout has what was installed before "+
		"them. The task cannot pass a check until this is mended.", failure.Output)
	turn.Prompt += "\n" + p.text()
	if turn.Story != "" {
		turn.Story += "\n" + p.text()
	}
	return turn
}
