package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	acp "github.com/coder/acp-go-sdk"
)

// afterRefusal prompts an agent that has ended its turn because a permission was refused.
const afterRefusal = "A person refused that. Go on without it if you can. If you can't, say why."

// afterOutage prompts an agent whose model broke off a reply because of a temporary failure.
const afterOutage = "Your model was unavailable for a while. Go on from where you were."

// pendingPrompt is text that has not reached the agent yet.
type pendingPrompt struct {
	parts []string
	files []File
	ids   []int // of the messages in it
}

// add adds a message to a pending prompt.
func (r *run) add(ctx context.Context, p *pendingPrompt, m Message) {
	var files []File
	if r.turn.Prepare != nil {
		m.Text, files = r.turn.Prepare(ctx, m.Text)
	}
	p.parts, p.files, p.ids = append(p.parts, m.Text), append(p.files, files...), append(p.ids, m.ID)
}

// reply is the agent's response to one prompt.
type reply struct {
	acp.PromptResponse
	err error
}

// promptUntilDone sends the prompt, and then each message that interrupts the agent. It prompts again if
// the agent ends its turn too early.
func (r *run) promptUntilDone(ctx context.Context) error {
	next := pendingPrompt{parts: []string{r.turn.Prompt}, files: r.turn.Files}
	reminders := 0
	for ctx.Err() == nil {
		r.collect(ctx, &next)
		if err := saveFiles(r.home, next.files); err != nil {
			return fmt.Errorf("saving the prompt's files: %w", err)
		}
		served := r.served()
		answer, interruption := r.prompt(ctx, strings.Join(next.parts, "\n\n"), next.files)
		if answer.Usage != nil {
			r.outcome.Tokens, r.outcome.TokensKnown = r.outcome.Tokens+answer.Usage.TotalTokens, true
		}
		// An agent that is stopped early may drop a prompt, so it counts once its model has taken it.
		taken := r.model == nil || r.served() > served
		err := r.promptError(answer, taken)
		if forgotten := r.profile.dropsCancelledPrompts && interruption != nil; err == nil || taken && !forgotten {
			r.outcome.Delivered, r.outcome.Told = true, append(r.outcome.Told, next.ids...)
			next = pendingPrompt{}
		}
		if err == nil && interruption == nil {
			err = r.checkFinished(reminders > 0)
		}
		var unfinished unfinishedError
		switch {
		case r.process.gone(), err == nil && r.model == nil && errors.Is(context.Cause(ctx), ErrBudget): // It finished before it could be stopped.
			return err
		case interruption != nil:
			r.add(ctx, &next, *interruption)
		case answer.StopReason == acp.StopReasonCancelled && r.requests.refused.Load():
			next.parts = append(next.parts, afterRefusal)
		case errors.As(err, &unfinished) && reminders < maxReminders:
			next.parts, reminders = append(next.parts, unfinished.reminder()), reminders+1
		case r.model != nil && ctx.Err() == nil && r.model.BackOff(ctx, err):
			next.parts = append(next.parts, afterOutage)
		case ctx.Err() == nil:
			return err
		}
	}
	return context.Cause(ctx)
}

// collect adds the messages that are waiting.
func (r *run) collect(ctx context.Context, p *pendingPrompt) {
	for {
		select {
		case message, open := <-r.turn.Tell:
			if !open {
				r.turn.Tell = nil
				return
			}
			r.add(ctx, p, message)
		default:
			return
		}
	}
}

// prompt sends text and waits for the reply. A message or the end of ctx cancels the prompt.
func (r *run) prompt(ctx context.Context, text string, files []File) (_ reply, interruption *Message) {
	if strings.HasPrefix(strings.TrimSpace(text), "/") {
		text = "Message:\n" + text // Otherwise the agent would take it for one of its own slash commands.
	}
	r.log.prompt(text)
	blocks := slices.Concat([]acp.ContentBlock{acp.TextBlock(text)}, r.instructionBlocks(), r.imageBlocks(files))
	withdraw := r.requests.beginPrompt(ctx)
	defer withdraw()
	replies := make(chan reply, 1)
	go func() {
		response, err := request[acp.PromptResponse](r.process.alive, r.process, acp.AgentMethodSessionPrompt,
			acp.PromptRequest{SessionId: r.session, Prompt: blocks})
		replies <- reply{response, err}
	}()
	for interruption == nil && ctx.Err() == nil {
		select {
		case answer := <-replies:
			return answer, nil
		case message, open := <-r.turn.Tell:
			if open {
				interruption = &message
			} else {
				r.turn.Tell = nil
			}
		case <-ctx.Done():
		}
	}
	if r.profile.dropsCancelledPrompts && interruption == nil {
		r.process.kill() // Cancelling would remove the prompt from the history, which is already on disk.
		return <-replies, nil
	}
	return r.cancel(replies, withdraw), interruption
}

// cancel repeats its request until the agent stops, since agents ignore one that comes too early. An agent
// that is killed also ends the wait.
func (r *run) cancel(replies <-chan reply, withdraw func()) reply {
	again := time.NewTicker(time.Second)
	defer again.Stop()
	for {
		// If this fails the agent is gone, and the reply says so.
		_ = r.process.conn.SendNotification(r.process.alive, acp.AgentMethodSessionCancel, acp.CancelNotification{SessionId: r.session})
		withdraw()
		select {
		case answer := <-replies:
			if !r.profile.keepsCommands {
				r.log.endCalls() // ACP does not require an agent to report the end of a cancelled call.
			}
			return answer
		case <-again.C:
		}
	}
}

// promptError returns why a prompt failed. It asks the gateway first, since some agents end their turn as
// usual when the model fails.
func (r *run) promptError(answer reply, taken bool) error {
	if r.model != nil {
		if err := r.model.Failure(); err != nil {
			return err
		}
	}
	switch {
	case errors.As(answer.err, new(refusedError)):
		return fmt.Errorf("it reported an error: %w", answer.err)
	case answer.err != nil:
		return answer.err
	case answer.StopReason != acp.StopReasonEndTurn:
		return fmt.Errorf("the agent stopped before it was done, for the reason %.100q", answer.StopReason)
	case !taken && r.profile.builtIn():
		return errors.New("the agent ended its turn without asking its model: see its log")
	}
	return nil
}

func (r *run) served() int {
	if r.model == nil {
		return 0
	}
	return r.model.Served()
}
