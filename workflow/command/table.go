package command

import "slices"

// Target says how a command names its tasks on the issue.
type Target int

// The ways to name tasks.
const (
	NoTask    Target = iota
	OneTask          // one leading id
	ManyTasks        // leading ids or a selector
)

// Spec describes one command.
type Spec struct {
	Name      Name
	Aliases   []Name
	Target    Target
	Options   []Option // besides -m, and the selectors and -y of a command with ManyTasks
	Text      string   // what its message is called; empty if it has no use for one
	NeedsText bool
	Summary   string
}

// Table lists every command. It drives the parser, the help text and the reference page.
var Table = []Spec{
	{Name: Submit, Text: "INSTRUCTION", Options: []Option{asPrompt, fromPlan, resume, autoAccepted},
		Summary: "Start the workflow in the issue's body. On a person's pull request, have an agent do as you say. A mention of the App does the same"},
	{Name: Validate, Options: []Option{asPrompt, autoAccepted},
		Summary: "List every fault in the workflow, and run nothing"},
	{Name: Plan, Text: "GUIDANCE",
		Summary: "Have a read-only agent turn the issue into a workflow; nothing runs until `/submit --plan`"},
	{Name: Accept, Target: ManyTasks, Text: "NOTE", Options: []Option{whole, downstream, kill, afterStep},
		Summary: "Accept the result for good; downstream tasks start on it. No agent sees the note"},
	{Name: RequestChanges, Target: ManyTasks, Text: "FEEDBACK", Options: []Option{code(CodeKeep, CodeNone), kill, afterStep},
		Summary: "Have the same agent session go on from the current result, with your feedback"},
	{Name: Rework, Target: ManyTasks, Text: "FEEDBACK", Options: []Option{setAside, kill, afterStep},
		Summary: "Set the work aside and start a fresh session, which gets the prompt and all feedback"},
	{Name: Revise, Target: ManyTasks, Options: []Option{code(CodeKeep, CodeSnapshot, CodeDiscard), kill, afterStep},
		Summary: "Take over a stopped or paused task: it waits at its gate for your commits"},
	{Name: Cancel, Target: ManyTasks, Text: "WHY", Options: ending,
		Summary: "Drop the work for good and pass nothing on"},
	{Name: Defer, Target: ManyTasks, Text: "WHY", Options: ending,
		Summary: "Drop the work for this run, and list it as still to do"},
	{Name: Reject, Target: ManyTasks, Text: "WHY", Options: ending,
		Summary: "End the work at any moment and mark it rejected"},
	{Name: Pause, Target: ManyTasks, Options: []Option{whole},
		Summary: "Finish the current step and start no more"},
	{Name: Stop, Aliases: []Name{"kill"}, Target: ManyTasks, Text: "WHY", Options: []Option{whole},
		Summary: "End the processes now, keep the work so far and put it up for review"},
	{Name: Continue, Aliases: []Name{"recover"}, Target: ManyTasks, Text: "INSTRUCTION", Options: []Option{whole, maxRounds, budget, retarget, now},
		Summary: "Go on after a pause, a stop or a hold, with fresh attempts"},
	{Name: Allow, Text: "HOST", NeedsText: true,
		Summary: "Let this run reach a host, and go on with what was held for lack of it"},
	{Name: Goto, Target: OneTask, Text: "STAGE WHY", NeedsText: true, Options: []Option{kill, afterStep},
		Summary: "Send an undecided task back to a stage, with the reason"},
	{Name: Update,
		Summary: "Take in `baseRef` as it is now, for the delivery and for tasks that have yet to start"},
	{Name: RunCI, Target: ManyTasks, Options: []Option{forRun},
		Summary: "Let CI run on work that waits for a person, and decide nothing"},
	{Name: Answer, Target: OneTask, Text: "ANSWERS", NeedsText: true, Options: []Option{form},
		Summary: "Answer the agent's questions, one numbered line each"},
	{Name: Confirm, Target: OneTask, Text: "OPTION", Options: []Option{form},
		Summary: "Grant what the agent asked for, or choose one of its options"},
	{Name: Decline, Target: OneTask, Text: "WHY", Options: []Option{form},
		Summary: "Refuse what the agent asked for"},
	{Name: Ask, Target: OneTask, Text: "TEXT", NeedsText: true,
		Summary: "Ask the task's agent something; no file and no state changes"},
	{Name: Review, Target: OneTask, Text: "FOCUS",
		Summary: "Have a fresh agent review the work at a gate, or a person's pull request; it decides nothing"},
	{Name: Tell, Target: OneTask, Text: "TEXT", NeedsText: true,
		Summary: "Steer a working agent"},
	{Name: Amend, Target: OneTask, Text: "TEXT", NeedsText: true,
		Summary: "Add a requirement to an undecided task, for all later rounds and stages"},
	{Name: Include, Text: "LINK", NeedsText: true,
		Summary: "Vouch for a comment or a review in this repository, so that agents may read it"},
	{Name: Arbiter, Target: OneTask,
		Summary: "Have a read-only agent propose the next step for a held task"},
	{Name: Apply, Target: OneTask,
		Summary: "Carry out the arbiter's proposal"},
	{Name: Status,
		Summary: "Post the status comment afresh"},
	{Name: Logs, Target: OneTask, Options: []Option{logLines},
		Summary: "Show the end of a task's log"},
	{Name: Inbox,
		Summary: "List everything in the repository that waits for a person"},
	{Name: Help,
		Summary: "List the commands"},
}

var (
	setAside = code(CodeSnapshot, CodeDiscard)
	ending   = []Option{whole, setAside, downstream, kill, afterStep}
)

func lookup(name Name) (Spec, bool) {
	for _, spec := range Table {
		if spec.Name == name || slices.Contains(spec.Aliases, name) {
			return spec, true
		}
	}
	return Spec{}, false
}

// options is everything that the command takes.
func (s Spec) options() []Option {
	if s.Target == ManyTasks {
		return slices.Concat(selection, s.Options, []Option{message})
	}
	return slices.Concat(s.Options, []Option{message})
}

// TakesSelector reports whether the command can name other tasks on a task's pull request.
func (n Name) TakesSelector() bool {
	spec, _ := lookup(n)
	return spec.Target == ManyTasks
}
