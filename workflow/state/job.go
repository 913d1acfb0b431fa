package state

import (
	"cmp"
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/job"
)

// Job is a job in flight: the state has asked for it, and waits for its outcome. An outcome
// whose ticket is not in [Jobs] is late or repeated, and changes nothing.
type Job struct {
	job.Ticket
	Kind    job.Kind `json:"kind"`
	Killed  bool     `json:"killed,omitzero"`  // it was told to stop, and still reports what it has done
	Delayed bool     `json:"delayed,omitzero"` // it waits for a free worker
	Pushed  bool     `json:"pushed,omitzero"`  // a person pushed to its branch meanwhile, so the head is read afterwards

	Then     *Halted         `json:"then,omitzero"`     // a pause or stop of its task, which takes effect when it ends
	Commit   workflow.Commit `json:"commit,omitzero"`   // the commit that it checks, or on which its task adopted it
	Conflict string          `json:"conflict,omitzero"` // the branch of the conflict that it resolves
	Asker    Asker           `json:"asker,omitzero"`
	JobAgent
}

// Interruptible reports whether the job runs programs on its task's branch, and so can be stopped.
func (j *Job) Interruptible() bool { return j.Kind.Locks() == job.TaskBranch && j.Kind.NeedsWorker() }

// Consults reports whether the job's agent runs beside the work, and only replies.
func (j *Job) Consults() bool { return j.Kind == job.KindFor[job.Consult]() }

// Asker is who waits for a read-only agent's reply, and where.
type Asker struct {
	Thread int    `json:"thread,omitzero"`
	Under  int64  `json:"under,omitzero"` // a review thread there
	By     string `json:"by,omitzero"`    // empty if the agent started unasked
}

// JobAgent is the part of a [Job] that tells of its agent. It is zero for a command, and for a
// resolver, which hears nothing while it works.
type JobAgent struct {
	Role      workflow.Role `json:"role,omitzero"`
	Session   string        `json:"session,omitzero"`  // the key of the session that it goes on with
	Reads     string        `json:"reads,omitzero"`    // the blob of a session that it only copies
	Reviewer  string        `json:"reviewer,omitzero"` // the name of the agent, if it reviews
	Spent     workflow.Cost `json:"spent,omitzero"`    // so far, if it has a budget to keep
	Exhausted bool          `json:"exhausted,omitzero"`
}

// Jobs is an issue's table of jobs in flight, oldest first. At most one of them locks a task's
// branch, and at most one a run's.
type Jobs []*Job

// Find returns the job that has the ticket, or nil.
func (jobs Jobs) Find(ticket job.Ticket) *Job {
	return lists.Find(jobs, func(j *Job) bool { return j.Ticket == ticket })
}

// AddJob enters a job in the table.
func (i *Issue) AddJob(j *Job) {
	i.Jobs = append(i.Jobs, j)
	i.assign(j, j)
}

// RemoveJobs takes jobs out of the table, so that their outcomes no longer count. It skips nil.
func (i *Issue) RemoveJobs(jobs ...*Job) {
	for _, j := range jobs {
		if j != nil {
			i.Jobs = lists.Without(i.Jobs, j)
			i.assign(j, nil)
		}
	}
}

// assign sets what [Task.Job] or [Task.AheadJob] returns for the job's task.
func (i *Issue) assign(j, to *Job) {
	switch j.Kind.Locks() {
	case job.TaskBranch:
		i.Run(j.Subject.Run).Task(j.Subject.Task).job = to
	case job.TaskDraft:
		i.Run(j.Subject.Run).Task(j.Subject.Task).aheadJob = to
	case job.NoBranch, job.RunBranches:
	}
}

// PlannerJob returns the job that is writing a plan, or nil.
func (i *Issue) PlannerJob() *Job {
	return lists.Find(i.Jobs, func(j *Job) bool { return j.Subject == i.PlannerSubject() })
}

// Job returns the job that locks the task's branch, or nil.
func (t *Task) Job() *Job { return t.job }

// Jobs returns those of the run's jobs that pass the test.
func (r *Run) Jobs(test func(*Job) bool) Jobs {
	return lists.Keep(*r.jobs, func(j *Job) bool { return j.Subject.Run == r.Name && test(j) })
}

func (r *Run) findJob(test func(*Job) bool) *Job {
	return lists.Find(*r.jobs, func(j *Job) bool { return j.Subject.Run == r.Name && test(j) })
}

// Running returns the run's oldest job of the request's kind, or nil.
func Running[R job.Request](r *Run) *Job {
	return r.findJob(func(j *Job) bool { return j.Kind == job.KindFor[R]() })
}

// BranchJob returns the job that locks the run's own branches, or nil.
func (r *Run) BranchJob() *Job {
	return r.findJob(func(j *Job) bool { return j.Kind.Locks() == job.RunBranches })
}

// Readers returns the agents that run beside t: those of /ask and /review, and the arbiter.
func (r *Run) Readers(t *Task) Jobs {
	return r.Jobs(func(j *Job) bool { return j.Subject.Task == t.ID && j.Consults() })
}

// ResolverJob returns the job that resolves the conflict with that branch, or nil.
func (r *Run) ResolverJob(conflict string) *Job {
	return r.findJob(func(j *Job) bool { return conflict != "" && j.Conflict == conflict })
}

// CIJob returns the job that reads the checks of a commit, or nil.
func (r *Run) CIJob(commit workflow.Commit) *Job {
	return r.findJob(func(j *Job) bool { return j.Kind == job.KindFor[job.ReadCI]() && j.Commit == commit })
}

// Verifying reports whether the workflow's `verify` is running on the merged result.
func (r *Run) Verifying() bool { return Running[job.Verify](r) != nil }

// AwaitsWorker reports whether t's job, or the resolver that it waits for, has no worker.
func (r *Run) AwaitsWorker(t *Task) bool {
	j := cmp.Or(t.Job(), r.ResolverJob(t.Conflict()))
	return j != nil && j.Delayed
}

// OnlyAwaitsWorkers reports whether the run has work to do, and all of it waits for a worker.
func (r *Run) OnlyAwaitsWorkers() bool {
	work := r.Jobs(func(j *Job) bool {
		return j.Kind.Locks() == job.TaskBranch || j.Kind.Lane() == job.OnWorker && !j.Consults()
	})
	return len(work) > 0 && !slices.ContainsFunc(work, func(j *Job) bool { return !j.Delayed })
}
