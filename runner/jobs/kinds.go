package jobs

import (
	"context"

	"sluice/workflow/job"
)

// function does one attempt at a job. With an error, its outcome is ignored and the queue tries again.
// With no outcome, nobody is told.
type function func(*attempt, context.Context, job.Request) (job.Outcome, error)

// functions has the function for each kind of job.
var functions = map[job.Kind]function{}

func init() {
	add((*attempt).begin)
	add((*attempt).prepare)
	add((*attempt).work)
	add((*attempt).prepareAhead)
	add((*attempt).workAhead)
	add((*attempt).adopt)
	add((*attempt).updateTask)
	add((*attempt).rollBack)
	add((*attempt).listChanges)
	add((*attempt).land)
	add((*attempt).linearize)
	add((*attempt).releaseCI)
	add((*attempt).readPull)
	add((*attempt).appendCommit)
	add((*attempt).resolve)
	add((*attempt).consult)
	add((*attempt).writePlan)
	add((*attempt).probe)
	add((*attempt).verify)
	add((*attempt).readCI)
	add((*attempt).readReviews)
	add((*attempt).findOwners)
	add((*attempt).readIssue)
	add((*attempt).deleteBlobs)
	add((*attempt).cleanUp)
}

// add enters a function for the kind of job that it takes.
func add[R job.Request](do func(*attempt, context.Context, R) (job.Outcome, error)) {
	functions[job.KindFor[R]()] = func(a *attempt, ctx context.Context, request job.Request) (job.Outcome, error) {
		return do(a, ctx, request.(R))
	}
}
