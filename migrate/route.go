package migrate

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"strings"
)

// This file takes each body, wherever it is stored, to its conversion. What it does not name is the
// same in both formats. A message or a job that is not JSON stays as it is: it was unreadable before,
// and the runner will set it aside.

// fields is the state of a mailbox, or the checkpoints of a job.
type fields = map[string][]byte

// oldJob is a job in flight.
type oldJob struct {
	id, lane    string
	body        []byte
	checkpoints fields
	signals     [][]byte
	lease       map[string]string
}

func kindOf(unit string) string {
	kind, _, _ := strings.Cut(strings.TrimPrefix(unit, oldMailbox), "/")
	return kind
}

func (c *converter) state(name string) (state fields, err error) {
	state = maps.Clone(c.units[name].state)
	switch kind := kindOf(name); {
	case kind == "thread" && state["issue"] != nil:
		return issue{state: state, messages: c.units[name].messages, jobs: c.jobs[name]}.converted()
	case kind == "line":
		return queueState(state)
	case kind == "unhandled" && state["unhandled"] != nil:
		state["unhandled"], err = rewritten(state["unhandled"], convertSetAside)
	}
	return state, err
}

func convertMessage(to string, body []byte) ([]byte, error) {
	if !json.Valid(body) {
		return body, nil
	}
	switch kindOf(to) {
	case "thread":
		return threadMessage(body)
	case "line":
		return queueMessage(body)
	case "unhandled":
		return rewritten(body, func(message object) object {
			convertSetAside(message.at("keep"))
			return message
		})
	}
	return body, nil
}

// convertSetAside converts the message that a record holds, unless nothing can read it, which may be why it is there.
func convertSetAside(record object) object {
	body, err := base64.StdEncoding.DecodeString(record.text("body"))
	if err == nil {
		body, err = threadMessage(body)
	}
	if err == nil {
		record["body"], record["what"] = body, newName(record.text("what"))
	}
	return record
}
