package store

import (
	"fmt"
	"reflect"

	"github.com/goccy/go-json"

	"sluice/workflow"
)

// stored gives each event and effect that passes through Redis the name that it is stored under.
var stored = map[string]reflect.Type{
	"pull-opened":     reflect.TypeFor[workflow.PullOpened](),
	"pull-ended":      reflect.TypeFor[workflow.PullEnded](),
	"preview-overdue": reflect.TypeFor[workflow.PreviewOverdue](),
	"placed":          reflect.TypeFor[workflow.Placed](),
	"overtaken":       reflect.TypeFor[workflow.Overtaken](),
	"shown":           reflect.TypeFor[workflow.Shown](),
	"strayed":         reflect.TypeFor[workflow.Strayed](),
	"base-moved":      reflect.TypeFor[workflow.BaseMoved](),
	"begun":           reflect.TypeFor[workflow.Begun](),
	"prepared":        reflect.TypeFor[workflow.Prepared](),
	"asked":           reflect.TypeFor[workflow.Asked](),
	"delayed":         reflect.TypeFor[workflow.Delayed](),
	"spending":        reflect.TypeFor[workflow.Spending](),
	"worked":          reflect.TypeFor[workflow.Worked](),
	"tidied":          reflect.TypeFor[workflow.Tidied](),
	"measured":        reflect.TypeFor[workflow.Measured](),
	"landed":          reflect.TypeFor[workflow.Landed](),
	"resolved":        reflect.TypeFor[workflow.Resolved](),
	"consulted":       reflect.TypeFor[workflow.Consulted](),
	"studied":         reflect.TypeFor[workflow.Studied](),
	"probed":          reflect.TypeFor[workflow.Probed](),
	"verified":        reflect.TypeFor[workflow.Verified](),
	"ci-read":         reflect.TypeFor[workflow.CIRead](),
	"reviews-read":    reflect.TypeFor[workflow.ReviewsRead](),
	"refreshed":       reflect.TypeFor[workflow.Refreshed](),
	"lost":            reflect.TypeFor[workflow.Lost](),
	"moved-on":        reflect.TypeFor[workflow.MovedOn](),
	"swept":           reflect.TypeFor[workflow.Swept](),

	"begin":           reflect.TypeFor[workflow.Begin](),
	"prepare":         reflect.TypeFor[workflow.Prepare](),
	"work":            reflect.TypeFor[workflow.Work](),
	"tidy":            reflect.TypeFor[workflow.Tidy](),
	"measure":         reflect.TypeFor[workflow.Measure](),
	"land":            reflect.TypeFor[workflow.Land](),
	"resolve":         reflect.TypeFor[workflow.Resolve](),
	"consult":         reflect.TypeFor[workflow.Consult](),
	"study":           reflect.TypeFor[workflow.Study](),
	"plan-notice":     reflect.TypeFor[workflow.PlanNotice](),
	"probe":           reflect.TypeFor[workflow.Probe](),
	"verify":          reflect.TypeFor[workflow.Verify](),
	"read-ci":         reflect.TypeFor[workflow.ReadCI](),
	"read-reviews":    reflect.TypeFor[workflow.ReadReviews](),
	"thread-reply":    reflect.TypeFor[workflow.ThreadReply](),
	"refresh":         reflect.TypeFor[workflow.Refresh](),
	"forget":          reflect.TypeFor[workflow.Forget](),
	"sweep":           reflect.TypeFor[workflow.Sweep](),
	"dismiss":         reflect.TypeFor[workflow.Dismiss](),
	"react":           reflect.TypeFor[workflow.React](),
	"reply":           reflect.TypeFor[workflow.Reply](),
	"report":          reflect.TypeFor[workflow.Report](),
	"snapshot-notice": reflect.TypeFor[workflow.SnapshotNotice](),
	"agent-reply":     reflect.TypeFor[workflow.AgentReply](),
	"show-help":       reflect.TypeFor[workflow.ShowHelp](),
	"show-logs":       reflect.TypeFor[workflow.ShowLogs](),
	"show-inbox":      reflect.TypeFor[workflow.ShowInbox](),
}

// Tagged is an event or an effect whose JSON says which one it is.
type Tagged[T any] struct{ Value T }

type envelope struct {
	Is   string          `json:"is"`
	Data json.RawMessage `json:"data"`
}

// MarshalJSON implements [json.Marshaler].
func (t Tagged[T]) MarshalJSON() ([]byte, error) {
	for name, kind := range stored {
		if kind == reflect.TypeOf(t.Value) {
			return json.Marshal(envelope{name, Encode(t.Value)})
		}
	}
	return nil, fmt.Errorf("%T has no stored form", t.Value)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (t *Tagged[T]) UnmarshalJSON(data []byte) error {
	e, err := Decode[envelope](data)
	if err != nil {
		return err
	}
	kind := stored[e.Is]
	if kind == nil || !kind.AssignableTo(reflect.TypeFor[T]()) {
		return fmt.Errorf("%q is not a %s", e.Is, reflect.TypeFor[T]())
	}
	value := reflect.New(kind)
	err = json.Unmarshal(e.Data, value.Interface())
	t.Value = value.Elem().Interface().(T)
	return err
}
