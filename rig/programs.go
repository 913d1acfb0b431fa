// Package rig runs Sluice against the stand-in, with real Redis, git and sandbox, and acts on it as
// people do. Every request that the App sends is checked against GitHub's own descriptions.
//
// A package's TestMain chooses where the App runs: in the sluice binary ([Main]), or in the
// test's own process ([MainInProcess]), which is cheaper.
package rig

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
)

// The programs that are built before the tests run.
var (
	Sluice string // only by Main; it has the race detector if the tests do
	NoRace string // only by Main; Sluice without the race detector
	Puppet string // an agent that obeys the directives in its prompt; see agenttest.Puppet
	helper string // only by MainInProcess; see the package rig/helper
)

// Main builds the programs, runs the tests against the sluice binary, and exits. Call it from TestMain.
func Main(m *testing.M) {
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	os.Exit(buildAndRun(m, program{&Sluice, "sluice", race}, program{&NoRace, "sluice", false}))
}

// MainInProcess is Main for tests whose App runs in their own process. It has the wiring of
// `sluice serve`, and can be stopped and started again, but it takes no signals.
func MainInProcess(m *testing.M) {
	os.Exit(buildAndRun(m, program{&helper, "sluice/rig/helper", false}))
}

type program struct {
	path *string
	pkg  string
	race bool
}

// build puts the program into a folder of its own under dir.
func (p program) build(dir string) error {
	dir, err := os.MkdirTemp(dir, "")
	if err != nil {
		return err
	}
	*p.path = filepath.Join(dir, filepath.Base(p.pkg))
	// Unlike go build, go run keeps the linked program in the build cache. Here it hands it to cp.
	if out, err := exec.Command("go", "run", fmt.Sprint("-race=", p.race), "-exec", "cp", p.pkg, *p.path).CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", p.pkg, err, out)
	}
	return nil
}

func buildAndRun(m *testing.M, programs ...program) int {
	dir, err := os.MkdirTemp("", "sluice-rig-")
	defer os.RemoveAll(dir)
	for _, p := range append(programs, program{&Puppet, "sluice/runner/agent/agenttest/puppet", false}) {
		if err == nil {
			err = p.build(dir)
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	// A test spends half its time waiting for Sluice's timers. The command line, which is read later, overrides this.
	_ = flag.Set("test.parallel", fmt.Sprint(2*runtime.GOMAXPROCS(0)))
	return m.Run()
}
