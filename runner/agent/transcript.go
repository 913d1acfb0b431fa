package agent

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"sluice/runner/tasklog"
)

// Bounds, in bytes, on what is kept of an agent's text.
const (
	maxShown   = 2000 // of a tool's input or output, or of an error
	maxSummary = 64 << 10
)

// transcript writes the log, and keeps what Sluice needs from the agent's updates.
type transcript struct {
	mu      sync.Mutex
	w       io.Writer
	redact  func([]byte) []byte
	last    tasklog.Kind
	midLine bool

	live     bool // Before the first prompt, updates only replay the session's history.
	message  []byte
	earlier  []byte // the message that ended the prompt before this one
	stderr   string // the end of stderr
	calls    map[string]*toolCall
	onUpdate func(update gjson.Result) // is not called for replayed history
}

func newTranscript(turn Turn, onUpdate func(gjson.Result)) *transcript {
	t := &transcript{w: cmp.Or(turn.Log, io.Discard), redact: turn.Redact, calls: map[string]*toolCall{}, onUpdate: onUpdate}
	if t.redact == nil {
		t.redact = func(line []byte) []byte { return line }
	}
	return t
}

// stream continues the current section if it has this heading, or else starts one. A failed write must not
// fail the turn.
func (t *transcript) stream(under tasklog.Kind, text string) {
	if text == "" {
		return
	}
	if text = tasklog.Text(text); under != t.last {
		t.endLine()
		text = tasklog.Heading(under) + text
	}
	_, _ = io.WriteString(t.w, text)
	t.last, t.midLine = under, !strings.HasSuffix(text, "\n")
}

// section writes text as a new section.
func (t *transcript) section(under tasklog.Kind, text string) {
	t.last = ""
	t.stream(under, text)
	t.endLine()
}

func (t *transcript) endLine() {
	if t.midLine {
		_, _ = io.WriteString(t.w, "\n")
	}
	t.midLine = false
}

func (t *transcript) prompt(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.flushCalls()
	t.live, t.earlier, t.message = true, t.message, nil
	t.section(tasklog.Prompt, text)
}

// logEvent logs something that Sluice did.
func (t *transcript) logEvent(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.section(tasklog.Sluice, text)
}

// Write takes the agent's stderr.
func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stream(tasklog.Stderr, string(p))
	if t.stderr += string(p); len(t.stderr) > maxShown {
		end := t.stderr[len(t.stderr)-maxShown:]
		t.stderr = end[strings.IndexAny(end, " \n")+1:] // Half a word could be half a secret, which can't be redacted.
	}
	return len(p), nil
}

// update logs a session update, and ignores unknown kinds and fields.
func (t *transcript) update(update gjson.Result) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.live {
		return
	}
	t.onUpdate(update)
	text := update.Get("content.text").String()
	switch update.Get("sessionUpdate").String() {
	case "agent_message_chunk":
		t.stream(tasklog.Agent, text)
		t.message = append(t.message, text[:min(len(text), maxSummary-len(t.message))]...)
	case "agent_thought_chunk":
		t.stream(tasklog.Thinking, text)
	case "tool_call":
		t.message = nil
		t.track(update)
	case "tool_call_update":
		t.track(update)
	case "plan":
		var plan strings.Builder
		for _, entry := range update.Get("entries").Array() {
			fmt.Fprintf(&plan, "- %s (%s)\n", entry.Get("content"), entry.Get("status"))
		}
		t.section(tasklog.Plan, clip(plan.String(), maxShown))
	case "notice":
		t.section(tasklog.Notice, clip(update.Get("title").String()+"\n"+update.Get("description").String(), maxShown))
	}
}

func (t *transcript) summary() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(t.redact(t.message)), "")) // A secret may have come in two chunks.
}

// cutSummary removes an ending from the summary, and reports whether it was there. If nothing is left, the
// agent's message before this prompt becomes the summary.
func (t *transcript) cutSummary(ending *regexp.Regexp) (found bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	at := ending.FindIndex(t.message)
	if at == nil {
		return false
	}
	if t.message = t.message[:at[0]]; len(t.message) == 0 {
		t.message = t.earlier
	}
	return true
}

// stderrTail returns the end of stderr, formatted to be appended to an error.
func (t *transcript) stderrTail() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimRight("\n"+strings.ToValidUTF8(t.stderr, ""), " \r\n")
}

// close ends the log. Nothing is written afterwards, so the caller may use the writer again.
func (t *transcript) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.flushCalls()
	t.endLine()
	t.w = io.Discard
}

// clip keeps the start and the end of a text that is longer than limit.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	start, end := text[:limit/2], text[len(text)-limit/2:]
	return strings.ToValidUTF8(start+"\n[the middle is left out]\n"+end, "")
}
