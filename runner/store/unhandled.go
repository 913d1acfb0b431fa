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

// Unhandleds starts the name of each box that holds an [Unhandled], in its UnhandledField.
const (
	Unhandleds     = "unhandled/"
	UnhandledField = "unhandled"
)

// Unhandled is a letter that was set aside, so that it would not block its issue.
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

// UnhandledMessage is a message for such a box. With nothing set, it is a timer for the notice.
type UnhandledMessage struct {
	Keep   *Unhandled `json:"keep,omitzero"`
	Replay bool       `json:"replay,omitzero"`
	Drop   bool       `json:"drop,omitzero"`
}

// To addresses the letter to the box of what was set aside under that id.
func (l UnhandledMessage) To(id string) queue.Message {
	return queue.Message{To: queue.Mailbox(Unhandleds + id), Body: Encode(l)}
}

// ListUnhandled reads all that is set aside, oldest first.
func ListUnhandled(ctx context.Context, q *queue.Queue) ([]Unhandled, error) {
	boxes, err := q.Mailboxes(ctx, Unhandleds)
	var all []Unhandled
	for _, box := range boxes {
		state, err := q.State(ctx, box)
		if err != nil {
			return nil, err
		}
		if one, err := Decode[Unhandled](state[UnhandledField]); err != nil {
			return nil, err
		} else if one.ID != "" { // or else it has just been replayed
			all = append(all, one)
		}
	}
	slices.SortStableFunc(all, func(a, b Unhandled) int { return a.At.Compare(b.At) })
	return all, err
}

// The functions below read no more than they need, so that they work on what cannot be decoded whole.

// KindOf names what a thread's letter holds.
func KindOf(letter []byte) string {
	return cmp.Or(gjson.GetBytes(letter, "webhook.kind").Str, gjson.GetBytes(letter, "event.is").Str, gjson.GetBytes(letter, "@keys.0").Str, "unreadable")
}

// JobEndedBy returns the ticket of the job whose outcome a thread's letter is, if it is one.
func JobEndedBy(letter []byte) (ticket job.Ticket, ok bool) {
	ticket = ticketIn(letter, "event.data")
	return ticket, ticket.Job != 0 && strings.HasSuffix(KindOf(letter), outcomeSuffix)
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
