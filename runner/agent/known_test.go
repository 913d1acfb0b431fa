package agent_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"sluice/runner/agent"
)

func TestOwnFilesSpareWhatProjectsCommit(t *testing.T) {
	own := []string{
		".claude/worktrees/fix/main.go", ".claude/settings.local.json", ".claude/scheduled_tasks.lock",
		".gemini/worktrees/fix/main.go", ".opencode/node_modules/zod/index.js",
	}
	committed := []string{
		"AGENTS.md", "CLAUDE.md", ".claude/settings.json", ".claude/commands/fix.md", ".claude/agent-memory/tester/MEMORY.md",
		".codex/config.toml", ".gemini/settings.json", "opencode.json", ".opencode/package.json",
		"testdata/.claude/settings.local.json",
	}
	dir := t.TempDir()
	write(t, dir, ".gitignore", strings.Join(agent.OwnFiles(), "\n"))
	check(t, exec.Command("git", "init", "--quiet", dir).Run())
	ignored, err := exec.Command("git", slices.Concat([]string{"-C", dir, "-c", "core.excludesFile=", "check-ignore"}, own, committed)...).Output()
	check(t, err)
	same(t, strings.Fields(string(ignored)), own)
}
