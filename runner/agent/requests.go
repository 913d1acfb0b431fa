package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	acp "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"sluice/workflow"
)

// maxWaiting bounds the requests that are queued for a person.
const maxWaiting = 64

var errWithdrawn = errors.New("the request is void")

// requestHandler answers the requests that an agent makes in mid-turn.
type requestHandler struct {
	turn    Turn
	log     *transcript
	tools   []string
	release func(error) // ends the turn

	prompt  atomic.Pointer[context.Context] // ends with the current prompt
	waiting atomic.Int32
	refused atomic.Bool // A person refused this prompt's latest permission request.

	asking   sync.Mutex // held while a person is asked
	answered []*workflow.Form
}

// beginPrompt accepts requests until withdraw is called, which also cancels those that are waiting.
func (h *requestHandler) beginPrompt(ctx context.Context) (withdraw func()) {
	ctx, withdraw = context.WithCancel(ctx)
	h.refused.Store(false)
	h.prompt.Store(&ctx)
	return withdraw
}

// close waits for [Turn.Input] to return, so that it is never running after the turn.
func (h *requestHandler) close() {
	h.asking.Lock()
	defer h.asking.Unlock()
	h.prompt.Store(nil)
}

func (h *requestHandler) handle(ctx context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	switch method {
	case acp.ClientMethodSessionRequestPermission:
		return acp.RequestPermissionResponse{Outcome: h.permit(ctx, gjson.ParseBytes(params))}, nil
	case acp.ClientMethodElicitationCreate:
		return h.elicit(ctx, gjson.ParseBytes(params))
	default:
		return nil, acp.NewMethodNotFound(method)
	}
}

// ask puts a form to a person. With an error there is no answer, and so no consent.
func (h *requestHandler) ask(ctx context.Context, form *workflow.Form) (answers []workflow.Answer, declined bool, err error) {
	prompt := h.prompt.Load()
	defer h.waiting.Add(-1)
	if h.waiting.Add(1) > maxWaiting || prompt == nil {
		return nil, false, errWithdrawn
	}
	asked, cancel := context.WithCancel(*prompt)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()

	h.asking.Lock()
	defer h.asking.Unlock()
	if asked.Err() != nil {
		return nil, false, errWithdrawn
	}
	if i := slices.IndexFunc(h.answered, func(earlier *workflow.Form) bool { return SameRequest(earlier, form) }); i >= 0 {
		earlier := h.answered[i]
		h.answered = slices.Delete(h.answered, i, i+1)
		return earlier.Answers, earlier.State == workflow.FormDeclined, nil
	}
	if h.turn.Input == nil {
		return nil, true, nil
	}
	h.log.logEvent("Waiting for a person: " + form.Questions[0].Text)
	answers, declined, err = h.turn.Input(asked, form)
	if err != nil && asked.Err() == nil {
		h.release(fmt.Errorf("the agent was released while it waited for a person: %w", err))
	}
	return answers, declined, err
}

// SameRequest reports whether an earlier form made the same request. An agent may word a permission
// request differently each time, but its detail says what is being allowed.
func SameRequest(earlier, form *workflow.Form) bool {
	return earlier.Kind == form.Kind && earlier.Detail == form.Detail &&
		slices.EqualFunc(earlier.Questions, form.Questions, func(a, b workflow.Question) bool {
			return (a.Text == b.Text || form.Kind == workflow.Permission) && a.Type == b.Type && slices.Equal(a.Options, b.Options)
		})
}
