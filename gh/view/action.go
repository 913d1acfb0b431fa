package view

import (
	"slices"
	"strings"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/plan"
	"sluice/workflow/state"
)

const afterMerging = "Go on, once you have pushed the merge"

// action is something that a person can do, and the command for it.
type action struct {
	does    string
	task    *state.Task // nil if the command already says what it is about
	command command.Command
}

// offer makes an action on t. A message in capitals stands for the person's own words.
func offer(does string, t *state.Task, name command.Name, message string) action {
	return action{does, t, command.Command{Name: name, Message: message}}
}

// speller writes an action's command for the thread where it will be read.
type speller func(action) string

// onIssue spells commands for the issue or the delivery pull request, where tasks go by id.
func (r runView) onIssue(a action) string {
	obvious := []command.Name{command.Accept, command.RequestChanges, command.Rework, command.Cancel, command.Defer, command.Reject}
	if a.task != nil && (!r.run.Single() || r.state(a.task) != state.Review || !slices.Contains(obvious, a.command.Name)) {
		a.command.IDs = []int{int(a.task.ID)}
	}
	return onTaskPull(a)
}

func onTaskPull(a action) string { return code(a.command.String()) }

// onThread spells commands for the thread where t is discussed.
func (r runView) onThread(t *state.Task) speller {
	if t != nil && t.Started() && !t.OnIntegration() {
		return onTaskPull
	}
	return r.onIssue
}

// actionList puts words before each command, so that no mail client can quote one as a line's start.
func actionList(actions []action, spell speller) string {
	return strings.Join(lists.Map(actions, func(a action) string { return "- " + a.does + ": " + spell(a) }), "\n")
}

// actions lists what moves a task, or the workflow, on from where it waits. Forms have their own.
func (r runView) actions(t *state.Task) []action {
	if t == nil {
		return r.workflowActions()
	}
	switch r.state(t) {
	case state.Review:
		if t.Gate() == state.GateCI {
			return slices.Concat(r.ciActions(t), r.reviewActions(t), r.cancelActions(t))
		}
		return slices.Concat(r.reviewActions(t), r.ciActions(t), r.cancelActions(t))
	case state.Paused, state.Stopped:
		goOn := []action{offer("Go on", t, command.Continue, "")}
		if !t.Started() {
			return slices.Concat(goOn, r.cancelActions(t))
		}
		return slices.Concat(goOn, r.reviewActions(t), []action{offer("Take over", t, command.Revise, "")}, r.cancelActions(t))
	case state.Held:
		return r.holdActions(t)
	default:
		return nil
	}
}

func (r runView) reviewActions(t *state.Task) []action {
	accept := "Accept it"
	switch {
	case t.State() != state.Review:
		accept = "Accept it as it is"
	case t.Gate() == state.GateOfStage:
		accept = "Pass this stage"
	}
	actions := []action{offer(accept, t, command.Accept, ""), offer("Ask for changes", t, command.RequestChanges, "FEEDBACK")}
	if !r.run.Plan.Shared {
		actions = append(actions, offer("Start over", t, command.Rework, "FEEDBACK"))
	}
	return actions
}

func (r runView) cancelActions(t *state.Task) []action {
	cancel := func(does string, downstream command.Downstream) action {
		return action{does, t, command.Command{Name: command.Cancel, Downstream: downstream}}
	}
	switch {
	case r.awaited[t.ID]:
		return []action{
			cancel("Cancel it, and go on without it", command.Proceed),
			cancel("Cancel it and all that depends on it", command.Cascade),
		}
	case r.run.Single() && r.run.Position.Awaited:
		return []action{cancel("Cancel it", command.Proceed)}
	}
	return []action{cancel("Cancel it", "")}
}

func (r runView) holdActions(t *state.Task) []action {
	goOn := slices.Concat(r.allowActions(t.Hold()), goOnActions(t))
	if !t.Started() && t.FollowsUp() {
		return slices.Concat(goOn, r.cancelActions(t))
	}
	if !t.Started() {
		return slices.Concat(goOn, r.cancelActions(t), []action{offer("Leave it for another run", t, command.Defer, "")})
	}
	if t.Proposal() != nil {
		goOn = slices.Insert(goOn, 0, offer("Apply the arbiter's proposal", t, command.Apply, ""))
	} else if t.Hold().Reason != workflow.UnauthorizedGesture && t.Hold().Reason != workflow.BudgetExhausted && !t.Plan.HasLoop() {
		goOn = append(goOn, offer("Have the arbiter propose a next step", t, command.Arbiter, ""))
	}
	if t.Route.At > 0 && len(t.Plan.Stages) > 1 {
		goOn = append(goOn, offer("Send it back to a stage", t, command.Goto, "STAGE WHY"))
	}
	review := lists.Keep(r.reviewActions(t), func(a action) bool {
		return a.command.Name != command.RequestChanges || t.Hold().Reason != workflow.LoopCeiling
	})
	return slices.Concat(goOn, review, r.cancelActions(t))
}

// allowActions offers to open the hosts that a hold names.
func (r runView) allowActions(hold *workflow.Hold) []action {
	if hold == nil || len(r.run.NotAllowed(hold.Hosts)) == 0 {
		return nil
	}
	return []action{{"Allow what it was refused, for this run, and go on", nil, command.Allowing(r.run.NotAllowed(hold.Hosts))}}
}

// goOnActions lists the forms of /continue that lift t's hold.
func goOnActions(t *state.Task) []action {
	again := func(does string) []action { return []action{offer(does, t, command.Continue, "")} }
	instruct := offer("Go on with an instruction", t, command.Continue, "INSTRUCTION")
	switch t.Hold().Reason {
	case workflow.UpstreamCancelled:
		below := command.Command{Name: command.Continue, Selector: command.Below, IDs: []int{int(t.Hold().Upstream)}}
		return []action{{"Go on without " + taskIDs([]workflow.TaskID{t.Hold().Upstream}), nil, below}}
	case workflow.CIUnsafe:
		return append([]action{trustCI}, again(afterMakingCISafe)...)
	case workflow.MergeConflict:
		return again(afterMerging)
	case workflow.DispatchFailed:
		return again("Deliver the same request again")
	case workflow.UnauthorizedGesture, workflow.StateRestored:
		return again("Go on")
	case workflow.LoopCeiling:
		return []action{{"Raise the limit and go on", t, command.Command{Name: command.Continue, MaxRounds: raisedLimit(t)}}}
	case workflow.BudgetExhausted:
		if t.Hold().Monthly {
			return again("Go on, once the operator has changed the budget or the next month has begun")
		}
		return []action{{"Raise the budget and go on", t, command.Command{Name: command.Continue, Budget: t.Hold().Budget}}}
	case workflow.NoProgress:
		instruct.command.MaxRounds = raisedLimit(t)
		return []action{instruct}
	default:
		if !t.Started() {
			return again("Try again")
		}
		return append(again("Try again"), instruct)
	}
}

// raisedLimit suggests a new limit for a loop that has used all its rounds, and is otherwise zero.
func raisedLimit(t *state.Task) int {
	if stage := t.CurrentStage(); stage == nil || stage.Kind != plan.LoopStage {
		return 0
	}
	if loop := t.Route.Stages[t.Route.At].Loop; loop.Rounds >= loop.MaxRounds {
		return loop.Rounds + state.MoreRounds
	}
	return 0
}

func (r runView) workflowActions() []action {
	whole := func(does string, name command.Name) action {
		return action{does, nil, command.Command{Name: name, Workflow: true}}
	}
	var actions []action
	switch r.state(nil) {
	case state.Review:
		if r.run.Decision == nil {
			actions = append(actions, whole("Accept the workflow", command.Accept))
		}
		actions = append(actions, r.ciActions(nil)...)
		if r.run.Workspace.Pull.State == workflow.PullOpen {
			actions = append(actions, offer("Ask for changes", nil, command.RequestChanges, "FEEDBACK"))
		}
	case state.Held, state.Paused, state.Stopped:
		actions = append(r.allowActions(r.run.Hold), r.workflowGoOnActions()...)
	default:
		return nil
	}
	if r.run.Decision != nil {
		if r.run.LacksDelivery() {
			actions = append(actions, whole("End the run without a delivery", command.Cancel))
		}
		return actions
	}
	cancel := whole("Cancel the workflow", command.Cancel)
	cancel.command.Kill = slices.ContainsFunc(r.run.Tasks, func(t *state.Task) bool { return t.State() == state.Working })
	if r.run.Position.Awaited {
		cancel.command.Downstream = command.Proceed
	}
	return append(actions, cancel)
}

// workflowGoOnActions lists what lifts the workflow's hold or halt.
func (r runView) workflowGoOnActions() []action {
	again := func(does string) []action { return []action{offer(does, nil, command.Continue, "")} }
	switch hold := r.run.Hold; {
	case hold == nil:
	case hold.Merge != nil:
		return again(afterMerging)
	case hold.Reason == workflow.CIUnsafe:
		return append([]action{trustCI}, again(afterMakingCISafe)...)
	case hold.Reason == workflow.BaseRewritten:
		return again("Move this run's own changes onto the new history")
	case hold.Reason == workflow.BaseDeleted:
		retarget := action{"Deliver to the default branch instead", nil, command.Command{Name: command.Continue, Retarget: true}}
		return append(again("Go on, once you have restored the branch"), retarget)
	case hold.Red != "" && r.run.Workspace.Pull.State == workflow.PullOpen:
		return append(again("Run it again"), offer("Have an agent fix it", nil, command.RequestChanges, "FEEDBACK"))
	}
	return again("Go on")
}

func formActions(t *state.Task, f *workflow.Form) []action {
	answer := func(does string, name command.Name, message string) action {
		a := offer(does, t, name, message)
		if len(t.OpenForms()) > 1 {
			a.command.Form = f.ID
		}
		return a
	}
	decline := answer("Decline", command.Decline, "")
	if !f.AsksConsent() {
		return []action{answer("Answer", command.Answer, "1: ANSWER"), decline}
	}
	consents := lists.Keep(f.Questions[0].Options, func(o workflow.Option) bool { return !o.Declines })
	if len(consents) == 1 && !consents[0].Dangerous { // a dangerous option is chosen only by name
		return []action{answer("Confirm", command.Confirm, ""), decline}
	}
	return []action{answer("Choose an option, "+byWhat(f), command.Confirm, "OPTION"), decline}
}
