package gateway

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// maxEvent bounds what the meter holds of one event. It does not read a longer one.
const maxEvent = 16 << 20

// usagePaths are where the APIs put token counts, in whole replies and in events.
var usagePaths = []string{"usage", "message.usage", "response.usage", "usageMetadata"}

// usageFields add up to a reply's tokens. Each is a running total. Anthropic counts cached input
// apart; the others include it.
var usageFields = [...]string{
	"input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens",
	"prompt_tokens", "completion_tokens",
	"totalTokenCount",
}

// endPaths are what the last events of a whole stream have, in each API.
var endPaths = []string{
	`[type].#(=="message_stop")`, `[type].#(=="response.completed")`, "choices.0.finish_reason", "candidates.0.finishReason",
}

// meter reads a reply as it passes, for token counts and for errors in mid-stream. It notes
// both before the agent can see them.
type meter struct {
	io.ReadCloser
	ctx     context.Context
	call    *call
	stream  bool
	settled bool // the reply is known to be whole, or to have failed
	pending []byte
	counted [len(usageFields)]int64
}

func newMeter(ctx context.Context, c *call, response *http.Response) *meter {
	stream := strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") || gjson.GetBytes(c.body, "stream").Bool()
	return &meter{ReadCloser: response.Body, ctx: ctx, call: c, stream: stream}
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.ReadCloser.Read(p)
	for line := range bytes.Lines(p[:n]) {
		if len(m.pending) < maxEvent {
			m.pending = append(m.pending, line...)
		}
		if m.stream && bytes.HasSuffix(line, []byte("\n")) {
			m.flush()
		}
	}
	switch {
	case errors.Is(err, io.EOF):
		m.flush()
		if m.stream && !m.settled {
			m.fail("it ended early")
		}
	case err != nil && m.ctx.Err() == nil && !m.settled:
		m.fail(err.Error())
	}
	return n, err
}

func (m *meter) flush() {
	data, isData := bytes.CutPrefix(m.pending, []byte("data:"))
	if isData || !m.stream {
		m.inspect(gjson.ParseBytes(data))
	}
	m.pending = m.pending[:0]
}

func (m *meter) inspect(event gjson.Result) {
	for _, path := range usagePaths {
		usage := event.Get(path)
		for i, field := range usageFields {
			if total := usage.Get(field).Int(); total > m.counted[i] {
				m.call.gateway.count(total - m.counted[i])
				m.counted[i] = total
			}
		}
	}
	for _, path := range endPaths {
		if !m.settled && event.Get(path).String() != "" {
			m.settled = true
			m.call.gateway.complete()
		}
	}
	for _, path := range []string{"error.message", "response.error.message"} {
		if message := event.Get(path); message.Exists() {
			m.fail(message.String())
			return
		}
	}
	if event.Get("type").String() == "error" {
		m.fail(event.Get("message").String())
	}
}

func (m *meter) fail(message string) {
	m.settled = true
	m.call.gateway.record(m.call.lane, fmt.Errorf("the model's reply broke off: %.1000s", m.call.scrub(message)))
}
