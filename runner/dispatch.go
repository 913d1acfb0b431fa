package runner

import (
	"crypto/rand"
	"time"

	"sluice/queue"
	"sluice/runner/store"
	"sluice/workflow"
)

// dispatch adds an effect to the change that stores it: as a job, a signal or a letter.
func (h *handling) dispatch(effect workflow.Effect) {
	change, home, repoID := &h.change, store.Home{Repo: h.issue.Repo, Issue: h.issue.Number}, h.issue.Repo.ID
	job := func(lane queue.Lane, id string) {
		body := store.Encode(store.Job{Home: home, Effect: store.Tagged[workflow.Effect]{Value: effect}, Made: h.GitHub.Now()})
		change.Jobs = append(change.Jobs, queue.NewJob{ID: id, Lane: lane, Body: body})
	}
	step := func(ticket workflow.Ticket) {
		job(store.AgentLane, store.JobName(repoID, ticket))
		change.Jobs[len(change.Jobs)-1].Delay = delayOf(home, ticket)
	}
	toLine := func(name string, letter store.QueueMessage) {
		h.send(queue.Message{To: store.QueueMailbox(repoID, name), Body: store.Encode(letter)})
	}
	h.watch(effect)
	switch e := effect.(type) {
	case workflow.Work:
		step(e.Ticket)
	case workflow.Resolve:
		step(e.Ticket)
	case workflow.Consult:
		job(store.AgentLane, store.JobName(repoID, e.Ticket))
	case workflow.Study:
		job(store.AgentLane, store.JobName(repoID, e.Ticket))
	case workflow.Refresh:
		step(e.Ticket)
	case workflow.Verify:
		step(e.Ticket)
	case workflow.Signal:
		change.Signals = append(change.Signals, signalOf(repoID, e))
	case workflow.Begin, workflow.Prepare, workflow.Tidy, workflow.Measure, workflow.Land, workflow.Sweep,
		workflow.Probe, workflow.ReadCI, workflow.Forget, workflow.ReadReviews:
		job(store.GitLane, rand.Text())
	case workflow.Look:
		h.send(store.Message{Look: &e}.To(repoID, home.Issue))
	case workflow.AwaitPreview:
		h.sendAfter(h.Settings.PreviewWait, home.Tell(e.Overdue))
	case workflow.Arrival:
		toLine(e.Queue, store.QueueMessage{RepoID: repoID, Arrival: &e})
	case workflow.Departure:
		toLine(e.Queue, store.QueueMessage{RepoID: repoID, Departure: &e})
	default:
		job(store.ReplyLane, rand.Text())
	}
}

// send posts a letter along with the change.
func (h *handling) send(letter queue.Message) { h.change.Send = append(h.change.Send, letter) }

func (h *handling) sendAfter(wait time.Duration, letter queue.Message) {
	letter.After = wait
	h.send(letter)
}
