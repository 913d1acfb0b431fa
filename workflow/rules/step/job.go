package step

import (
	"cmp"
	"fmt"
	"strings"

	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/prompt"
	"sluice/workflow/state"
)

// Ticket names a new job for t, or for the workflow if t is nil.
func (s *Step) Ticket(t *state.Task) job.Ticket {
	return job.Ticket{Subject: s.Run.Subject(t), Job: job.ID(s.NextID())}
}

// StartJob asks for a job, and returns its row in the table for the caller to complete.
func (s *Step) StartJob(request job.Request) *state.Job {
	job := &state.Job{Ticket: request.JobTicket(), Kind: job.KindOf(request)}
	s.Issue.AddJob(job)
	s.Emit(request)
	return job
}

// Kill orders a job to stop. It still reports what it has done.
func (s *Step) Kill(j *state.Job) {
	if !j.Killed {
		j.Killed = true
		s.Emit(job.Signal{Ticket: j.Ticket})
	}
}

// Abandon kills a job, if there is one, and no longer waits for it.
func (s *Step) Abandon(job *state.Job) {
	if job != nil {
		s.Kill(job)
		s.Issue.RemoveJobs(job)
	}
}

func (s *Step) Environment(t *state.Task) job.Environment {
	r := s.Run
	policy := r.Plan.Policy
	return job.Environment{
		Start: r.Integration.Start, Target: r.Workspace.Base, Base: r.BaseOf(t), Submitter: r.Submission.By,
		Setup: policy.Setup, SetupInputs: policy.SetupInputs, AllowHosts: r.Hosts(),
		Timeout: t.Plan.Timeout, Inputs: r.Plan.Inputs,
	}
}

// Message is the text of one of t's commits.
func (s *Step) Message(t *state.Task, round int, text string) job.Message {
	return job.Message{Text: text, Stamp: fmt.Sprintf("%s/%d/%d", s.Run.Name, t.ID, round)}
}

// SnapshotName names a snapshot taken now. The milliseconds keep two in one second apart.
func (s *Step) SnapshotName(stem string) string {
	stamp := strings.Replace(s.Exact.UTC().Format("20060102T150405.000Z"), ".", "", 1)
	return s.Run.Branch("snapshots/" + stem + "-" + stamp)
}

func (s *Step) ResolverTurn(t *state.Task, sides []*state.Task, advice string) job.Turn {
	agent := cmp.Or(s.Run.Plan.Resolver, t.Plan.Agent)
	return job.Turn{Role: workflow.Resolver, Allowance: s.Run.Allowance(t), Agent: agent, Prompt: prompt.Resolver(s.Run, sides, advice)}
}
