package agent

import (
	"cmp"
	"encoding/json"
	"regexp"
	"time"

	acp "github.com/coder/acp-go-sdk"
)

// profile is what Sluice knows of one agent. The zero value suits any that speaks ACP.
type profile struct {
	packages []string // its tested release on npm, as name@version; the first is the agent itself
	native   bool     // the program is in a package for each platform, and needs no Node.js to run
	command  []string
	state    []string
	apis     []API    // the first is the default
	ownFiles []string // see OwnFiles

	autoModes []string // the first that it offers is set
	askMode   string
	// namedModel means that setUp names the model, so any name will do that its vendor knows.
	namedModel bool
	// lingers means that it stays when its input ends, so there is no point in waiting.
	lingers bool
	// forgets means that it strikes a cancelled prompt from its history, with all that it did for it.
	forgets bool
	// keepsCommands means that a command runs on when its prompt is cancelled.
	keepsCommands bool
	// wrapper matches the command line of a shell that runs a command for it, and captures that
	// command. It is needed if ACP shows a command in the background as ended.
	wrapper *regexp.Regexp
	// rewrites are the paths in a workspace that it would change as it starts.
	rewrites []string
	// receipts means that it sends the price of each call to launch.till.
	receipts bool
	setUp    func(launch) setup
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
	api                  API
	url, workspace, home string
	model                string
	till                 string
	usd                  float64       // its allowance; zero for no limit
	timeout              time.Duration // zero for no limit
	asksFirst            bool
	tools                *acp.McpServerStdio // nil if the role has none
}

// longestTimer is below what JavaScript's timers can hold.
const longestTimer = 24 * 24 * time.Hour

// longestCommand is how long a command may run if the model asks for it.
func (l launch) longestCommand() time.Duration {
	return min(cmp.Or(l.timeout, longestTimer), longestTimer)
}

// usualCommand is how long a command may run otherwise. One that never ends, such as a server in
// the foreground, leaves the agent time to go on.
func (l launch) usualCommand() time.Duration { return l.longestCommand() / 2 }

// setup configures an agent for one turn.
type setup struct {
	args       []string
	env        map[string]string
	files      map[string]string // by path under its home
	meta       object            // for the request that opens the session
	model      string            // its own name for the model, if that differs
	namesTools bool              // the tool server is in its files, and is not to be named again over ACP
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
		autoModes: []string{"bypassPermissions", "acceptEdits"}, askMode: "default", // root gets no bypass
		namedModel: true, receipts: true, setUp: setUpClaude,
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
		namedModel: true, lingers: true, keepsCommands: true, setUp: setUpCodex,
	},
	"gemini": {
		packages: []string{"@google/gemini-cli@0.72.0"},
		command:  []string{"gemini", "--acp"},
		state:    []string{".gemini/tmp"}, apis: []API{Gemini},
		autoModes: []string{"yolo"}, askMode: "default",
		namedModel: true, lingers: true, forgets: true, wrapper: geminiWrapper, setUp: setUpGemini,
		ownFiles: []string{".gemini/worktrees/"},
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
	data, _ := json.Marshal(value) // only maps, lists and scalars come here
	return string(data)
}
