// Package agent runs coding agents in the sandbox. It is one client of the Agent Client Protocol
// (ACP), with a small profile for each agent that Sluice knows.
package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"sluice/config"
	"sluice/runner/agent/gateway"
	"sluice/runner/agent/gateway/credentials"
	"sluice/runner/agent/parent"
	"sluice/runner/agent/toolbox"
	"sluice/runner/sandbox"
)

// API is a style of model API.
type API = gateway.API

// The styles of model API.
const (
	Anthropic = gateway.Anthropic
	OpenAI    = gateway.OpenAI
	Gemini    = gateway.Gemini
)

// Settings are the operator's settings for one agent. A built-in agent needs only its name and a key.
type Settings struct {
	Name    string
	Command []string          // the program that speaks ACP on stdio, and its arguments
	State   []string          // the paths under its home that hold its sessions
	Env     map[string]string // Tasks can read these.
	API     API               // empty for an added agent that needs no model from Sluice
	URL     string            // the model's base URL; the vendor's by default
	Key     string            // The key never enters the sandbox.
	Model   string            // for turns that name none

	Provider config.Provider
	Getenv   func(string) string  // reads the variables that Provider needs
	Keyring  *credentials.Keyring // shares a cloud's tokens with other agents; it may be nil
}

// Agent runs turns. It is safe for concurrent use.
type Agent struct {
	settings Settings
	profile  profile
	mounts   []string
	provider *gateway.Provider // nil without an API
}

// New completes the settings from the built-in profile of that name, if there is one, and checks
// them. It does not read the key from the environment.
func New(settings Settings) (*Agent, error) {
	a := &Agent{settings: settings, profile: profiles[settings.Name]}
	if err := errors.Join(a.findProgram(), a.findState(), a.findModel(), a.checkEnv()); err != nil {
		return nil, fmt.Errorf("agent %s: %w", settings.Name, err)
	}
	return a, nil
}

func (a *Agent) findProgram() error {
	command := a.settings.Command
	if len(command) == 0 {
		command = a.profile.command
	}
	if len(command) == 0 {
		return errors.New("it is not built in, so it needs a command: the program that speaks ACP, and its arguments")
	}
	program, mounts, err := sandbox.ProgramMounts(command[0], command[1:]...)
	if err != nil && a.profile.builtIn() {
		return fmt.Errorf("%w: run `sluice agents install %s`", err, a.settings.Name)
	}
	a.settings.Command, a.mounts = append([]string{program}, command[1:]...), mounts
	return err
}

func (a *Agent) findState() error {
	state := slices.Concat(a.profile.state, a.settings.State, []string{filesFolder})
	for i, name := range state {
		state[i] = path.Clean(name)
		if !filepath.IsLocal(name) || state[i] == "." || strings.HasPrefix(name, "~") {
			return fmt.Errorf("state %q is not under its home: write a relative path, such as .mine", name)
		}
	}
	a.settings.State = state
	return nil
}

func (a *Agent) findModel() (err error) {
	a.settings.API = a.settings.api()
	a.provider, err = a.settings.OpenProvider()
	return err
}

func (a *Agent) checkEnv() error {
	for name := range a.settings.Env {
		if name == "" || strings.ContainsAny(name, "= \x00") {
			return fmt.Errorf("%q in its env is not the name of a variable", name)
		}
	}
	return nil
}

// These arguments make Sluice's executable a helper in the agent's sandbox.
const (
	relayArg  = "__tools"  // the stdio end of an MCP server
	parentArg = "__parent" // the agent's parent
)

// Main does the work and exits if this process was started as a helper of an agent.
// Otherwise it returns at once. Call it first in main and TestMain.
func Main() {
	var code int
	var err error
	switch args := os.Args; {
	case len(args) == 3 && args[1] == relayArg:
		err = toolbox.Relay(context.Background(), args[2], &mcp.StdioTransport{})
	case len(args) > 4 && args[1] == parentArg:
		code, err = parent.Run(args[2], filepath.SplitList(args[3]), args[4:])
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "sluice:", err)
		code = 1
	}
	syscall.Exit(code) // Unlike os.Exit, this skips the race detector's pause of a second.
}
