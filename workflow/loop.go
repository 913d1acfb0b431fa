package workflow

import "fmt"

// maxIdleRounds is how many rounds in a row may change nothing.
const maxIdleRounds = 2

// MoreRounds is by how much Sluice suggests raising a loop's limit.
const MoreRounds = 10

// role says whose turn it is in t's current stage; none for a command.
func (t *Task) role() Role {
	switch stage := t.CurrentStage(); {
	case stage.Kind == PromptStage:
		return Doer
	case stage.Kind != LoopStage:
		return ""
	case t.Stages[t.Stage].Loop.Assignment != "":
		return Worker
	}
	return Lead
}

// advanceLoop lets the loop go on, unless the lead wants a round that it may not have.
func (s *step) advanceLoop(t *Task) {
	switch loop := t.Stages[t.Stage].Loop; {
	case loop.Assignment != "" && loop.Idle >= maxIdleRounds:
		s.hold(t, &Hold{Reason: NoProgress, Output: loop.Assignment,
			Cause: fmt.Sprintf("The last %d rounds changed no file, and the lead wants another.", loop.Idle)})
	case loop.Assignment != "" && loop.Rounds >= loop.MaxRounds:
		s.hold(t, &Hold{Reason: LoopCeiling, Output: loop.Assignment,
			Cause: fmt.Sprintf("The loop has used all %d of its rounds, and the lead wants another.", loop.MaxRounds)})
	default:
		s.move(t, Queued)
	}
}

// leadSpoke takes the lead's verdict. It returns a hold if there was none.
func (t *Task) leadSpoke(e Worked) *Hold {
	loop := &t.Stages[t.Stage].Loop
	switch {
	case e.Done:
		loop.Report = ""
		t.pass(e.Output)
	case e.Assignment != "":
		loop.Report, loop.Assignment = "", e.Assignment
	default:
		return &Hold{Reason: AgentFailed, Cause: "The lead neither assigned work nor declared the task done.", Output: e.Output}
	}
	return nil
}

// workerSpoke ends a round, and hands its result to the lead.
func (t *Task) workerSpoke(e Worked) {
	loop := &t.Stages[t.Stage].Loop
	loop.Rounds++
	loop.Idle++
	if loop.Changed {
		loop.Idle = 0
	}
	loop.Assignment, loop.Report, loop.Changed = "", workerReportText(*loop, e.Output), false
}
