package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	acp "github.com/coder/acp-go-sdk"

	"sluice/runner/sandbox"
)

const (
	// startLimit is long, because it only has to catch a program that does not speak ACP at all.
	startLimit = 3 * time.Minute
	// exitWait is how long an agent may take to exit once its input has ended.
	exitWait = 2 * time.Second
)

// sessionRequest opens a session: new, resumed and loaded ones take the same fields.
type sessionRequest struct {
	Meta       object          `json:"_meta,omitempty"`
	SessionID  acp.SessionId   `json:"sessionId,omitempty"`
	Cwd        string          `json:"cwd"`
	MCPServers []acp.McpServer `json:"mcpServers"`
}

// open initializes the connection, opens the session and sets its options.
func (r *run) open(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, startLimit+r.sandbox.DaemonsTime(),
		fmt.Errorf("the agent opened no session in %v: check that its command speaks ACP on stdio", startLimit))
	defer cancel()
	defer context.AfterFunc(ctx, r.process.kill)() // There is no session to save yet.

	if err := r.initialize(ctx); err != nil {
		return err
	}
	params := sessionRequest{Meta: r.setup.meta, SessionID: acp.SessionId(r.turn.Session), Cwd: r.sandbox.Workspace(), MCPServers: r.offeredServers()}
	var method string
	switch {
	case params.SessionID == "":
		method = acp.AgentMethodSessionNew
	case r.capabilities.SessionCapabilities.Resume != nil:
		method = acp.AgentMethodSessionResume
	case r.capabilities.LoadSession:
		method = acp.AgentMethodSessionLoad
	default:
		return fmt.Errorf("%w: it can neither resume nor load one", ErrNoSession)
	}
	opened, err := request[sessionState](ctx, r.process, method, params)
	switch {
	case params.SessionID != "" && (errors.As(err, new(refusedError)) || exitedByItself(ctx, err)):
		return fmt.Errorf("%w: %w", ErrNoSession, err)
	case err != nil:
		return fmt.Errorf("opening a session: %w", err)
	case params.SessionID != "":
		r.session = params.SessionID
	case opened.SessionID == "" || len(opened.SessionID) > maxShown:
		return errors.New("opening a session: the agent gave it no usable id")
	default:
		r.session = opened.SessionID
	}
	return r.configure(ctx, opened)
}

// exitedByItself reports whether the agent's process failed without being cancelled or passing a limit.
func exitedByItself(ctx context.Context, err error) bool {
	exit, exited := errors.AsType[*sandbox.ExitError](err)
	return ctx.Err() == nil && exited && exit.Reason == ""
}

func (r *run) initialize(ctx context.Context) error {
	// With notices, an agent's warnings stay out of its messages.
	capabilities := acp.ClientCapabilities{Session: &acp.ClientSessionCapabilities{Notices: &acp.NoticeCapabilities{}}}
	if r.turn.Input != nil {
		capabilities.Elicitation = &acp.ElicitationCapabilities{Form: &acp.ElicitationFormCapabilities{}}
	}
	response, err := request[acp.InitializeResponse](ctx, r.process, acp.AgentMethodInitialize, acp.InitializeRequest{
		ProtocolVersion: acp.ProtocolVersionNumber, ClientCapabilities: capabilities,
		ClientInfo: &acp.Implementation{Name: "sluice", Version: "1"},
	})
	if err != nil {
		return fmt.Errorf("starting %s: %w", r.settings.Name, err)
	}
	if response.ProtocolVersion != acp.ProtocolVersionNumber {
		return fmt.Errorf("%s speaks version %d of ACP, and Sluice speaks %d", r.settings.Name, response.ProtocolVersion, acp.ProtocolVersionNumber)
	}
	r.capabilities = response.AgentCapabilities
	return nil
}

// shutDown closes the session, which makes some agents write it out, and ends the process.
func (r *run) shutDown() {
	defer time.AfterFunc(stopGrace, r.process.kill).Stop()
	if r.session != "" && r.capabilities.SessionCapabilities.Close != nil {
		_, _ = request[json.RawMessage](r.process.alive, r.process, acp.AgentMethodSessionClose, acp.CloseSessionRequest{SessionId: r.session})
	}
	if r.profile.ignoresEOF {
		r.process.kill()
	}
	r.process.end(exitWait)
}
