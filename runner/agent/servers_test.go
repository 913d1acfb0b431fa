package agent_test

import (
	"context"
	"net/http"
	"net/url"
	"testing"

	"sluice/runner/agent"
	. "sluice/runner/agent/agenttest"
	"sluice/runner/agent/scripted"
	"sluice/runner/sandbox"
	"sluice/workflow"
)

// trackerServers gives a turn a tracker, and the same again with credentials that it refuses.
func trackerServers(t *testing.T) (*Tracker, map[string]http.Handler) {
	tracker := NewTracker(t)
	endpoint, err := url.Parse(tracker.URL)
	check(t, err)
	return tracker, map[string]http.Handler{
		"tracker": sandbox.MCPServer(endpoint, "Bearer "+TrackerToken, func(err error) { t.Error(err) }),
		"revoked": sandbox.MCPServer(endpoint, "Bearer old", func(error) {}),
	}
}

func TestAnAgentWithoutHTTPGetsEveryServerOnStdio(t *testing.T) {
	t.Parallel()
	settings := Puppet(t)
	settings.Env = map[string]string{scripted.OnlyStdio: "1"}
	tracker, servers := trackerServers(t)
	out := newTask(t, settings).try(t.Context(), agent.Turn{Servers: servers, Prompt: `
		@tool report_progress {"remaining": ["the door"]}
		@tool tracker/file_ticket {"title": "Rot"}
		@tool revoked/file_ticket {"title": "Rust"}`})
	same(t, out.Account.Remaining, []string{"the door"})
	same(t, tracker.Tickets(), []string{"Rot"})
	fails(t, out.Err, "Bad Gateway")
	equal(t, "it missed the tools", out.MissedTools, false)
}

// A person is asked about each call, and another server's failure does not end the turn.
func TestRealAgentUsesTheOperatorsServer(t *testing.T) {
	eachRealAgent(t, func(t *testing.T, real realAgent, model *Model, k *task) {
		k.writeAll(real.lenient)
		tracker, servers := trackerServers(t)
		model.Play(InOrder(Tool("tracker/file_ticket", `{"title": "Rot"}`), Tool("tracker/file_ticket", `{"title": "Rust"}`)))
		var forms []*workflow.Form
		out := k.run(agent.Turn{
			Prompt: "Look at the shed.", Servers: servers, AsksFirst: true,
			Input: func(_ context.Context, form *workflow.Form) ([]workflow.Answer, bool, error) {
				forms = append(forms, form)
				return allowOnce(form), len(forms) > 1, nil
			},
		})
		same(t, tracker.Tickets(), []string{"Rot"})
		remembers(t, model, "Filed as SHED-1")
		equal(t, "it missed Sluice's tools", out.MissedTools, false)
		if len(forms) != 2 {
			t.Fatalf("it asked %d times", len(forms))
		}
		contains(t, forms[0].Questions[0].Text+forms[0].Detail, "file_ticket", "Rot")
	})
}
