package agenttest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"sluice/runner/agent"
	"sluice/runner/agent/gateway"
)

// The tokens that a Model reports for each reply.
const (
	inputTokens    = 100
	outputTokens   = 20
	TokensPerReply = inputTokens + outputTokens
)

type object = map[string]any

// Script decides each reply. Calls come one at a time.
type Script func(Request) Step

// InOrder plays the steps, and from then on says "Done.".
func InOrder(steps ...Step) Script {
	return func(Request) Step {
		if len(steps) == 0 {
			return Say("Done.")
		}
		step := steps[0]
		steps = steps[1:]
		return step
	}
}

// Request is what a Model received.
type Request struct {
	API           agent.API
	Key           string
	Model, Effort string
	Body          string // JSON
	Side          bool   // such as one for a title; it is not put to the script
}

// Has reports whether the text occurs in any string of the request, which holds the whole conversation.
func (r Request) Has(text string) bool { return has(gjson.Parse(r.Body), text) }

func has(value gjson.Result, text string) bool {
	if value.Type != gjson.JSON {
		return strings.Contains(value.String(), text)
	}
	for _, child := range value.ForEach {
		if has(child, text) {
			return true
		}
	}
	return false
}

// Model is a scripted model on loopback. It speaks the streaming forms of Anthropic's Messages,
// OpenAI's Responses and Chat Completions, and Gemini's API, and refuses any key but Key, quoting it.
type Model struct {
	t      testing.TB
	server *httptest.Server

	mu       sync.Mutex
	script   Script
	requests []Request
}

// NewModel starts a model that stops with the test.
func NewModel(t testing.TB, script Script) *Model {
	m := &Model{t: t, script: script}
	m.server = httptest.NewServer(http.HandlerFunc(m.serve))
	t.Cleanup(func() {
		m.server.CloseClientConnections()
		m.server.Close()
	})
	return m
}

// URL is the model's base URL for clients of that API.
func (m *Model) URL(api agent.API) string {
	if api == agent.OpenAI {
		return m.server.URL + "/v1"
	}
	return m.server.URL
}

// Play replaces the script.
func (m *Model) Play(script Script) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script = script
}

// Requests returns every request so far, side requests included.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Last returns the latest request that was not a side request, or the zero value.
func (m *Model) Last() Request {
	for _, request := range slices.Backward(m.Requests()) {
		if !request.Side {
			return request
		}
	}
	return Request{}
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	request, speak := readRequest(r, string(body))
	step := m.decide(request)
	streamed := gjson.GetBytes(body, "stream").Bool() || strings.HasSuffix(r.URL.Path, ":streamGenerateContent")
	if step.breaks != "" && !streamed {
		step = Fail(http.StatusServiceUnavailable)
	}
	if step.status != 0 {
		message := fmt.Sprintf("scripted failure for the key %s", request.Key)
		w.WriteHeader(step.status)
		_ = json.NewEncoder(w).Encode(object{"type": "error", "error": object{"code": step.status, "message": message}})
		return
	}
	reply, err := step.reply(request)
	if err != nil {
		m.t.Error(err)
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if !streamed {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(whole(request.API, reply))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	if step.hang {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
		return
	}
	events := speak(reply)
	if step.breaks != "" {
		events = breakOff(request.API, events, step)
	}
	for _, event := range events {
		if kind, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", kind)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

func readRequest(r *http.Request, body string) (Request, func(reply) []object) {
	field := func(path string) string { return gjson.Get(body, path).String() }
	request := Request{
		Body: body, Side: !gateway.IsWork(r.URL.Path, []byte(body)),
		Model: field("model"), Effort: cmp.Or(field("output_config.effort"), field("reasoning.effort")),
	}
	if rest, ok := strings.CutPrefix(r.URL.Path, "/v1beta/models/"); ok {
		request.API, request.Key = agent.Gemini, r.Header.Get("X-Goog-Api-Key")
		request.Model, _, _ = strings.Cut(rest, ":")
		return request, geminiEvents
	}
	chat := func(r reply) []object { return chatEvents(r, gjson.Get(body, "stream_options.include_usage").Bool()) }
	if speak := map[string]func(reply) []object{"/v1/responses": openAIEvents, "/v1/chat/completions": chat}[r.URL.Path]; speak != nil {
		request.API, request.Key = agent.OpenAI, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		return request, speak
	}
	request.API, request.Key = agent.Anthropic, r.Header.Get("X-Api-Key")
	return request, anthropicEvents
}

func (m *Model) decide(request Request) Step {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, request)
	switch {
	case request.Key != Key:
		return Fail(http.StatusUnauthorized)
	case request.Side:
		return Say("A title")
	default:
		return m.script(request)
	}
}

func encode(value any) string {
	data, _ := json.Marshal(value) // only maps, lists and scalars come here
	return string(data)
}
