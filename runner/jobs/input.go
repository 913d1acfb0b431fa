package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"sluice/queue"
	"sluice/runner/agent"
	"sluice/workflow"
	"sluice/workflow/job"
)

var errUnanswered = errors.New("nobody has answered")

// humanInput stands between a working agent and those who answer it.
type humanInput struct {
	*execution
	mu     sync.Mutex
	raised *workflow.Form // shown when the turn ends, or with a live request

	// An agent makes one live request at a time, so these need no lock.
	unclaimed []workflow.Instruction // answers to requests that it has dropped, or made before a crash
	heard     []int                  // the instructions whose answers it got
}

func (h *humanInput) raise(form *workflow.Form) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.raised = form
}

// ask shows a live request and waits for its answer. Silence is never an answer.
func (h *humanInput) ask(ctx context.Context, form *workflow.Form) ([]workflow.Answer, bool, error) {
	if h.ahead.confined() { // the request is made when the task starts, as if nobody had answered in time
		h.mu.Lock()
		defer h.mu.Unlock()
		h.raised = cmp.Or(h.raised, form)
		return nil, false, errUnanswered
	}
	defer h.stopClock()()
	for len(h.answers) > 0 {
		h.unclaimed = append(h.unclaimed, <-h.answers)
	}
	instruction := h.claim(form)
	if instruction == nil {
		var err error
		if instruction, err = h.await(ctx, form); err != nil {
			return nil, false, err
		}
	}
	answers := instruction.Form.Answers
	if form.Kind == workflow.Permission && len(answers) == 1 && answers[0].Text != "" {
		// The reply to a permission request has no room for the reason of a refusal. A message
		// has, and it cancels the request.
		select {
		case h.told <- agent.Message{ID: instruction.ID, Text: instruction.Text}:
			<-ctx.Done()
		case <-ctx.Done():
		}
		return nil, false, context.Cause(ctx)
	}
	h.heard = append(h.heard, instruction.ID)
	return answers, instruction.Form.State == workflow.FormDeclined, nil
}

// claim uses up the answer to this very request, if there is one.
func (h *humanInput) claim(form *workflow.Form) *workflow.Instruction {
	at := slices.IndexFunc(h.unclaimed, func(instruction workflow.Instruction) bool { return agent.SameRequest(instruction.Form, form) })
	if at < 0 {
		return nil
	}
	instruction := h.unclaimed[at]
	h.unclaimed = slices.Delete(h.unclaimed, at, at+1)
	return &instruction
}

// await releases the job's worker until it has the answer. An agent that is released, or whose request
// is void, waits for no worker: the answer stays with the task.
func (h *humanInput) await(ctx context.Context, form *workflow.Form) (*workflow.Instruction, error) {
	if err := h.show(form); err != nil {
		return nil, err
	}
	back, err := h.queued.ReleaseWorker()
	if err != nil {
		return nil, fmt.Errorf("%w, and %w", errUnanswered, err)
	}
	resuming, giveUp := context.WithCancel(ctx)
	defer giveUp()
	instruction, err := h.listen(ctx, form)
	if err != nil {
		giveUp()
	}
	if back(resuming); err == nil && ctx.Err() != nil {
		h.unclaimed = append(h.unclaimed, *instruction)
		return nil, context.Cause(ctx)
	}
	return instruction, err
}

func (h *humanInput) listen(ctx context.Context, form *workflow.Form) (*workflow.Instruction, error) {
	timeout := time.NewTimer(h.Settings.InputWait)
	defer timeout.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil, errors.Join(context.Cause(ctx), h.withdraw())
		case <-timeout.C:
			return nil, errUnanswered
		case instruction := <-h.answers:
			h.unclaimed = append(h.unclaimed, instruction)
			if answered := h.claim(form); answered != nil {
				return answered, nil
			}
		}
	}
}

func (h *humanInput) show(live *workflow.Form) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	var messages []queue.Message
	for _, form := range []*workflow.Form{h.raised, live} {
		if form != nil {
			messages = append(messages, h.home.Message(job.Asked{Ticket: h.ticket, Form: form}))
		}
	}
	err := h.queued.Send(h.running, messages...)
	if err == nil {
		h.raised = nil
	}
	return err
}

// withdraw takes back a request that the agent has dropped. If the job itself is ending, the
// request stays: its outcome closes it, or its next attempt makes the request again.
func (h *humanInput) withdraw() error {
	if h.running.Err() != nil {
		return nil
	}
	return h.queued.Send(h.running, h.home.Message(job.Asked{Ticket: h.ticket}))
}
