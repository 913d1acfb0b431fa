package jobs_test

import (
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
)

func TestEnvAndWhatSetupExportsReachWhatFollows(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{"list": "", ".github/sluice.yml": `
env: {STAGE: test, COLOUR: red}
setupInputs: [list]
setup: |
  mkdir -p ~/tools; printf '#!/bin/sh\necho "$STAGE $COLOUR $POEM $FIRST $HTTP_PROXY"' > ~/tools/show; chmod +x ~/tools/show
  echo ~/tools >> "$SLUICE_PATH"
  printf '%s\r\n' "COLOUR=dark $COLOUR=a<<b" HTTP_PROXY=none 'POEM<<END' one two END >> "$SLUICE_ENV"
  [[ -s list ]] || echo FIRST=first >> "$SLUICE_ENV"
`}})
	issue := w.Submit(`
tasks:
  - {id: 1, title: Agent, prompt: "@sh show > agent; echo COLOUR=blue >> ~/.sluice-env; echo more > list"}
  - {id: 2, dependencies: [1], run: "[[ -z $SLUICE_ENV ]]; show > command"}`)
	w.Delivered(issue)
	git, branch := w.Clone(), rig.IntegrationBranch(issue)
	expect.Equal(t, "what the agent saw", git.Show(branch, "agent"), "test dark red=a<<b one\ntwo first http://127.0.0.1:61000")
	expect.Equal(t, "what a command saw after setup ran again", git.Show(branch, "command"), "test dark red=a<<b one\ntwo  http://127.0.0.1:61000")
	w.AwaitLog(w.Pull(issue, 1), "ignored in $SLUICE_ENV: HTTP_PROXY")
}

const (
	webService = "services: {web: {run: sh -e serve.sh, port: 8080}}\n"
	serveWeb   = `touch dump; exec node -e 'require("http").createServer((_, reply) => reply.end("hello")).listen(8080)'`
)

func TestServicesRunBesideAgentsAndChecksAndAnAgentCanMendOne(t *testing.T) {
	w := rig.StartRecording(t, rig.Files{
		".github/sluice.yml": webService + "verify: curl -fsS localhost:8080\n",
		"serve.sh":           serveWeb,
		".puppet/default.sh": `cp "$PROMPT_FILE" heard
			if test -e broken; then git checkout sluice/baseline serve.sh; rm broken; exit; fi
			cp heard heard-first; curl -fsS localhost:8080 > got; echo 'echo No socket$((1+1)); exit 1' > serve.sh; touch broken`,
	})
	issue := w.Submit("tasks: [{id: 1, title: Use it, prompt: Use it}]")
	expect.Equal(t, "the diff", w.Files(w.Delivered(issue)), []string{"got", "heard", "heard-first"})
	git, branch := w.Clone(), rig.IntegrationBranch(issue)
	expect.Equal(t, "what the agent got", git.Show(branch, "got"), "hello")
	expect.Has(t, "the first prompt", git.Show(branch, "heard-first"), "already running: `web` at `localhost:8080`")
	expect.Has(t, "the second prompt", git.Show(branch, "heard"), "A service fails on your changes", "No socket2")
	expect.Lacks(t, "the second prompt", git.Show(branch, "heard"), "already running")
}

func TestAServiceThatDoesNotComeUpHoldsWithItsLog(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{".github/sluice.yml": webService, "serve.sh": "echo No socket$((1+1)); exit 7"}})
	issue := w.Submit(`tasks: [{id: 1, title: Agent, prompt: "@sh touch a"}, {id: 2, run: touch b}]`)
	for task := 1; task <= 2; task++ {
		w.AwaitComment(w.Pull(issue, task), "environment-unavailable", "The service `web` ended before it was ready, with exit status 7", "No socket2")
	}
}
