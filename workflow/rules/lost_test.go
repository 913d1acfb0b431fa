package rules_test

import (
	"slices"
	"strings"
	"testing"

	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/rules"
	"sluice/workflow/state"
)

func TestNoLostJobIsAwaitedForEver(t *testing.T) {
	for _, spec := range job.Kinds {
		kind, script := spec.Kind, inFlight()[spec.Kind]
		if slices.Contains([]job.Kind{"list-changes", "delete-blobs", "write-plan"}, kind) {
			continue // no run waits for these
		}
		t.Run(string(kind), func(t *testing.T) {
			if script == "" {
				t.Fatal("inFlight has no script that starts such a job")
			}
			w := given(t, script)
			failed := w.takeJob(kind).Fail(lost)
			before := w.stored(firstIssue)
			if w.send(firstIssue, failed); w.stored(firstIssue) == before || w.issue(firstIssue).Jobs.Find(failed.Ticket) != nil {
				w.fail("the job is still awaited")
			}
			if effects := w.send(firstIssue, failed); len(effects) > 0 {
				w.fail("a repeat has the effects %v", effects)
			}
			w.do("git catches up")
			w.checkSomebodyActs()
			w.bringTo(func(r *state.Run) bool { return r.OnPersonsPull() && r.Phase() == state.PhaseDone })
		})
	}
}

func TestALostReadingThatOnlyMadeSureBlamesNoCheck(t *testing.T) {
	w := given(t, "alice submits fixCI=1: 1\nagent 1 changes a.txt\ngit is slow\na suspension ends")
	w.send(firstIssue, w.takeJob("read-ci").Fail(lost))
	if phase := w.run().Phase(); phase != state.PhaseReady {
		w.fail("the run is %s", phase)
	}
}

// inFlight has a script for each kind of job, after which such a job is in flight or soon will be.
func inFlight() map[job.Kind]string {
	const (
		atGate    = "alice submits: 1 gated; 2 after=1\nagent 1 changes a.txt\n"
		ahead     = "alice submits ahead: 1 gated; 2 after=1\nagent 1 changes a.txt"
		delivered = "alice submits fixCI=1: 1\nagent 1 changes a.txt\n"
	)
	return map[job.Kind]string{
		"begin":         "git is slow\nalice submits: 1; 2",
		"prepare":       atGate + "git is slow\nalice on task 1: /accept",
		"land":          atGate + "git is slow\nalice on task 1: /accept",
		"linearize":     "alice submits: 1\ngit is slow\nagent 1 changes a.txt",
		"release-ci":    "CI has a secret\n" + atGate + "git is slow\nalice on task 1: /run-ci",
		"read-pull":     "alice opens a pull request\ngit is slow\nalice on issue: @sluice fix it",
		"append":        "alice opens a pull request\nalice on issue: @sluice fix it\ngit is slow\nagent 1 changes a.txt",
		"find-owners":   "alice submits reviewers=codeowners: 1 gated; 2\ngit is slow\nagent 1 changes a.txt",
		"work":          "alice submits: 1; 2",
		"prepare-ahead": "alice submits ahead: 1 gated; 2 after=1\ngit is slow\nagent 1 changes a.txt",
		"work-ahead":    ahead,
		"adopt":         ahead + "\nagent 2 changes b.txt\ngit is slow\nalice on task 1: /accept",
		"roll-back":     atGate + "git is slow\nalice on task 1: /rework",
		"consult":       atGate + "alice on task 1: /ask Why?",
		"update-task":   atGate + "alice pushes b.txt to main\ngit is slow\nalice on task 1: /update",
		"resolve":       "alice submits: 1; 2\nagent 1 changes a.txt\nagent 2 changes a.txt",
		"verify":        "alice submits verify=make: 1 verify=none; 2 verify=none\nagent 1 changes a.txt\nagent 2 changes b.txt",
		"probe":         delivered + "git is slow\nalice pushes b.txt to main",
		"read-ci":       delivered + "git is slow\nCI fails test on delivery",
		"read-reviews":  delivered + "git is slow\nbob approves delivery",
		"read-issue":    atGate + "bob says on issue: More.\ngit is slow\nalice on task 1: /accept",
		"clean-up":      delivered + "git is slow\nalice merges delivery",
	}
}

var lost = &workflow.Hold{Reason: workflow.EnvironmentUnavailable, Cause: "It was lost."}

// takeJob goes on until there is a job of that kind, and takes it away unfinished.
func (w *world) takeJob(kind job.Kind) job.Ticket {
	for {
		for _, j := range w.jobs {
			if request, ok := j.effect.(job.Request); ok && job.KindOf(request) == kind {
				w.remove(j)
				return request.JobTicket()
			}
		}
		if !w.deliver(0) && !w.perform(0) {
			w.fail("there is no %s job", kind)
		}
	}
}

// An outcome with no rule panics. Here each also has to count its cost, and take its job out of the table.
func TestEveryKindOfJobHasARuleForItsOutcome(t *testing.T) {
	for _, spec := range job.Kinds {
		t.Run(string(spec.Kind), func(t *testing.T) {
			w := given(t, "alice submits: 1 gated; 2; 3 after=2\nagent 1 changes a.txt")
			issue, cost := w.issue(firstIssue), workflow.Cost{Tokens: 700}
			w.run().Conflicts = []*state.Conflict{{Branch: "conflict", For: 1}}
			j := &state.Job{Ticket: job.Ticket{Subject: w.run().Subject(w.task("1")), Job: 999}, Kind: spec.Kind, Conflict: "conflict"}
			issue.AddJob(j)
			rules.Step(issue, w.now, job.Failed{Result: job.Result{Ticket: j.Ticket, Failure: lost, Cost: cost}})
			if issue.Jobs.Find(j.Ticket) != nil || w.task("1").Cost != cost {
				t.Errorf("the jobs are %v, and the task has cost %+v", issue.Jobs, w.task("1").Cost)
			}
		})
	}
}

func TestRedCIThatCannotBeReadStillCountsAsRed(t *testing.T) {
	w := given(t, inFlight()["read-ci"])
	w.send(firstIssue, w.takeJob("read-ci").Fail(lost))
	if told := w.task("2").Agent.Instructions; len(w.run().RedHead().Failing) != 1 || !strings.Contains(told[0].Text, lost.Cause) {
		w.fail("the head is %+v, and the repair is told %v", w.run().RedHead(), told)
	}
}

func TestAFailedJobHoldsForItsOwnReason(t *testing.T) {
	for _, kind := range []job.Kind{"land", "resolve"} {
		w := given(t, inFlight()[kind])
		if w.send(firstIssue, w.takeJob(kind).Fail(lost)); w.run().Hold == nil || w.run().Hold.Reason != lost.Reason {
			w.fail("after a failed %s job the hold is %+v", kind, w.run().Hold)
		}
	}
}
