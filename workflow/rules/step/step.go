// Package step holds what every rule needs while one event is applied: the issue, the time, and the ways to start
// a job, reply and refuse.
package step

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/effect"
	"sluice/workflow/job"
	"sluice/workflow/prompt"
	"sluice/workflow/state"
)

// Step is the work of one event. It collects the effects and replies of every rule that runs.
type Step struct {
	Issue   *state.Issue
	Run     *state.Run // the run that the event is about, once known
	Now     time.Time  // in whole seconds, like GitHub's own times, so that a tie is a tie
	Exact   time.Time  // Now, before it was cut to seconds
	Effects []workflow.Effect
	Replies []pendingReply
}

// Emit adds an effect.
func (s *Step) Emit(e workflow.Effect) { s.Effects = append(s.Effects, e) }

// Enter makes the named run the current one. It reports false for one that no longer changes.
func (s *Step) Enter(run string) bool {
	s.Run = s.Issue.Run(run)
	return s.Run != nil && !s.Run.Archived
}

// Task enters the subject's run and returns its task, or nil.
func (s *Step) Task(subject workflow.Subject) *state.Task {
	if !s.Enter(subject.Run) {
		return nil
	}
	return s.Run.Task(subject.Task)
}

// NextID returns a number that the current run has not given to any job, instruction or form.
func (s *Step) NextID() int {
	s.Run.LastID++
	return s.Run.LastID
}

// Reply answers a person in the thread of their act, once the event has been applied.
func (s *Step) Reply(o workflow.Origin, r *Refusal) {
	login := strings.ToLower(o.By)
	if r == Silence || r.once && slices.Contains(s.Issue.ToldNoRight, login) {
		return
	}
	if r.once {
		s.Issue.ToldNoRight = append(s.Issue.ToldNoRight, login)
	}
	s.Replies = append(s.Replies, pendingReply{o, r})
}

// Acknowledge says that a command took effect.
func (s *Step) Acknowledge(o workflow.Origin) {
	if o.Node != "" {
		s.Emit(effect.React{Node: o.Node})
	}
}

// pendingReply is a reply that is written at the end of the step, when it is known which commands work.
type pendingReply struct {
	To workflow.Origin
	*Refusal
}

// Ticket names a new job for t, or for the workflow if t is nil.
func (s *Step) Ticket(t *state.Task) job.Ticket {
	return job.Ticket{Subject: s.Run.Subject(t), Job: job.ID(s.NextID())}
}

// StartJob asks for a job, and returns its row in the table for the caller to complete.
func (s *Step) StartJob(request job.Request) *state.Job {
	j := &state.Job{Ticket: request.JobTicket(), Kind: job.KindOf(request)}
	s.Issue.AddJob(j)
	s.Emit(request)
	return j
}

// Kill tells a job to stop. It still reports what it has done.
func (s *Step) Kill(j *state.Job) {
	if !j.Killed {
		j.Killed = true
		s.Emit(job.Signal{Ticket: j.Ticket})
	}
}

// Abandon kills a job, if there is one, and no longer waits for it.
func (s *Step) Abandon(j *state.Job) {
	if j != nil {
		s.Kill(j)
		s.Issue.RemoveJobs(j)
	}
}

// Environment says how the workspace for t's commands and agents is set up.
func (s *Step) Environment(t *state.Task) job.Environment {
	r := s.Run
	env := job.NewEnvironment(r.Plan.Policy)
	env.Start, env.Target, env.Base, env.Submitter = r.Integration.Start, r.Workspace.Base, r.BaseOf(t), r.Submission.By
	env.Image, env.AllowHosts, env.Timeout, env.Inputs = r.Image, r.Hosts(), t.Plan.Timeout, r.Plan.Inputs
	env.Pulls = lists.Without(lists.Union(nil, t.Workspace.Pull.Number, r.Workspace.Pull.Number), 0)
	return env
}

// SnapshotName names a snapshot taken now. The milliseconds keep two in one second apart.
func (s *Step) SnapshotName(stem string) string {
	stamp := strings.Replace(s.Exact.UTC().Format("20060102T150405.000Z"), ".", "", 1)
	return s.Run.Branch("snapshots/" + stem + "-" + stamp)
}

// ResolverTurn is the turn of the agent that resolves a conflict for t. The work of sides meets in it.
func (s *Step) ResolverTurn(t *state.Task, sides []*state.Task, advice string) job.Turn {
	agent := cmp.Or(s.Run.Plan.Resolver, t.Plan.Agent)
	return job.Turn{Role: workflow.Resolver, Allowance: s.Run.Allowance(t), Agent: agent, Prompt: prompt.Resolver(s.Run, sides, advice)}
}
