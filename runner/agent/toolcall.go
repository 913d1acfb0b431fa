package agent

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sluice/lists"
	"sluice/runner/tasklog"
)

const (
	maxOpenCalls = 256
	maxDetail    = 16 << 10 // bounds the text that a person is asked to allow
)

// toolCall is what an agent has said so far of one use of a tool.
type toolCall struct {
	name, title, kind string
	command           string // if it runs one
	input             string // as JSON
	changes           string // to files
	content           string // a description, and later its output
	output            string
	logged            bool
	running           bool // It has started, and has not ended.
}

// merge takes the fields that an update has.
func (c *toolCall) merge(update gjson.Result) {
	set := func(field *string, value string) { *field = cmp.Or(clipWithHash(value), *field) }
	set(&c.name, update.Get("name").String())
	set(&c.title, update.Get("title").String())
	set(&c.kind, update.Get("kind").String())
	if input := update.Get("rawInput"); len(input.Map()) > 0 {
		set(&c.input, input.Raw)
		set(&c.command, cmp.Or(input.Get("command").String(), input.Get("cmd").String()))
	}
	var changes, content []string
	for _, item := range update.Get("content").Array() {
		if item.Get("type").String() == "diff" {
			changes = append(changes, fmt.Sprintf("In %s, this:\n%s\nbecomes:\n%s", item.Get("path"), item.Get("oldText"), item.Get("newText")))
		} else if text := item.Get("content.text").String(); text != "" {
			content = append(content, text)
		}
	}
	set(&c.changes, strings.Join(changes, "\n"))
	set(&c.content, strings.Join(content, "\n"))
	if more := update.Get("_meta.terminal_output_delta.data").String(); more != "" { // Codex streams output in this field.
		c.output = keepEnds(c.output + more)
	} else if output := update.Get("rawOutput"); c.output == "" {
		set(&c.output, cmp.Or(output.Get("result.content.0.text").String(), output.String()))
	}
}

// keepEnds bounds output that comes in pieces, and leaves more than the log will show.
func keepEnds(output string) string {
	if len(output) <= 2*maxShown {
		return output
	}
	return output[:maxShown] + output[len(output)-maxShown:]
}

// clipWithHash shortens a long text and adds its hash, so that a permission for one text never covers another.
func clipWithHash(text string) string {
	if len(text) <= maxDetail {
		return strings.Clone(text) // A substring would keep the whole message in memory.
	}
	return fmt.Sprintf("%s\n[SHA-256 of the whole: %x]", clip(text, maxDetail), sha256.Sum256([]byte(text)))
}

// action says exactly what the call does.
func (c *toolCall) action() string {
	if c.command != "" && cmp.Or(c.kind, "execute") == "execute" {
		return c.command
	}
	return strings.Join(lists.Without([]string{cmp.Or(c.title, c.name), c.changes, c.input}, ""), "\n")
}

// track logs a call when it starts to run, since only then is its input complete, and again when it ends.
func (t *transcript) track(update gjson.Result) {
	id := clip(update.Get("toolCallId").String(), maxShown)
	call := t.calls[id]
	if call == nil {
		if len(t.calls) == maxOpenCalls {
			t.flushCalls()
			clear(t.calls)
		}
		call = &toolCall{}
		t.calls[id] = call
	}
	call.merge(update)
	switch status := update.Get("status").String(); status {
	case "completed", "failed":
		t.logCall(call)
		t.stream(tasklog.Tool, fmt.Sprintf("=> %s\n", status))
		t.stream(tasklog.Tool, clip(cmp.Or(call.content, call.output), maxShown))
		t.endLine()
		delete(t.calls, id)
	default:
		call.running = call.running || status == "in_progress"
		if call.running || call.command != "" {
			t.logCall(call)
		}
	}
}

func (t *transcript) logCall(call *toolCall) {
	if !call.logged {
		t.section(tasklog.Tool, clip(call.action(), maxShown))
		call.logged = true
	}
}

// flushCalls logs the calls that have not ended, and forgets those that are not running.
func (t *transcript) flushCalls() {
	for _, id := range slices.Sorted(maps.Keys(t.calls)) {
		t.logCall(t.calls[id])
	}
	maps.DeleteFunc(t.calls, func(_ string, call *toolCall) bool { return !call.running })
}

// endCalls marks every call as ended.
func (t *transcript) endCalls() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, call := range t.calls {
		call.running = false
	}
}

// callsInProgress says what each call does that has begun to run and has not ended.
func (t *transcript) callsInProgress() (actions []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, call := range t.calls {
		if call.running {
			actions = append(actions, call.action())
		}
	}
	slices.Sort(actions)
	return actions
}

// call completes the tool call in a permission request with what earlier updates said of it.
func (t *transcript) call(update gjson.Result) (call toolCall) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if known := t.calls[update.Get("toolCallId").String()]; known != nil {
		call = *known
	}
	call.merge(update)
	return call
}
