package view

import (
	"cmp"
	"fmt"
	"slices"

	"sluice/lists"
	"sluice/textutil"

	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/ruleset"
	"sluice/workflow/state"
)

// need is one reason to call a person. The status comment, the inbox and the notices all come
// from the same list.
type need struct {
	key      string
	task     *state.Task       // nil for the workflow
	also     []workflow.TaskID // further tasks under the same hold
	state    state.State       // Accepted stands for a delivery that Sluice has finished
	awaited  state.Awaited     // by that delivery
	headline string
	hold     *workflow.Hold
	form     *workflow.Form
	actions  []action
}

// needs lists what waits for a person, the workflow first and then the most urgent task.
func (r runView) needs() []need {
	if r.run.Ended() {
		return nil
	}
	var needs []need
	at := map[string]int{}
	add := func(n need) {
		cause := n.key
		if n.hold != nil && n.hold.Merge != nil {
			// It goes by the key of the first that it holds, which is new each time it does so.
			cause = n.hold.Merge.Branch
		}
		if first, known := at[cause]; !known {
			at[cause] = len(needs)
			needs = append(needs, n)
		} else {
			needs[first].include(n.task.ID)
		}
	}
	if own := r.need(nil); own.actions != nil {
		add(own)
	} else if own, due := r.deliveryNeed(); due {
		add(own)
	}
	for _, t := range byUrgency(lists.Keep(r.run.Tasks, (*state.Task).NeedsPerson)) {
		if own := r.need(t); own.actions != nil {
			add(own)
		}
		for _, f := range t.OpenForms() {
			if !t.Over() {
				add(r.formNeed(t, f))
			}
		}
	}
	return needs
}

// include adds a task that the same hold has stopped. Going on is for all, but a decision is for one.
func (n *need) include(id workflow.TaskID) {
	n.also = append(n.also, id)
	if len(n.also) > 1 {
		return
	}
	for at, a := range n.actions {
		if a.task != nil && a.command.Name != command.Continue {
			n.actions[at].does += fmt.Sprintf(" (task %d; likewise the others)", a.task.ID)
		}
	}
}

// need describes the state of a task or the workflow. It has no actions if nobody is needed.
func (r runView) need(t *state.Task) need {
	n := need{task: t, state: r.state(t), headline: r.headline(t), hold: r.hold(t), actions: r.actions(t)}
	n.key = fmt.Sprintf("%s/%s/%d", subjectKey(r.run.Subject(t)), n.state, r.epoch(t))
	if n.hold != nil && n.hold.Upstream != 0 {
		n.key = fmt.Sprintf("%s/below/%d", r.run.Name, n.hold.Upstream)
	}
	return n
}

func (r runView) formNeed(t *state.Task, f *workflow.Form) need {
	headline := "Decision needed"
	if f.Kind.Live() {
		headline = "Action needed"
	}
	key := fmt.Sprintf("%s/form/%d", r.run.Name, f.ID)
	return need{key: key, task: t, state: state.Asking, headline: headline, form: f, actions: formActions(t, f)}
}

// needLine names a need in one line, with its pull request.
func (r runView) needLine(p *page, n need) string {
	return joined(" · ", n.icon()+" "+bold(inline(n.headline)), n.who(p), number(r.pullNumber(n.task)))
}

func (n need) who(p *page) string {
	switch {
	case len(n.also) == 0:
		return who(p, n.task)
	case n.task == nil:
		return "The workflow, with " + taskIDs(n.also)
	}
	return capital(taskIDs(slices.Concat([]workflow.TaskID{n.task.ID}, n.also)))
}

// explain says why a person is needed and what they should know, but not what to type.
func (r runView) explain(p *page, n need) {
	switch t := n.task; {
	case n.hold != nil:
		r.explainHold(p, n)
	case n.state == state.Review && t != nil:
		p.add(gateReason(p, t), around("The agent asks for a review.\n\n", p.quote(t.Output.Account.ReviewRequest), ""))
	case n.state == state.Review && r.run.Decision != nil:
		p.add("The work is finished, but no person has accepted all of it.")
	case n.state == state.Review:
		p.add("Every task has its decision. The workflow as a whole now waits for yours.")
	case n.state != state.Paused && n.state != state.Stopped:
	case t == nil && r.run.Halt == state.HaltClosed:
		p.add("The issue or its delivery pull request was closed, but not by a writer's decision, so the work has only stopped. Reopen it to go on.")
	case t == nil:
		p.add("No task will start until the workflow is continued.")
	default:
		p.add(capital(string(n.state))+around(" by ", person(t.Halted().By), "")+". The work so far is kept.", p.quote(t.Halted().Reason))
	}
	if n.state != state.Asking {
		r.explainCIWait(p, n.task)
	}
}

func gateReason(p *page, t *state.Task) string {
	switch t.Gate() {
	case state.GateZeroOutput:
		return "The agent changed no file (`zero output`), so nothing is accepted automatically."
	case state.GateRequested:
		return "" // the request is shown at every gate
	case state.GateCriteria:
		return "A criterion is not met or not checked, so nothing is accepted automatically."
	case state.GateFindings:
		return "A reviewing agent has left something for you to judge, so nothing is accepted automatically."
	case state.GateLoss:
		return "Some of the work could not be delivered, so nothing is accepted automatically."
	case state.GateCI:
		return "It needs a preview, and the time for that counts from when CI starts."
	case state.GateOwnBranch:
		if t.Mention != nil {
			return "The work waits on " + p.name(t.Workspace.Branch) + ". Accepting adds it to this pull request, where CI then runs on it."
		}
		return "A rule allows no force-push to the delivery, so CI can't be kept waiting there. The work waits here for your review instead."
	case state.GateRevised:
		return "A person has taken over. Push your commits to " + p.name(t.Workspace.Branch) + ", then accept."
	case state.GateOfStage:
		if stage := t.CurrentStage(); stage != nil {
			return "It is at the gate " + p.name(stage.Name) + ". Accepting passes only this stage." +
				around(" Feedback goes to the stage ", p.optionalName(stage.ReturnTo), ".")
		}
	case state.GateSetting:
	}
	if t.Mention != nil {
		return "The work waits for your review on " + p.name(t.Workspace.Branch) + ". Accepting adds it to this pull request."
	}
	return "The work is finished and waits for your review."
}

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
	like := map[state.Awaited]state.State{state.AwaitsGreenCI: state.Held, state.AwaitsApproval: state.Review}
	return looks[cmp.Or(like[n.awaited], n.state)].icon
}

// obstacle says what keeps a finished delivery from being ready to merge, if a person can see to it.
func (r runView) obstacle(p *page) string {
	switch r.run.Awaits() {
	case state.AwaitsGreenCI:
		failing := r.run.RedHead().Failing
		ignored := lists.Keep(failing, r.run.Plan.Policy.IgnoreChecks.Match)
		return fmt.Sprintf("CI fails on %s: %s. Run it again, push a fix or ask for changes.",
			r.commit(r.run.Integration.Head.Commit), few(failing, p.name)) +
			around(" Because of `ignoreChecks`, no agent starts for ", few(ignored, p.name), ".")
	case state.AwaitsApproval:
		return r.missingApproval(p)
	default:
		if !r.run.Delivery.Misworded || !r.run.Ready() {
			return ""
		}
		patterns := lists.Map(r.run.Rules.Target.Messages, ruleset.Pattern.String)
		return fmt.Sprintf("The rules of %s refuse one of the commits' messages. So deliver it by a squash, with a message that %s.",
			p.name(r.run.Workspace.Base), sentences(textutil.Listed(patterns, "and")))
	}
}

func (r runView) missingApproval(p *page) string {
	return fmt.Sprintf("%s requires a review: the approval of a writer other than %s, who submitted the workflow.",
		p.name(r.run.Workspace.Base), textutil.Listed(lists.Map(r.run.Submitters(), person), "and"))
}

// checkState is the state that a check shows. An accepted workflow's is not green while it may lack a required review.
func (r runView) checkState(t *state.Task) state.State {
	switch current := r.state(t); {
	case t != nil || current != state.Accepted:
		return current
	case r.run.Delivery.Approval.Missing():
		return state.Review
	case r.run.ApprovalUnknown():
		return state.Working
	}
	return state.Accepted
}
