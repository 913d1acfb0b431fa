// Package store says how the runner's state and messages are kept in the queue: the names of
// mailboxes and blobs, and the JSON of messages, jobs and issues. All of it is a stored format.
package store

import (
	"fmt"

	"sluice/queue"
	"sluice/workflow"
	"sluice/workflow/job"
)

// The kinds of mailbox, by how their names start. A thread's mailbox is named by the intake.
const (
	Threads  = "thread/"
	Queues   = "queue/"
	Displays = "display/"
	Recovery = "recovery/"
)

// The lanes of jobs. Agents can run for hours, so nothing quick waits behind them.
const (
	AgentLane queue.Lane = "agent"
	AheadLane queue.Lane = "ahead" // it gets the agents' spare workers
	GitLane   queue.Lane = "git"
	ReplyLane queue.Lane = "reply"
)

// QueueMailbox holds one of a repository's queues of workflows.
func QueueMailbox(repoID int64, name string) queue.Mailbox {
	return queue.Mailbox(fmt.Sprintf("%s%d/%s", Queues, repoID, name))
}

// JobName is the queue's id for the job that a ticket names.
func JobName(repoID int64, ticket job.Ticket) string {
	return fmt.Sprintf("%d/%s/%d", repoID, ticket.Subject.Run, ticket.Job)
}

// LogName names a task's log.
func LogName(repoID int64, subject workflow.Subject) string {
	return fmt.Sprint(LogsOf(repoID, subject.Run), "t", subject.Task)
}

// LogsOf is how the names of a run's logs start.
func LogsOf(repoID int64, run string) string { return fmt.Sprintf("%d/%s/", repoID, run) }

// Sessions is how the names of a run's saved agent sessions start.
func Sessions(repoID int64, run string) string { return fmt.Sprintf("sessions/%d/%s/", repoID, run) }

// BundleName names the bundle of a commit that could not be pushed.
func BundleName(repoID int64, commit workflow.Commit) string {
	return fmt.Sprintf("bundles/%d/%s", repoID, commit)
}

// WithheldName names such a bundle if it holds a secret. No page serves those.
func WithheldName(repoID int64, commit workflow.Commit) string {
	return fmt.Sprintf("withheld/%d/%s", repoID, commit)
}
