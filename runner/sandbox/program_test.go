package sandbox

import (
	"errors"
	"os"
	"testing"
)

// runProgram runs a host program with only the mounts that ProgramMounts gives.
func runProgram(t *testing.T, name string, args ...string) (*Sandbox, string) {
	t.Helper()
	path, mounts, err := ProgramMounts(name, args...)
	check(t, err)
	sb := open(t, Options{}, Spec{Mounts: mounts})
	return sb, sh(t, sb, `"$@"`, append([]string{path}, args...)...)
}

func TestLoneProgramInPrivateFolder(t *testing.T) {
	dir := t.TempDir()
	check(t, os.Chmod(dir, 0o700))
	canary := write(t, dir+"/bin/canary", "", 0o644)
	script := write(t, dir+"/bin/agent", "#!/bin/sh\ncat \"$1\"", 0o700)
	sb, out := runProgram(t, script, write(t, dir+"/input", "text", 0o600), dir)
	equal(t, out, "text")
	denied(t, sb, `test -e "$1"`, canary)
	denied(t, sb, `touch "$1"`, script)

	_, _, err := ProgramMounts(dir + "/missing")
	equal(t, errors.Is(err, ErrNotFound), true)
}

func TestProgramInPrefixBehindLinks(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/v1/conda-meta/history", "", 0o644)
	write(t, dir+"/v1/lib/text", "from lib", 0o644)
	write(t, dir+"/v1/bin/agent", "#!/bin/sh\ncat \"$(dirname \"$(readlink -f \"$0\")\")/../lib/text\"", 0o755)
	canary := write(t, dir+"/v1/.condarc", "", 0o644)
	host(t, dir, "ln -s v1 current; mkdir links; ln -s ../current/bin/agent links/linked-agent")
	t.Setenv("PATH", dir+"/links:"+os.Getenv("PATH"))
	sb, out := runProgram(t, "linked-agent")
	equal(t, out, "from lib")
	denied(t, sb, `test -e "$1"`, canary)
}

func TestHostToolsRunNodeScripts(t *testing.T) {
	dir := t.TempDir()
	canary := write(t, dir+"/.npmrc", "", 0o644)
	write(t, dir+"/node_modules/greeting/index.js", "module.exports = 'hello'", 0o644)
	const script = "#!/usr/bin/env node\nrequire('fs').writeFileSync('said', require('greeting'))"
	write(t, dir+"/node_modules/agent/cli.js", script, 0o755)
	host(t, dir, "mkdir node_modules/.bin; ln -s ../agent/cli.js node_modules/.bin/agent")

	for _, command := range [][]string{{dir + "/node_modules/.bin/agent"}, {"node", write(t, dir+"/agent.js", script, 0o600)}} {
		sb, _ := runProgram(t, command[0], command[1:]...)
		equal(t, sh(t, sb, "cat said"), "hello")
		denied(t, sb, `test -e "$1"`, canary)
	}
}
