package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"sluice/runner/repo"

	"sluice/runner/agent"
	"sluice/runner/sandbox"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/prompt"
)

// turn runs an agent in a workspace. It fills in what a Worked event says of the agent.
// Only the roles that do a task's steps keep their session.
func (e *execution) turn(ctx context.Context, w *workspace, turn job.Turn) (job.Worked, error) {
	worked := job.Worked{Result: job.Result{Ticket: e.ticket, Cost: e.takeLost()}}
	turn.Allowance = workflow.Left(turn.Allowance, worked.Cost)
	program, err := e.Agent(turn.Agent.Name)
	if err != nil {
		worked.Failure = &workflow.Hold{Reason: workflow.EnvironmentUnavailable, Cause: sentence("This server cannot run the agent: %v", err)}
		return worked, nil
	}
	if workflow.UsedUp(turn.Allowance) {
		worked.Failure = outOfBudget()
		return worked, nil
	}
	left, hold, err := e.monthlyAllowance(ctx, turn.Agent, e.spent)
	if turn.Allowance, worked.Failure = workflow.Tighter(turn.Allowance, left), hold; hold != nil || err != nil {
		return worked, err
	}
	turn = prompt.WithSandbox(turn, prompt.Sandbox{
		Off: e.Settings.Sandbox.Off, Hosts: w.spec.AllowHosts, Registries: slices.Sorted(maps.Keys(w.spec.URLs)), Timeout: e.env.Timeout,
		Services: w.services, ServiceLogs: sandbox.LogsVariable, Image: e.env.Image,
	})
	if err = e.restoreSession(ctx, program, w.Home, turn.Session); err == nil {
		err = e.runAgent(ctx, w, program, turn, &worked)
	}
	switch {
	case !errors.Is(err, agent.ErrNoSession):
		return worked, err
	case turn.FullPrompt == nil: // it has nothing to start afresh with, and /continue makes a job that has
		worked.Failure = &workflow.Hold{Reason: workflow.AgentFailed, Cause: sentence("The agent failed: %v", err)}
		return worked, nil
	}
	e.logf("%s It goes on in a fresh session.", sentence("Sluice found that %v", err))
	// What was restored of the lost session must go, or the fresh one would trip over it.
	if err := program.RestoreSession(w.Home, strings.NewReader("")); err != nil {
		return worked, err
	}
	turn.Session, turn.Prompt, worked.Afresh = workflow.Session{}, turn.FullPrompt, true
	err = e.runAgent(ctx, w, program, turn, &worked)
	return worked, err
}

// runAgent runs the agent in the session that its home holds. With [agent.ErrNoSession], nothing has run.
func (e *execution) runAgent(ctx context.Context, w *workspace, program *agent.Agent, turn job.Turn, worked *job.Worked) error {
	limited, cancel := e.limited()
	defer cancel()
	spec, input := w.spec, &humanInput{execution: e}
	spec.ReadOnly = turn.Role.ReadOnly()
	request := agent.Turn{
		Role: turn.Role, Model: turn.Agent.Model, Effort: turn.Agent.Effort, AsksFirst: turn.AsksFirst, Session: turn.Session.ID,
		Criteria: turn.Criteria, Log: e.log, Redact: e.redact,
		Timeout: e.env.Timeout, Patience: e.Settings.ModelPatience, Answered: turn.Answered, Threads: turn.Threads,
	}
	request.Servers = e.operatorsServers(turn.Role)
	briefing := e.brief(limited, turn, &request)
	if turn.Role == workflow.Reviewer {
		request.Locate = func(f workflow.Finding) (workflow.Finding, error) { return e.locate(limited, turn, f) }
	}
	steps := turn.Role.Authors()
	if steps {
		request.Tell, request.Raise, request.Input = e.told, input.raise, input.ask
		request.CheckMessage = func(text string) error { return e.checkMessage(turn.Message, text) }
	}
	meter := e.startMeter(ctx, turn, &request)
	out := program.Run(limited, e.Sandbox, spec, request)
	worked.Cost = worked.Cost.Plus(meter.stop(ctx, out))
	if errors.Is(out.Err, agent.ErrNoSession) {
		return cmp.Or(w.Check(), out.Err)
	}

	if out.MissedTools {
		e.logf("The agent did not get Sluice's tools: it never asked its MCP server for them.")
	}
	worked.Output, worked.Account, worked.Assignment, worked.Done = out.Summary, out.Account, out.Assignment, out.Done
	worked.Reached, worked.RefusedHosts, worked.Form = out.Delivered, e.Secrets.redactEach(out.RefusedHosts), input.raised
	worked.Fetches, worked.Review = briefing.recorded(), out.Review
	worked.Told = slices.Concat(turn.Instructions, out.Told, input.heard)
	if worked.Released = errors.Is(out.Err, errUnanswered); worked.Released {
		e.logf("The request stays open.")
	} else {
		worked.Failure = e.failure(limited, "The agent", workflow.AgentFailed, out.Err)
	}
	if hold := meter.keepToMonth(ctx, e.spent); hold != nil && errors.Is(out.Err, agent.ErrBudget) && worked.Failure != nil {
		worked.Failure = hold
	}
	if worked.Failure != nil {
		worked.Failure.Hosts = worked.RefusedHosts
	}
	e.storeAttachments(ctx, out.Attached, worked)
	if steps && out.Session != "" && out.Delivered && ctx.Err() == nil {
		worked.Session = workflow.Session{ID: out.Session, USD: out.SessionUSD, Blob: e.newBlob()}
		if err := e.Blobs.Write(ctx, worked.Session.Blob, func(to io.Writer) error { return program.SaveSession(w.Home, to) }); err != nil {
			// The session that goes on has heard nothing of this turn, so all of it must be said again.
			worked.Session, worked.Reached = turn.Session, false
			worked.Failure = unavailable(fmt.Errorf("saving the agent's session: %w", err))
		}
	}
	return cmp.Or(ctx.Err(), w.ended(out.Err))
}

func (a *attempt) consult(ctx context.Context, request job.Consult) (job.Outcome, error) {
	titles := map[workflow.Role]string{workflow.Talker: "A question", workflow.Arbiter: "The arbiter", workflow.Reviewer: "A review"}
	exec, end := a.startExecution(ctx, request.Ticket, request.Environment, titles[request.Turn.Role])
	defer end()
	if request.Turn.Role == workflow.Reviewer {
		worked, err := exec.review(ctx, request.Commit, request.Branch, request.Turn)
		return job.Consulted{Result: worked.Result, Review: worked.Review}, err
	}
	checkout, err := exec.scratch(ctx, request.Commit, request.Branch)
	if err != nil {
		return nil, err
	}
	defer checkout.Release()
	worked, err := exec.turn(ctx, checkout, request.Turn)
	return job.Consulted{Result: worked.Result, Text: worked.Output, Afresh: worked.Afresh, Fetches: worked.Fetches}, err
}

// damagedAfter is how many attempts must fail in mid-read before the fault is the blob's, and not the network's.
const damagedAfter = 3

// restoreSession puts a saved session into the home. With [agent.ErrNoSession] it is lost for good, and any
// other error is worth another attempt.
func (e *execution) restoreSession(ctx context.Context, program *agent.Agent, home string, session workflow.Session) error {
	if session.ID == "" {
		return nil
	}
	saved, err := e.Blobs.Read(ctx, session.Blob)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: it is no longer in storage", agent.ErrNoSession)
	} else if err != nil {
		return err
	}
	defer saved.Close()
	err = program.RestoreSession(home, saved)
	if err != nil && e.queued.Attempt >= damagedAfter && !repo.OutOfSpace(err) {
		return fmt.Errorf("%w: %w", agent.ErrNoSession, err)
	}
	return err
}
