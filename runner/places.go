package runner

import (
	"time"

	"sluice/queue"
	"sluice/runner/store"
	"sluice/workflow"
)

const (
	// asidePerPlace bounds the agents that wait for a person, since each still has its processes.
	asidePerPlace = 4
	// shownDelay is how long a job waits for a place before that is shown, which costs requests to GitHub.
	shownDelay = 3 * time.Second
)

// delayOf has the issue told while one of its jobs waits for a place.
func delayOf(home store.Home, ticket workflow.Ticket) *queue.Delay {
	began, ended := home.Tell(workflow.Delayed{Ticket: ticket}), home.Tell(workflow.Delayed{Ticket: ticket, Over: true})
	return &queue.Delay{After: shownDelay, To: began.To, Began: began.Body, Ended: ended.Body}
}

// signalOf addresses a signal. A job that is to stop needs no place for that, so it joins the quick ones.
func signalOf(repoID int64, e workflow.Signal) queue.Signal {
	signal := queue.Signal{Job: store.JobName(repoID, e.Ticket), Body: store.Encode(e)}
	if e.Note == nil && !e.Exhausted {
		signal.MoveTo = store.GitLane
	}
	return signal
}
