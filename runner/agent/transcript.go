package agent

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// Bounds, in bytes, on what is kept of an agent's text.
const (
	maxShown   = 2000 // of a tool's input or output, or of an error
	maxSummary = 64 << 10
)

// speaker heads a passage of the log.
type speaker string

const (
	prompter speaker = "Prompt"
	talking  speaker = "Agent"
	thinking speaker = "Thinking"
	planning speaker = "Plan"
	calling  speaker = "Tool"
	noting   speaker = "Notice"
	stderr   speaker = "Stderr"
	sluice   speaker = "Sluice"
)

// transcript writes the log, and keeps what Sluice needs from the agent's updates.
type transcript struct {
	mu      sync.Mutex
	w       io.Writer
	redact  func([]byte) []byte
	last    speaker
	midLine bool

	live    bool // before the first prompt, updates are replayed history
	message []byte
	earlier []byte // the message that ended the prompt before this one
	errors  string // the end of stderr
	calls   map[string]*toolCall
	heard   func(update gjson.Result) // gets those that are live
}

func newTranscript(turn Turn, heard func(gjson.Result)) *transcript {
	t := &transcript{w: cmp.Or(turn.Log, io.Discard), redact: turn.Redact, calls: map[string]*toolCall{}, heard: heard}
	if t.redact == nil {
		t.redact = func(line []byte) []byte { return line }
	}
	return t
}

// stream adds to the speaker's passage, or starts one. A log that fails does not fail the turn.
func (t *transcript) stream(who speaker, text string) {
	if text == "" {
		return
	}
	if who != t.last {
		t.endLine()
		text = fmt.Sprintf("\n[%s]\n%s", who, text)
	}
	_, _ = io.WriteString(t.w, text)
	t.last, t.midLine = who, !strings.HasSuffix(text, "\n")
}

// passage writes text under a heading of its own.
func (t *transcript) passage(who speaker, text string) {
	t.last = ""
	t.stream(who, text)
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
	t.passage(prompter, text)
}

// remark logs something that Sluice did.
func (t *transcript) remark(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.passage(sluice, text)
}

// Write takes the agent's stderr.
func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stream(stderr, string(p))
	if t.errors += string(p); len(t.errors) > maxShown {
		end := t.errors[len(t.errors)-maxShown:]
		t.errors = end[strings.IndexAny(end, " \n")+1:] // half a word could be half a secret
	}
	return len(p), nil
}

// update takes a session update. Kinds and fields that it does not know are passed over.
func (t *transcript) update(update gjson.Result) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.live {
		return
	}
	t.heard(update)
	text := update.Get("content.text").String()
	switch update.Get("sessionUpdate").String() {
	case "agent_message_chunk":
		t.stream(talking, text)
		t.message = append(t.message, text[:min(len(text), maxSummary-len(t.message))]...)
	case "agent_thought_chunk":
		t.stream(thinking, text)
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
		t.passage(planning, clip(plan.String(), maxShown))
	case "notice":
		t.passage(noting, clip(update.Get("title").String()+"\n"+update.Get("description").String(), maxShown))
	}
}

func (t *transcript) summary() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(t.redact(t.message)), "")) // a secret may have come in two chunks
}

// cutSummary removes an ending from the summary, if it has it. Should that leave nothing, the
// summary is what the agent said before this prompt.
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

// lastWords is the end of stderr, ready to follow an error.
func (t *transcript) lastWords() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimRight("\n"+strings.ToValidUTF8(t.errors, ""), " \r\n")
}

// close ends the log: its writer is the caller's again.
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
