package store

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"sluice/queue"
	"sluice/workflow/effect"
	"sluice/workflow/event"
	"sluice/workflow/job"
)

// Tagged is an event or an effect whose JSON says which one it is.
type Tagged[T any] struct{ Value T }

type envelope struct {
	Is   string          `json:"is"`
	Data json.RawMessage `json:"data"`
}

// MarshalJSON implements [json.Marshaler].
func (t Tagged[T]) MarshalJSON() ([]byte, error) {
	at := slices.IndexFunc(storedTypes, func(s storedType) bool { return s.is == reflect.TypeOf(t.Value) })
	if at < 0 {
		return nil, fmt.Errorf("%T has no stored form", t.Value)
	}
	return json.Marshal(envelope{storedTypes[at].name, Encode(t.Value)})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (t *Tagged[T]) UnmarshalJSON(data []byte) error {
	e, err := Decode[envelope](data)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(storedTypes, func(s storedType) bool { return s.name == e.Is && s.is.AssignableTo(reflect.TypeFor[T]()) })
	if at < 0 {
		return fmt.Errorf("%q is not a %s", e.Is, reflect.TypeFor[T]())
	}
	value := reflect.New(storedTypes[at].is)
	err = json.Unmarshal(e.Data, value.Interface())
	t.Value = value.Elem().Interface().(T)
	return err
}

// storedType is an event or an effect that passes through Redis, with the name that it is stored under.
type storedType struct {
	name string
	is   reflect.Type
}

func named[T any](name string) storedType { return storedType{name, reflect.TypeFor[T]()} }

// outcomeSuffix turns the name of a kind of job into that of its outcome.
const outcomeSuffix = "-done"

var storedTypes = withJobs(
	named[event.PullOpened]("pull-opened"),
	named[event.PullEnded]("pull-ended"),
	named[event.PreviewOverdue]("preview-overdue"),
	named[event.Repositioned]("repositioned"),
	named[event.DecidedAhead]("decided-ahead"),
	named[event.Shown]("shown"),
	named[event.BranchesFound]("branches-found"),
	named[event.BaseMoved]("base-moved"),
	named[job.Asked]("asked"),
	named[job.Delayed]("delayed"),
	named[job.Spending]("spending"),
	named[job.Failed]("failed"),
	named[event.StateOutdated]("state-outdated"),

	named[effect.Dismiss]("dismiss"),
	named[effect.React]("react"),
	named[effect.Reply]("reply"),
	named[effect.Report]("report"),
	named[effect.ThreadReply]("thread-reply"),
	named[effect.AgentReply]("agent-reply"),
	named[effect.MentionReply]("mention-reply"),
	named[effect.PlanNotice]("plan-notice"),
	named[effect.SnapshotNotice]("snapshot-notice"),
	named[effect.ShowHelp]("show-help"),
	named[effect.ShowLogs]("show-logs"),
	named[effect.ShowInbox]("show-inbox"),
)

func withJobs(all ...storedType) []storedType {
	for _, spec := range job.Kinds {
		all = append(all, storedType{string(spec.Kind), spec.Request}, storedType{string(spec.Kind) + outcomeSuffix, spec.Outcome})
	}
	return all
}

// Encode returns the JSON of one of Sluice's own values. Only a bug can make that fail.
func Encode[T any](value T) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// Decode reads what Encode wrote. Nothing at all is the zero value.
func Decode[T any](data []byte) (value T, err error) {
	if len(data) > 0 {
		err = json.Unmarshal(data, &value)
	}
	return value, err
}

// DecodeAll decodes each of the values. With an error, it returns none.
func DecodeAll[T any](values [][]byte) (all []T, err error) {
	all = make([]T, len(values))
	for n, value := range values {
		if all[n], err = Decode[T](value); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// ReadField reads a field of a mailbox's state as it was last saved, without taking the lease.
func ReadField[T any](ctx context.Context, q *queue.Queue, mailbox queue.Mailbox, field string) (value T, err error) {
	fields, err := q.State(ctx, mailbox)
	if err != nil {
		return value, err
	}
	return Decode[T](fields[field])
}
