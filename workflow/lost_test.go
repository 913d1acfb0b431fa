package workflow_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"

	"sluice/workflow"
)

func TestNoLostJobIsAwaitedForEver(t *testing.T) {
	const (
		atGate    = "alice submits: 1 gated; 2 after=1\nagent 1 changes a.txt\n"
		delivered = "alice submits fixCI=1: 1\nagent 1 changes a.txt\n"
	)
	for kind, script := range map[workflow.Effect]string{
		(*workflow.Begin)(nil):       "git is slow\nalice submits: 1; 2",
		(*workflow.Prepare)(nil):     atGate + "git is slow\nalice on task 1: /accept",
		(*workflow.Land)(nil):        atGate + "git is slow\nalice on task 1: /accept",
		(*workflow.Work)(nil):        "alice submits: 1; 2",
		(*workflow.Tidy)(nil):        atGate + "git is slow\nalice on task 1: /rework",
		(*workflow.Consult)(nil):     atGate + "alice on task 1: /ask Why?",
		(*workflow.Refresh)(nil):     atGate + "alice pushes b.txt to main\ngit is slow\nalice on task 1: /update",
		(*workflow.Resolve)(nil):     "alice submits: 1; 2\nagent 1 changes a.txt\nagent 2 changes a.txt",
		(*workflow.Verify)(nil):      "alice submits verify=make: 1 verify=none; 2 verify=none\nagent 1 changes a.txt\nagent 2 changes b.txt",
		(*workflow.Probe)(nil):       delivered + "git is slow\nalice pushes b.txt to main",
		(*workflow.ReadCI)(nil):      delivered + "git is slow\nCI fails test on delivery",
		(*workflow.ReadReviews)(nil): delivered + "git is slow\nbob approves delivery",
		(*workflow.Sweep)(nil):       delivered + "git is slow\nalice merges delivery",
	} {
		kind := reflect.TypeOf(kind).Elem()
		t.Run(kind.Name(), func(t *testing.T) {
			w := given(t, script)
			isKind := func(j *job) bool { return reflect.TypeOf(j.effect) == kind }
			for !slices.ContainsFunc(w.jobs, isKind) {
				if !w.deliver(0) && !w.perform(0) {
					w.fail("there is no such job")
				}
			}
			j := w.jobs[slices.IndexFunc(w.jobs, isKind)]
			w.remove(j)
			lost := workflow.Lost{Hold: workflow.Hold{Reason: workflow.EnvironmentUnavailable, Cause: "It was lost."}}
			lost.Ticket = reflect.ValueOf(j.effect).FieldByName("Ticket").Interface().(workflow.Ticket)
			before := storedRun(w)
			if w.send(firstIssue, lost); storedRun(w) == before {
				w.fail("the job is still awaited")
			}
			if effects := w.send(firstIssue, lost); len(effects) > 0 {
				w.fail("a repeat has the effects %v", effects)
			}
			w.do("git catches up")
			w.checkSomebodyActs()
			w.bringTo(func(*workflow.Run) bool { return false })
		})
	}
}

func storedRun(w *world) string {
	text, err := json.Marshal([]any{w.run(), w.run().Tasks})
	if err != nil {
		w.fail("%v", err)
	}
	return string(text)
}

func TestALostReadingThatOnlyMadeSureBlamesNoCheck(t *testing.T) {
	w := given(t, "alice submits fixCI=1: 1\nagent 1 changes a.txt\ngit is slow\na suspension ends")
	j := w.jobs[len(w.jobs)-1]
	w.remove(j)
	w.send(firstIssue, workflow.Lost{Ticket: j.effect.(workflow.ReadCI).Ticket, Hold: workflow.Hold{Reason: workflow.EnvironmentUnavailable}})
	if phase := w.run().Phase(); phase != workflow.PhaseReady {
		w.fail("the run is %s", phase)
	}
}
