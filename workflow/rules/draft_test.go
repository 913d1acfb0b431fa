package rules_test

import (
	"fmt"
	"slices"

	"sluice/workflow"
	"sluice/workflow/job"
)

func (w *world) prepareAhead(e job.PrepareAhead) job.PreparedAhead {
	done := job.PreparedAhead{Result: e.Result()}
	if baseline, clash := w.git.join(e.Onto, e.Pieces, nil); clash == nil {
		done.Baseline, done.Bundle = baseline, fmt.Sprint("bundle of ", e.Ticket)
	}
	return done
}

// bundleWork commits the job's edits on no branch. They may vanish until they are adopted.
func (w *world) bundleWork(j *openJob, e job.Work, done job.Worked) job.WorkedAhead {
	w.watch.forfeited = append(w.watch.forfeited, j.edits...)
	if j.outside {
		return job.WorkedAhead{Worked: job.Worked{Result: done.Result}, Outside: true}
	}
	faults := w.faults
	w.faults, e.Branch, e.CI = nil, "draft", job.Work{}.CI
	done.Interrupted = done.Interrupted || j.killed
	done = w.pushWork(j, e, done)
	w.faults = faults
	if done.Files != "" { // A draft that changes nothing has the head of the task before it, but not its stored files.
		done.Files += fmt.Sprint(" in job ", e.Job)
	}
	delete(w.git.branches, e.Branch)
	return job.WorkedAhead{Worked: done, Bundle: fmt.Sprint("bundle of ", e.Ticket)}
}

func (w *world) adopt(e job.Adopt) job.Worked {
	done, start := e.Done.Worked, e.Head
	if e.Unpushed != nil {
		start = e.Unpushed.Commit
	}
	if !w.git.same(start, done.From) {
		return job.Worked{Result: e.Result(), Stale: true}
	}
	j := &openJob{edits: w.git.added(done.From, done.Head), killed: done.Interrupted}
	w.watch.forfeited = only(w.watch.forfeited, func(c change) bool { return !slices.Contains(j.edits, c) })
	done.Ticket, done.Cost, done.Committed = e.Ticket, workflow.Cost{}, false
	done = w.pushWork(j, e.Work, done)
	done.Files = e.Done.Files
	return done
}
