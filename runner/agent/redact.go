package agent

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"
)

var (
	// protocolFields hold ACP's own words, and ids that go back to the agent. Nobody is shown them.
	protocolFields = []string{
		"id", "method", "sessionId", "sessionUpdate", "stopReason", "toolCallId", "optionId", "kind", "status", "type",
		"category", "value", "currentValue", "mode",
	}
	// freeFields hold JSON of any shape, all of which may be shown.
	freeFields = []string{"rawInput", "rawOutput", "data"}
)

// redactMessage redacts the text in one of the agent's messages, and leaves its structure alone.
func redactMessage(line []byte, redact func([]byte) []byte) []byte {
	if whole := redact(line); bytes.Equal(whole, line) || !gjson.ParseBytes(line).IsObject() || !json.Valid(line) {
		return whole
	}
	return append(appendRedacted(nil, gjson.ParseBytes(line), false, redact), '\n')
}

func appendRedacted(to []byte, value gjson.Result, free bool, redact func([]byte) []byte) []byte {
	if value.Type == gjson.String {
		return gjson.AppendJSONString(to, string(redact([]byte(value.Str))))
	} else if value.Type != gjson.JSON {
		return append(to, value.Raw...)
	}
	to = append(to, value.Raw[0])
	separator := ""
	for key, item := range value.ForEach {
		to, separator = append(to, separator...), ","
		switch {
		case value.IsArray():
		case free:
			to = append(appendRedacted(to, key, free, redact), ':')
		default:
			to = append(append(to, key.Raw...), ':')
		}
		if !free && item.Type == gjson.String && slices.Contains(protocolFields, key.Str) {
			to = append(to, item.Raw...)
		} else {
			to = appendRedacted(to, item, free || slices.Contains(freeFields, key.Str), redact)
		}
	}
	if value.IsArray() {
		return append(to, ']')
	}
	return append(to, '}')
}

// redactArguments redacts the text in the arguments of a call to one of Sluice's tools.
func (t *transcript) redactArguments(arguments json.RawMessage) json.RawMessage {
	return appendRedacted(nil, gjson.ParseBytes(arguments), false, t.redact)
}
