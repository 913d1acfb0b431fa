package agent

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	acp "github.com/coder/acp-go-sdk"

	"sluice/runner/agent/gateway"
	"sluice/runner/agent/parent"
	"sluice/runner/agent/toolbox"
	"sluice/runner/sandbox"
)

// The services that a turn adds to its box.
const (
	modelService  = "agent.model"
	parentService = "agent.parent"
	tillService   = "agent.till"
	toolsService  = "agent.tools"
)

// run is a turn in progress.
type run struct {
	*Agent
	turn   Turn
	log    *transcript
	tools  *toolbox.Toolbox
	model  *gateway.Gateway // nil without an API
	desk   *desk
	till   *till
	parent *parent.Link
	stop   context.CancelCauseFunc

	box     *sandbox.Sandbox
	setup   setup
	process *process
	offers  acp.AgentCapabilities
	session acp.SessionId
	outcome Outcome
}

// Run starts the agent in a box like spec, and returns when its turn is over and all its
// processes are dead. When ctx ends, the agent gets a few seconds to save its session.
func (a *Agent) Run(ctx context.Context, sb *sandbox.Runtime, spec sandbox.Spec, turn Turn) Outcome {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	turn.Model = cmp.Or(turn.Model, a.settings.Model)
	r := &run{Agent: a, turn: turn, stop: stop, parent: parent.NewLink(), tools: toolbox.New(turn.Role, turn.Criteria, turn.Raise)}
	r.log, r.till = newTranscript(turn, r.heard), newTill(turn.SessionUSD, r.served, r.tellSpent)
	r.tools.Filter(r.log.redactArguments)
	r.desk = newDesk(turn, r.log, r.tools.Names(), stop)
	if a.upstream != nil {
		r.model = gateway.New(gateway.Config{
			API: a.settings.API, URL: a.upstream, Key: a.settings.Key, Patience: turn.Patience,
			Models: r.namedModels(), Notify: r.log.remark,
			GiveUp: stop, Admit: r.admit, Ended: r.tellSpent,
		})
	} else {
		go r.stopWhenExhausted(ctx)
	}
	return r.conclude(r.inBox(ctx, sb, spec))
}

// namedModels lists the models that the task or the operator has chosen.
func (r *run) namedModels() []string {
	// OpenCode's provider may stand before a name, and is not sent.
	provider := openCodeProviders[r.settings.API].name + "/"
	models := []string{r.turn.Model, strings.TrimPrefix(r.turn.Model, provider), r.settings.Model}
	for name, value := range r.settings.Env {
		if strings.HasSuffix(name, "MODEL") {
			models = append(models, value)
		}
	}
	return models
}

func (r *run) inBox(ctx context.Context, sb *sandbox.Runtime, spec sandbox.Spec) (err error) {
	services := map[string]http.Handler{toolsService: r.tools, parentService: r.parent}
	if r.model != nil {
		services[modelService] = r.model
	}
	if r.profile.receipts {
		services[tillService] = r.till
	}
	maps.Copy(services, spec.Services)
	spec.Services, spec.Mounts = services, slices.Concat(spec.Mounts, r.mounts)
	if r.box, err = sb.Open(spec); err != nil {
		return err
	}
	defer r.box.Close()

	if r.profile.builtIn() {
		r.setup = r.profile.setUp(launch{
			api: r.settings.API, url: r.box.URL(modelService), workspace: r.box.Workspace(), home: r.box.Home(),
			model: r.turn.Model, asksFirst: r.turn.AsksFirst, tools: r.toolServer(),
			till: r.box.URL(tillService), usd: r.turn.Allowance.USD, timeout: r.turn.Timeout,
		})
	}
	if err := writeFiles(spec.Home, r.setup.files); err != nil {
		return fmt.Errorf("writing the agent's settings: %w", err)
	}
	r.process = start(ctx, r.box, sandbox.Command{Args: r.command(), Env: r.environment()}, r.log, r.desk.handle)
	defer r.leave()

	if err = r.open(ctx); err == nil {
		if len(r.profile.rewrites) > 0 {
			r.parent.Unprotect(r.process.running)
		}
		err = r.converse(ctx)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil && r.model != nil && r.broke(): // a side request was refused, or it kept to the allowance by itself
		return ErrBudget
	}
	return err
}

// command gives only a built-in agent a parent. An added one may detach helpers of its own.
func (r *run) command() []string {
	if !r.profile.builtIn() {
		return r.settings.Command
	}
	protected := strings.Join(r.profile.rewrites, string(os.PathListSeparator))
	return slices.Concat([]string{r.box.Self(), parentArg, r.box.URL(parentService), protected}, r.settings.Command, r.setup.args)
}

func (r *run) environment() (env []string) {
	vars := map[string]string{}
	if style, ok := r.settings.API.Style(); ok {
		vars[style.KeyVar], vars[style.URLVar] = gateway.Placeholder, r.box.URL(modelService)
	}
	maps.Copy(vars, r.setup.env)
	maps.Copy(vars, r.settings.Env)
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		env = append(env, name+"="+vars[name])
	}
	return env
}

func (r *run) conclude(err error) Outcome {
	r.desk.close()
	if r.model != nil {
		r.model.Wait()
	}
	out, report := r.outcome, r.tools.Report()
	out.Err, out.Session = err, r.turn.Session
	if out.Delivered {
		out.Session = string(r.session)
	}
	out.Account, out.Assignment, out.Done = report.Account, report.Assignment, report.Done
	out.Summary = cmp.Or(report.Summary, r.log.summary())
	out.USD, out.USDKnown = r.till.usd()
	out.SessionUSD = r.till.sessionUSD()
	if r.model != nil {
		// The gateway also sees the side requests that agents leave out of their own count.
		if tokens, known := r.model.Tokens(); known {
			out.Tokens, out.TokensKnown = tokens, true
		}
	}
	if r.box != nil {
		out.RefusedHosts = r.box.RefusedHosts()
	}
	if err != nil {
		r.log.remark("The turn was cut short: " + err.Error())
	}
	r.log.close()
	return out
}
