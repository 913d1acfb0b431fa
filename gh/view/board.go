package view

import (
	"cmp"
	"time"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/state"
)

// The board's pages say what the comments say. All text here is plain, and the page that shows it escapes it.

// Wait is one reason for which a run waits for people.
type Wait struct {
	Task   workflow.TaskID // zero for the workflow
	Reason string
	Cause  string   // of a hold
	Failed bool     // it is a hold, or CI is red
	Thread int      // where to decide
	For    []string // logins, and teams as ORG/TEAM
}

// Waits lists what a run waits for people to do, the most urgent first. It needs only the issue.
func Waits(issue *state.Issue, run *state.Run) []Wait {
	r := View{Issue: issue}.of(run)
	return lists.Map(r.needs(), func(n need) Wait {
		return Wait{
			Task: run.Subject(n.task).Task, Reason: n.headline, Cause: cmp.Or(n.hold, &workflow.Hold{}).Cause,
			Failed: n.hold != nil || n.awaited == state.AwaitsGreenCI, Thread: issue.Thread(run, n.task), For: r.awaitedFor(n),
		}
	})
}

// Standing is how a task, or the workflow, stands.
type Standing struct {
	Headline string
	Tone     string // waiting, working, attention, held, accepted or dropped
	Pull     int    // the pull request that shows its work, or zero
	Ahead    string // how far its work ahead of a gate has come, if it has any
}

// Standings tells how the workflow stands, under zero, and each of its tasks.
func Standings(issue *state.Issue, run *state.Run) map[workflow.TaskID]Standing {
	r, all := View{Issue: issue}.of(run), map[workflow.TaskID]Standing{}
	for _, t := range append([]*state.Task{nil}, run.Tasks...) {
		all[run.Subject(t).Task] = Standing{r.headline(t), looks[r.state(t)].tone.name, r.pullNumber(t), r.ahead(t)}
	}
	return all
}

// Cost says all that is known of a cost.
func Cost(c workflow.Cost) string { return cost(c) }

// Duration says how long something has worked.
func Duration(d time.Duration) string {
	if d == 0 {
		return "0s"
	}
	return duration(d)
}

// Amount shortens a large number.
func Amount(n int64) string { return amount(n) }

// Counted puts a number before a noun, which is in the plural unless that is one.
func Counted(n int, noun string) string { return counted(n, noun) }
