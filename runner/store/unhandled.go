package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"sluice/queue"
	"sluice/workflow"
	"sluice/workflow/job"
)

// Unhandleds starts the name of each mailbox that holds an [Unhandled], in its UnhandledField.
const (
	Unhandleds     = "unhandled/"
	UnhandledField = "unhandled"
)

// Unhandled is a message that was set aside, so that it would not block its issue.
type Unhandled struct {
	ID    string        `json:"id"`
	At    time.Time     `json:"at"`
	From  queue.Mailbox `json:"from"`
	Body  []byte        `json:"body"`
	Cause string        `json:"cause"`

	Repo   workflow.Repo `json:"repo"`
	Thread int           `json:"thread,omitzero"`
	What   string        `json:"what"`            // the kind of webhook or event
	By     string        `json:"by,omitzero"`     // the person whose act it is
	Notice string        `json:"notice,omitzero"` // what they have yet to be told
}

// UnhandledMessage is a message for such a mailbox. With nothing set, it is a timer for the notice.
type UnhandledMessage struct {
	Keep   *Unhandled `json:"keep,omitzero"`
	Replay bool       `json:"replay,omitzero"`
	Drop   bool       `json:"drop,omitzero"`
}

// To addresses the message to the mailbox of what was set aside under that id.
func (m UnhandledMessage) To(id string) queue.Message {
	return queue.Message{To: queue.Mailbox(Unhandleds + id), Body: Encode(m)}
}

// ListUnhandled reads all that is set aside, oldest first.
func ListUnhandled(ctx context.Context, q *queue.Queue) ([]Unhandled, error) {
	mailboxes, err := q.Mailboxes(ctx, Unhandleds)
	var all []Unhandled
	for _, mailbox := range mailboxes {
		if one, err := ReadField[Unhandled](ctx, q, mailbox, UnhandledField); err != nil {
			return nil, err
		} else if one.ID != "" { // or else it has just been replayed
			all = append(all, one)
		}
	}
	slices.SortStableFunc(all, func(a, b Unhandled) int { return a.At.Compare(b.At) })
	return all, err
}

// The functions below read no more than they need, so that they work on what cannot be decoded whole.

// KindOf names what a thread's message holds.
func KindOf(message []byte) string {
	return cmp.Or(gjson.GetBytes(message, "webhook.kind").Str, gjson.GetBytes(message, "event.is").Str, gjson.GetBytes(message, "@keys.0").Str, "unreadable")
}

// JobEndedBy returns the ticket of the job whose outcome a thread's message is, if it is one.
func JobEndedBy(message []byte) (ticket job.Ticket, ok bool) {
	ticket = ticketIn(message, "event.data")
	return ticket, ticket.Job != 0 && strings.HasSuffix(KindOf(message), outcomeSuffix)
}

// Awaiting returns the issue that waits for a job, and the job's ticket. Not every job has one.
func Awaiting(job []byte) (Home, job.Ticket) {
	home, _ := Decode[Home](job)
	return home, ticketIn(job, "effect.data")
}

func ticketIn(body []byte, path string) job.Ticket {
	ticket, _ := Decode[job.Ticket]([]byte(gjson.GetBytes(body, path).Raw))
	return ticket
}
