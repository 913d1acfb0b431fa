//go:build slow && moreagents

package e2e

import "testing"

func TestGeminiCLIInAnImage(t *testing.T) { workInImage(t, "gemini") }
func TestOpenCodeInAnImage(t *testing.T)  { workInImage(t, "opencode") }
