package gateway

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const (
	created   = `{"type":"response.created","response":{"error":null}}`
	spoke     = `{"type":"response.output_text.delta","delta":"Twenty bytes of text"}`
	completed = `{"type":"response.completed","response":{"usage":{"input_tokens":35,"output_tokens":7}}}`
)

func failedWith(code string) string {
	return `{"type":"response.failed","response":{"error":{"code":"` + code + `","message":"no"}}}`
}

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

// streaming answers each try with the next of the replies, and then with the last again.
func streaming(replies ...string) http.HandlerFunc {
	var tries atomic.Int32
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, replies[min(int(tries.Add(1)), len(replies))-1])
	}
}

func TestRefusalThatOpensAStreamIsWaitedOut(t *testing.T) {
	for name, refused := range map[string]string{
		"Responses": events(created, failedWith("rate_limit_exceeded")),
		"bare":      events(created, `{"type":"error","code":"server_error","message":"no"}`),
		"Anthropic": events(`{"type":"message_start","message":{"usage":{"input_tokens":9}}}`, `{"type":"error","error":{"type":"overloaded_error"}}`),
		"Gemini":    events(`{"error":{"code":503,"status":"UNAVAILABLE"}}`),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			whole := events(created, spoke, completed)
			r := newRig(t, OpenAI, time.Hour, streaming(refused, whole))
			_, reply := r.ask(work)
			if tokens, _ := r.Tokens(); reply != whole || r.Failure() != nil || r.Served() != 1 || tokens != 42 {
				t.Errorf("got %q, failure %v, %d served, %d tokens", reply, r.Failure(), r.Served(), tokens)
			}
		})
	}
}

func TestOtherErrorStaysInItsStream(t *testing.T) {
	tooLong := events(created, failedWith("context_length_exceeded"))
	r := newRig(t, OpenAI, time.Hour, streaming(tooLong))
	if status, reply := r.ask(work); status != http.StatusOK || reply != tooLong || r.BackOff(t.Context(), r.Failure()) {
		t.Errorf("got %d %q", status, reply)
	}
	r.failed("broke off: no")
}

func TestPatienceEndsForRepliesThatKeepBreakingOff(t *testing.T) {
	r := newRig(t, OpenAI, 10*time.Millisecond, streaming(events(created, spoke, failedWith("server_is_overloaded"))))
	for _, want := range []bool{true, false} {
		r.ask(work)
		if again := r.BackOff(t.Context(), r.Failure()); again != want || again != (len(r.gaveUp) == 0) {
			t.Errorf("again is %v, having given up %d times", again, len(r.gaveUp))
		}
	}
}

func TestOutOfCreditIsNotWaitedOut(t *testing.T) {
	for body, c := range map[string]struct {
		status int
		spent  bool
	}{
		`{"error":{"code":"credit_balance_exhausted"}}`:                                                    {429, true},
		`{"error":{"code":"project_spend_limit_exceeded"}}`:                                                {429, true},
		`{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`:    {429, true},
		`{"error":{"message":"Your credit balance is too low to access the Anthropic API."}}`:              {400, true},
		`{"error":{"details":[{"violations":[{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]}]}}`: {429, true},
		`{"error":{"details":[{"violations":[{"quotaId": "GenerateRequestsPerMinutePerProject"}]}]}}`:      {429, false},
		`{"error":{"code":"billing_not_active"}}`:                                                          {429, true},
		`{"error":{"type":"budget_exceeded"}}`:                                                             {429, true},
		`{"error":{"message":"Your prepayment credits are depleted."}}`:                                    {429, true},
		`{"error":{"code":"rate_limit_exceeded"}}`:                                                         {429, false},
	} {
		r := &refusal{status: c.status, body: body}
		if r.fatal() != c.spent || r.transient() == c.spent || strings.Contains(r.Error(), "out of credit") != c.spent {
			t.Errorf("%s: hopeless %v, transient %v: %v", body, r.fatal(), r.transient(), r)
		}
	}
	r := newRig(t, OpenAI, time.Hour, streaming(events(created, spoke, failedWith("insufficient_quota"))))
	if r.ask(work); len(r.gaveUp) != 1 {
		t.Errorf("gave up %d times in mid-stream", len(r.gaveUp))
	}
}

func TestCutStreamIsCharged(t *testing.T) {
	request := fmt.Sprintf(`%-400s`, work) // 100 tokens
	for reply, want := range map[string]int64{
		events(created, spoke, spoke):                          100 + 10,
		events(created, spoke, failedWith("server_error")):     100 + 5,
		events(created, failedWith("context_length_exceeded")): 0,
		events(`{"type":"message_start","message":{"usage":{"input_tokens":30}}}`, `{"delta":{"text":"Twenty bytes of text"}}`): 30 + 5,
		events(`{"choices":[{"delta":{"content":"Twenty bytes of text"}}]}`):                                                    100 + 5,
	} {
		r := newRig(t, OpenAI, 0, streaming(reply))
		r.ask(request)
		r.Wait()
		if tokens, _ := r.Tokens(); tokens != want {
			t.Errorf("%s: %d tokens, want %d", reply, tokens, want)
		}
	}
}

func TestHangingUpIsCharged(t *testing.T) {
	ctx, hangUp := context.WithCancel(t.Context())
	r := newRig(t, OpenAI, 0, func(w http.ResponseWriter, r *http.Request) {
		streaming(events(created, spoke))(w, r)
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, r.url+"/responses", strings.NewReader(fmt.Sprintf(`%-400s`, work)))
	response, err := http.DefaultClient.Do(request)
	hangUp()
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	r.Wait()
	if tokens, _ := r.Tokens(); tokens != 100+5 || r.Failure() != nil {
		t.Errorf("%d tokens, failure %v", tokens, r.Failure())
	}
}
