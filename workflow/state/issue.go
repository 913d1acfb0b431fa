// Package state holds all that is stored of an issue: its runs, their tasks and the jobs in flight. It answers
// questions about them, and makes the small changes that keep them consistent. Package rules decides when they
// change.
package state

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/plan"
	"sluice/workflow/ruleset"
)

// Issue is everything that Sluice knows about one issue. After loading one, call [Issue.Link].
type Issue struct {
	Repo      workflow.Repo `json:"repo"`
	Number    int           `json:"number"`
	IsPull    bool          `json:"isPull,omitzero"` // it is a person's pull request
	Title     string        `json:"title,omitzero"`
	Assignees []string      `json:"assignees,omitzero"`

	Runs []*Run `json:"-"` // oldest first; only the last can be live
	Jobs Jobs   `json:"jobs,omitzero"`

	Faults   []plan.Fault    `json:"faults,omitzero"`   // of the last submission; a writer's edit tries again
	Resubmit command.Command `json:"resubmit,omitzero"` // that submission, with its options
	Closed   bool            `json:"closed,omitzero"`   // since those faults were found

	Planning    Planning `json:"planning,omitzero"`
	StatusPosts int      `json:"statusPosts,omitzero"` // how often /status asked for a fresh status comment
	Handled     []string `json:"handled,omitzero"`     // the ids of acts, so that a repeat changes nothing
	ToldNoRight []string `json:"toldNoRight,omitzero"` // people who have been told that they lack the right
	Outdated    Outdated `json:"outdated,omitzero"`

	Included []workflow.Inclusion `json:"included,omitzero"` // by /include, for all of its runs
}

// Link sets the pointers between an issue's parts, and what else is derived and not stored.
func (i *Issue) Link() {
	for _, r := range i.Runs {
		r.jobs = &i.Jobs
		r.link()
	}
	for _, j := range i.Jobs {
		i.assign(j, j)
	}
}

// Latest returns the newest run, or nil.
func (i *Issue) Latest() *Run {
	if len(i.Runs) == 0 {
		return nil
	}
	return i.Runs[len(i.Runs)-1]
}

// Live returns the run that has not ended, or nil.
func (i *Issue) Live() *Run {
	if r := i.Latest(); r != nil && !r.Ended() {
		return r
	}
	return nil
}

// Run returns the run of that name, or nil.
func (i *Issue) Run(name string) *Run {
	return lists.Find(i.Runs, func(r *Run) bool { return r.Name == name })
}

// NextRun returns the run that the plan would become, with each task's workspace. The issue does not change.
func (i *Issue) NextRun(p *plan.Plan, rules ruleset.Rules) *Run {
	r := &Run{Record: Record{Name: RunName(i.Number, len(i.Runs))}, Plan: p, Rules: rules}
	r.Workspace = Workspace{Repo: i.Repo.ID, Branch: r.Branch("integration"), Owner: OwnedByRun}
	if len(p.Tasks) == 1 && r.workspaceFor(&p.Tasks[0]).Owner != OwnedByTask {
		r.Workspace.Branch = cmp.Or(p.Tasks[0].Branch, r.Workspace.Branch)
	}
	return r.withTasks()
}

func (r *Run) withTasks() *Run {
	for n := range r.Plan.Tasks {
		r.addTask(&r.Plan.Tasks[n])
	}
	r.link()
	return r
}

// AddRun adds a run of the plan.
func (i *Issue) AddRun(p *plan.Plan, rules ruleset.Rules, background plan.Background, submission Submission) *Run {
	return i.add(i.NextRun(p, rules), background, submission)
}

// AddPullRun adds a run on the person's pull request that the issue is, which comes from that branch.
func (i *Issue) AddPullRun(p *plan.Plan, branch string, background plan.Background, submission Submission) *Run {
	r := &Run{Record: Record{Name: RunName(i.Number, len(i.Runs))}, Plan: p}
	r.Workspace = Workspace{Repo: i.Repo.ID, Branch: branch, Base: p.BaseRef, Owner: OwnedByPerson}
	return i.add(r.withTasks(), background, submission)
}

func (i *Issue) add(r *Run, background plan.Background, submission Submission) *Run {
	r.Background, r.Submission = background, submission
	i.Runs = append(i.Runs, r)
	i.Link()
	return r
}

// AwaitsCorrection reports whether the issue is open, and its last submission was refused for its faults.
func (i *Issue) AwaitsCorrection() bool { return len(i.Faults) > 0 && !i.Closed }

// Thread is the number of the pull request, or else the issue, where t is discussed.
// A nil t stands for the workflow.
func (i *Issue) Thread(r *Run, t *Task) int { return cmp.Or(r.WorkspaceOf(t).Pull.Number, i.Number) }

// Planning is an issue's state of /plan. It belongs to no run.
type Planning struct {
	Asked  int          `json:"asked,omitzero"` // how often; it numbers the plans and their jobs
	Drafts []plan.Draft `json:"drafts,omitzero"`
}

// Outdated records that GitHub has shown work of Sluice's which the state lacks, as after a restore
// from a backup.
type Outdated struct {
	At    time.Time       `json:"at"`
	Signs []workflow.Sign `json:"signs"` // those that people have been told of
}

// NewSigns keeps the signs that nobody has been told of.
func (i *Issue) NewSigns(signs []workflow.Sign) []workflow.Sign {
	return lists.Keep(signs, func(sign workflow.Sign) bool {
		return !slices.ContainsFunc(i.Outdated.Signs, func(told workflow.Sign) bool { return told.ID == sign.ID })
	})
}

// Lacks reports whether the subject is of a run that the state does not have, as after a restore.
func (i *Issue) Lacks(subject workflow.Subject) bool {
	return subject.Run != "" && i.Run(subject.Run) == nil
}

// OpenThread is the issue or, with a subject, one of its pull requests.
type OpenThread struct {
	Number  int
	Subject workflow.Subject
	IsPull  bool
}

// OpenThreads lists the issue, and its live run's pull requests on which something is still to be decided.
func (i *Issue) OpenThreads() []OpenThread {
	threads, r := []OpenThread{{Number: i.Number, IsPull: i.IsPull}}, i.Live()
	if r == nil {
		return threads
	}
	if r.Workspace.Pull.State == workflow.PullOpen {
		threads = append(threads, OpenThread{r.Workspace.Pull.Number, r.Subject(nil), true})
	}
	for _, t := range r.Tasks {
		if t.Workspace.Pull.State == workflow.PullOpen && !t.Over() {
			threads = append(threads, OpenThread{t.Workspace.Pull.Number, r.Subject(t), true})
		}
	}
	return threads
}

// PlannerSubject names the planner's jobs and its log.
func (i *Issue) PlannerSubject() workflow.Subject {
	return workflow.Subject{Run: fmt.Sprint(i.Number, "-plan")}
}

// Ignores reports whether an act would change nothing and get no answer, so that the caller
// need not look anything up for it.
func (i *Issue) Ignores(o workflow.Origin) bool {
	switch last := i.Latest(); {
	case slices.Contains(i.Handled, o.ID):
		return true
	case o.Gesture == workflow.ByLabel:
		// Opening a labelled issue is reported twice, and the second report can come late.
		return last != nil && (!last.Ended() || !o.At.After(last.EndedAt))
	}
	return o.Gesture == workflow.ByEditing && len(i.Faults) == 0
}
