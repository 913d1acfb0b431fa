package rules_test

import (
	"cmp"
	"slices"

	"sluice/workflow"
	"sluice/workflow/event"
	"sluice/workflow/job"
	"sluice/workflow/state"
)

// tellOfBase reports that a branch has moved, unless its webhook is lost.
func (w *world) tellOfBase(branch string, lost bool) {
	w.watch.unheard[branch] = true
	if lost {
		return
	}
	for _, number := range w.numbers() {
		if r := w.issues[number].Latest(); r != nil && r.Workspace.Base == branch {
			w.send(number, event.BaseMoved{Run: r.Name})
		}
	}
	w.watch.unheard[branch] = false
}

func (w *world) moveBase(words []string) bool {
	if w.git.branches[words[1]] == "" {
		w.git.branches[words[1]] = w.git.branches["main"]
	}
	w.git.push(words[1], w.git.edit(words[0]))
	w.watch.onBase = append(w.watch.onBase, w.git.made[len(w.git.made)-1])
	w.tellOfBase(words[1], false)
	return true
}

// mergeBase is GitHub's button "Update branch".
func (w *world) mergeBase([]string) bool {
	r := w.run()
	w.git.push(r.Workspace.Branch, nil, w.git.branches[r.Workspace.Base])
	w.look(w.current, r.Name, r.Workspace.Branch)
	return true
}

// purge gives main a new history, without the changes to a file that people pushed there.
func (w *world) purge(words []string) bool {
	g := w.git
	purged := only(g.changes(g.branches["main"]), func(c change) bool { return c.path() == words[1] && slices.Contains(w.watch.onBase, c) })
	if len(purged) == 0 {
		return false
	}
	g.branches["main"] = g.commit(only(g.changes(g.branches["main"]), func(c change) bool { return !slices.Contains(purged, c) }), root)
	w.watch.forfeited = append(w.watch.forfeited, purged...)
	w.tellOfBase("main", words[0] != "")
	return true
}

// deleteBase deletes a branch, which closes the pull requests into it in that person's name, or restores it.
// After a merge GitHub gives them another base instead.
func (w *world) deleteBase(words []string) bool {
	g, branch, lost := w.git, words[3], words[1] != ""
	from, to := branch, "deleted/"+branch
	if words[2] == "restores" {
		from, to = to, from
	}
	if g.branches[from] == "" || g.branches[to] != "" {
		return false
	}
	g.branches[to], w.watch.unheard[branch] = g.branches[from], true
	delete(g.branches, from)
	for _, p := range only(w.pulls, func(p *pull) bool { return p.base == from && p.State == workflow.PullOpen }) {
		if words[2] != "deletes" {
			p.base = "main"
			continue
		}
		p.State = workflow.PullClosed
		w.send(p.issue, event.PullEnded{Subject: p.subject, Pull: p.Pull, Origin: w.origin(workflow.ByClosing, words[0], p.Number), BaseGone: true})
	}
	w.tellOfBase(branch, lost)
	return true
}

func (w *world) probe(e job.Probe) job.Probed {
	g, done := w.git, job.Probed{Result: w.result(e.Ticket, "probe"), Head: e.Head}
	switch ours, target := g.branches[e.Integration], g.branches[e.Target]; {
	case target == "":
		done.Problem = workflow.BaseDeleted
	case !g.holds(target, e.Base):
		done.Problem = workflow.BaseRewritten
	default:
		if g.holds(ours, target) {
			done.Base = target
		} else if g.holds(target, ours) {
			done.Base = ours
		}
		done.Conflicts = len(g.conflicts(ours, target)) > 0
	}
	return done
}

// mergeTarget finds the commit that stands for the target branch.
func (w *world) mergeTarget(e job.TargetMerge) job.MergedTarget {
	g := w.git
	taken := job.MergedTarget{Tip: g.branches[e.Target], Merged: g.branches[e.Target]}
	if e.Known != "" && !g.holds(taken.Tip, e.Known) {
		if taken.Merged = e.Known; len(g.added(e.Known, taken.Tip)) > 0 {
			taken.Merged = g.commit(g.changes(taken.Tip), e.Known)
		}
		g.branches[e.Copy] = taken.Merged
	}
	return taken
}

// replay puts the work on top of a rewritten target. A commit here can't remove a change, so that waits until now.
func (w *world) replay(e job.TargetMerge, taken *job.MergedTarget, merged workflow.Commit) workflow.Commit {
	if taken.Merged == taken.Tip || e.Stays {
		return merged
	}
	taken.Replayed = true
	delete(w.git.branches, e.Copy)
	return w.git.commit(w.git.added(taken.Merged, merged), taken.Tip)
}

var noTarget = &workflow.Hold{Reason: workflow.EnvironmentUnavailable}

func (w *world) update(e job.Prepare) job.Prepared {
	g := w.git
	if g.branches[e.Target] == "" {
		return job.Prepared{Result: e.Fail(noTarget).Result}
	}
	done, tip := job.Prepared{Result: e.Result(), MergedTarget: w.mergeTarget(e.TargetMerge)}, cmp.Or(g.branches[e.Branch], e.Head)
	if done.Head, done.Clash = g.join(tip, append(slices.Clone(e.Pieces), done.MergedTarget.Merged), e.Within); done.Clash == nil {
		done.Head = w.replay(e.TargetMerge, &done.MergedTarget, done.Head)
		done.Baseline, g.branches[e.Branch] = tip, done.Head
	}
	return done
}

func (w *world) updateTask(e job.UpdateTask) job.TaskUpdated {
	g, done := w.git, job.TaskUpdated{Result: e.Result()}
	var theirs workflow.Commit
	switch {
	case e.Base != "":
		if theirs, done.Clash = g.join(g.branches[e.Base], e.Pieces, nil); done.Clash != nil {
			return done
		}
		g.branches[e.Base] = theirs
	case g.branches[e.Target] == "":
		return job.TaskUpdated{Result: e.Fail(noTarget).Result}
	default:
		done.MergedTarget = w.mergeTarget(e.TargetMerge)
		theirs = done.MergedTarget.Merged
	}
	head, clash := g.join(cmp.Or(g.branches[e.Branch], e.Head), []workflow.Commit{theirs}, nil)
	if clash != nil {
		done.Failure = &workflow.Hold{Reason: workflow.MergeConflict, Merge: &workflow.Merge{Branch: e.Branch, Theirs: theirs}}
		return done
	}
	done.Baseline, done.Head = cmp.Or(done.MergedTarget.Tip, theirs), w.replay(e.TargetMerge, &done.MergedTarget, head)
	done.Changes, g.branches[e.Branch] = g.diff(done.Baseline, done.Head), done.Head
	return done
}

// verify ends the workflow's `verify` on the merged result.
func (w *world) verify(words []string) bool {
	at := slices.IndexFunc(w.jobs, func(j *openJob) bool {
		_, verifies := j.effect.(job.Verify)
		return verifies && j.issue == w.current && !w.needsNobody(j)
	})
	if at < 0 {
		return false
	}
	j := w.jobs[at]
	w.remove(j)
	done := job.Verified{Result: j.ticket.Result()}
	if words[0] == "passes" {
		w.watch.passed = append(w.watch.passed, j.effect.(job.Verify).Commit)
	} else {
		done.Failure = &workflow.Hold{Reason: workflow.HoldReason(cmp.Or(words[1], "check-failed")), Cause: "It broke.", Output: "boom"}
		done.Failure.Hosts = only(words[2:], func(host string) bool { return host != "" })
	}
	w.post(j.issue, done)
	return true
}

// checkReady makes sure that a delivery is green only with files that have passed, and that fit its target
// unless Sluice has yet to learn of a change to that.
func (w *world) checkReady(r *state.Run) {
	if !r.Ready() || r.Ended() || !r.Integration.Delivers {
		return
	}
	g := w.git
	if r.Plan.Verify != "" && !slices.ContainsFunc(w.watch.passed, func(passed workflow.Commit) bool { return g.same(passed, r.Integration.Head.Commit) }) {
		w.fail("the delivery is ready at %s, which has not passed", r.Integration.Head.Commit)
	}
	if r.Target.Moved || state.Running[job.Probe](r) != nil || w.watch.unheard[r.Workspace.Base] {
		return
	}
	back := only(g.added(g.branches[r.Workspace.Base], r.Integration.Head.Commit), func(c change) bool { return slices.Contains(w.watch.onBase, c) })
	if g.branches[r.Workspace.Base] == "" || len(back) > 0 {
		w.fail("the delivery is ready, but its target is gone or it brings back %v", back)
	}
}
