package display

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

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

	Node  string `json:"node,omitzero"`
	Draft bool   `json:"draft,omitzero"`
	Known bool   `json:"known,omitzero"` // the state has heard of the pull request

	Commit      workflow.Commit `json:"commit,omitzero"`
	ExternalID  string          `json:"externalId,omitzero"`
	Running     bool            `json:"running,omitzero"`
	Placeholder bool            `json:"placeholder,omitzero"` // the check's commit is going to be replaced

	At    time.Time `json:"at,omitzero"`
	Name  string    `json:"name,omitzero"`  // a label, or the phase that a status comment shows
	Posts int       `json:"posts,omitzero"` // how often the status had been asked for afresh
}

// memory is the state of a display's box, with one field for each thing that it has written.
type memory struct {
	lease *queue.Lease
	open  map[string]bool // the fields whose writes this pass has begun, and not remembered
}

func fieldOf(run *state.Run, kind, key string) string {
	return "run/" + run.Name + "/" + kind + "/" + key
}

// recall returns the zero value for a field that cannot be read: what was written is then adopted.
func (m *memory) recall(field string) written {
	w, err := store.Decode[written](m.lease.State[field])
	w.Tried = w.Tried || err != nil
	return w
}

// remember stores a field, and sends the letters that go with it, in one step.
func (m *memory) remember(ctx context.Context, field string, w written, letters ...queue.Message) error {
	err := m.lease.Commit(ctx, queue.Change{Set: map[string][]byte{field: store.Encode(w)}, Send: letters})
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
	var fields []string
	for field := range m.lease.State {
		if strings.HasPrefix(field, "run/"+run.Name+"/") {
			fields = append(fields, field)
		}
	}
	return fields
}

func hash[T any](content T) string {
	sum := sha256.Sum256(store.Encode(content))
	return hex.EncodeToString(sum[:12])
}
