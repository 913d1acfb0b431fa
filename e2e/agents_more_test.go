//go:build moreagents

package e2e

import "testing"

func TestGeminiCLI(t *testing.T) { steerRealAgent(t, "gemini") }
func TestOpenCode(t *testing.T)  { steerRealAgent(t, "opencode") }
