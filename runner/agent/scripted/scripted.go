// Package scripted is the agent's side of ACP, with a Go function in place of a model. The demo
// and the tests build their agents on it.
package scripted

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"sluice/lists"

	acp "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
)

// State is the folder under its home in which the agent keeps its sessions.
const State = ".scripted"

// OnlyStdio names a variable that makes it an agent which reaches no MCP server over HTTP.
const OnlyStdio = "SCRIPTED_ONLY_STDIO"

// Script plays one turn. Its context ends when the turn is cancelled. An error fails the turn.
type Script func(context.Context, *Turn) error

type object = map[string]any

// server is the agent. It has one session open at a time.
type server struct {
	script Script
	conn   *acp.Connection

	mu      sync.Mutex
	session Turn // what its turns have in common
	cancel  context.CancelFunc
}

// Serve speaks ACP until in ends.
func Serve(in io.Reader, out io.Writer, script Script) {
	s := &server{script: script, cancel: func() {}}
	s.mu.Lock()
	s.conn = acp.NewConnection(s.handle, out, in)
	s.conn.SetLogger(slog.New(slog.DiscardHandler))
	s.mu.Unlock()
	<-s.conn.Done()
}

func (s *server) handle(ctx context.Context, method string, raw json.RawMessage) (any, *acp.RequestError) {
	params := gjson.ParseBytes(raw)
	if method == acp.AgentMethodSessionPrompt {
		return s.prompt(ctx, params)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch method {
	case acp.AgentMethodInitialize:
		return acp.InitializeResponse{ProtocolVersion: acp.ProtocolVersionNumber, AgentCapabilities: acp.AgentCapabilities{
			SessionCapabilities: acp.SessionCapabilities{Resume: &acp.SessionResumeCapabilities{}},
			McpCapabilities:     acp.McpCapabilities{Http: os.Getenv(OnlyStdio) == ""},
		}}, nil
	case acp.AgentMethodSessionNew:
		s.open(ctx, rand.Text(), params)
		return object{"sessionId": s.session.id, "configOptions": s.options()}, nil
	case acp.AgentMethodSessionResume:
		s.open(ctx, params.Get("sessionId").String(), params)
		saved, err := os.ReadFile(s.session.file())
		if err == nil {
			err = json.Unmarshal(saved, &s.session.History)
		}
		if err != nil {
			return nil, failure(err)
		}
		return object{"configOptions": s.options()}, nil
	case acp.AgentMethodSessionSetConfigOption:
		if value := params.Get("value").String(); params.Get("configId").String() == "model" {
			s.session.Model = value
		} else {
			s.session.Effort = value
		}
		return object{"configOptions": s.options()}, nil
	case acp.AgentMethodSessionCancel:
		s.cancel()
		return nil, nil
	default:
		return nil, acp.NewMethodNotFound(method)
	}
}

func (s *server) open(ctx context.Context, id string, params gjson.Result) {
	s.session = Turn{
		Dir: params.Get("cwd").String(), Model: "small", Effort: "medium",
		id: acp.SessionId(id), conn: s.conn, servers: params.Get("mcpServers"),
	}
	s.session.listTools(ctx)
}

func (s *server) options() []object {
	option := func(id, category, current string, values ...string) object {
		options := lists.Map(values, func(value string) object { return object{"value": value, "name": value} })
		return object{"type": "select", "id": id, "name": id, "category": category, "currentValue": current, "options": options}
	}
	return []object{
		option("model", "model", s.session.Model, "small", "large"),
		option("effort", "thought_level", s.session.Effort, "low", "medium", "high"),
	}
}

func (s *server) prompt(ctx context.Context, params gjson.Result) (any, *acp.RequestError) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.mu.Lock()
	turn := s.session
	turn.Prompt, s.cancel = strings.Join(lists.Map(params.Get("prompt.#.text").Array(), gjson.Result.String), "\n"), cancel
	s.session.History = append(s.session.History, turn.Prompt)
	err := s.session.save()
	s.mu.Unlock()

	if err == nil {
		err = s.script(ctx, &turn)
	}
	switch {
	case ctx.Err() != nil:
		return acp.PromptResponse{StopReason: acp.StopReasonCancelled}, nil
	case err != nil:
		return nil, failure(err)
	default:
		return acp.PromptResponse{StopReason: acp.StopReasonEndTurn, Usage: turn.usage}, nil
	}
}

func (t *Turn) file() string {
	return filepath.Join(os.Getenv("HOME"), State, fmt.Sprintf("%s.json", t.id))
}

func (t *Turn) save() error {
	if err := os.MkdirAll(filepath.Dir(t.file()), 0o700); err != nil {
		return err
	}
	history, err := json.Marshal(t.History)
	if err != nil {
		return err
	}
	return os.WriteFile(t.file(), history, 0o600)
}

func failure(err error) *acp.RequestError {
	const internalError = -32603
	return acp.NewRequestError(internalError, err.Error(), nil)
}
