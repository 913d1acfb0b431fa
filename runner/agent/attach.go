package agent

import (
	"context"
	"errors"

	"sluice/runner/filetree"
	"sluice/workflow"
)

var errInCheckout = errors.New("it is in the checkout, where it could be committed: move it to /tmp and attach it from there, " +
	"or copy it there if it is part of your change")

// readAttachment has the agent's parent read a file. Sluice itself never opens a path that an agent names, so no
// link can lead out of the sandbox.
func (r *run) readAttachment(ctx context.Context, name string, limit int) ([]byte, error) {
	file, err := r.parent.ReadFile(ctx, name, limit)
	committed := r.turn.Role == workflow.Doer || r.turn.Role == workflow.LoopWorker
	if err == nil && committed && filetree.Within(file.Path, r.sandbox.Workspace()) {
		return nil, errInCheckout
	}
	return file.Data, err
}
