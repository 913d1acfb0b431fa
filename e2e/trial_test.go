package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/runner/image/imagetest"
)

// checkout is a person's own, with no GitHub behind it.
type checkout struct{ rig.Clone }

func newCheckout(t *testing.T, files rig.Files) checkout {
	c := checkout{rig.Clone{Person: rig.Person{T: t, Login: "writer"}, Dir: t.TempDir()}}
	c.Git("init", "-qb", "trunk")
	c.Write(files)
	return c
}

func (c checkout) commit() {
	c.Git("add", "-A")
	c.Git("commit", "-qm", "A person's commit")
}

// try runs sluice validate --run, and wants that exit status.
func (c checkout) try(t *testing.T, status int, env ...string) string {
	t.Helper()
	return exits(t, status, env, "validate", "--run", filepath.Join(c.Dir, ".github/sluice.yml"))
}

func TestATrialRunsTheSettingsOnUncommittedFilesAndLeavesTheCheckoutAlone(t *testing.T) {
	t.Parallel()
	library := newCheckout(t, rig.Files{"code": "library\n"})
	library.commit()
	c := newCheckout(t, rig.Files{"edited": "old\n", "deleted": "", "src/keep": "", ".gitignore": "ignored\n", ".gitattributes": "*.bin filter=lfs\n", "large.bin": "large\n"})
	c.Git("lfs", "install", "--local")
	for _, name := range []string{"library", "absent"} {
		c.Git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.Dir, name)
	}
	c.commit()
	c.Git("submodule", "deinit", "-q", "absent")
	c.Git("tag", "-am", "One", "v1")
	c.Git("remote", "add", "origin", "git@github.example:acme/shop.git")
	expect.NoError(t, os.Remove(filepath.Join(c.Dir, "deleted")))
	c.Write(rig.Files{"edited": "edited\n", "new.bin": "new\n", "ignored": "", "library/more": "more\n", ".github/sluice.yml": `
env: {STAGE: test}
setup: |
  echo "$STAGE $(curl -fsS $SLUICE_REGISTRY_NPM)" > installed
  echo PORT=8080 >> "$SLUICE_ENV"
services:
  web: {run: "node -e 'require(\"http\").createServer((_, reply) => reply.end(\"hello\")).listen(process.env.PORT)'", port: 8080}
verify: |
  [[ ! -e ignored && ! -e deleted ]]
  git fetch || true
  echo $PWD $(cat edited *.bin library/* installed; curl -fsS localhost:8080; echo; git describe --abbrev=0 origin/trunk)
`})
	server := rig.TempFile(t, "server.yml", "registries: {npm: {url: 'http://"+rig.NewRecorder(t).Address+"', repos: [acme/shop]}}")
	const fingerprint = "find . -type f -exec sha256sum {} + | sort; find . | sort"
	before, temporary := rig.Shell(t, c.Dir, nil, fingerprint), t.TempDir()

	trial := rig.RunScript(t, filepath.Join(c.Dir, "src"), []string{"SLUICE_CONFIG=" + server, "TMPDIR=" + temporary}, "sluice validate --run")
	expect.Equal(t, "the exit status", trial.Wait(), 0)
	expect.Has(t, "the output", trial.Output(), "/task/work edited large new library more test {} hello v1\n", "`verify` passes",
		"The submodule `absent` is left out", "no GitHub to fetch from")
	expect.Lacks(t, "the output", trial.Output(), "\x1e", "\x1f")
	expect.Equal(t, "the checkout", rig.Shell(t, c.Dir, nil, fingerprint), before)
	expect.Equal(t, "what is left behind", rig.Shell(t, temporary, nil, "ls -A"), "")
}

func TestATrialSaysWhatWouldHoldARun(t *testing.T) {
	t.Parallel()
	c, host := newCheckout(t, rig.Files{"code": ""}), rig.NewRecorder(t)
	for settings, want := range map[string][]string{
		"setpu: make":                 {"The settings have 1 fault:", "Did you mean `setup`?"},
		"tasks: [{id: 1, run: make}]": {"The settings have 1 fault:", "`tasks`"},
		"verify: date > code":         {"passes only by changing `code`", "`check-failed`"},

		"setup: echo No mirror$((1+1)); false":                           {"No mirror2", "`setup` command failed", "`environment-unavailable`"},
		"services: {db: {run: echo No disk$((1+1)); false, port: 5432}}": {"No disk2", "The service `db` ended", "`environment-unavailable`"},
		"verify: " + rig.ViaProxy + host.Address:                         {"refused the host `" + host.Address, "`allowHosts`"},
	} {
		c.Write(rig.Files{".github/sluice.yml": settings})
		expect.Has(t, settings, c.try(t, 1), want...)
	}
	expect.Has(t, "a workflow", exits(t, 1, nil, "validate", "--run", rig.TempFile(t, "work.yml", "tasks: [{id: 1, run: make}]")), "holds none")
	expect.Has(t, "no settings", exits(t, 1, nil, "validate", "--run"), "after `sluice init`")
	expect.Has(t, "no checkout", exits(t, 1, nil, "validate", "--run", rig.TempFile(t, "sluice.yml", "verify: make")), "not a git repository")
}

func TestATrialTakesAShallowCloneAndNeedsNoSandbox(t *testing.T) {
	t.Parallel()
	whole := newCheckout(t, rig.Files{".github/sluice.yml": "setup: touch installed\nverify: cat installed code"})
	whole.commit()
	whole.Write(rig.Files{"code": "second commit"})
	whole.commit()
	shallow := whole
	shallow.Dir = t.TempDir()
	shallow.Git("clone", "-q", "--depth=1", "file://"+whole.Dir, ".")
	expect.Has(t, "the output", shallow.try(t, 0, "SLUICE_SANDBOX=off"), "The sandbox is off", "second commit")
}

func TestATrialRunsInTheImageOfAnUncommittedDevcontainer(t *testing.T) {
	t.Parallel()
	registry := imagetest.NewRegistry(t, nil)
	name := registry.Push("tools", imagetest.Image(t, []string{"PATH=/opt/shed/bin:/bin", "COLOUR=red"}, imagetest.Programs(t, "sh"),
		imagetest.Layer{imagetest.File("opt/shed/bin/shed-tool", "#!/bin/sh\necho $COLOUR $1")}))
	c := newCheckout(t, rig.Files{".devcontainer.json": `{"dockerFile": "Dockerfile"}`, ".github/sluice.yml": `
image: devcontainer
setup: shed-tool setup
services: {shed: {run: shed-tool service > /run/shed, ready: test -s /run/shed}}
verify: read -r served < /run/shed; echo $served, $(shed-tool verify)
`})
	c.commit()
	expect.Has(t, "with a Dockerfile", c.try(t, 1), "needs a Dockerfile to be built", "`environment-unavailable`")
	c.Write(rig.Files{".devcontainer.json": `{"image": "` + name + `"}`})
	expect.Has(t, "at a private address", c.try(t, 1), "`sandbox.privateHosts`")
	server := rig.TempFile(t, "server.yml", "sandbox: {privateHosts: ['"+registry.Host+"']}")
	expect.Has(t, "the output", c.try(t, 0, "SLUICE_CONFIG="+server), name+"@sha256:", "red setup", "red service, red verify", "`verify` passes")
}
