package view

import (
	"fmt"

	"sluice/textutil"
	"sluice/workflow/command"
	"sluice/workflow/state"
)

// deliveryNeed calls a person to a delivery that Sluice has finished. It reports false while GitHub has yet to do its part.
func (r runView) deliveryNeed() (need, bool) {
	run, red := r.run, r.run.RedHead()
	n := need{key: run.Name + "/ready", state: state.Accepted, headline: "Ready to merge", awaited: run.Awaits()}
	switch n.awaited {
	case state.AwaitsMerge:
	case state.AwaitsApproval:
		n.key, n.headline = run.Name+"/approval", "Approval needed"
	case state.AwaitsGreenCI:
		n.key, n.headline = run.Name+"/red", "CI is failing"
		n.actions = []action{offer("Have an agent fix it", nil, command.RequestChanges, "FEEDBACK")}
	default:
		return need{}, false
	}
	if followUps := len(run.FollowUps()); followUps > 0 {
		n.key += fmt.Sprint("/", followUps) // it is news again after each
	}
	if retired := run.Delivery.Retired; len(retired) > 0 {
		n.key += fmt.Sprint("/after/", retired[len(retired)-1]) // and on a new pull request
	}
	if red.Times > 0 && n.awaited != state.AwaitsApproval {
		n.key += fmt.Sprint("/", red.Commit.Short(), "/", red.Times) // and each time CI turns
	}
	return n, true
}

func (n need) icon() string {
	switch n.awaited {
	case state.AwaitsGreenCI:
		return looks[state.Held].icon
	case state.AwaitsApproval:
		return looks[state.Review].icon
	default:
		return looks[n.state].icon
	}
}

// obstacle says what keeps a finished delivery from being ready to merge, if a person can see to it.
func (r runView) obstacle(p *page) string {
	switch r.run.Awaits() {
	case state.AwaitsGreenCI:
		return fmt.Sprintf("CI fails on %s: %s. Run it again, push a fix or ask for changes.",
			r.commit(r.run.Integration.Head.Commit), few(r.run.RedHead().Failing, p.name))
	case state.AwaitsApproval:
		return r.missingApproval(p)
	default:
		return ""
	}
}

func (r runView) missingApproval(p *page) string {
	return fmt.Sprintf("%s requires a review: the approval of a writer other than %s, who submitted the workflow.",
		p.name(r.run.Workspace.Base), textutil.Listed(each(r.run.Submitters(), person), "and"))
}

// checkState is the state that a check shows. An accepted workflow's is not green while it may lack a required review.
func (r runView) checkState(t *state.Task) state.State {
	switch st := r.state(t); {
	case t != nil || st != state.Accepted:
		return st
	case r.run.Delivery.Approval.Missing():
		return state.Review
	case r.run.ApprovalUnknown():
		return state.Working
	}
	return state.Accepted
}
