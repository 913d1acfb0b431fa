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

// taskRules is the table of the commands that act on tasks. Any other has its own case in judge.
var taskRules = map[command.Name]rule{
	command.Accept:         {decides: true, reviews: true, means: (*state.Task).UpForReview, check: canAccept, apply: accept},
	command.RequestChanges: {decides: true, reviews: true, means: (*state.Task).UpForReview, check: canSendBack, apply: requestChanges},
	command.Rework:         {decides: true, reviews: true, means: (*state.Task).UpForReview, check: canSendBack, apply: rework},
	command.Revise:         {decides: true, reviews: true, means: (*state.Task).NeedsPerson, check: canRevise, apply: revise},
	command.Goto:           {decides: true, reviews: true, means: (*state.Task).NeedsPerson, check: canGoto, apply: goTo},
	command.Cancel:         {decides: true, reviews: true, check: canEnd, apply: EndTask},
	command.Defer:          {decides: true, reviews: true, check: canEnd, apply: EndTask},
	command.Reject:         {decides: true, reviews: true, check: canEnd, apply: EndTask},
	command.Pause:          {check: canPause, apply: pause},
	command.Stop:           {check: canStop, apply: stop},
	command.Continue:       {check: canContinue, apply: ContinueTask},
	command.Tell:           {means: (*state.Task).Busy, check: canTell, apply: tell},
	command.Amend:          {means: (*state.Task).Undecided, check: canAmend, apply: amend},
	command.Answer:         {decides: true, anyTime: true, means: (*state.Task).Asks, check: canAnswer, apply: answer},
	command.Confirm:        {decides: true, anyTime: true, means: (*state.Task).Asks, check: canAnswer, apply: answer},
	command.Decline:        {decides: true, anyTime: true, means: (*state.Task).Asks, check: canAnswer, apply: answer},
	command.Ask:            {anyTime: true, means: (*state.Task).NeedsPerson, check: canAsk, apply: ask},
	command.Review:         {means: (*state.Task).UpForReview, check: canReview, apply: review},
	command.Arbiter:        {means: (*state.Task).Held, check: task.CanArbitrate, apply: task.Arbitrate},
	command.Apply:          {decides: true, means: (*state.Task).Held, check: canApply, apply: applyProposal},
	command.Logs:           {anyTime: true, means: (*state.Task).Active, check: hasLog, apply: showLogs},
}
