package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"sluice/app/install"
	"sluice/runner/agent"
	"sluice/runner/sandbox"
	"sluice/workflow"
)

const (
	testPrompt = "This is a test of your connection. Use no tools, and reply with the one word: ready"
	turnLimit  = 2 * time.Minute
)

// errNoTools is no fault, since an agent can do a task without them.
var errNoTools = errors.New("it did not get Sluice's tools, so it can't ask a question, report evidence or lead a loop: " +
	"check that it may use the MCP servers that ACP names, over HTTP or stdio")

func (d *Doctor) checkAgents(ctx context.Context, rt *sandbox.Runtime) {
	for _, name := range d.Agents {
		switch found, err := d.Agent(name); {
		case err != nil:
			d.report(name, err, "")
		case rt == nil:
			d.advise(name, "It was not tried, for want of a sandbox.")
		default:
			answers := "It starts and answers"
			if provider := found.Provider(); provider != "" {
				answers += " through " + provider
			}
			if err := d.tryAgent(ctx, rt, name, found); errors.Is(err, errNoTools) {
				d.advise(name, "%s, but %v.", answers, err)
			} else {
				d.report(name, err, "%s, and gets Sluice's tools.", answers)
			}
		}
	}
}

// tryAgent gives the agent one short turn, just as a task would.
func (d *Doctor) tryAgent(ctx context.Context, rt *sandbox.Runtime, name string, a *agent.Agent) error {
	dir, err := os.MkdirTemp("", "sluice-doctor-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	spec := sandbox.Spec{Workspace: filepath.Join(dir, "work"), Home: filepath.Join(dir, "home"), ReadOnly: true}
	if err := errors.Join(os.Mkdir(spec.Workspace, 0o700), os.Mkdir(spec.Home, 0o700)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, turnLimit, fmt.Errorf("no answer came in %v", turnLimit))
	defer cancel()
	turn := agent.Turn{Role: workflow.Doer, Prompt: testPrompt}
	if name == d.Settings.Agent {
		turn.Model = d.Settings.Defaults.Agent.Model
	}
	out := a.Run(ctx, rt, spec, turn)
	if err = out.Err; err == nil && out.MissedTools {
		return errNoTools
	} else if err == nil {
		return nil
	}
	if builtIn, ok := install.Lookup(name); ok && !builtIn.Native {
		if err := checkNode(ctx, rt, spec); err != nil && ctx.Err() == nil {
			return fmt.Errorf("it can't run, because %w", err)
		}
	}
	return fmt.Errorf("its turn failed (%w): %s", err, remedy(name, a.Provider(), err))
}

// checkNode asks the Node.js that tasks get, which may not be this process's.
func checkNode(ctx context.Context, rt *sandbox.Runtime, spec sandbox.Spec) error {
	sb, err := rt.Open(spec)
	if err != nil {
		return err
	}
	defer sb.Close()
	var version strings.Builder
	_ = sb.Run(ctx, sandbox.Command{Args: []string{"node", "--version"}, Stdout: &version}) // If this fails, CheckNode reports the missing output.
	return install.CheckNode(version.String())
}

func remedy(name, provider string, err error) string {
	_, builtIn := install.Lookup(name)
	switch text := err.Error(); {
	case strings.Contains(text, "gave no credentials"):
		return "docs/models.md lists what each source of credentials needs"
	case provider != "" && strings.Contains(text, "the model answered"):
		return "check that " + provider + " serves this model in the agent's API, and that the credentials may use it"
	case strings.Contains(text, "the model answered 401"), strings.Contains(text, "the model answered 403"):
		return "give it a valid key, in the environment or in secrets.env in the data folder"
	case strings.Contains(text, "the model answered"):
		return "check the key, the model's name and the account's credit, or try again later"
	case strings.Contains(text, "the model can't be reached"):
		return "check the model's URL and the network"
	case builtIn:
		return "run `sluice agents install " + name + "` for the tested version"
	default:
		return "check its `command` in the server's settings"
	}
}
