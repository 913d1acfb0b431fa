package rules_test

import (
	"cmp"
	"fmt"
	"slices"

	"sluice/workflow"
	"sluice/workflow/effect"
	"sluice/workflow/job"
	"sluice/workflow/rules"
)

// openJob is an effect that has yet to be carried out.
type openJob struct {
	issue  int
	effect workflow.Effect
	ticket job.Ticket // of one that runs an agent or a command
	from   workflow.Commit
	edits  []change
	heard  []int
	killed bool

	delayed bool // it waits for a worker
	outside bool // it has asked for a host
	adopted bool // it began ahead, and is its task's own now
}

func (w *world) take(issue int, eff workflow.Effect) {
	j := &openJob{issue: issue, effect: eff}
	if w.checked {
		w.tell(issue, eff)
		w.checkBlobs(eff)
		if work, works := workOf(eff); works {
			w.notePrompt(work)
		}
	}
	switch e := eff.(type) {
	case job.Work:
		j.ticket, j.from, j.heard = e.Ticket, w.git.branches[e.Branch], slices.Clone(turnOf(e).Instructions)
	case job.WorkAhead:
		j.ticket, j.from, j.heard = e.Ticket, e.Head, slices.Clone(turnOf(e).Instructions)
	case job.Resolve:
		j.ticket = e.Ticket
	case job.Consult:
		j.ticket = e.Ticket
	case job.Verify:
		if e.Passed == "" || !w.git.same(e.Commit, e.Passed) {
			j.ticket = e.Ticket
			w.print(issue, "verify starts on %s", e.Commit)
		}
	case job.Signal:
		for _, running := range only(w.jobs, func(j *openJob) bool { return j.ticket == e.Ticket && !e.Exhausted }) {
			switch {
			case e.Adopted:
				running.adopted = true
			case e.Instruction == nil:
				running.killed = true
			case w.fault("signal") == nil:
				running.heard = append(running.heard, e.Instruction.ID)
			}
		}
		return
	case job.DeleteBlobs:
		w.forget(e)
		return
	case effect.AwaitPreview:
		w.timers = append(w.timers, rules.Addressed{Issue: issue, Event: e.Overdue})
		return
	case effect.SnapshotNotice:
		w.watch.announced = append(w.watch.announced, e.Snapshot.Commit)
		return
	}
	w.jobs = append(w.jobs, j)
}

// fault returns, once, the hold that the script has planned for a kind of job.
func (w *world) fault(kind string) *workflow.Hold {
	defer delete(w.faults, kind)
	return w.faults[kind]
}

func (w *world) needsNobody(j *openJob) bool {
	resolve, resolves := j.effect.(job.Resolve)
	return j.ticket.Job == 0 || j.killed || resolves && w.git.commits[w.git.branches[resolve.Branch]].byPerson
}

// perform carries out one of the jobs that need no word from the script.
func (w *world) perform(which int) bool {
	ready := only(w.jobs, w.needsNobody)
	if len(ready) == 0 {
		return false
	}
	j := ready[which%len(ready)]
	w.remove(j)
	switch e := j.effect.(type) {
	case job.Begin:
		w.post(j.issue, w.begin(e))
	case job.Prepare:
		w.post(j.issue, w.prepare(e))
	case job.Work, job.WorkAhead:
		w.finishWork(j, job.Worked{})
	case job.PrepareAhead:
		w.post(j.issue, w.prepareAhead(e))
	case job.Adopt:
		w.post(j.issue, w.adopt(e))
	case job.RollBack:
		w.post(j.issue, w.rollBack(e))
	case job.Land:
		w.post(j.issue, w.land(e))
	case job.Linearize:
		w.post(j.issue, w.linearize(j.issue, e))
	case job.ReleaseCI:
		w.post(j.issue, w.releaseCI(j.issue, e))
	case job.ReadPull:
		w.post(j.issue, w.readPull(e))
	case job.Append:
		w.post(j.issue, w.appendCommit(j.issue, e))
	case job.FindOwners:
		w.post(j.issue, job.OwnersFound{Result: e.Result(), Names: []string{"bob"}})
	case job.CleanUp:
		w.post(j.issue, w.cleanUp(e))
	case job.ListChanges:
		w.post(j.issue, job.ChangesListed{Result: e.Result(), Commit: e.Commit, Changes: w.git.diff(e.Baseline, e.Commit)})
	case job.UpdateTask:
		w.post(j.issue, w.updateTask(e))
	case job.Probe:
		w.post(j.issue, w.probe(e))
	case job.Verify:
		if !j.killed {
			w.post(j.issue, job.Verified{Result: e.Result()})
		}
	case job.ReadCI:
		w.post(j.issue, w.readCI(e))
	case job.ReadReviews:
		w.post(j.issue, w.readReviews(e))
	case job.ReadIssue:
		w.post(j.issue, job.IssueRead{Result: w.result(e.Ticket, "reading"), Comments: slices.Clone(w.talk[j.issue])})
	case effect.ReadHead:
		w.look(j.issue, e.Run, e.Branch)
	case job.Consult:
		w.post(j.issue, job.Consulted{Result: e.Result()})
	case job.Resolve:
		resolved := job.Resolved{Result: e.Result()}
		if !j.killed {
			resolved.Commit, resolved.ByPerson = w.git.branches[e.Branch], true
		}
		w.post(j.issue, resolved)
	case effect.Arrival:
		w.spread(w.queue.Arrive(e.Member))
	case effect.Departure:
		w.spread(w.queue.Depart(e))
	case job.Request:
		w.fail("perform makes up no outcome for %T", e)
	}
	return true
}

func (w *world) remove(j *openJob) {
	w.jobs = only(w.jobs, func(other *openJob) bool { return other != j })
}

func (w *world) spread(news []rules.Addressed) {
	for _, n := range news {
		w.send(n.Issue, n.Event)
	}
}

func (w *world) begin(e job.Begin) job.Begun {
	if hold := w.fault("begin"); hold != nil {
		return job.Begun{Result: e.Fail(hold).Result}
	}
	begun := job.Begun{Result: e.Result(), Start: w.git.branches[e.BaseRef], Target: e.BaseRef, Base: w.git.branches[e.BaseRef]}
	if begun.Start == "" && e.Resumed == nil {
		return job.Begun{Result: e.Fail(noTarget).Result}
	}
	if e.Resumed != nil {
		begun.Start, begun.From = e.Resumed.Start, w.git.branches[e.Resumed.Branch]
	}
	w.git.branches[e.Integration] = cmp.Or(begun.From, begun.Start)
	return begun
}

func (w *world) prepare(e job.Prepare) job.Prepared {
	g, done := w.git, job.Prepared{Result: w.result(e.Ticket, "prepare")}
	switch {
	case done.Failure != nil:
		return done
	case e.Target != "":
		return w.update(e)
	case e.Base == "":
		if done.Baseline = g.branches[e.Branch]; done.Baseline != e.Start || w.rules.Own.AppendOnly {
			done.Head = done.Baseline
			return done
		}
	default:
		if done.Baseline, done.Clash = g.join(e.Start, e.Pieces, nil); done.Clash != nil {
			return done
		}
		g.branches[e.Base] = done.Baseline
	}
	done.Head = g.commit(nil, done.Baseline)
	g.branches[e.Branch] = done.Head
	return done
}

// workOf returns the step that an effect asks for, ahead of a gate or not.
func workOf(eff workflow.Effect) (job.Work, bool) {
	if ahead, is := eff.(job.WorkAhead); is {
		return ahead.Work, true
	}
	work, is := eff.(job.Work)
	return work, is
}

func isWork(eff workflow.Effect) bool {
	_, is := workOf(eff)
	return is
}

// finishWork ends a step, and fills in the rest of its outcome.
func (w *world) finishWork(j *openJob, done job.Worked) {
	e, _ := workOf(j.effect)
	w.remove(j)
	if j.delayed {
		w.post(j.issue, job.Delayed{Ticket: e.Ticket, Over: true})
	}
	done.Ticket = e.Ticket
	if done.Failure != nil && done.Failure.Reason == unreachable {
		done.Failure.Reason = workflow.AgentFailed
	} else if e.Turn != nil && !reviews(e) {
		done.Reached, done.Told = true, j.heard
		done.Session = workflow.Session{ID: cmp.Or(e.Turn.Session.ID, fmt.Sprint("s", e.Job)), Blob: fmt.Sprint("session of ", e.Ticket)}
	}
	if _, ahead := j.effect.(job.WorkAhead); ahead {
		w.post(j.issue, w.bundleWork(j, e, done))
	} else {
		w.post(j.issue, w.pushWork(j, e, done))
	}
}

// pushWork commits the job's edits on its branch.
func (w *world) pushWork(j *openJob, e job.Work, done job.Worked) job.Worked {
	g := w.git
	tip, changes := cmp.Or(g.branches[e.Branch], e.Head), j.edits
	if e.Unpushed != nil && (e.Turn == nil || e.Turn.Role != workflow.Lead) {
		changes = slices.Concat(changes, g.added(tip, e.Unpushed.Commit))
	}
	done.From, done.Head, done.Changed = tip, tip, len(changes) > 0
	if reviews(e) { // it has read the branch as it was when it began
		done.From = cmp.Or(j.from, tip)
	}
	if done.Changed || e.AlwaysCommit && done.Failure == nil && !j.killed && !done.Released {
		parents := []workflow.Commit{tip}
		if tip == e.Replace {
			parents = g.commits[tip].parents
		}
		made := g.commit(slices.Concat(changes, g.changes(tip)), parents...)
		if hold := w.fault("push"); hold != nil {
			done.Failure, done.Unpushed = hold, &workflow.BundledCommit{Commit: made, Bundle: "bundle"}
		} else {
			g.branches[e.Branch], done.Head, done.Committed = made, made, true
			done.CIWait = w.guard(e.CI, made)
		}
	}
	done.Changes, done.Delivers = g.diff(e.Baseline, done.Head), len(g.changes(done.Head)) > 0
	if e.Verifies && done.Failure == nil && !j.killed {
		w.watch.passed = append(w.watch.passed, done.Head)
	}
	done.CutShort = done.Failure != nil && done.Failure.Reason == workflow.Timeout
	if done.Captured = e.Turn == nil || e.Turn.Role != workflow.Lead; done.Captured && e.KeepsFiles {
		done.Files = fmt.Sprint("files of ", e.Stage, " at ", done.Head)
		w.forgotten = only(w.forgotten, func(blob string) bool { return blob != done.Files }) // real names are never used twice
	}
	if e.Shared {
		done.Changes = g.diff(tip, done.Head)
	}
	return done
}

func (w *world) snapshot(name string, id workflow.Commit) workflow.Snapshot {
	w.git.branches[name] = id
	return workflow.Snapshot{Branch: name, Commit: id}
}

func (w *world) rollBack(e job.RollBack) job.RolledBack {
	g, done := w.git, job.RolledBack{Result: w.result(e.Ticket, "rollback")}
	if done.Failure != nil {
		return done
	}
	tip := cmp.Or(g.branches[e.Branch], e.Head)
	if tip == e.Discard {
		w.forfeit(tip)
	} else if len(g.added(e.Baseline, tip)) > 0 {
		done.Snapshots = append(done.Snapshots, w.snapshot(e.Snapshot, tip))
	}
	if e.Unpushed != nil {
		done.Snapshots = append(done.Snapshots, workflow.Snapshot{Bundle: e.Unpushed.Bundle, Commit: e.Unpushed.Commit})
	}
	if done.Placeholder = e.Baseline; e.Deletes {
		delete(g.branches, e.Branch)
		return done
	} else if !e.Bare {
		done.Placeholder = g.commit(nil, e.Baseline)
	}
	g.branches[e.Branch] = done.Placeholder
	return done
}

func (w *world) land(e job.Land) job.Landed {
	g, done := w.git, job.Landed{Result: w.result(e.Ticket, "land")}
	if done.Failure != nil {
		return done
	}
	for _, result := range e.Landings {
		if result.Base != "" {
			if tip := g.branches[result.Branch]; tip != result.Commit {
				done.Late = append(done.Late, job.LateCommits{Task: result.Task, Branch: result.Branch, Snapshot: w.snapshot(result.Snapshot, tip)})
			}
			g.branches[result.Branch], g.branches[result.Base] = result.Commit, g.commit(nil, g.branches[result.Base], result.Commit)
			done.Merged = append(done.Merged, result.Task)
		}
		if len(result.Pieces) == 0 || done.Clash != nil {
			continue
		}
		tip, clash := g.join(cmp.Or(g.branches[e.Integration], e.Head), result.Pieces, e.Within)
		if clash != nil {
			done.Clash, done.Clashing = clash, result.Task
			continue
		}
		g.branches[e.Integration], e.Within = tip, slices.Concat(e.Within, result.Pieces)
		done.Landed, done.Head, done.Delivers = append(done.Landed, result.Task), tip, !g.same(e.Start, tip)
	}
	return done
}

func (w *world) cleanUp(e job.CleanUp) job.CleanedUp {
	g, done := w.git, job.CleanedUp{Result: e.Result()}
	for _, obsolete := range e.Branches {
		tip := g.branches[obsolete.Branch]
		if !slices.ContainsFunc(obsolete.Known, func(known workflow.Commit) bool { return g.same(known, tip) }) {
			if obsolete.Snapshot == "" {
				done.Kept = append(done.Kept, obsolete.Branch)
				continue
			}
			done.Late = append(done.Late, job.LateCommits{Task: obsolete.Task, Branch: obsolete.Branch, Snapshot: w.snapshot(obsolete.Snapshot, tip)})
		}
		delete(g.branches, obsolete.Branch)
	}
	return done
}

// result starts an outcome, with the failure that the script has planned for that kind of job.
func (w *world) result(ticket job.Ticket, kind string) job.Result {
	return job.Result{Ticket: ticket, Failure: w.fault(kind)}
}

// delay says that a task's step waits for a worker, or has got one.
func (w *world) delay(words []string) bool {
	j := w.running(words[0], isWork)
	if j == nil {
		return false
	}
	j.delayed = words[1] != "gets"
	w.send(j.issue, job.Delayed{Ticket: j.ticket, Over: !j.delayed})
	return true
}
