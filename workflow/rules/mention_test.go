package rules_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/event"
	"sluice/workflow/job"
	"sluice/workflow/plan"
	"sluice/workflow/state"
)

// theirs is the branch of the person's pull request.
const theirs = "feature"

// openPersonsPull makes the issue a person's pull request, in a repository with those options as its defaults.
func (w *world) openPersonsPull(words []string) bool {
	w.issue(w.current).IsPull, w.defaults = true, readPlan(readOptions(strings.Fields(words[0])), []string{"1"})
	w.git.branches[theirs] = w.git.branches["main"]
	return w.pushToTheirs([]string{"pushes", "mine.txt"})
}

func (w *world) mention(o workflow.Origin, c command.Command) []workflow.Effect {
	inv := workflow.Invocation{Origin: o, Command: c}
	if w.issue(w.current).Live() != nil {
		return w.command(event.Commanded{Invocation: inv})
	}
	return w.send(w.current, event.Mentioned{
		Invocation: inv, Branch: theirs, Target: "main", Plan: throughJSON(w, w.defaults), Background: plan.Background{Title: "Subtract", Prose: "It adds sub."},
	})
}

func (w *world) pushToTheirs(words []string) bool {
	if words[0] == "rebases and pushes" {
		own := w.git.added(w.git.branches["main"], w.git.branches[theirs])
		w.git.branches[theirs] = w.git.commit(own, w.git.branches["main"])
	}
	w.git.push(theirs, w.git.edit(words[1]))
	w.watch.theirs = w.git.branches[theirs]
	return true
}

func (w *world) barred() string { return when(w.protected, "It is protected.") }

func (w *world) readPull(e job.ReadPull) job.PullRead {
	read, g := job.PullRead{Result: w.result(e.Ticket, "prepare"), Barred: when(!e.OnlyReads, w.barred())}, w.git
	if read.Failure == nil && read.Barred == "" {
		read.Head, read.Target, read.Start, read.Behind = g.branches[theirs], "main", root, !g.holds(g.branches[theirs], g.branches["main"])
	}
	if e.Brief && read.Head != "" {
		read.Brief.Diff = fmt.Sprint(g.added(root, read.Head))
	}
	return read
}

func (w *world) appendCommit(issue int, e job.Append) job.Appended {
	done, g := job.Appended{Result: w.result(e.Ticket, "land"), Obstacle: w.barred()}, w.git
	if done.Failure != nil {
		return job.Appended{Result: done.Result}
	}
	tip := g.branches[e.Branch]
	switch changes := g.added(e.From, e.To); {
	case done.Obstacle != "":
	case e.To == "":
		undone := g.added(g.commits[e.From].parents[0], e.From)
		w.watch.forfeited = append(w.watch.forfeited, undone...) // the history keeps them
		done.Commit = g.commit(nil, tip)
		g.commits[done.Commit] = commit{parents: []workflow.Commit{tip}, changes: only(g.changes(tip), func(c change) bool { return !slices.Contains(undone, c) })}
	case slices.ContainsFunc(g.added(e.From, tip), func(c change) bool { return slices.Contains(each(changes, change.path), c.path()) }):
		done.Obstacle = "It conflicts."
	case len(changes) > 0:
		if t := w.issue(issue).Run(e.Subject.Run).Task(e.Subject.Task); t.Decision().By == "" && g.commits[e.To].marked && !t.Updates() {
			w.fail("the work of task %d reaches CI unseen", t.ID)
		}
		done.Commit = g.commit(changes, only([]workflow.Commit{tip, e.Merges}, func(c workflow.Commit) bool { return c != "" })...)
	}
	if kept := cmp.Or(g.branches[e.Source], e.To); e.To != "" && (done.Obstacle != "" || kept != e.To) {
		done.Snapshot = new(w.snapshot(e.Snapshot, kept))
	}
	delete(g.branches, e.Source)
	g.branches[e.Branch] = cmp.Or(done.Commit, tip)
	w.watch.theirs = g.branches[e.Branch]
	return done
}

// checkPersonsPull makes sure that no job but an append has moved the person's branch, and that one task works at a time.
func (w *world) checkPersonsPull(r *state.Run) {
	if w.git.branches[theirs] != w.watch.theirs {
		w.fail("the person's branch has moved from %s to %q", w.watch.theirs, w.git.branches[theirs])
	}
	if r.Delivery.WantsPull || len(only(r.Tasks, (*state.Task).Active)) > 1 {
		w.fail("the run wants a pull request, or has several tasks under way")
	}
	for _, t := range only(r.Tasks, func(t *state.Task) bool { return t.State() == state.Accepted && t.Decision().By == "" && !r.Archived }) {
		plainMerge := t.Updates() && t.Output.Summary == "" // no agent has written any of it
		if !t.OnlyAnswers() && !plainMerge && (t.Plan.Gated || slices.ContainsFunc(t.Route.Stages, func(s state.StageProgress) bool { return s.Result != state.StagePassed })) {
			w.fail("task %d was accepted automatically, but had to wait", t.ID)
		}
	}
}

var onPersonsPull = []string{
	"WHO on issue: @sluice do {this|that}",
	"WHO on issue: /{accept|accept|continue|continue|run-ci|run-ci --run|update|stop|pause|logs|ask why|tell this|amend this|revise|arbiter|review|review}",
	"WHO on issue: /{accept|cancel|reject|rework|request-changes} TARGET WAIT",
	"WHO on issue: /{rework|cancel} -k --code discard",
	"WHO on issue: /{answer 1: Redis|confirm|decline}",
	"alice {pushes|pushes|rebases and pushes} FILE to her branch",
	"alice pushes FILE to {main|task ID}",
	"her branch {gets protected|is free|is free}",
	"{alice|stale[bot]} closes issue",
	"agent BUSY {edits FILE and |}fails",
	"agent BUSY {wants review|asks questions|awaits permission|loses FILE}",
	"the next {prepare|push|land|rollback|release} fails with push-refused",
	"{talker|arbiter} ID {says this|fails}",
	"git {is slow|catches up}",
}

// Whatever people and agents do, no work is lost, Sluice only adds to the person's branch, and the run can end.
func TestRandomRunsOnAPersonsPull(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		w.risky = rapid.Bool().Draw(t, "risky")
		w.do(fill(t, "alice opens a pull request{|| gated}{| verify=make}{|| approvers=alice}{||| arbiter}{|| review}", nil))
		w.do(fill(t, "alice on issue: {@sluice fix it|@sluice fix it|/review}", nil))
		working := []string{"agent BUSY {changes FILE|changes FILE|changes nothing}", "command BUSY {passes|passes|changes FILE|fails}",
			"reviewer BUSY {finds nothing|finds minor|finds serious|quits}"}
		for range pick(t, []int{10, 20, 40, 80}) {
			if w.do(fill(t, pick(t, pick(t, [][]string{working, onPersonsPull})), w.run())); w.slow {
				w.do(fill(t, pick(t, machinery), w.run()))
			}
		}
		w.do("git catches up")
		w.checkSomebodyActs()
		w.do("alice closes issue")
		for _, t := range w.run().Tasks {
			w.do(fmt.Sprintf("talker %d fails", t.ID))
			w.do(fmt.Sprintf("reviewer %d quits", t.ID))
		}
		if r := w.run(); !r.Ended() || !r.Archived && len(w.jobs) == 0 {
			w.fail("the run does not come to an end")
		}
	})
}
