package workflow

import (
	"cmp"
	"slices"

	"sluice/workflow/command"
)

func (t *Task) updates() bool { return t.Plan.FollowUp == ForUpdate }

func (r *Run) openUpdate() *Task {
	return find(r.Tasks, func(t *Task) bool { return t.updates() && !t.Over() })
}

// AwaitsUpdate reports whether t waits for an update, so that it gets the target branch as it is now.
func (r *Run) AwaitsUpdate(t *Task) bool {
	return !t.FollowsUp() && (!t.Started() || t.Refreshing) && r.FollowUpOpen()
}

// updateMayStart reports whether an update can have the integration branch among undecided tasks. In a
// shared workspace none of them is ever rolled back, or shown against its baseline.
func (r *Run) updateMayStart() bool { return !r.ownDecided() && r.Job == 0 && !r.updateAtWork() }

func (r *Run) updateAtWork() bool {
	return slices.ContainsFunc(r.FollowUps(), func(t *Task) bool { return t.updates() && (t.Job != nil || len(t.Chores) > 0) })
}

// landsMore reports whether the branches of tasks have yet to be merged into the integration branch.
func (r *Run) landsMore() bool { return !r.OnIntegration() && !r.ownDecided() }

// judgeUpdate has the run take its target branch in. On a task's own pull request that task then does too.
func (s *step) judgeUpdate(o Order, here TaskID) (func(), *refusal) {
	r, open, t := s.run, s.run.openUpdate(), s.run.Task(here)
	if r.Single() {
		t = r.Tasks[0]
	}
	alsoTask := t != nil && !r.Direct(t) && t.State == Review
	switch {
	case r.Ended():
		return nil, s.final(o, nil)
	case r.Pending != nil:
		return nil, r.decisionWaits(o)
	case r.Start == "":
		return nil, refuse("the run has not begun. It will start from `%s` as that is then.", r.Plan.BaseRef).try(showStatus)
	case r.AwaitsTarget():
		return nil, refuse("`%s` has been deleted, so there is nothing to merge in. Restore it, or deliver to the default branch.", r.Target).
			try(command.Command{Name: command.Continue}, command.Command{Name: command.Continue, Retarget: true})
	case open != nil && open.halted():
		return nil, s.unfit(open, "and it is the one that merges `"+r.Target+"` in")
	case open != nil && !alsoTask:
		return nil, refuse("task %d is already going to merge `%s` in.", open.ID, r.Target).try(showStatus)
	case r.Single() && !t.Over() && t.State != Review && !r.Hold.AboutTarget():
		return nil, s.unfit(t, "and the only task of a workflow takes `/update` once it waits for review")
	}
	return func() {
		s.update()
		if alsoTask {
			s.refreshSoon(t)
		}
	}, nil
}

// update has the integration branch take the target branch in.
func (s *step) update() {
	switch r := s.run; {
	case r.Single() && !r.Tasks[0].Over():
		s.refreshSoon(r.Tasks[0])
	case r.openUpdate() == nil:
		s.addUpdate()
	}
}

// addUpdate adds the follow-up that merges the target branch in. The merge is the making of its
// branch, so a conflict holds it as one between upstream results holds any other task.
func (s *step) addUpdate() {
	r := s.run
	plan := r.followUpPlan(ForUpdate, r.updateTitle())
	plan.Stages = []Stage{{Name: "merge", Kind: MergeStage}}
	s.addFollowUp(plan)
}

// replaying reports whether an update is known to need more than a merge.
func (r *Run) replaying() bool { return r.Misfit != "" || r.Replays }

func (r *Run) updateTitle() string {
	if r.replaying() {
		return "Move the work onto " + r.Target
	}
	return "Merge " + r.Target + " in"
}

// finishReplay moves the work onto a rewritten target branch, once no task's branch needs the old history.
func (s *step) finishReplay() {
	if r := s.run; r.Replays && r.resultRests() {
		s.update()
		r.Replays = false
	}
}

// intake describes how t takes the target branch in. Its earlier try may have left a resolution,
// which holds what that try took.
func (r *Run) intake(t *Task) Intake {
	return Intake{Target: r.Target, Known: cmp.Or(t.Took, r.Base), Copy: r.copyBranch(), Stays: r.landsMore()}
}

// resolutionsFor returns the resolutions that were made for an update.
func (r *Run) resolutionsFor(t *Task) (commits []Commit) {
	for _, c := range r.Conflicts {
		if c.For == t.ID && c.Resolution != "" {
			commits = append(commits, c.Resolution)
		}
	}
	return commits
}

// tookIn records that the integration branch has taken the target branch in.
func (r *Run) tookIn(taken Taken) {
	r.Base, r.Replays = taken.Tip, taken.Merged != taken.Tip && !taken.Replayed
	switch {
	case r.Replays:
		r.Base, r.From, r.Start = taken.Merged, cmp.Or(r.From, r.Start), taken.Tip
	case taken.Replayed:
		r.From, r.Start = "", taken.Tip
		if own := r.Own(); len(own) == 1 {
			own[0].Baseline = taken.Tip // a rework goes back to that
		}
	}
	if r.Misfit == BaseRewritten {
		r.Misfit = ""
	}
	r.doubtProbe()
}

// updated accepts an update. Like any merge of results, it has no review of its own.
func (s *step) updated(t *Task) {
	t.pass("")
	s.decide(t, Decision{Verdict: Accept, At: s.now, Commit: t.Head.Commit})
}
