// Package rig runs the real sluice binary against the stand-in, with real Redis, git and
// sandbox, and acts on it as people do. Every request that the App sends is checked against
// GitHub's own descriptions.
package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
)

// The programs that Main builds.
var (
	Sluice string // with the race detector, if the tests have it
	Puppet string // an agent that obeys the directives in its prompt; see agenttest.Puppet
)

// Race says whether they have the race detector, which takes several times the memory.
var Race bool

// Main builds the programs, runs the tests and exits. Call it from TestMain.
func Main(m *testing.M) {
	code, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(code)
}

func buildAndRun(m *testing.M) (int, error) {
	dir, err := os.MkdirTemp("", "sluice-rig-")
	if err != nil {
		return 1, err
	}
	defer os.RemoveAll(dir)
	Sluice, Puppet = filepath.Join(dir, "sluice"), filepath.Join(dir, "puppet")
	info, _ := debug.ReadBuildInfo()
	Race = slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	for program, pkg := range map[string]string{Sluice: "sluice", Puppet: "sluice/runner/agent/agenttest/puppet"} {
		if out, err := exec.Command("go", "build", fmt.Sprint("-race=", Race), "-o", program, pkg).CombinedOutput(); err != nil {
			return 1, fmt.Errorf("building %s: %w\n%s", pkg, err, out)
		}
	}
	return m.Run(), nil
}
