package gateway

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// maxEvent bounds what the meter holds of one event. It does not read a longer one.
const maxEvent = 16 << 20

// These estimate the tokens that the model did not count.
const (
	bytesPerToken = 4
	maxWord       = 8000 // bytes
)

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

// outputPaths are where the APIs' events have the model's words.
var outputPaths = []string{
	"delta", "delta.text", "delta.thinking", "delta.partial_json",
	"choices.0.delta.content", "choices.0.delta.tool_calls.0.function.arguments", "candidates.0.content.parts.0.text",
}

// openingEvents come before the model has said anything.
var openingEvents = []string{"response.created", "response.queued", "response.in_progress", "keepalive", "message_start", "ping"}

// meter reads a reply as it passes, for token counts and for errors in mid-stream. It records
// both before the agent can see them.
type meter struct {
	body    io.Closer
	reader  io.Reader
	ctx     context.Context
	call    *call
	stream  bool
	pending []byte

	whole, failed bool
	refused       bool // The reply has an error event.
	ended         bool // The reply has been read to its end.
	counted       [len(usageFields)]int64
	uncounted     int64 // bytes of output since the model last gave a count
}

func newMeter(ctx context.Context, c *call, response *http.Response) *meter {
	stream := strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") || gjson.GetBytes(c.body, "stream").Bool()
	return &meter{body: response.Body, reader: response.Body, ctx: ctx, call: c, stream: stream}
}

// peek waits for the first event that follows the opening ones. Read still starts at the beginning.
func (m *meter) peek() gjson.Result {
	body, seen := m.reader, new(bytes.Buffer)
	m.reader = io.MultiReader(seen, body) // If reading has failed here, it fails again in Read.
	lines := bufio.NewScanner(io.TeeReader(io.LimitReader(body, maxEvent), seen))
	lines.Buffer(nil, maxEvent)
	for lines.Scan() {
		if data, isData := bytes.CutPrefix(lines.Bytes(), []byte("data:")); isData {
			if event := gjson.ParseBytes(data); !slices.Contains(openingEvents, event.Get("type").String()) {
				return event
			}
		}
	}
	return gjson.Result{}
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.reader.Read(p)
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
		if m.ended = true; m.stream {
			m.cut("it ended early")
		} else {
			m.complete()
		}
	case err != nil && m.ctx.Err() == nil:
		m.cut(err.Error())
	}
	return n, err
}

// Close charges an estimate for what a reply that was cut short did not count, since its vendor does charge.
func (m *meter) Close() error {
	hasCount := m.counted != [len(usageFields)]int64{}
	switch {
	case m.whole && (hasCount || m.ended), m.refused && m.uncounted == 0:
	case hasCount:
		m.call.gateway.count(m.uncounted / bytesPerToken)
	default:
		m.call.gateway.count((promptSize(m.call.body) + m.uncounted) / bytesPerToken)
	}
	return m.body.Close()
}

// promptSize bounds each word, since an image in base64 is one word, and takes few tokens for its size.
func promptSize(request []byte) (size int64) {
	for word := range bytes.SplitAfterSeq(request, []byte(" ")) {
		size += int64(min(len(word), maxWord))
	}
	return size
}

func (m *meter) flush() {
	data, isData := bytes.CutPrefix(m.pending, []byte("data:"))
	if isData || !m.stream {
		m.inspect(gjson.ParseBytes(data))
	}
	m.pending = m.pending[:0]
}

func (m *meter) inspect(event gjson.Result) {
	m.count(event)
	if refused := m.call.refusalIn(event); refused != nil {
		m.refused = true
		m.fail(refused)
		if refused.fatal() {
			m.call.gateway.giveUp(m.call.class, refused)
		}
	} else if slices.ContainsFunc(endPaths, func(path string) bool { return event.Get(path).String() != "" }) {
		m.complete()
	}
}

func (m *meter) count(event gjson.Result) {
	for _, path := range outputPaths {
		m.uncounted += int64(len(event.Get(path).Str))
	}
	for _, path := range usagePaths {
		usage := event.Get(path)
		for i, field := range usageFields {
			if total := usage.Get(field).Int(); total > m.counted[i] {
				m.call.gateway.count(total - m.counted[i])
				m.counted[i], m.uncounted = total, 0
			}
		}
	}
}

func (m *meter) complete() {
	if !m.whole && !m.failed {
		m.whole = true
		m.call.gateway.complete(m.call.class, m.stream)
	}
}

// cut handles the end of the body, which is a failure unless the reply is complete or has failed already.
func (m *meter) cut(cause string) {
	if !m.whole && !m.failed {
		m.fail(fmt.Errorf("the model's reply broke off: %.1000s", m.call.redactKey(cause)))
	}
}

func (m *meter) fail(failure error) {
	m.failed = true
	m.call.gateway.record(m.call.class, failure)
}
