package gateway

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const (
	key  = "sk-real"
	work = `{"tools": [{"type": "custom"}]}`
	side = `{}`
)

var inferencePaths = map[API]string{Anthropic: "/v1/messages", OpenAI: "/responses", Gemini: "/v1beta/models/m-1.5:streamGenerateContent"}

type rig struct {
	*Gateway
	t        *testing.T
	url      string
	upstream *httptest.Server
	gaveUp   chan error
}

func newRig(t *testing.T, api API, patience time.Duration, model http.HandlerFunc) *rig {
	r := &rig{t: t, upstream: httptest.NewServer(model), gaveUp: make(chan error, 8)}
	t.Cleanup(r.upstream.Close)
	provider, err := NewProvider(Settings{API: api, URL: r.upstream.URL + "/base", Key: key})
	if err != nil {
		t.Fatal(err)
	}
	r.Gateway = New(Config{Provider: provider, Patience: patience, Notify: func(string) {}, GiveUp: func(err error) { r.gaveUp <- err },
		Models: []string{"m-1.5", "Their/Large[1m]"}, Admit: func([]string) error { return nil }, Ended: func() {}})
	front := httptest.NewServer(r.Gateway)
	t.Cleanup(front.Close)
	r.url = front.URL
	return r
}

func (r *rig) send(method, path, body string) (status int, reply string) {
	r.t.Helper()
	request, _ := http.NewRequest(method, r.url+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+Placeholder)
	request.Header.Set("X-Api-Key", Placeholder)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		r.t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func (r *rig) ask(body string) (status int, reply string) {
	r.t.Helper()
	return r.send(http.MethodPost, inferencePaths[r.config.Provider.settings.API], body)
}

func (r *rig) failed(want string) {
	r.t.Helper()
	if got := fmt.Sprint(r.Failure()); !strings.Contains(got, want) {
		r.t.Errorf("the failure is %q, want %q", got, want)
	}
}

func TestOnlyInferenceGetsTheKey(t *testing.T) {
	for api, header := range map[API]string{Anthropic: "X-Api-Key", OpenAI: "Authorization", Gemini: "X-Goog-Api-Key"} {
		path := inferencePaths[api]
		r := newRig(t, api, 0, func(_ http.ResponseWriter, r *http.Request) {
			if !strings.HasSuffix(r.Header.Get(header), key) || strings.Contains(fmt.Sprint(r.Header), Placeholder) || r.RequestURI != "/base"+path+"?alt=sse" {
				t.Errorf("%s: the model got %s with %v", api, r.RequestURI, r.Header)
			}
		})
		if status, _ := r.send(http.MethodPost, path+"?alt=sse&key="+Placeholder, side); status != http.StatusOK {
			t.Errorf("%s: inference got %d", api, status)
		}
		for other, method := range map[string]string{path: "GET", "/v1/files": "POST", path + "/batches": "POST", path + "/../files": "POST"} {
			if status, _ := r.send(method, other, work); status != http.StatusNotFound {
				t.Errorf("%s: %s %s got %d", api, method, other, status)
			}
		}
	}
}

func TestTokensAreCounted(t *testing.T) {
	for name, reply := range map[string]string{
		"Anthropic": `data: {"message":{"usage":{"input_tokens":10,"cache_read_input_tokens":20,"cache_creation_input_tokens":5,"output_tokens":1}}}` +
			"\r\n\r\nevent: message_delta\n" + `data: {"usage":{"input_tokens":10,"output_tokens":7}}` + "\n\n" + `data: {"type":"message_stop"}`,
		"Responses": `data: {"type":"response.completed","response":{"error":null,"usage":{"input_tokens":35,"input_tokens_details":{"cached_tokens":20},"output_tokens":7,"total_tokens":42}}}` + "\n\n",
		"Chat":      `data: {"choices":[{"finish_reason":"stop"}],"usage":{"prompt_tokens":35,"completion_tokens":7}}` + "\n\ndata: [DONE]\n\n",
		"Gemini":    `data: {"usageMetadata":{"totalTokenCount":36}}` + "\n\n" + `data: {"candidates":[{"finishReason":"STOP"}],"usageMetadata":{"totalTokenCount":42}}`,
		"whole":     "{\n\"usage\": {\"input_tokens\": 35,\n\"output_tokens\": 7}}",
	} {
		r := newRig(t, OpenAI, 0, func(w http.ResponseWriter, _ *http.Request) {
			if name != "whole" {
				w.Header().Set("Content-Type", "text/event-stream")
			}
			_, _ = io.WriteString(w, reply)
		})
		r.ask(work)
		_, passed := r.ask(side)
		if tokens, known := r.Tokens(); tokens != 84 || !known || passed != reply || r.Failure() != nil {
			t.Errorf("%s: %d tokens, known %v, failure %v, reply %q", name, tokens, known, r.Failure(), passed)
		}
	}
}

func TestRepliesStreamAndMayBreakOff(t *testing.T) {
	seen := make(chan struct{})
	r := newRig(t, OpenAI, 0, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, "data: {}\n")
		_ = http.NewResponseController(w).Flush()
		<-seen
		_, _ = io.WriteString(w, `data: {"type":"response.failed","response":{"error":{"message":"overloaded"}}}`+"\n")
	})
	response, err := http.Post(r.url+"/responses", "", strings.NewReader(work))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	events := bufio.NewScanner(response.Body)
	events.Scan()
	close(seen)
	events.Scan()
	r.failed("broke off: overloaded")
}

func TestStreamWithNoEndIsAFailure(t *testing.T) {
	for _, reply := range []string{`data: {"type":"response.created","choices":[{"finish_reason":null}]}`, "Welcome"} {
		r := newRig(t, OpenAI, 0, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, reply) })
		r.ask(`{"tools": [{"type": "custom"}], "stream": true}`)
		r.failed("ended early")
	}
}

func TestOutageIsSatOut(t *testing.T) {
	var tries atomic.Int32
	r := newRig(t, Anthropic, time.Hour, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.WriteHeader([]int{429, 529, 200}[tries.Add(1)-1])
		_, _ = w.Write(body)
	})
	if status, reply := r.ask(work); status != http.StatusOK || reply != work || r.Failure() != nil || r.Served() != 1 {
		t.Errorf("got %d %q, failure %v", status, reply, r.Failure())
	}
}

func TestGivingUp(t *testing.T) {
	for _, c := range []struct {
		status     int
		patience   time.Duration
		code, want string
	}{
		{401, time.Hour, "", "401 Unauthorized: no [key]"},
		{429, time.Hour, "insufficient_quota", "429 Too Many Requests"},
		{503, 10 * time.Millisecond, "", "503 Service Unavailable"},
		{0, 10 * time.Millisecond, "", "can't be reached"},
		{302, time.Hour, "", "its address redirects (302 Found)"},
		{200, time.Hour, "", "answers with a web page"},
	} {
		r := newRig(t, OpenAI, c.patience, func(w http.ResponseWriter, _ *http.Request) {
			if c.status == 0 {
				panic(http.ErrAbortHandler)
			}
			w.Header().Set("Content-Type", "text/html")
			w.WriteHeader(c.status)
			fmt.Fprintf(w, `{"error": {"message": "no %s", "code": %q}}`, key, c.code)
		})
		if _, reply := r.ask(work); strings.Contains(reply, key) || len(r.gaveUp) != 1 {
			t.Errorf("%d: gave up %d times, and replied %q", c.status, len(r.gaveUp), reply)
		}
		r.failed(c.want)
	}
}

func TestSideRequestsDoNotDecide(t *testing.T) {
	var status atomic.Int32
	r := newRig(t, OpenAI, 0, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(status.Load())) })
	const codexWork, codexTitle = `{"input": [{"type": "additional_tools"}]}`, `{"input": [{"type": "additional_tools"}], "text": {"format": {"schema": {}}}}`
	for _, step := range []struct {
		body    string
		status  int32
		failure string
	}{
		{side, 404, "404"}, // until there is work, they are all that there is
		{codexWork, 400, "400"},
		{codexTitle, 200, "400"},
		{work, 200, "<nil>"},
		{side, 403, "<nil>"},
	} {
		status.Store(step.status)
		r.ask(step.body)
		r.failed(step.failure)
	}
	if len(r.gaveUp) > 0 {
		t.Error("gave up:", <-r.gaveUp)
	}
}
