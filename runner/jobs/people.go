package jobs

import (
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
	heard     []int                  // the notes whose answers it got
}

func (p *humanInput) raise(form *workflow.Form) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.raised = form
}

// ask shows a live request and waits for its answer. Silence is never an answer.
func (p *humanInput) ask(ctx context.Context, form *workflow.Form) ([]workflow.Answer, bool, error) {
	defer p.stopClock()()
	for len(p.answers) > 0 {
		p.unclaimed = append(p.unclaimed, <-p.answers)
	}
	note := p.claim(form)
	if note == nil {
		var err error
		if note, err = p.await(ctx, form); err != nil {
			return nil, false, err
		}
	}
	answers := note.Form.Answers
	if form.Kind == workflow.Permission && len(answers) == 1 && answers[0].Text != "" {
		// The reply to a permission request has no room for the reason of a refusal. A message
		// has, and it cancels the request.
		select {
		case p.told <- agent.Message{ID: note.ID, Text: note.Text}:
			<-ctx.Done()
		case <-ctx.Done():
		}
		return nil, false, context.Cause(ctx)
	}
	p.heard = append(p.heard, note.ID)
	return answers, note.Form.State == workflow.FormDeclined, nil
}

// claim uses up the answer to this very request, if there is one.
func (p *humanInput) claim(form *workflow.Form) *workflow.Instruction {
	at := slices.IndexFunc(p.unclaimed, func(note workflow.Instruction) bool { return agent.SameRequest(note.Form, form) })
	if at < 0 {
		return nil
	}
	note := p.unclaimed[at]
	p.unclaimed = slices.Delete(p.unclaimed, at, at+1)
	return &note
}

// await gives up the job's place until it has the answer. An agent that is released, or whose request
// is void, waits for no place: the answer stays with the task.
func (p *humanInput) await(ctx context.Context, form *workflow.Form) (*workflow.Instruction, error) {
	if err := p.show(form); err != nil {
		return nil, err
	}
	back, err := p.queued.ReleaseWorker()
	if err != nil {
		return nil, fmt.Errorf("%w, and %w", errUnanswered, err)
	}
	resuming, giveUp := context.WithCancel(ctx)
	defer giveUp()
	note, err := p.listen(ctx, form)
	if err != nil {
		giveUp()
	}
	if back(resuming); err == nil && ctx.Err() != nil {
		p.unclaimed = append(p.unclaimed, *note)
		return nil, context.Cause(ctx)
	}
	return note, err
}

func (p *humanInput) listen(ctx context.Context, form *workflow.Form) (*workflow.Instruction, error) {
	patience := time.NewTimer(p.Settings.InputWait)
	defer patience.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil, errors.Join(context.Cause(ctx), p.withdraw())
		case <-patience.C:
			return nil, errUnanswered
		case note := <-p.answers:
			p.unclaimed = append(p.unclaimed, note)
			if answered := p.claim(form); answered != nil {
				return answered, nil
			}
		}
	}
}

func (p *humanInput) show(live *workflow.Form) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	var letters []queue.Message
	for _, form := range []*workflow.Form{p.raised, live} {
		if form != nil {
			letters = append(letters, p.home.Message(job.Asked{Ticket: p.ticket, Form: form}))
		}
	}
	err := p.queued.Send(p.running, letters...)
	if err == nil {
		p.raised = nil
	}
	return err
}

// withdraw takes back a request that the agent has dropped. If the job itself is ending, the
// request stays: its outcome settles that, or its next attempt makes the request again.
func (p *humanInput) withdraw() error {
	if p.running.Err() != nil {
		return nil
	}
	return p.queued.Send(p.running, p.home.Message(job.Asked{Ticket: p.ticket}))
}
