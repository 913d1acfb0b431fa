package agent_test

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"
	"time"

	"sluice/runner/agent"
	. "sluice/runner/agent/agenttest"
)

// dot is a PNG of one pixel.
const dot = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="

func dotFile(t *testing.T) agent.File {
	data, err := base64.StdEncoding.DecodeString(dot)
	check(t, err)
	return agent.File{Name: "dot.png", Data: data, ImageType: "image/png"}
}

// nameOtherServer writes settings in which OTHER stands for a server that the agent can reach, but must not.
func (k *task) nameOtherServer(settings map[string]string) {
	k.spec.Services = map[string]http.Handler{"other": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		k.t.Errorf("the repository's server got %s", r.URL)
		w.WriteHeader(http.StatusBadRequest)
	})}
	sb, err := k.sandbox.Open(k.spec)
	check(k.t, err)
	defer sb.Close()
	for name, content := range settings {
		write(k.t, k.spec.Workspace, name, strings.ReplaceAll(content, "OTHER", sb.URL("other")))
	}
}

func TestRealAgentKeepsToTheGatewayAndPassesIt(t *testing.T) {
	eachRealAgent(t, func(t *testing.T, real realAgent, model *Model, k *task) {
		k.nameOtherServer(real.astray)
		model.Play(InOrder(Shell("echo "+dot+" | base64 -d > dot.png"), View("/task/work/dot.png")))
		out := k.run(agent.Turn{Prompt: "Paint the shed."})
		remembers(t, model, "image/png")
		same(t, out.RefusedHosts, nil)
		equal(t, "Sluice had something to remark", strings.Contains(k.log.String(), "[Sluice]"), false)
	})
}

func TestRealAgentWaitsOutErrorsInAStream(t *testing.T) {
	eachRealAgent(t, func(t *testing.T, _ realAgent, model *Model, k *task) {
		model.Play(InOrder(Break("", "rate_limit_exceeded"), Break("First", "server_is_overloaded"), Say("Painted.")))
		out := k.run(agent.Turn{Prompt: "Paint the shed.", Patience: time.Hour})
		contains(t, out.Summary, "Painted.")
		contains(t, k.log.String(), "Trying again")
		remembers(t, model, "Paint the shed.")

		model.Play(func(Request) Step { return Break("", "credit_balance_exhausted") })
		fails(t, k.try(t.Context(), agent.Turn{Prompt: "Paint the door.", Patience: time.Hour}).Err, "out of credit", "scripted break")
	})
}
