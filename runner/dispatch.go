package runner

import (
	"crypto/rand"
	"time"

	"sluice/queue"
	"sluice/runner/store"
	"sluice/workflow"
	"sluice/workflow/effect"
	"sluice/workflow/job"
)

var lanes = map[job.Lane]queue.Lane{job.Quick: store.GitLane, job.OnWorker: store.AgentLane, job.OnSpareWorker: store.AheadLane}

// dispatch adds an effect to the change that stores it: as a job, a signal or a message.
func (h *handling) dispatch(todo workflow.Effect) {
	repoID := h.issue.Repo.ID

	h.watch(todo)
	switch e := todo.(type) {
	case job.Signal:
		signal := queue.Signal{Job: store.JobName(repoID, e.Ticket), Body: store.Encode(e)}
		if e.Stops() {
			signal.MoveTo = store.GitLane // it needs no worker to stop
		} else if e.Adopted {
			signal.MoveTo = store.AgentLane
		}
		h.change.Signals = append(h.change.Signals, signal)
	case job.Request:
		queued := h.newJob(lanes[job.KindOf(e).Lane()], e)
		if ticket := e.JobTicket(); job.KindOf(e).NeedsWorker() {
			began, ended := h.home().Message(job.Delayed{Ticket: ticket}), h.home().Message(job.Delayed{Ticket: ticket, Over: true})
			queued.ID = store.JobName(repoID, ticket)
			queued.Delay = &queue.Delay{After: shownDelay, To: began.To, Began: began.Body, Ended: ended.Body}
		}
		h.change.Jobs = append(h.change.Jobs, queued)
	case effect.ReadHead:
		h.send(store.Message{ReadHead: &e}.To(repoID, h.issue.Number))
	case effect.AwaitPreview:
		h.send(store.After(h.Settings.PreviewWait, h.home().Message(e.Overdue)))
	case effect.Arrival:
		h.send(store.QueueMessage{RepoID: repoID, Arrival: &e}.To(store.QueueMailbox(repoID, e.Queue)))
	case effect.Departure:
		h.send(store.QueueMessage{RepoID: repoID, Departure: &e}.To(store.QueueMailbox(repoID, e.Queue)))
	default:
		h.change.Jobs = append(h.change.Jobs, h.newJob(store.ReplyLane, e))
	}
}

// send posts messages along with the change.
func (h *handling) send(messages ...queue.Message) {
	h.change.Send = append(h.change.Send, messages...)
}

// shownDelay is how long a job waits for a worker before that is shown, which costs requests to GitHub.
const shownDelay = 3 * time.Second

func (h *handling) home() store.Home { return store.Home{Repo: h.issue.Repo, Issue: h.issue.Number} }

func (h *handling) newJob(lane queue.Lane, todo workflow.Effect) queue.NewJob {
	body := store.Job{Home: h.home(), Effect: store.Tagged[workflow.Effect]{Value: todo}, Made: h.GitHub.Now()}
	if request, isJob := todo.(job.Request); isJob {
		if r := h.issue.Run(request.JobTicket().Subject.Run); r != nil {
			body.Run = store.JobRun{Integration: r.Workspace.Branch, Rules: r.Rules, SignOff: r.Plan.Policy.SignOff}
		}
	}
	return queue.NewJob{ID: rand.Text(), Lane: lane, Body: store.Encode(body)}
}
