package agent

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"sluice/config"
)

// ownLimitMargin is how many dollars Claude Code's own limit lies above the allowance.
const ownLimitMargin = 1

// claudeDenied are the tools that search at the vendor, that go on after the turn, or that work
// in a copy of the workspace, from which nothing is delivered.
var claudeDenied = []string{
	"WebSearch",
	"Monitor", "ScheduleWakeup", "Workflow", "SendMessage", "ListAgents",
	"EnterWorktree", "ExitWorktree", "Agent(isolation:*)",
}

func setUpClaude(l launch) setup {
	options := object{"disallowedTools": claudeDenied}
	meta := object{"claudeCode": object{"options": options}}
	// By default it tells the model to name itself as a co-author, which Sluice's prompt forbids.
	attribution := object{"commit": "", "pr": ""}
	// Before a fetch it would ask its vendor about the host, and give up for want of an answer.
	// Given as settings, these variables outrank the repository's.
	options["settings"] = object{"attribution": attribution, "skipWebFetchPreflight": true, "env": object{
		"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1", "CLAUDE_CODE_DISABLE_CRON": "1", "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "0",
		"CLAUDE_CODE_DISABLE_ADVISOR_TOOL": "1", // That tool runs at the vendor.
		"BASH_DEFAULT_TIMEOUT_MS":          fmt.Sprint(l.defaultCommandTimeout().Milliseconds()),
		"BASH_MAX_TIMEOUT_MS":              fmt.Sprint(l.maxCommandTimeout().Milliseconds()),
		// It reports the price of each call as telemetry, which goes only to Sluice.
		"CLAUDE_CODE_ENABLE_TELEMETRY": "1", "OTEL_LOGS_EXPORTER": "otlp", "OTEL_LOGS_EXPORT_INTERVAL": "100",
		"OTEL_EXPORTER_OTLP_LOGS_PROTOCOL": "http/json", "OTEL_EXPORTER_OTLP_LOGS_ENDPOINT": l.costURL,
	}}
	if l.usd > 0 {
		// Its own limit applies if no prices arrive. Sluice's must be reached first, since Claude Code's also
		// fails a turn that is done.
		options["maxBudgetUsd"] = l.usd + ownLimitMargin
	}
	if l.asksFirst {
		options["settingSources"], options["strictMcpConfig"] = []string{}, true
		options["allowedTools"] = []string{"Read(~/" + filesFolder + "/**)"} // It would ask before it reads the rest of its own prompt.
		// It loads the repository's instructions only along with the settings.
		meta["systemPrompt"] = object{"append": l.instructions.text}
	}
	s := setup{meta: meta, env: map[string]string{
		"ANTHROPIC_MODEL":                          l.model,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1", "DISABLE_TELEMETRY": "1",
		"CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST": "1",                         // The repository's settings must not name another server.
		"ENABLE_TOOL_SEARCH":                   "false",                     // The model must see Sluice's tools without searching.
		"CLAUDE_AGENT_LOGS":                    l.home + "/.claude/adapter", // This keeps its timings out of the log.
		"NODE_NO_WARNINGS":                     "1",
	}}
	if l.settings.Provider.Kind != config.Vendor {
		s.env["CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS"] = "1" // Other servers refuse a beta feature that they don't know.
		maps.Copy(s.env, claudeAliases(l))
	}
	return s
}

// claudeAliases points the aliases that Claude Code's sub-agents and side requests use at models that the provider has:
// one of that family in the settings, or else the turn's. An alias that the turn names never gets another family's model.
func claudeAliases(l launch) map[string]string {
	named := slices.DeleteFunc(append([]string{l.model, l.settings.Model}, slices.Sorted(maps.Keys(l.settings.Provider.Models))...), config.IsClaudeAlias)
	env := map[string]string{}
	for _, family := range config.ClaudeFamilies {
		inFamily := func(model string) bool { return strings.Contains(strings.ToLower(model), family) }
		variable := "ANTHROPIC_DEFAULT_" + strings.ToUpper(family) + "_MODEL"
		if i := slices.IndexFunc(named, inFamily); i >= 0 {
			env[variable] = named[i]
		} else if l.model != "" && !inFamily(l.model) && len(named) > 0 {
			env[variable] = named[0]
		}
	}
	return env
}
