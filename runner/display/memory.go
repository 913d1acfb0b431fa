package display

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"sluice/lists"
	"sluice/queue"
	"sluice/runner/store"
	"sluice/workflow"
	"sluice/workflow/state"
)

// written is what was last written to GitHub for one thing.
type written struct {
	ID   int64  `json:"id,omitzero"` // of a comment or check run; a pull request's number
	Hash string `json:"hash,omitzero"`
	// Tried is set before each write. If it still is, that write may have worked unseen.
	Tried bool `json:"tried,omitzero"`

	Thread int `json:"thread,omitzero"` // of a comment that is kept up to date

	Node  string     `json:"node,omitzero"`
	Draft bool       `json:"draft,omitzero"`
	Known bool       `json:"known,omitzero"` // the state has heard of the pull request
	Text  authorship `json:"text,omitzero"`
	// Unmarked is set from when a pull request counts as merged, though GitHub has it open, until it is closed.
	Unmarked bool `json:"unmarked,omitzero"`

	Commit      workflow.Commit `json:"commit,omitzero"`
	ExternalID  string          `json:"externalId,omitzero"`
	Running     bool            `json:"running,omitzero"`
	Placeholder bool            `json:"placeholder,omitzero"` // the check's commit is going to be replaced
	Unanswered  int             `json:"unanswered,omitzero"`  // how many new check runs have been asked for since ID

	At    time.Time `json:"at,omitzero"`
	Name  string    `json:"name,omitzero"`  // a label, or the phase that a status comment shows
	Posts int       `json:"posts,omitzero"` // how often the status had been asked for afresh
}

// memory is the state of a display's mailbox, with one field for each thing that it has written.
type memory struct {
	lease *queue.Lease
	open  map[string]bool // the fields whose writes this pass has begun, and not remembered
}

func fieldOf(run, kind, key string) string { return "run/" + run + "/" + kind + "/" + key }

// recall returns the zero value for a field that cannot be read: what was written is then adopted.
func (m *memory) recall(field string) written {
	w, err := store.Decode[written](m.lease.State[field])
	w.Tried = w.Tried || err != nil
	return w
}

// remember stores a field, and sends the messages that go with it, in one step.
func (m *memory) remember(ctx context.Context, field string, w written, messages ...queue.Message) error {
	err := m.lease.Commit(ctx, queue.Change{Set: map[string][]byte{field: store.Encode(w)}, Send: messages})
	if err == nil && !w.Tried {
		delete(m.open, field)
	}
	return err
}

// invalidate forgets what GitHub shows of a thing, so that it is looked up and written again.
func (m *memory) invalidate(ctx context.Context, field string) error {
	w := m.recall(field)
	w.Hash, w.Tried = "", true
	return m.remember(ctx, field, w)
}

func (m *memory) fieldsOf(run *state.Run) []string {
	return lists.Keep(slices.Collect(maps.Keys(m.lease.State)), func(field string) bool { return strings.HasPrefix(field, "run/"+run.Name+"/") })
}

func hash[T any](content T) string {
	sum := sha256.Sum256(store.Encode(content))
	return hex.EncodeToString(sum[:12])
}

// requestLife is how long GitHub may go on with a request whose sender has hung up.
const requestLife = 10 * time.Second

// message is a message for a display's mailbox.
type message struct {
	store.Redraw
	// Unsure lists the fields whose things a replica may have written after it lost the lease.
	Unsure []string `json:"doubts,omitzero"`
}

// beforeWriting comes before every write of a field's thing. However the write ends, no later pass
// then believes in what was shown before it. And a replica that has lost the lease begins no more.
func (p *pass) beforeWriting(ctx context.Context, field string) error {
	if err := p.client.CanWrite(); err != nil {
		return err // to invalidate the field would cost the next pass a read
	}
	err := p.invalidate(ctx, field)
	if err == nil {
		p.open[field] = true
	}
	return err
}

// repeatIfLeaseLost has the open writes made again if the lease is lost. GitHub checks no fence, so they may
// have come after those of its next holder, or may still.
func (p *pass) repeatIfLeaseLost(ctx context.Context) error {
	if len(p.open) == 0 || !errors.Is(p.lease.Commit(ctx, queue.Change{}), queue.ErrFenced) {
		return nil
	}
	body := store.Encode(message{p.redraw(), slices.Collect(maps.Keys(p.open))})
	return p.Queue.Post(context.WithoutCancel(ctx),
		queue.Message{To: p.lease.Mailbox, Body: body}, queue.Message{To: p.lease.Mailbox, Body: body, After: requestLife})
}
