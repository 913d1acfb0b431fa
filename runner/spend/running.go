package spend

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"sluice/queue"
	"sluice/workflow"
)

// runningTable has what each job under a monthly budget has spent so far, since the sums get that only when it ends.
const runningTable queue.Table = "spend/running"

// forgottenAfter is when a job that has said nothing more is taken to be lost.
const forgottenAfter = 24 * time.Hour

// Running is what a job has spent so far.
type Running struct {
	At   time.Time     `json:"at"`
	Repo int64         `json:"repo"`
	Cost workflow.Cost `json:"cost"`
}

// Report replaces what is known of a job.
func (r Running) Report(ctx context.Context, q *queue.Queue, job string) error {
	value, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return q.SetCell(ctx, queue.Cell{Table: runningTable, Field: job, Value: value})
}

// Ended forgets a job whose outcome has its cost.
func Ended(ctx context.Context, q *queue.Queue, job string) error {
	return q.SetCell(ctx, queue.Cell{Table: runningTable, Field: job})
}

// SoFar is [InMonth] with the jobs that are still running.
func SoFar(ctx context.Context, q *queue.Queue, now time.Time) (Month, error) {
	jobs, err := q.Table(ctx, runningTable) // first, so that a job which ends meanwhile is not missed
	if err != nil {
		return Month{}, err
	}
	month, err := InMonth(ctx, q, now)
	for job, value := range jobs {
		var r Running
		switch {
		case err != nil:
			return Month{}, err
		case json.Unmarshal([]byte(value), &r) != nil:
			return Month{}, fmt.Errorf("the stored spend of job %s can't be read", job)
		case now.Sub(r.At) > forgottenAfter:
			err = Ended(ctx, q, job)
		default:
			month.Server, month.Repos[r.Repo] = month.Server.Plus(r.Cost), month.Repos[r.Repo].Plus(r.Cost)
		}
	}
	return month, err
}
