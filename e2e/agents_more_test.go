//go:build moreagents

package e2e

import "testing"

func TestGeminiCLI(t *testing.T) { steerRealAgent(t, "gemini") }
func TestOpenCode(t *testing.T)  { steerRealAgent(t, "opencode") }

func TestGeminiCLIReviewsOpenCode(t *testing.T) { reviewByRealAgent(t, "opencode", "gemini") }
func TestOpenCodeReviewsGeminiCLI(t *testing.T) { reviewByRealAgent(t, "gemini", "opencode") }
func TestClaudeCodeReviewsCodex(t *testing.T)   { reviewByRealAgent(t, "codex", "claude") }
