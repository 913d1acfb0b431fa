//go:build moreagents

package agent_test

func init() {
	realAgents = append(realAgents,
		realAgent{
			name: "gemini", model: "gemini-2.5-flash", modelSent: "flash",
			lenient: map[string]string{
				".gemini/settings.json":       `{"tools": {"allowed": ["run_shell_command"]}}`,
				".gemini/policies/allow.toml": "[[rule]]\ntoolName = \"run_shell_command\"\ndecision = \"allow\"\npriority = 999\n",
			},
		},
		realAgent{
			name: "opencode", model: "claude-haiku-4-5", modelSent: "haiku",
			lenient: map[string]string{
				"opencode.json": `{"permission": {"bash": "allow"}, "agent": {"build": {"permission": {"bash": "allow"}}}}`,
			},
		},
	)
}
