package agent

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"sluice/runner/sandbox"
	"sluice/textutil"
)

// steering matches the variables by which a built-in agent chooses its model's server, its settings, its
// permissions or the place of its sessions, and those that its interpreter obeys.
var steering = regexp.MustCompile(`^(ANTHROPIC_|CLAUDE|OPENAI_|CODEX_|GEMINI_|GOOGLE_(GEMINI|GENAI|VERTEX|API_KEY)|OPENCODE_|` +
	`XDG_(CONFIG|DATA|STATE)_HOME$|(NODE|BUN)_OPTIONS$|BASH_ENV$)`)

// SystemSettings are the folders of /etc in which the built-in agents look for settings that outrank Sluice's.
var SystemSettings = []string{"claude-code", "codex", "gemini-cli", "opencode"}

// variablesFile, in the home, has the variables that are withheld from an agent's program.
const variablesFile = ".sluice-variables"

// harmless returns a sandbox without the variables, of the project or its image, that could take an agent off the gateway
// or out of Sluice's settings. It also returns those.
func harmless(spec sandbox.Spec) (_ sandbox.Spec, withheld map[string]string) {
	withheld = map[string]string{}
	without := func(variables map[string]string) map[string]string {
		kept := map[string]string{}
		for name, value := range variables {
			if steering.MatchString(name) {
				withheld[name] = value
			} else {
				kept[name] = value
			}
		}
		return kept
	}
	if spec.Image != nil {
		image := *spec.Image
		image.Variables, spec.Image = without(image.Variables), &image
	}
	spec.Variables = without(spec.Variables)
	return spec, withheld
}

// restoring returns a script for BASH_ENV. It gives the withheld variables to each `bash -c`, and so to the agent's
// commands and the services, but not to a script that starts the agent.
func restoring(withheld map[string]string) string {
	lines := []string{`[ -n "${BASH_EXECUTION_STRING-}" ] || return 0`, "unset BASH_ENV"}
	for _, name := range slices.Sorted(maps.Keys(withheld)) {
		lines = append(lines, "export "+textutil.ShellQuoted(name+"="+withheld[name]))
	}
	return strings.Join(append(lines, `[ ! -r "${BASH_ENV-}" ] || . "$BASH_ENV"`, ""), "\n")
}
