package store

import (
	"context"
	"fmt"
	"time"

	"sluice/queue"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/effect"
	"sluice/workflow/ruleset"
)

// Home is the issue that a job or a message belongs to.
type Home struct {
	Repo  workflow.Repo `json:"repo"`
	Issue int           `json:"issue"`
}

// Current returns the home for an attempt at a job. After a failure it is read again, since the
// cause may be that the repository has moved to another installation.
func (h Home) Current(ctx context.Context, q *queue.Queue, attempt int) (Home, error) {
	if attempt == 1 {
		return h, nil
	}
	issue, err := ReadIssue(ctx, q, h.Repo.ID, h.Issue)
	if err != nil {
		return h, err
	}
	return Home{issue.Repo, h.Issue}, nil
}

// OwnerField holds the [Owner] in the mailbox of one of Sluice's pull requests.
const OwnerField = "owner"

// Owner says whose a pull request is.
type Owner struct {
	Issue   int              `json:"issue"`
	Subject workflow.Subject `json:"subject"`
}

// Message is what a thread's mailbox takes. It holds one of these things.
type Message struct {
	Webhook *webhooks.Event `json:"webhook,omitzero"`
	// Subject comes with a webhook that a pull request's mailbox has passed on to its issue's.
	Subject  workflow.Subject       `json:"subject,omitzero"`
	Event    Tagged[workflow.Event] `json:"event,omitzero"`
	ReadHead *effect.ReadHead       `json:"readHead,omitzero"`
	Expire   string                 `json:"expire,omitzero"` // the run whose logs have been kept long enough
	Adopt    bool                   `json:"adopt,omitzero"`  // put the runs on the board that an earlier release stored
	Owner    *Owner                 `json:"owner,omitzero"`  // for a pull request's mailbox
	Watch    *Watch                 `json:"watch,omitzero"`  // for the repository's mailbox
}

// To addresses the message to a thread.
func (m Message) To(repoID int64, thread int) queue.Message {
	return queue.Message{To: webhooks.Mailbox(repoID, thread), Body: Encode(m)}
}

// Message addresses an event to the issue.
func (h Home) Message(event workflow.Event) queue.Message {
	return Message{Event: Tagged[workflow.Event]{event}}.To(h.Repo.ID, h.Issue)
}

// QueueMessage is a message for a queue's mailbox. With neither an arrival nor a departure, it is a timer.
type QueueMessage struct {
	RepoID    int64             `json:"repoId"`
	Arrival   *effect.Arrival   `json:"arrival,omitzero"`
	Departure *effect.Departure `json:"departure,omitzero"`
}

// To addresses the message to a queue.
func (m QueueMessage) To(mailbox queue.Mailbox) queue.Message {
	return queue.Message{To: mailbox, Body: Encode(m)}
}

// Redraw tells an issue's display that the state has changed.
type Redraw struct {
	RepoID int64 `json:"repoId"`
	Issue  int   `json:"issue"`
	// Opened is a pull request that the state has now heard of.
	Opened int `json:"opened,omitzero"`
	// Audit is a thread whose comments may not be what was written: one may be gone, or there twice.
	Audit int       `json:"audit,omitzero"`
	Edit  *PullEdit `json:"edit,omitzero"`
}

// PullEdit is a change to the body of one of Sluice's pull requests.
type PullEdit struct {
	webhooks.Edit
	Number  int              `json:"number"`
	Subject workflow.Subject `json:"subject"`
}

// Message addresses it to the issue's display.
func (r Redraw) Message() queue.Message {
	return queue.Message{To: queue.Mailbox(fmt.Sprintf("%s%d/%d", Displays, r.RepoID, r.Issue)), Body: Encode(r)}
}

// Job is the body of a job.
type Job struct {
	Home
	Effect Tagged[workflow.Effect] `json:"effect"`
	Made   time.Time               `json:"made,omitzero"` // by GitHub's clock
	Run    JobRun                  `json:"run,omitzero"`
}

// JobRun is what every job knows of its run, as that stood when the job was made.
type JobRun struct {
	Integration string        `json:"integration,omitzero"`
	Rules       ruleset.Rules `json:"rules,omitzero"`
	SignOff     bool          `json:"signOff,omitzero"`
}

// PushCheckpoint is the checkpoint in which a job records a push before it makes it.
const PushCheckpoint = "push"

// RepoOf is the repository as a webhook names it.
func RepoOf(hook webhooks.Event) workflow.Repo {
	return workflow.Repo{
		ID: hook.Repo.ID, Installation: hook.Installation,
		Owner: hook.Repo.Owner, Name: hook.Repo.Name, DefaultBranch: hook.Repo.DefaultBranch,
	}
}

// Hook starts an event that Sluice makes up as if it were a webhook.
func Hook(kind webhooks.Kind, repo workflow.Repo) webhooks.Event {
	return webhooks.Event{Kind: kind, Installation: repo.Installation,
		Repo: webhooks.Repo{ID: repo.ID, Owner: repo.Owner, Name: repo.Name, DefaultBranch: repo.DefaultBranch}}
}

// After returns the message as a timer, which arrives only after the wait.
func After(wait time.Duration, message queue.Message) queue.Message {
	message.After = wait
	return message
}
