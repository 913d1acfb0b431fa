package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	acp "github.com/coder/acp-go-sdk"

	"sluice/runner/agent/gateway"
	"sluice/runner/agent/parent"
	"sluice/runner/agent/toolbox"
	"sluice/runner/sandbox"
)

// A turn adds these services to its sandbox.
const (
	modelService  = "agent.model"
	parentService = "agent.parent"
	costService   = "agent.cost"
)

// run is a turn in progress.
type run struct {
	*Agent
	turn     Turn
	log      *transcript
	tools    *toolbox.Toolbox
	model    *gateway.Gateway // nil without an API
	requests *requestHandler
	cost     *costTracker
	parent   *parent.Link
	stop     context.CancelCauseFunc

	home         string // on the host
	instructions instructions
	sandbox      *sandbox.Sandbox
	setup        setup
	process      *process
	capabilities acp.AgentCapabilities
	session      acp.SessionId
	outcome      Outcome
}

// Run starts the agent in a sandbox, and returns when its turn is over and all its
// processes are dead. When ctx ends, the agent gets a few seconds to save its session.
func (a *Agent) Run(ctx context.Context, rt *sandbox.Runtime, spec sandbox.Spec, turn Turn) Outcome {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	turn.Model = cmp.Or(turn.Model, a.settings.Model)
	r := &run{Agent: a, turn: turn, stop: stop, parent: parent.NewLink(), tools: toolbox.New(turn.Role, turn.Criteria, turn.Raise)}
	r.log, r.cost = newTranscript(turn, r.onUpdate), newCostTracker(turn.SessionUSD, r.served, r.reportSpent)
	r.tools.CheckMessage, r.tools.Threads = turn.CheckMessage, turn.Threads
	if turn.Read != nil {
		r.tools.OfferReading(r.read)
	}
	if turn.Locate != nil {
		r.tools.OfferReviewing(turn.Locate)
	}
	reading, stopReading := context.WithCancel(ctx)
	r.tools.Files = toolbox.Files{
		Read: func(name string, limit int) ([]byte, error) { return r.readAttachment(reading, name, limit) }, Redact: r.log.redact,
	}
	r.tools.Filter(r.log.redactArguments)
	r.requests = &requestHandler{turn: turn, log: r.log, tools: r.tools.Names(), release: stop, answered: slices.Clone(turn.Answered)}
	if a.provider != nil {
		r.model = gateway.New(gateway.Config{
			Provider: a.provider, SideModel: r.sideModel(), Patience: turn.Patience,
			Models: r.namedModels(), Notify: r.log.logEvent,
			GiveUp: stop, Admit: r.admit, Ended: r.reportSpent,
		})
	} else {
		go r.stopWhenExhausted(ctx)
	}
	err := r.inSandbox(ctx, rt, spec)
	stopReading() // A tool may still wait for a parent that has died.
	return r.collectOutcome(err)
}

func (r *run) inSandbox(ctx context.Context, rt *sandbox.Runtime, spec sandbox.Spec) (err error) {
	services := map[string]http.Handler{parentService: r.parent}
	for name, handler := range r.toolHandlers() {
		services[toolService(name)] = handler
	}
	if r.model != nil {
		services[modelService] = r.model
	}
	if r.profile.reportsPrices {
		services[costService] = r.cost
	}
	maps.Copy(services, spec.Services)
	spec.Services, spec.Programs = services, r.mounts
	spec, withheld := harmless(spec)
	if r.sandbox, err = rt.Open(spec); err != nil {
		return err
	}
	defer r.sandbox.Close()
	program, err := r.program(ctx, spec.Image)
	if err != nil {
		return err
	}

	r.home, r.instructions = spec.Home, readInstructions(spec.Workspace, r.profile.instructionFiles)
	if r.profile.builtIn() {
		r.setup = r.profile.setUp(launch{
			api: r.settings.API, url: r.sandbox.URL(modelService), workspace: r.sandbox.Workspace(), home: r.sandbox.Home(),
			model: r.settings.sentName(r.turn.Model), asksFirst: r.turn.AsksFirst, servers: r.toolServers(), instructions: r.instructions,
			costURL: r.sandbox.URL(costService), usd: r.ownLimit(), timeout: r.turn.Timeout,
			settings: r.settings, chat: r.settings.speaksChat(),
		})
	}
	env, script := r.environment(), map[string]string{}
	if len(withheld) > 0 {
		// At the first level, a bash whose input is a socket takes itself for a remote shell, and skips BASH_ENV.
		env = append(env, "BASH_ENV="+filepath.Join(r.sandbox.Home(), variablesFile), "SHLVL=1")
		script[variablesFile] = restoring(withheld)
	}
	if err := errors.Join(writeFiles(spec.Home, r.setup.files), writeFiles(spec.Home, script), makeFilesFolder(spec.Home)); err != nil {
		return fmt.Errorf("writing the agent's settings: %w", err)
	}
	r.process = start(ctx, r.sandbox, sandbox.Command{Args: r.command(program), Env: env}, r.log, r.requests.handle)
	defer r.shutDown()

	if err = r.open(ctx); err == nil {
		if len(r.profile.rewrites) > 0 {
			r.parent.Unprotect(r.process.running)
		}
		err = r.promptUntilDone(ctx)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil && r.model != nil && r.overBudget(): // A side request was refused, or the agent's own limit stopped it.
		return ErrBudget
	}
	return spec.Image.Blame(err)
}

// program returns the agent's command as it is inside the sandbox. It fails if the image, which may be nil, can't run that.
func (r *run) program(ctx context.Context, image *sandbox.Image) ([]string, error) {
	program, err := r.sandbox.HostCommand(ctx, r.settings.Command)
	if err != nil {
		return nil, err
	}
	needs := []string{"git"} // Every prompt counts on it.
	if r.profile.builtIn() {
		needs = append(needs, "bash")
	}
	return program, image.Require("the agent", needs...)
}

// command starts an agent through [parent.Run] if it is built in, or can attach files.
func (r *run) command(program []string) []string {
	if !r.profile.builtIn() && r.turn.Criteria == 0 {
		return program
	}
	protected := strings.Join(r.profile.rewrites, string(os.PathListSeparator))
	return slices.Concat([]string{r.sandbox.Self(), parentArg, r.sandbox.URL(parentService), protected}, program, r.setup.args)
}

func (r *run) environment() (env []string) {
	vars := map[string]string{}
	if style, ok := r.settings.API.Style(); ok {
		vars[style.KeyVar], vars[style.URLVar] = gateway.Placeholder, r.sandbox.URL(modelService)
	}
	maps.Copy(vars, r.setup.env)
	maps.Copy(vars, r.settings.Env)
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		env = append(env, name+"="+vars[name])
	}
	return env
}

func (r *run) collectOutcome(err error) Outcome {
	r.requests.close()
	if r.model != nil {
		r.model.Wait()
	}
	out, report := r.outcome, r.tools.Report()
	out.Err, out.Session = err, r.turn.Session
	if out.Delivered {
		out.Session = string(r.session)
	}
	out.Account, out.Assignment, out.Done, out.Review = report.Account, report.Assignment, report.Done, report.Review
	out.Attached = report.Attached
	out.Summary = cmp.Or(report.Summary, r.log.summary())
	out.MissedTools = out.Delivered && r.tools.Missed()
	out.USD, out.USDKnown = r.cost.usd()
	out.SessionUSD = r.cost.sessionUSD()
	if r.model != nil {
		// The gateway also sees the side requests that agents leave out of their own count.
		if tokens, known := r.model.Tokens(); known {
			out.Tokens, out.TokensKnown = tokens, true
		}
	}
	if r.sandbox != nil {
		out.RefusedHosts = r.sandbox.RefusedHosts()
	}
	if err != nil {
		r.log.logEvent("The turn was cut short: " + err.Error())
	}
	r.log.close()
	return out
}
