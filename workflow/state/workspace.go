package state

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/plan"
)

// Workspace is where work goes on GitHub. A task gets its own when it is added, and only the pull
// request and its repairs change after that. A run's is its integration branch, with the target
// branch as its base and the delivery as its pull request.
type Workspace struct {
	Repo    int64         `json:"repo"` // GitHub's id
	Branch  string        `json:"branch"`
	Base    string        `json:"base,omitzero"`
	Pull    workflow.Pull `json:"pull,omitzero"`
	Owner   Owner         `json:"owner"`
	Repairs int           `json:"repairs,omitzero"` // attempts at red CI on the pull request
}

// Owner says whose a workspace's branch and pull request are.
type Owner string

// The owners. A task that does not own its workspace has no base or pull request there: see [Run.WorkspaceOf].
const (
	OwnedByTask Owner = "task"   // its accepted result is merged into the integration branch
	OwnedByRun  Owner = "run"    // the task has the integration branch to itself, as an only task or a follow-up
	Shared      Owner = "shared" // tasks add to the integration branch one after another, and nothing is taken back
	// OwnedByPerson is only ever a run's. Its pull request is the issue itself, so the workspace names none.
	OwnedByPerson Owner = "person"
)

// workspaceFor decides where a task works. Nothing else does. Without force-pushes, an only task's rounds could never
// become one commit on the integration branch, so it gets a branch of its own.
func (r *Run) workspaceFor(p *plan.Task) Workspace {
	w := Workspace{Repo: r.Workspace.Repo, Branch: r.Workspace.Branch, Owner: OwnedByRun}
	switch {
	case r.OnPersonsPull():
		w.Owner, w.Branch = OwnedByTask, r.Branch(p.Stem())
	case r.Plan.Shared:
		w.Owner = Shared
	case p.FollowUp == "" && (len(r.Plan.Tasks) > 1 || r.Rules.Own.AppendOnly):
		w.Owner, w.Branch, w.Base = OwnedByTask, cmp.Or(p.Branch, r.Branch(p.Stem())), r.Branch(fmt.Sprintf("base/t%d", p.ID))
	}
	return w
}

// OnIntegration reports whether t works on the integration branch, under the delivery pull request.
func (t *Task) OnIntegration() bool { return t.Workspace.Owner != OwnedByTask }

// Shares reports whether t works in a shared workspace.
func (t *Task) Shares() bool { return t.Workspace.Owner == Shared }

// OnIntegration reports whether the submitted tasks work on the integration branch. Either all do, or none.
func (r *Run) OnIntegration() bool { return r.Tasks[0].OnIntegration() }

// WorkspaceOf returns the workspace whose pull request shows t's work. A nil t stands for the workflow.
func (r *Run) WorkspaceOf(t *Task) *Workspace {
	if t == nil || t.OnIntegration() {
		return &r.Workspace
	}
	return &t.Workspace
}

// OwnsHead reports whether every commit on t's branch counts as t's work. Among the tasks of a
// shared workspace, only a task's own commits do.
func (r *Run) OwnsHead(t *Task) bool { return !t.Shares() || r.Single() }

// PullOf returns the pull request that shows the subject.
func (r *Run) PullOf(subject workflow.Subject) workflow.Pull {
	return r.WorkspaceOf(r.Task(subject.Task)).Pull
}

// BaseOf is the commit of the target branch that t's own branch holds.
func (r *Run) BaseOf(t *Task) workflow.Commit {
	if t.OnIntegration() {
		return r.Target.Commit
	}
	return cmp.Or(t.Work.Target, r.Target.Commit)
}

// KnownHead returns the commit that the run believes a branch to be at.
func (r *Run) KnownHead(branch string) workflow.Commit { return r.HeadOf(branch).Commit }

// HeadOf is [Run.KnownHead] with the time at which the branch got there.
func (r *Run) HeadOf(branch string) workflow.Head {
	if t := lists.Find(r.Tasks, func(t *Task) bool { return t.Workspace.Branch == branch }); t != nil && branch != r.Workspace.Branch {
		return t.Work.Head
	}
	return r.Integration.Head
}

// ReachedTarget reports whether the target branch holds the finished result, whatever GitHub says of the delivery.
func (r *Run) ReachedTarget() bool {
	return r.Ready() && r.Integration.Delivers && r.Target.Problem == "" && r.Target.Commit == r.Integration.Head.Commit
}

// Retire makes way for a new pull request where one has come to that state without a decision.
func (r *Run) Retire(pull *workflow.Pull, state workflow.PullState) {
	if pull.State == state {
		r.Delivery.Retired, *pull = append(r.Delivery.Retired, pull.Number), workflow.Pull{}
	}
}

// RunName is the issue's number for its first run, then 12-2, 12-3.
func RunName(issue, earlierRuns int) string {
	if earlierRuns == 0 {
		return strconv.Itoa(issue)
	}
	return fmt.Sprintf("%d-%d", issue, earlierRuns+1)
}

// IssueOfRun returns the number that a run's name starts with, or zero.
func IssueOfRun(name string) int {
	number, _ := strconv.Atoi(name[:len(name)-len(strings.TrimLeft(name, "0123456789"))])
	return number
}

// Branch returns the full name of one of the run's branches.
func (r *Record) Branch(name string) string { return "sluice/" + r.Name + "/" + name }

// NextIntegration is the integration branch that the issue's next run would get, unless it names its own.
func (i *Issue) NextIntegration() string {
	return (&Record{Name: RunName(i.Number, len(i.Runs))}).Branch("integration")
}

// CopyBranch is where a rewritten target branch's files go; see [job.TargetMerge].
func (r *Run) CopyBranch() string { return r.Branch("base/copy") }

// ConflictStem names the conflict at that index of its run.
func ConflictStem(index int) string { return fmt.Sprintf("conflict-%d", index+1) }
