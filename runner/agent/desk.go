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

// maxWaiting bounds the requests that wait for their turn with a person.
const maxWaiting = 64

var errWithdrawn = errors.New("the request is void")

// desk answers the requests that an agent makes in mid-turn.
type desk struct {
	turn    Turn
	log     *transcript
	tools   []string
	release func(error)

	prompt  atomic.Pointer[context.Context] // ends with the current prompt
	waiting atomic.Int32
	refused atomic.Bool // the latest permission request of this prompt was

	asking   sync.Mutex // held while a person is asked
	answered []*workflow.Form
}

func newDesk(turn Turn, log *transcript, tools []string, release func(error)) *desk {
	return &desk{turn: turn, log: log, tools: tools, release: release, answered: slices.Clone(turn.Answered)}
}

// open takes requests for one prompt, until they are withdrawn.
func (d *desk) open(ctx context.Context) (withdraw func()) {
	ctx, withdraw = context.WithCancel(ctx)
	d.refused.Store(false)
	d.prompt.Store(&ctx)
	return withdraw
}

// close waits for Input to return.
func (d *desk) close() {
	d.asking.Lock()
	defer d.asking.Unlock()
	d.prompt.Store(nil)
}

func (d *desk) justRefused() bool { return d.refused.Load() }

func (d *desk) handle(ctx context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	switch method {
	case acp.ClientMethodSessionRequestPermission:
		return acp.RequestPermissionResponse{Outcome: d.permit(ctx, gjson.ParseBytes(params))}, nil
	case acp.ClientMethodElicitationCreate:
		return d.elicit(ctx, gjson.ParseBytes(params))
	default:
		return nil, acp.NewMethodNotFound(method)
	}
}

// ask puts a form to a person. With an error there is no answer, and so no consent.
func (d *desk) ask(ctx context.Context, form *workflow.Form) (answers []workflow.Answer, declined bool, err error) {
	prompt := d.prompt.Load()
	defer d.waiting.Add(-1)
	if d.waiting.Add(1) > maxWaiting || prompt == nil {
		return nil, false, errWithdrawn
	}
	asked, cancel := context.WithCancel(*prompt)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()

	d.asking.Lock()
	defer d.asking.Unlock()
	if asked.Err() != nil {
		return nil, false, errWithdrawn
	}
	if i := slices.IndexFunc(d.answered, func(earlier *workflow.Form) bool { return SameRequest(earlier, form) }); i >= 0 {
		earlier := d.answered[i]
		d.answered = slices.Delete(d.answered, i, i+1)
		return earlier.Answers, earlier.State == workflow.FormDeclined, nil
	}
	if d.turn.Input == nil {
		return nil, true, nil
	}
	d.log.remark("Waiting for a person: " + form.Questions[0].Text)
	answers, declined, err = d.turn.Input(asked, form)
	if err != nil && asked.Err() == nil {
		d.release(fmt.Errorf("the agent was released while it waited for a person: %w", err))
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
