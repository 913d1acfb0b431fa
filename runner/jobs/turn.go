package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"sluice/runner/agent"
	"sluice/workflow"
	"sluice/workflow/job"
)

// turn runs an agent in a workspace. It fills in what a Worked event says of the agent.
// Only the roles that do a task's steps keep their session.
func (s *execution) turn(ctx context.Context, w *workspace, turn job.Turn) (job.Worked, error) {
	worked := job.Worked{Result: job.Result{Ticket: s.ticket, Cost: s.takeLost()}}
	turn.Allowance = workflow.Left(turn.Allowance, worked.Cost)
	program, err := s.Agent(turn.Agent.Name)
	if err != nil {
		worked.Failure = &workflow.Hold{Reason: workflow.EnvironmentUnavailable, Cause: sentence("This server cannot run the agent: %v", err)}
		return worked, nil
	}
	if turn.Allowance.USD < 0 || turn.Allowance.Tokens < 0 {
		worked.Failure = outOfBudget()
		return worked, nil
	}
	if err = s.restore(ctx, program, w.Home, turn.Session); err == nil {
		err = s.runAgent(ctx, w, program, turn, &worked)
	}
	switch {
	case !errors.Is(err, agent.ErrNoSession):
		return worked, err
	case turn.FullPrompt == "": // it has nothing to start afresh with, and /continue makes a job that has
		worked.Failure = &workflow.Hold{Reason: workflow.AgentFailed, Cause: sentence("The agent failed: %v", err)}
		return worked, nil
	}
	s.logf("%s It goes on in a fresh session.", sentence("Sluice found that %v", err))
	if err := dropSession(program, w.Home); err != nil {
		return worked, err
	}
	turn.Session, turn.Prompt, worked.Afresh = workflow.Session{}, turn.FullPrompt, true
	err = s.runAgent(ctx, w, program, turn, &worked)
	return worked, err
}

// runAgent runs the agent in the session that its home holds. With [agent.ErrNoSession], nothing has run.
func (s *execution) runAgent(ctx context.Context, w *workspace, program *agent.Agent, turn job.Turn, worked *job.Worked) (err error) {
	limited, cancel := s.limited()
	defer cancel()
	spec, people := w.spec, &humanInput{execution: s}
	spec.ReadOnly = turn.Role.ReadOnly()
	request := agent.Turn{
		Role: turn.Role, Model: turn.Agent.Model, Effort: turn.Agent.Effort, AsksFirst: turn.AsksFirst, Session: turn.Session.ID,
		Prompt: turn.Prompt, Criteria: turn.Criteria, Log: s.log, Redact: s.Secrets.redact,
		Timeout: s.env.Timeout, Patience: s.Settings.ModelPatience, Answered: turn.Answered,
	}
	steps := !spec.ReadOnly && turn.Role != workflow.Resolver
	if steps {
		request.Tell, request.Raise, request.Input = s.told, people.raise, people.ask
	}
	meter := s.startMeter(ctx, turn, &request)
	out := program.Run(limited, s.Sandbox, spec, request)
	worked.Cost = worked.Cost.Plus(meter.stop(ctx, out))
	if errors.Is(out.Err, agent.ErrNoSession) {
		return cmp.Or(w.Check(), out.Err)
	}

	worked.Output, worked.Account, worked.Assignment, worked.Done = out.Summary, out.Account, out.Assignment, out.Done
	worked.Reached, worked.RefusedHosts, worked.Form = out.Delivered, s.Secrets.redactEach(out.RefusedHosts), people.raised
	worked.Told = slices.Concat(turn.Instructions, out.Told, people.heard)
	if worked.Released = errors.Is(out.Err, errUnanswered); worked.Released {
		s.logf("The request stays open.")
	} else {
		worked.Failure = s.failure(limited, "The agent", workflow.AgentFailed, out.Err)
	}
	if worked.Failure != nil {
		worked.Failure.Hosts = worked.RefusedHosts
	}
	if steps && out.Session != "" && out.Delivered && ctx.Err() == nil {
		worked.Session = workflow.Session{ID: out.Session, USD: out.SessionUSD}
		if worked.Session.Blob, err = s.save(ctx, program, w.Home); err != nil {
			// The session that goes on has heard nothing of this turn, so all of it must be said again.
			worked.Session, worked.Reached = turn.Session, false
			worked.Failure = unavailable(fmt.Errorf("saving the agent's session: %w", err))
		}
	}
	return cmp.Or(ctx.Err(), w.ended(out.Err))
}

func (j *attempt) consult(ctx context.Context, e job.Consult) (job.Outcome, error) {
	title := "A question"
	if e.Turn.Role == workflow.Arbiter {
		title = "The arbiter"
	}
	s, end := j.startExecution(ctx, e.Ticket, e.Environment, title)
	defer end()
	checkout, err := s.scratch(ctx, e.Commit, e.Branch)
	if err != nil {
		return nil, err
	}
	defer checkout.Release()
	worked, err := s.turn(ctx, checkout, e.Turn)
	if err != nil {
		return nil, err
	}
	return job.Consulted{Result: worked.Result, Text: worked.Output, Afresh: worked.Afresh}, nil
}
