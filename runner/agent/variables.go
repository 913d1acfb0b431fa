package agent

import (
	"maps"
	"regexp"
)

// steering matches the variables by which a built-in agent chooses its model's server, its settings, its
// permissions or the place of its sessions.
var steering = regexp.MustCompile(`^(ANTHROPIC_|CLAUDE|OPENAI_|CODEX_|GEMINI_|GOOGLE_(GEMINI|GENAI|VERTEX|API_KEY)|OPENCODE_|XDG_(CONFIG|DATA|STATE)_HOME$)`)

// harmless returns those of a project's variables that can't take an agent off the gateway or out of Sluice's settings.
func harmless(variables map[string]string) map[string]string {
	kept := maps.Clone(variables)
	maps.DeleteFunc(kept, func(name, _ string) bool { return steering.MatchString(name) })
	return kept
}
