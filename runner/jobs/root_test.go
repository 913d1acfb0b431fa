package jobs_test

import (
	"fmt"
	"os/exec"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
	. "sluice/runner/image/imagetest"
	"sluice/standin"
)

// startWithRegistry starts a world that may reach the registry.
func startWithRegistry(t *testing.T, registry *Registry, files rig.Files) *rig.World {
	return rig.Start(t, rig.Options{Files: files, Env: []string{"IMAGES_AUTHORIZATION=Basic cm9ib3Q6b3Blbi1zZXNhbWU="}, Settings: rig.Object{
		"sandbox": rig.Object{"privateHosts": []string{registry.Host}},
		"imageRegistries": rig.Object{"own": rig.Object{
			"url": "http://" + registry.Host, "authorizationEnv": "IMAGES_AUTHORIZATION", "repos": []string{standin.Repo},
		}},
	}})
}

// shedTool is a layer with a program that no host has.
func shedTool(version int) Layer {
	return Layer{File("opt/shed/bin/shed-tool", fmt.Sprintf("#!/bin/sh\necho \"v%d $COLOUR $STAGE $ANTHROPIC_MODEL$GOPATH\"", version))}
}

func TestTasksRunInTheImageThatTheRunPinned(t *testing.T) {
	if _, err := exec.LookPath("shed-tool"); err == nil {
		t.Fatal("the host has the image's tool")
	}
	registry := NewRegistry(t, Password("robot", "open-sesame"))
	system := append(Programs(t, "sh", "bash", "git", "cat", "ln"), Symlink("var/run", "/run"), File("var/lib/shed", "stock"))
	env := []string{"PATH=/opt/shed/bin:/bin", "COLOUR=red", "STAGE=image", "HOME=/root", "GOPATH=/go", "ANTHROPIC_MODEL=theirs"}
	name := registry.Push("team/tools:1", Image(t, env, system, shedTool(1)))
	w := startWithRegistry(t, registry, rig.Recording(rig.Files{".github/sluice.yml": "image: " + name + `
env: {STAGE: test}
setup: ln -s /opt/shed/bin/shed-tool ~/from-setup; echo ~ >> "$SLUICE_PATH"
services: {stock: {run: cat /var/lib/shed > /var/run/stock; echo >> ~/starts, ready: test -s /run/stock}}
`, ".puppet/default.sh": `cat "$PROMPT_FILE" > heard; from-setup > agent; cat /run/stock ~/starts >> agent; git log -1 --format=%H > /dev/null`}))
	issue := w.Submit(`
tasks:
  - {id: 1, title: Agent, prompt: Use it, autoAccepted: none}
  - id: 2
    dependencies: [1]
    run: |
      [[ $HOME = /task/home && ! -e /usr/bin/env && $(git config user.name) = agent ]]
      if echo > /var/lib/shed || echo > /opt/new || echo > /new; then exit 1; fi
      shed-tool > command`)
	pull := w.Pull(issue, 1)
	expect.Has(t, "the log", w.Log(w.AwaitCheck(pull, "Review needed")), "Pulling the image", name+"@sha256:")
	registry.Push("team/tools:1", Image(t, env, system, shedTool(2)))
	pulled := registry.Blobs.Load()
	w.Command(pull, "/accept")
	w.Delivered(issue)

	git, branch := w.Clone(), rig.IntegrationBranch(issue)
	expect.Equal(t, "what the agent saw", git.Show(branch, "agent"), "v1 red test \nstock")
	expect.Has(t, "the prompt", git.Show(branch, "heard"), "The system is the image `"+name+"`")
	expect.Equal(t, "what the command saw", git.Show(branch, "command"), "v1 red test theirs")
	expect.Equal(t, "the downloads for the second task", registry.Blobs.Load(), pulled)
}

func TestADevcontainerIsHeldUntilItNamesAnImageWhichMayNotSuitAnAgent(t *testing.T) {
	const file = ".devcontainer/devcontainer.json"
	registry := NewRegistry(t, nil)
	name := registry.Push("tools", Image(t, []string{"PATH=/opt/shed/bin:/bin"}, Programs(t, "sh"), shedTool(1)))
	w := startWithRegistry(t, registry, rig.Files{".github/sluice.yml": "image: devcontainer", file: `{"build": {"dockerfile": "Dockerfile"}}`})
	issue := w.Submit(`tasks: [{id: 1, run: shed-tool > command, autoAccepted: none}, {id: 2, title: Agent, prompt: "@sh true"}]`)
	w.AwaitComment(issue, "environment-unavailable", "needs a Dockerfile to be built", "devcontainer build --push")

	git := w.Clone()
	git.Push("main", rig.Files{file: `{"image": "` + name + `"}`})
	w.Command(issue, "/continue")
	w.AwaitCheck(w.Pull(issue, 1), "Review needed")
	expect.Has(t, "what the command saw", git.FileOf(w.Pull(issue, 1), "command"), "v1")
	w.AwaitComment(w.Pull(issue, 2), "environment-unavailable", "the image lacks `git`", "needs a new run")
}
