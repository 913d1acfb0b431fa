// Package e2e tests what only the built program can show.
package e2e

import (
	"fmt"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
)

func TestMain(m *testing.M) { rig.Main(m) }

// exits runs sluice to its end, wants that exit status, and returns its output.
func exits(t *testing.T, status int, env []string, args ...string) string {
	t.Helper()
	p := rig.Run(t, env, args...)
	expect.Equal(t, fmt.Sprint("the exit status of ", args), p.Wait(), status)
	return p.Output()
}
