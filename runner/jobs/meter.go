package jobs

import (
	"context"
	"sync"
	"time"

	"sluice/runner/agent"
	"sluice/runner/store"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/plan"
)

// meter measures one turn. Under a budget it tells the issue the cost as it grows, so that tasks
// that work at the same time can share that budget.
type meter struct {
	*execution
	agent   plan.Agent
	began   time.Time
	grown   chan struct{}
	quit    context.CancelFunc
	telling sync.WaitGroup

	mu    sync.Mutex
	soFar workflow.Cost
}

// startMeter puts the request under the turn's allowance.
func (e *execution) startMeter(ctx context.Context, turn job.Turn, request *agent.Turn) *meter {
	m := &meter{execution: e, agent: turn.Agent, began: time.Now(), grown: make(chan struct{}, 1)}
	ctx, m.quit = context.WithCancel(ctx)
	m.record(ctx, e.spent)
	request.SessionUSD, request.Allowance, request.Exhausted = turn.Session.USD, turn.Allowance, e.withinBudget.Done()
	if turn.Allowance != (workflow.Budget{}) {
		request.Spent = m.update
		m.telling.Go(func() { m.keepTelling(ctx) })
	}
	return m
}

const spentCheckpoint = "spent"

// recordedCost is what the job's attempts are known to have used.
func (a *attempt) recordedCost() workflow.Cost {
	cost, _ := store.Decode[workflow.Cost](a.queued.Checkpoints[spentCheckpoint])
	return cost
}

// takeLost returns, once, what the attempts that died had used.
func (e *execution) takeLost() (lost workflow.Cost) {
	if e.spent == (workflow.Cost{}) {
		lost = e.recordedCost()
		e.spent = lost
	}
	return lost
}

// record keeps the cost so far for the next attempt, should this one die. How much more it
// spent before that, nobody will know.
func (m *meter) record(ctx context.Context, cost workflow.Cost) {
	cost.TokensUnknown, cost.USDUnknown = true, true
	if err := m.queued.Checkpoint(ctx, spentCheckpoint, store.Encode(cost)); err != nil && ctx.Err() == nil {
		m.Log.Warn("recording a cost", "job", m.queued.ID, "error", err)
	}
}

func (m *meter) update(cost workflow.Cost) {
	m.mu.Lock()
	defer m.mu.Unlock()
	// Calls that end together may be reported in either order.
	if grown := (workflow.Cost{Tokens: max(cost.Tokens, m.soFar.Tokens), USD: max(cost.USD, m.soFar.USD)}); grown != m.soFar {
		m.soFar = grown
		offer(m.grown, struct{}{})
	}
}

// keepTelling sends the latest figure, so that a slow Redis never keeps the agent waiting.
func (m *meter) keepTelling(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-m.grown:
		}
		m.mu.Lock()
		spending := job.Spending{Ticket: m.ticket, Cost: m.spent.Plus(m.soFar)}
		m.mu.Unlock()
		m.record(ctx, spending.Cost)
		if m.keepToMonth(ctx, spending.Cost) != nil {
			m.exhaust()
		}
		if err := m.queued.Send(ctx, m.home.Message(spending)); err != nil && ctx.Err() == nil {
			m.Log.Warn("reporting a cost; the next report includes it", "job", m.queued.ID, "error", err)
		}
	}
}

// keepToMonth reports the job's cost so far, and returns a hold if all jobs together have used up a monthly budget.
func (m *meter) keepToMonth(ctx context.Context, cost workflow.Cost) *workflow.Hold {
	_, hold, err := m.monthlyAllowance(ctx, m.agent, cost)
	if err != nil && ctx.Err() == nil {
		m.Log.Warn("reading the month's spend; the agent keeps to what was left when it began", "job", m.queued.ID, "error", err)
	}
	return hold
}

// stop returns what the turn used, however it ended. Whatever may have been spent unreported is unknown.
func (m *meter) stop(ctx context.Context, out agent.Outcome) workflow.Cost {
	m.quit()
	m.telling.Wait()
	cost := workflow.Cost{
		Time: time.Since(m.began), Tokens: out.Tokens, USD: out.USD,
		TokensUnknown: out.Delivered && !out.TokensKnown, USDUnknown: (out.Delivered || out.Tokens > 0) && !out.USDKnown,
	}
	m.spent = m.spent.Plus(cost)
	m.record(ctx, m.spent)
	return cost
}
