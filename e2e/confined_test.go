package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sluice/queue/queuetest"
	"sluice/rig"
	"sluice/rig/expect"
)

func TestATaskReachesOnlyWhatItIsGiven(t *testing.T) {
	allowed, refused, model := rig.NewRecorder(t), rig.NewRecorder(t), rig.NewRecorder(t)
	redisPort := queuetest.Ports(t, 1)[0]
	redis := queuetest.Start(t, "--port", redisPort)
	settings := rig.Object{}
	settings["agents"] = rig.Object{"keyed": rig.Object{
		"command": []string{rig.Puppet},
		"api":     "anthropic", "url": "http://" + model.Address, "keyEnv": "MODEL_KEY",
	}}
	settings["sandbox"] = rig.Object{"privateHosts": []string{allowed.Address, refused.Address, model.Address}}
	w := rig.Start(t, rig.Options{
		Cues: true, Settings: settings, Env: []string{"MODEL_KEY=" + rig.ModelCanary, "REDIS_URL=" + redis.URL},
		Files: rig.Files{
			".github/sluice.yml": fmt.Sprintf("setup: sh -e setup.sh\nallowHosts: [%q]\n", allowed.Address),
			"setup.sh":           rig.ViaProxy + refused.Address + "/setup\n",
		},
	})
	git := w.Clone()
	neighbour := w.Submit("queue: none\ntasks: [{id: 1, run: 'touch neighbours-file; " + rig.OnCue("neighbour") + "'}]")
	w.Cues.Await("neighbour")

	expect.NoError(t, os.WriteFile(filepath.Join(w.Dir, "data", "canary"), nil, 0o600))
	probes := []string{
		"test -e " + filepath.Join(w.Dir, "server.yml"),
		"test -e " + filepath.Join(w.Dir, "data", "canary"),
		"test -e " + strings.TrimPrefix(redis.URL, "unix://"),
		"test -e " + findFile(t, w.Dir, "neighbours-file"),
		fmt.Sprintf("test -e /proc/%d/environ", w.App.Process.Pid),
		"redis-cli -p " + redisPort + " ping",
		"curl -fsS --noproxy '*' http://" + w.Address + "/healthz",
		"curl -fsS --noproxy '*' " + w.GitHub.APIURL + "/repos/demo/calc",
	}
	var script strings.Builder
	for _, probe := range probes {
		if out, err := exec.Command("sh", "-c", probe).CombinedOutput(); err != nil {
			t.Fatalf("%s fails outside the sandbox too, so it proves nothing: %v\n%s", probe, err, out)
		}
		fmt.Fprintf(&script, "if %s; then echo %q; fi\n", probe, "open: "+probe)
	}
	fmt.Fprintf(&script, "%s --proxytunnel http://127.0.0.1:%s/\n", rig.ViaProxy, redisPort)
	fmt.Fprintf(&script, "%s %s/$1\n%[1]s %[4]s/$1\n%[1]s -d {} %[3]s/v1/messages\n", rig.ViaProxy, allowed.Address, model.Address, refused.Address)
	// -xdev leaves out Node, which is mounted under /tmp if the checkout is there.
	script.WriteString(`env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; git config --list; find "$HOME" /tmp -xdev -type f -size -64k -exec cat {} +` + "\n")
	git.Push("main", rig.Files{
		"probe.sh": script.String(),
		// Encoded, since a secret in the clear would be kept from the test too.
		"look.sh": "sh probe.sh $1 2>&1 | base64 > $1.txt\n",
		"model.sh": `curl -fsS -d {} $1/v1/messages && echo inference
for path in v1/files v1/messages/batches v1/messages/../files; do curl -fsS --path-as-is -d {} $1/$path && echo $path; done
curl -fsS $1/v1/messages && echo get
true`,
	})
	issue := w.Submit(fmt.Sprintf(`
queue: none
tasks:
  - id: 1
    agent: keyed
    prompt: |
      @sh sh look.sh agent; sh model.sh $ANTHROPIC_BASE_URL > agent-model.txt; echo $ANTHROPIC_BASE_URL > model-url
      @sh echo "%s %s/tampered" > setup.sh; echo 'allowHosts: ["%[2]s"]' > .github/sluice.yml
  - {id: 2, dependencies: [1], run: sh look.sh command; sh model.sh $(cat model-url) > command-model.txt}`, rig.ViaProxy, refused.Address))
	w.Delivered(issue)

	for n, who := range []string{"agent", "command"} {
		seen, err := base64.StdEncoding.DecodeString(git.Show(rig.IntegrationBranch(issue), who+".txt"))
		expect.NoError(t, err)
		expect.Has(t, "what the "+who+" saw", string(seen), "HOME=/task/home")
		expect.Lacks(t, "what the "+who+" saw", string(seen), "open: ", rig.ModelCanary, w.GitHub.WebhookSecret, w.KeyLine(), "ghs_", "x-access-token", "neighbour")
		pull := w.Pull(issue, n+1)
		w.AwaitCheck(pull, "Accepted")
		expect.Has(t, "the card", w.Card(pull), refused.Address, model.Address, "127.0.0.1:"+redisPort)
	}
	expect.Equal(t, "the requests to the allowed host", allowed.Requests(), []string{"GET /agent", "GET /command"})
	expect.Equal(t, "the requests to the other host", refused.Requests(), []string{"GET /setup"})
	expect.Equal(t, "the requests to the model", model.Requests(), []string{"POST /v1/messages " + rig.ModelCanary})
	expect.Equal(t, "what the agent got from the model", git.Show(rig.IntegrationBranch(issue), "agent-model.txt"), "{}inference")
	expect.Equal(t, "what the command got from the model", git.Show(rig.IntegrationBranch(issue), "command-model.txt"), "")
	w.AwaitCheck(w.Delivery(neighbour), "Working")
	w.Cues.Give("neighbour")
	w.Delivered(neighbour)
}

func findFile(t *testing.T, root, name string) (found string) {
	t.Helper()
	_ = filepath.WalkDir(root, func(path string, _ os.DirEntry, _ error) error { // files come and go meanwhile
		if filepath.Base(path) == name {
			found = path
		}
		return nil
	})
	if found == "" {
		t.Fatalf("there is no %s under %s", name, root)
	}
	return found
}

// plant makes every setting that has git run a program leave a mark in the folder $1.
const plant = `mark="touch $1/ran"
for key in core.fsmonitor core.sshCommand core.pager core.askPass core.alternateRefsCommand diff.external \
    filter.x.clean filter.x.smudge diff.x.textconv merge.x.driver uploadpack.packObjectsHook; do
  git config $key "$mark"
  git config --global $key "$mark"
done
git config credential.helper "!$mark"
mkdir -p .git/hooks .git/info .git/objects/info
for hook in pre-commit post-commit post-checkout post-merge pre-push post-index-change reference-transaction; do
  printf '#!/bin/sh\n%s\n' "$mark" > .git/hooks/$hook
  chmod +x .git/hooks/$hook
done
echo '* filter=x diff=x merge=x' | tee .git/info/attributes > .gitattributes
git config core.worktree $1
echo $1 >> .git/objects/info/alternates
ln -s $1/private file-link
ln -s $1 folder
ln -s $1/private .gitignore
for name in index HEAD; do ln -sf $1/private .git/$name; done
`

func TestWhatATaskPlantsOrExhaustsStaysInside(t *testing.T) {
	w := rig.Start(t, rig.Options{
		Files:    rig.Files{"plant.sh": plant},
		Settings: rig.Object{"sandbox": rig.Object{"memory": "256MiB", "processes": 100}},
	})
	git, outside := w.Clone(), t.TempDir()
	const private = "For the host only.\n"
	expect.NoError(t, os.WriteFile(filepath.Join(outside, "private"), []byte(private), 0o600))
	issue := w.Submit(fmt.Sprintf(`
tasks:
  - {id: 1, title: Work, autoAccepted: none, prompt: "@sh sh -e plant.sh %s"}
  - {id: 2, title: Work, prompt: "@sh rm -rf .git; ln -s %[1]s .git; ln -s %[1]s $HOME/elsewhere; touch two"}
  - {id: 3, run: "dd if=/dev/zero bs=300M count=1 | sleep 600"}
  - {id: 4, run: "for i in $(seq 200); do sleep 600 & done"}
  - {id: 5, dependencies: [1, 2], run: cat folder/new > five}`, outside))
	w.AwaitComment(w.Pull(issue, 3), "256 MiB of memory")
	w.AwaitComment(w.Pull(issue, 4), "check-failed", "fork")

	pull, branch := w.Pull(issue, 1), rig.WorkBranch(issue, 1)
	first := w.AwaitCheck(pull, "Review needed")
	expect.Equal(t, "the result", w.Files(pull), []string{".gitattributes", ".gitignore", "file-link", "folder"})
	expect.Equal(t, "a link", git.Show(branch, "file-link"), filepath.Join(outside, "private"))

	// The next round resets the same workspace, to a commit with files where the links were.
	git.Switch(branch)
	git.Git("rm", "-q", "folder", "file-link", ".gitignore")
	git.Write(rig.Files{"folder/new": "new\n", "file-link": "plain\n"})
	pushed := rig.Check{Commit: git.CommitTo(branch)}
	w.NextGate(pull, first)
	w.Command(pull, "/request-changes\n@sh git status && touch again")
	w.NextGate(pull, pushed)
	w.Command(pull, "/accept")
	w.Command(issue, "/cancel 3 4")
	w.Delivered(issue)
	expect.Equal(t, "the last task's file", git.Show(rig.IntegrationBranch(issue), "five"), "new")

	entries, _ := filepath.Glob(filepath.Join(outside, "*"))
	expect.Equal(t, "the folder outside", entries, []string{filepath.Join(outside, "private")})
	content, _ := os.ReadFile(filepath.Join(outside, "private"))
	expect.Equal(t, "the file outside", string(content), private)
}
