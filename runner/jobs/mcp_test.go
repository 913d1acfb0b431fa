package jobs_test

import (
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/runner/agent/agenttest"
)

func TestOnlyAWorkingAgentGetsItsRepositorysMCPServers(t *testing.T) {
	tracker := agenttest.NewTracker(t)
	server := func(variable, repo string) rig.Object {
		return rig.Object{"url": tracker.URL, "authorizationEnv": variable, "repos": repo}
	}
	w := rig.Start(t, rig.Options{
		Env: []string{"TRACKER=Bearer " + agenttest.TrackerToken, "REVOKED=Bearer revoked-token"},
		Settings: rig.Object{"mcpServers": rig.Object{
			"Tracker": server("TRACKER", "Demo/Calc"), "revoked": server("REVOKED", "demo/calc"), "theirs": server("TRACKER", "demo/other"),
		}},
	})
	pull := w.Delivery(w.Submit(`
tasks:
  - id: 1
    title: File tickets
    prompt: |
      @say The token is ` + agenttest.TrackerToken + `.
      @tool tracker/file_ticket {"title": "Rot"}
      @sh ! curl -fs -d {} $HTTP_PROXY/agent.tools.revoked
      @tool theirs/file_ticket {"title": "Rust"}`))
	held := w.AwaitCheck(pull, "On hold: agent-failed")
	expect.Has(t, "the log", w.Log(held), "The token is [secret].", "Filed as SHED-1", "`revoked` failed: it refuses the operator", "no tools from theirs")

	w.Command(pull, `/ask @tool tracker/file_ticket {"title": "Mould"}`)
	w.AwaitComment(pull, "no tools from tracker")
	expect.Lacks(t, "the log", w.Log(held), agenttest.TrackerToken)
	expect.Equal(t, "the tickets", tracker.Tickets(), []string{"Rot"})
}
