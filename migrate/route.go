package migrate

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
)

// This file takes each body, wherever it is stored, to its function in bodies.go. A message or a job
// that is not JSON stays as it is: it was unreadable before, and the runner will set it aside.

func kindOf(unit string) string {
	kind, _, _ := strings.Cut(strings.TrimPrefix(unit, oldMailbox), "/")
	return kind
}

// issueUnit names the issue's mailbox that a display belongs to. Any other mailbox stands for itself.
func issueUnit(name string) string {
	return strings.Replace(name, oldMailbox+"display/", oldMailbox+"thread/", 1)
}

func (c *converter) issue(ctx context.Context, name string) (issue, error) {
	name = issueUnit(name)
	if _, ok := c.units[name]; !ok {
		if err := c.readUnits(ctx, []string{name}, c.units); err != nil {
			return issue{}, err
		}
	}
	return issue{state: maps.Clone(c.units[name].state), messages: c.units[name].messages, jobs: c.jobs[name]}, nil
}

func (c *converter) state(ctx context.Context, name string) (fields, error) {
	state := maps.Clone(c.units[name].state)
	if len(state) == 0 {
		return nil, nil
	}
	of, err := c.issue(ctx, name)
	if err != nil {
		return nil, err
	}
	switch kindOf(name) {
	case "thread":
		if state, err = threadState(state); err != nil || of.state["issue"] == nil {
			return state, err
		}
		return issueState(state, of)
	case "display":
		return displayState(state, of)
	case "line":
		return queueState(state)
	case "recovery":
		return recoveryState(state)
	case "unhandled":
		state["unhandled"], err = c.setAside(ctx, state["unhandled"])
		return state, err
	}
	return nil, errors.New("format 1 has no state in such a mailbox")
}

func (c *converter) message(ctx context.Context, to string, body []byte) ([]byte, error) {
	if kindOf(to) == "recovery" {
		return recoveryMessage(body)
	} else if !json.Valid(body) {
		return body, nil
	}
	of, err := c.issue(ctx, to)
	if err != nil {
		return nil, err
	}
	switch kindOf(to) {
	case "thread":
		return threadMessage(body, of)
	case "display":
		return displayMessage(body, of)
	case "line":
		return queueMessage(body)
	case "config":
		return configMessage(body)
	case "unhandled":
		var message map[string]json.RawMessage
		if err := json.Unmarshal(body, &message); err != nil || message["keep"] == nil {
			return body, err
		}
		if message["keep"], err = c.setAside(ctx, message["keep"]); err != nil {
			return nil, err
		}
		return json.Marshal(message)
	}
	return nil, errors.New("format 1 has no such mailbox")
}

// setAside converts the record of a set-aside message, which names its mailbox and holds its body.
func (c *converter) setAside(ctx context.Context, record []byte) ([]byte, error) {
	var all map[string]json.RawMessage
	var old struct {
		From string `json:"from"`
		Body []byte `json:"body"`
	}
	if err := errors.Join(json.Unmarshal(record, &all), json.Unmarshal(record, &old)); err != nil {
		return nil, err
	}
	of, err := c.issue(ctx, oldMailbox+old.From)
	if err != nil {
		return nil, err
	}
	body := old.Body // It may have been set aside because nothing can read it.
	if json.Valid(body) {
		if converted, err := threadMessage(body, of); err == nil {
			body = converted
		}
	}
	if from := mailboxName(old.From); from != old.From || !bytes.Equal(body, old.Body) {
		all["from"], _ = json.Marshal(from) // Neither a string nor bytes can fail.
		all["body"], _ = json.Marshal(body)
		if record, err = json.Marshal(all); err != nil {
			return nil, err
		}
	}
	return unhandledRecord(record)
}

func (c *converter) job(ctx context.Context, old job, home string) (job, error) {
	of, err := c.issue(ctx, home)
	if err != nil || !json.Valid(old.body) {
		return old, err
	}
	next := old
	if next.id, next.lane, next.body, err = jobBody(old, of); err != nil {
		return next, err
	}
	if next.checkpoints, err = jobCheckpoints(maps.Clone(old.checkpoints), old, of); err != nil {
		return next, fmt.Errorf("its checkpoints: %w", err)
	}
	next.signals = make([][]byte, len(old.signals))
	for i, signal := range old.signals {
		if next.signals[i], err = jobSignal(signal, old, of); err != nil {
			return next, fmt.Errorf("a signal: %w", err)
		}
	}
	return next, nil
}
