package agent

import (
	"maps"
	"regexp"

	"sluice/runner/sandbox"
)

// steering matches the variables by which a built-in agent chooses its model's server, its settings, its
// permissions or the place of its sessions.
var steering = regexp.MustCompile(`^(ANTHROPIC_|CLAUDE|OPENAI_|CODEX_|GEMINI_|GOOGLE_(GEMINI|GENAI|VERTEX|API_KEY)|OPENCODE_|XDG_(CONFIG|DATA|STATE)_HOME$)`)

// SystemSettings are the folders of /etc in which the built-in agents look for settings that outrank Sluice's.
var SystemSettings = []string{"claude-code", "codex", "gemini-cli", "opencode"}

// harmless returns a sandbox without the variables, of the project or its image, that could take an agent off the gateway
// or out of Sluice's settings.
func harmless(spec sandbox.Spec) sandbox.Spec {
	spec.Variables = withoutSteering(spec.Variables)
	if spec.Image != nil {
		image := *spec.Image
		image.Variables, spec.Image = withoutSteering(image.Variables), &image
	}
	return spec
}

func withoutSteering(variables map[string]string) map[string]string {
	kept := maps.Clone(variables)
	maps.DeleteFunc(kept, func(name, _ string) bool { return steering.MatchString(name) })
	return kept
}
