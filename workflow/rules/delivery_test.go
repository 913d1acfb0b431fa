package rules_test

import (
	"cmp"
	"slices"

	"sluice/workflow"
	"sluice/workflow/event"
	"sluice/workflow/job"
	"sluice/workflow/plan"
	"sluice/workflow/state"
)

// runCI has a check fail or pass on a branch's head, or on the given commit.
func (w *world) runCI(words []string) bool {
	passes, words := words[0] == "passes", words[1:]
	r, t := w.run(), w.task(words[1])
	if r == nil || words[1] != "delivery" && t == nil {
		return false
	}
	branch := r.Workspace.Branch
	if t != nil {
		branch = t.Workspace.Branch
	}
	failed := cmp.Or(workflow.Commit(words[2]), w.git.branches[branch])
	if failed == "" {
		return false
	}
	if passes {
		w.red[failed] = only(w.red[failed], func(name string) bool { return name != words[0] })
		w.send(w.current, event.CIPassed{Run: r.Name, Commit: failed})
		return true
	}
	if !slices.Contains(w.red[failed], words[0]) {
		w.red[failed] = append(w.red[failed], words[0])
	}
	w.send(w.current, event.CIFailed{Run: r.Name, Commit: failed})
	return true
}

func (w *world) readCI(e job.ReadCI) job.CIRead {
	read := job.CIRead{Result: e.Result(), Outdated: w.git.branches[e.Branch] != e.Commit}
	if !read.Outdated {
		read.Failures = each(w.red[e.Commit], func(name string) job.CIFailure { return job.CIFailure{Name: name, Output: "boom"} })
	}
	return read
}

// checkFollowUps makes sure that follow-ups have the integration branch one at a time, and that
// neither an open one nor CI's attempts go further than they may.
func (w *world) checkFollowUps(r *state.Run) {
	followUps := r.Tasks[len(r.Own()):]
	started := only(followUps, func(t *state.Task) bool { return t.Started() && !t.Over() })
	if len(started) > 1 {
		w.fail("%d follow-ups have the branch at once", len(started))
	}
	early := only(followUps, func(t *state.Task) bool { return t.Plan.FollowUp != plan.ForUpdate })
	if len(early) > 0 && slices.ContainsFunc(r.Own(), func(t *state.Task) bool { return !t.Over() }) {
		w.fail("a follow-up was added before the workflow's own tasks were decided")
	}
	if (r.Ready() || r.AtGate()) && slices.ContainsFunc(followUps, func(t *state.Task) bool { return !t.Over() }) {
		w.fail("the delivery is up for review with an open follow-up")
	}
	for _, attempts := range append(each(r.Tasks, func(t *state.Task) int { return t.Workspace.Repairs }), r.Workspace.Repairs) {
		if attempts > r.Plan.Policy.FixCI {
			w.fail("%d attempts at red CI", attempts)
		}
	}
}

// checkMergeHeard makes sure that a run knows of its delivery's merge, however long after its end that came.
func (w *world) checkMergeHeard(p *pull) {
	if r := w.issue(p.issue).Run(p.subject.Run); p.subject.Task == 0 && p.State == workflow.PullMerged && r.Workspace.Pull != p.Pull {
		w.fail("#%d was merged, but its run has %v", p.Number, r.Workspace.Pull)
	}
}
