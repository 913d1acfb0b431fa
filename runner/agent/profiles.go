package agent

import (
	"cmp"
	"encoding/json"
	"regexp"
	"time"
)

// profile is what Sluice knows of one agent. The zero value suits any that speaks ACP.
type profile struct {
	packages []string // its tested release on npm, as name@version; the first is the agent itself
	native   bool     // The program comes in a package for each platform, and needs no Node.js.
	command  []string
	state    []string
	apis     []API    // The first is the default.
	ownFiles []string // see OwnFiles
	// instructionFiles are its own names for a repository's AGENTS.md, which it prefers.
	instructionFiles []string

	autoModes []string // The first of these that the agent offers is set.
	askMode   string
	// setsModel means that setUp chooses the model, so the agent need not offer it as an option.
	setsModel bool
	// ignoresEOF means that the agent keeps running when its input ends, so it is killed at once.
	ignoresEOF bool
	// dropsCancelledPrompts means that the agent removes a cancelled prompt and its work from its history.
	dropsCancelledPrompts bool
	// keepsCommands means that a command runs on when its prompt is cancelled.
	keepsCommands bool
	// wrapper matches the command line of a shell that runs a command for it, and captures that
	// command. It is needed if ACP shows a command in the background as ended.
	wrapper *regexp.Regexp
	// rewrites are the paths in a workspace that it would change as it starts.
	rewrites []string
	// reportsPrices means that the agent sends the price of each call to launch.costURL.
	reportsPrices bool
	// needsResponses means that the agent can't speak OpenAI's Chat Completions.
	needsResponses bool
	setUp          func(launch) setup
}

func (p profile) builtIn() bool { return p.setUp != nil }

// unwrap returns the agent's command in a command line that matches its wrapper, or else the line.
func (p profile) unwrap(line string) (command string, wrapped bool) {
	if p.wrapper != nil {
		if match := p.wrapper.FindStringSubmatch(line); match != nil {
			return match[1], true
		}
	}
	return line, false
}

// launch is what a profile needs to know of a turn. Its paths and URL are those of the sandbox.
type launch struct {
	settings             Settings
	api                  API
	chat                 bool // It speaks Chat Completions.
	url, workspace, home string
	model                string
	costURL              string        // where the agent reports the price of each call
	usd                  float64       // its allowance; zero for no limit
	timeout              time.Duration // zero for no limit
	asksFirst            bool
	instructions         instructions
	servers              []toolServer
}

// maxTimer is below what JavaScript's timers can hold.
const maxTimer = 24 * 24 * time.Hour

// maxCommandTimeout is how long a command may run if the model asks for it.
func (l launch) maxCommandTimeout() time.Duration {
	return min(cmp.Or(l.timeout, maxTimer), maxTimer)
}

// defaultCommandTimeout is half of the turn, so that the agent has time left after a command that never
// ends, such as a server in the foreground.
func (l launch) defaultCommandTimeout() time.Duration { return l.maxCommandTimeout() / 2 }

// setup configures an agent for one turn.
type setup struct {
	args            []string
	env             map[string]string
	files           map[string]string // by path under its home
	meta            object            // for the request that opens the session
	model           string            // its own name for the model, if that differs
	configuresTools bool              // Its files name the MCP servers, so ACP must not name them again.
}

type object = map[string]any

var everyAPI = []API{Anthropic, OpenAI, Gemini}

// Each profile turns off updates and telemetry, web searches that the vendor would run beyond the
// reach of allowHosts, and background work that ACP would not show. When the agent asks first, the
// repository's own settings for it are not obeyed, since they can allow anything.
var profiles = map[string]profile{
	"claude": {
		packages: []string{"@agentclientprotocol/claude-agent-acp@0.117.1"},
		command:  []string{"claude-agent-acp"},
		state:    []string{".claude/projects"}, apis: []API{Anthropic},
		autoModes: []string{"bypassPermissions", "acceptEdits"}, askMode: "default", // It refuses to bypass permissions as root.
		setsModel: true, reportsPrices: true, setUp: setUpClaude,
		instructionFiles: []string{"CLAUDE.md", ".claude/CLAUDE.md"},
		ownFiles: []string{
			".claude/agent-memory-local/", ".claude/agent-registry.json", ".claude/assistant-daemon-state.json",
			".claude/checkpoints/", ".claude/first-run", ".claude/mailbox/", ".claude/routines/.state/",
			".claude/scheduled_tasks.json", ".claude/scheduled_tasks.lock", ".claude/settings.local.json", ".claude/worktrees/",
		},
	},
	"codex": {
		packages: []string{"@agentclientprotocol/codex-acp@2.14.1", "@openai/codex@0.177.4"},
		command:  []string{"codex-acp"},
		state:    []string{".codex/sessions"}, apis: []API{OpenAI},
		autoModes: []string{"agent-full-access"}, askMode: "read-only",
		setsModel: true, ignoresEOF: true, keepsCommands: true, needsResponses: true, setUp: setUpCodex,
		instructionFiles: []string{"AGENTS.override.md"},
	},
	"gemini": {
		packages: []string{"@google/gemini-cli@0.72.0"},
		command:  []string{"gemini", "--acp"},
		state:    []string{".gemini/tmp"}, apis: []API{Gemini},
		autoModes: []string{"yolo"}, askMode: "default",
		setsModel: true, ignoresEOF: true, dropsCancelledPrompts: true, wrapper: geminiWrapper, setUp: setUpGemini,
		instructionFiles: []string{"GEMINI.md"},
		ownFiles:         []string{".gemini/worktrees/"},
	},
	"opencode": {
		packages: []string{"opencode-ai@1.19.5"}, native: true,
		command: []string{"opencode", "acp"},
		state:   []string{".local/share/opencode"}, apis: everyAPI,
		autoModes: []string{"build"}, askMode: "build",
		setUp:    setUpOpenCode,
		ownFiles: []string{".opencode/node_modules/"},
		// It adds "$schema" to its settings, and a .gitignore and its plugin library to its folder.
		rewrites: []string{"opencode.json", "opencode.jsonc", ".opencode", ".opencode/opencode.json", ".opencode/opencode.jsonc"},
	},
}

// encode writes a value as JSON. A string in that form is valid TOML too.
func encode(value any) string {
	data, _ := json.Marshal(value) // Maps, lists and scalars always encode.
	return string(data)
}
