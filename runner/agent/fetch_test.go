//go:build moreagents

package agent_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"sluice/runner/agent"
	. "sluice/runner/agent/agenttest"
	"sluice/runner/sandbox"
)

// site serves a page over TLS, at a loopback address for which tasks use their proxy.
func site(t *testing.T, page string) (address string, certificate []byte) {
	listener, err := net.Listen("tcp", "127.0.0.2:0")
	check(t, err)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	own := &x509.Certificate{Subject: pkix.Name{CommonName: page}, IPAddresses: []net.IP{{127, 0, 0, 2}}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour)}
	signed, err := x509.CreateCertificate(rand.Reader, own, own, key.Public(), key)
	check(t, err)
	server := &httptest.Server{
		Listener: listener, TLS: &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{signed}, PrivateKey: key}}},
		Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, "<p>%s</p>", page) })},
	}
	server.StartTLS()
	t.Cleanup(server.Close)
	return listener.Addr().String(), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
}

// fetch uses the agent's own tool, if it has one that can work in the sandbox.
func fetch(agent, address string) Step {
	switch agent {
	case "claude":
		return Tool("WebFetch", fmt.Sprintf(`{"url": "https://%s/guide", "prompt": "What does it say?"}`, address))
	case "opencode":
		return Tool("webfetch", fmt.Sprintf(`{"url": "https://%s/guide", "format": "text"}`, address))
	default:
		return Shell("curl -sS --cacert sites.pem https://" + address + "/guide")
	}
}

func TestRealAgentFetchesOnlyFromAllowedHosts(t *testing.T) {
	eachRealAgent(t, func(t *testing.T, real realAgent, model *Model, _ *task) {
		allowed, first := site(t, "Sand it first.")
		other, second := site(t, "Burn it down.")
		settings := Real(t, real.name, model)
		settings.Env = map[string]string{"NODE_EXTRA_CA_CERTS": "/task/work/sites.pem"}
		k := newTask(t, settings)
		var err error
		k.sandbox, err = sandbox.New(t.Context(), sandbox.Options{Tools: []string{Node(t)}, PrivateHosts: []string{allowed, other}})
		check(t, err)
		k.spec.AllowHosts = []string{allowed}
		write(t, k.spec.Workspace, "sites.pem", string(first)+string(second))

		model.Play(InOrder(fetch(real.name, allowed), fetch(real.name, other)))
		out := k.run(agent.Turn{Prompt: "Read the guides."})
		sent := func(text string) bool { // Claude Code has a side request sum a page up.
			return slices.ContainsFunc(model.Requests(), func(r Request) bool { return r.Has(text) })
		}
		equal(t, "the model gets the allowed page", sent("Sand it first."), true)
		equal(t, "the model gets the other page", sent("Burn it down."), false)
		same(t, out.RefusedHosts, []string{other})
	})
}

// search uses the agent's own tool, or else the command that its model is told to use.
func search(agent, word string) Step {
	if tool, ok := map[string]string{"gemini": "grep_search", "opencode": "grep"}[agent]; ok {
		return Tool(tool, fmt.Sprintf(`{"pattern": %q}`, word))
	}
	return Shell("rg " + word + " .")
}

func TestRealAgentSearchesWithoutADownload(t *testing.T) {
	eachRealAgent(t, func(t *testing.T, real realAgent, model *Model, k *task) {
		write(t, k.spec.Workspace, "shed.txt", "ochre-17")
		model.Play(InOrder(search(real.name, "ochre")))
		same(t, k.run(agent.Turn{Prompt: "What colour is it?"}).RefusedHosts, nil)
		remembers(t, model, "ochre-17")
	})
}
