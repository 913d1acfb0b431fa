package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	acp "github.com/coder/acp-go-sdk"

	"sluice/runner/agent/toolbox"
	"sluice/runner/sandbox"
)

const (
	// startLimit is generous: it is there for a program that does not speak ACP at all.
	startLimit = 3 * time.Minute
	// exitWait is how long an agent may take to leave once its input has ended.
	exitWait = 2 * time.Second
)

// sessionRequest opens a session: new, resumed and loaded ones take the same fields.
type sessionRequest struct {
	Meta       object          `json:"_meta,omitempty"`
	SessionID  acp.SessionId   `json:"sessionId,omitempty"`
	Cwd        string          `json:"cwd"`
	MCPServers []acp.McpServer `json:"mcpServers"`
}

// open greets the agent, opens the session and sets its options.
func (r *run) open(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, startLimit,
		fmt.Errorf("the agent opened no session in %v: check that its command speaks ACP on stdio", startLimit))
	defer cancel()
	defer context.AfterFunc(ctx, r.process.kill)() // there is nothing to save yet

	if err := r.greet(ctx); err != nil {
		return err
	}
	params := sessionRequest{Meta: r.setup.meta, SessionID: acp.SessionId(r.turn.Session), Cwd: r.box.Workspace(), MCPServers: []acp.McpServer{}}
	if tools := r.toolServer(); tools != nil && !r.setup.namesTools {
		params.MCPServers = append(params.MCPServers, acp.McpServer{Stdio: tools})
	}
	var method string
	switch {
	case params.SessionID == "":
		method = acp.AgentMethodSessionNew
	case r.offers.SessionCapabilities.Resume != nil:
		method = acp.AgentMethodSessionResume
	case r.offers.LoadSession:
		method = acp.AgentMethodSessionLoad
	default:
		return fmt.Errorf("%w: it can neither resume nor load one", ErrNoSession)
	}
	opened, err := request[sessionState](ctx, r.process, method, params)
	switch {
	case params.SessionID != "" && (errors.As(err, new(refusedError)) || diedOf(ctx, err)):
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

// diedOf reports whether the agent ended over a request by itself, and not at one of the sandbox's limits.
func diedOf(ctx context.Context, err error) bool {
	exit, exited := errors.AsType[*sandbox.ExitError](err)
	return ctx.Err() == nil && exited && exit.Reason == ""
}

// toolServer says how the agent reaches its tools, if it has any.
func (r *run) toolServer() *acp.McpServerStdio {
	if len(r.tools.Names()) == 0 {
		return nil
	}
	return &acp.McpServerStdio{
		Name: toolbox.Server, Command: r.box.Self(), Args: []string{relayArg, r.box.URL(toolsService)}, Env: []acp.EnvVariable{},
	}
}

func (r *run) greet(ctx context.Context) error {
	// With notices, an agent's warnings stay out of its messages.
	can := acp.ClientCapabilities{Session: &acp.ClientSessionCapabilities{Notices: &acp.NoticeCapabilities{}}}
	if r.turn.Input != nil {
		can.Elicitation = &acp.ElicitationCapabilities{Form: &acp.ElicitationFormCapabilities{}}
	}
	hello, err := request[acp.InitializeResponse](ctx, r.process, acp.AgentMethodInitialize, acp.InitializeRequest{
		ProtocolVersion: acp.ProtocolVersionNumber, ClientCapabilities: can,
		ClientInfo: &acp.Implementation{Name: "sluice", Version: "1"},
	})
	if err != nil {
		return fmt.Errorf("starting %s: %w", r.settings.Name, err)
	}
	if hello.ProtocolVersion != acp.ProtocolVersionNumber {
		return fmt.Errorf("%s speaks version %d of ACP, and Sluice speaks %d", r.settings.Name, hello.ProtocolVersion, acp.ProtocolVersionNumber)
	}
	r.offers = hello.AgentCapabilities
	return nil
}

// leave closes the session, which makes some agents write it out, and ends the process.
func (r *run) leave() {
	defer time.AfterFunc(stopGrace, r.process.kill).Stop()
	if r.session != "" && r.offers.SessionCapabilities.Close != nil {
		_, _ = request[json.RawMessage](r.process.alive, r.process, acp.AgentMethodSessionClose, acp.CloseSessionRequest{SessionId: r.session})
	}
	if r.profile.lingers {
		r.process.kill()
	}
	r.process.end(exitWait)
}
