package commands

import (
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// rule says how one command acts on tasks.
type rule struct {
	// decides: only approvers may give it.
	decides bool
	// reviews: a working task takes it only with -k or -p.
	reviews bool
	// anyTime: it also applies to a task that is over.
	anyTime bool
	// means picks the tasks that it can mean when it is given with no id. With none, it means
	// the workflow.
	means func(*state.Task) bool
	// check says why it cannot apply. It changes nothing.
	check func(*step.Step, *state.Task, workflow.Invocation) *step.Refusal
	apply func(*step.Step, *state.Task, workflow.Invocation)
}

// ruleFor is the table of the commands that act on tasks.
func ruleFor(name command.Name) rule {
	switch name {
	case command.Accept:
		return rule{decides: true, reviews: true, means: (*state.Task).UpForReview, check: canAccept, apply: accept}
	case command.RequestChanges:
		return rule{decides: true, reviews: true, means: (*state.Task).UpForReview, check: canSendBack, apply: requestChanges}
	case command.Rework:
		return rule{decides: true, reviews: true, means: (*state.Task).UpForReview, check: canSendBack, apply: rework}
	case command.Revise:
		return rule{decides: true, reviews: true, means: (*state.Task).NeedsPerson, check: canRevise, apply: revise}
	case command.Goto:
		return rule{decides: true, reviews: true, means: (*state.Task).NeedsPerson, check: canGoto, apply: goTo}
	case command.Cancel, command.Defer, command.Reject:
		return rule{decides: true, reviews: true, check: canEnd, apply: EndTask}
	case command.Pause:
		return rule{check: canPause, apply: pause}
	case command.Stop:
		return rule{check: canStop, apply: stop}
	case command.Continue:
		return rule{check: canContinue, apply: ContinueTask}
	case command.Tell:
		return rule{means: (*state.Task).Busy, check: canTell, apply: tell}
	case command.Amend:
		return rule{means: state.Undecided, check: canAmend, apply: amend}
	case command.Answer, command.Confirm, command.Decline:
		return rule{decides: true, anyTime: true, means: (*state.Task).Asks, check: canAnswer, apply: answer}
	case command.Ask:
		return rule{anyTime: true, means: (*state.Task).NeedsPerson, check: canAsk, apply: ask}
	case command.Arbiter:
		return rule{means: (*state.Task).Held, check: task.CanArbitrate, apply: task.Arbitrate}
	case command.Apply:
		return rule{decides: true, means: (*state.Task).Held, check: canApply, apply: applyProposal}
	case command.Logs:
		return rule{anyTime: true, means: (*state.Task).Active, check: hasLog, apply: showLogs}
	default:
		return rule{} // it acts on no task, and has its own case in judge
	}
}
