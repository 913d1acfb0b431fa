package view

import (
	"slices"
	"strings"

	"sluice/lists"
	"sluice/workflow/actions"
	"sluice/workflow/command"
	"sluice/workflow/state"
)

// ciWaits reports whether CI waits for a person at the head of t, or of the delivery.
func (r runView) ciWaits(t *state.Task) bool {
	if t == nil {
		return r.run.DeliveryAwaitsCI()
	}
	wait := r.run.CIWait(t)
	return wait != nil && !wait.Released && !r.run.TrustsCI() && t.NeedsPerson()
}

// explainCIWait says why CI has not run, and what to change so that it needn't wait.
func (r runView) explainCIWait(p *page, t *state.Task) {
	if !r.ciWaits(t) {
		return
	}
	wait := r.run.CIWait(t)
	risks, pushStarts := wait.Risks, "An accept, an approval, your own push and the button \"Update branch\" start it too. "
	if r.run.OnPersonsPull() { // the work is on another branch
		pushStarts = ""
	}
	remedies := lists.Union(nil, lists.Map(risks, actions.Risk.Remedy)...)
	p.add(bold("CI has not run.")+" It waits until a person has looked at this code, because:",
		bullets(p, risks, func(risk actions.Risk) string { return risk.Cause(p.name) }),
		pushStarts+"To have it start by itself: "+strings.Join(remedies, " ")+" Or set `ci: always` in `.github/sluice.yml`, which takes the risk.",
		around("Sluice can't keep these from starting, so see that they don't run this code: ", few(wait.Unstopped, p.name), "."))
}

// ciActions offers to start the CI that waits.
func (r runView) ciActions(t *state.Task) []action {
	if !r.ciWaits(t) {
		return nil
	}
	return []action{offer("Run CI", t, command.RunCI, ""), trustCI}
}

const afterMakingCISafe = "Go on, once you have changed the rule or the workflow file"

var trustCI = action{"Run CI on all of this run's work, now and later", nil, command.Command{Name: command.RunCI, ForRun: true}}

// hidesDelivery reports whether the delivery has to be a draft, even after it was ready, because CI has not run on its head.
func (r runView) hidesDelivery() bool {
	return r.run.CIWait(nil) != nil || slices.ContainsFunc(r.run.FollowUps(), func(t *state.Task) bool { return t.Work.CIWait.At(r.run.Integration.Head.Commit) != nil })
}
