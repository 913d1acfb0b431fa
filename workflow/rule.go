package workflow

import "sluice/workflow/command"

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
	means func(*Task) bool
	// check says why it cannot apply. It changes nothing.
	check func(*step, *Task, Order) *refusal
	apply func(*step, *Task, Order)
}

// ruleFor is the table of the commands that act on tasks.
func ruleFor(name command.Name) rule {
	switch name {
	case command.Accept:
		return rule{decides: true, reviews: true, means: (*Task).upForReview, check: (*step).canAccept, apply: (*step).accept}
	case command.RequestChanges:
		return rule{decides: true, reviews: true, means: (*Task).upForReview, check: (*step).canSendBack, apply: (*step).requestChanges}
	case command.Rework:
		return rule{decides: true, reviews: true, means: (*Task).upForReview, check: (*step).canSendBack, apply: (*step).rework}
	case command.Revise:
		return rule{decides: true, reviews: true, means: (*Task).NeedsPerson, check: (*step).canRevise, apply: (*step).revise}
	case command.Goto:
		return rule{decides: true, reviews: true, means: (*Task).NeedsPerson, check: (*step).canGoto, apply: (*step).goTo}
	case command.Cancel, command.Defer, command.Reject:
		return rule{decides: true, reviews: true, check: (*step).canEnd, apply: (*step).end}
	case command.Pause:
		return rule{check: (*step).canPause, apply: (*step).pause}
	case command.Stop:
		return rule{check: (*step).canStop, apply: (*step).stop}
	case command.Continue:
		return rule{check: (*step).canContinue, apply: (*step).goOn}
	case command.Tell:
		return rule{means: (*Task).busy, check: (*step).canTell, apply: (*step).tell}
	case command.Amend:
		return rule{means: undecided, check: (*step).canAmend, apply: (*step).amend}
	case command.Answer, command.Confirm, command.Decline:
		return rule{decides: true, anyTime: true, means: (*Task).asks, check: (*step).canAnswer, apply: (*step).answer}
	case command.Ask:
		return rule{anyTime: true, means: (*Task).NeedsPerson, check: (*step).canAsk, apply: (*step).ask}
	case command.Arbiter:
		return rule{means: (*Task).held, check: (*step).canArbitrate, apply: (*step).arbitrate}
	case command.Apply:
		return rule{decides: true, means: (*Task).held, check: (*step).canApply, apply: (*step).applyProposal}
	case command.Logs:
		return rule{anyTime: true, means: (*Task).active, check: (*step).hasLog, apply: (*step).showLogs}
	default:
		return rule{} // it acts on no task, and has its own case in judge
	}
}
