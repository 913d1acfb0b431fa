package manifest

import (
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/tidwall/gjson"

	"sluice/webhooks"
)

// The App gets these unasked: check_suite because it writes checks. A manifest that lists one of the others is void.
var alwaysSent = []string{"check_suite", "installation", "installation_repositories"}

// The permissions are held against the calls in e2e, where the stand-in enforces them.
func TestTheEventsAreJustThoseThatTheCodeReads(t *testing.T) {
	all, err := os.ReadFile("../../.tools/github/node_modules/@octokit/webhooks-examples/api.github.com/index.json")
	if err != nil {
		t.Fatalf("%v: run `make tools`", err)
	}
	var read []string
	for _, event := range gjson.ParseBytes(all).Array() {
		name := event.Get("name").Str
		actions := append(event.Get("actions").Array(), gjson.Result{}) // some events have none
		matters := slices.ContainsFunc(actions, func(action gjson.Result) bool { return webhooks.CanMatter(name, action.Str) })
		if matters && !slices.Contains(alwaysSent, name) {
			read = append(read, name)
		}
	}
	if diff := cmp.Diff(read, Read().Events, cmpopts.SortSlices(func(a, b string) bool { return a < b })); diff != "" {
		t.Errorf("events (-read by webhooks +listed in app.yml):\n%s", diff)
	}
}

func TestTheAppIsPrivateAndCannotChangeWorkflows(t *testing.T) {
	if m := Read(); m.Public || m.Permissions["workflows"] != "" || m.Permissions["administration"] != "" {
		t.Errorf("app.yml asks for too much: %+v", m)
	}
}
