//go:build slow

package agent_test

import "testing"

func TestEachAgentWorksThroughEachProvider(t *testing.T) {
	for _, w := range ways[1:] {
		t.Run(w.String(), w.work)
	}
}
