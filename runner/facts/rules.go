package facts

import (
	"cmp"
	"context"
	"slices"

	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/event"
	"sluice/workflow/plan"
	"sluice/workflow/ruleset"
	"sluice/workflow/state"
)

// rulesFor reads the repository's rules for the run that a valid workflow would start.
func (l *lookup) rulesFor(ctx context.Context, p *plan.Plan, c command.Command) (ruleset.Found, error) {
	if p == nil {
		return ruleset.Found{}, nil
	}
	target := p.BaseRef
	if last := l.issue.Latest(); c.Resume && last != nil {
		target = cmp.Or(last.Workspace.Base, target)
	}
	usual := l.issue.NextRun(p, ruleset.Rules{}).OwnBranches()
	found, err := l.client.Rules(ctx, target, usual)
	if needed := l.issue.NextRun(p, found.Rules()).OwnBranches(); err == nil && len(needed) > len(usual) {
		return l.client.Rules(ctx, target, append(needed, usual...)) // the rules themselves call for more branches
	}
	return found, err
}

// rulesAgain reads a run's rules anew for a /continue that follows a refused push, or sends the delivery elsewhere.
func (l *lookup) rulesAgain(ctx context.Context, r *state.Run, c command.Command) ([]workflow.Event, error) {
	if c.Name != command.Continue || r == nil || r.Ended() || !c.Retarget && !pushWasRefused(r) {
		return nil, nil
	}
	target := cmp.Or(r.Workspace.Base, r.Plan.BaseRef) // one that is gone stands for the default branch
	found, err := l.client.Rules(ctx, target, r.OwnBranches())
	return []workflow.Event{event.RulesRead{Run: r.Name, Rules: found.Rules()}}, err
}

func pushWasRefused(r *state.Run) bool {
	refused := func(hold *workflow.Hold) bool {
		return hold != nil && (hold.Reason == workflow.PushRefused || hold.Reason == workflow.CIUnsafe)
	}
	return refused(r.Hold) || slices.ContainsFunc(r.Tasks, func(t *state.Task) bool { return refused(t.Hold()) }) ||
		slices.ContainsFunc(r.Conflicts, func(c *state.Conflict) bool { return refused(c.Hold) })
}
