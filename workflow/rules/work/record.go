package work

import (
	"cmp"
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/plan"
	"sluice/workflow/prompt"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// recordFiles records what a step did to the branch.
func recordFiles(s *step.Step, t *state.Task, j *state.Job, e job.Worked) {
	r := s.Run
	if e.Snapshot != nil {
		task.AnnounceSnapshot(s, t, t.Workspace.Branch, *e.Snapshot, false)
	}
	// Work that GitHub refused is forgotten only once a step has carried it on.
	if e.Unpushed != nil || e.Committed || e.Snapshot != nil || e.Failure == nil && !j.Killed && j.Role != workflow.Lead {
		t.Work.Unpushed = e.Unpushed
	}
	if e.Head == "" || t.AcceptedCommit() != "" {
		return // it never got to the branch, or what it added came after the decision
	}
	for n := range t.Work.Rollbacks {
		if t.Work.Rollbacks[n].Discard == e.From {
			t.Work.Rollbacks[n].Discard = e.Head // the work that a discard interrupted goes with it
		}
	}
	switch {
	case !r.OwnsHead(t) && !e.Committed:
		r.Integration.Head.Advance(e.Head, s.Now) // a decision on t binds to its own last commit
	case !t.Over() || r.WorkspaceOf(t).Pull.State != workflow.PullClosed:
		task.SetHead(s, t, e.Head)
	}
	if t.OnIntegration() {
		r.Integration.Delivers = e.Delivers
	}
	if t.Shares() {
		t.Output.Changes = addChanges(t.Output.Changes, e.Changes)
	} else {
		t.Output.Changes = e.Changes
	}
	if !e.Committed {
		return
	}
	t.Route.Round++
	t.Work.LastRound, t.Work.Placeholder, t.Work.CIWait = e.Head, "", e.CIWait
	r.Delivery.WantsPull = r.Delivery.WantsPull || r.OnIntegration() && !r.Ended() // it may have had no placeholder
	for n := range t.Feedback.Items {
		if item := &t.Feedback.Items[n]; item.To == "" {
			item.From, item.To = e.From, e.Head
		}
	}
	if !r.Ended() && t.State() == state.Working {
		r.Retire(&r.WorkspaceOf(t).Pull, workflow.PullMerged) // it was merged without the right to do so; the new work needs a new one
	}
}

// addChanges adds a round's changes to those of earlier rounds.
func addChanges(sum, round []workflow.FileChange) []workflow.FileChange {
	index := make(map[string]int, len(sum))
	for n, change := range sum {
		index[change.Path] = n
	}
	for _, change := range round {
		n, seen := index[change.Path]
		if !seen {
			sum = append(sum, change)
			continue
		}
		sum[n].Added += change.Added
		sum[n].Removed += change.Removed
		if change.Kind == workflow.Removed || sum[n].Kind == workflow.Removed {
			sum[n].Kind = change.Kind
		}
	}
	return sum
}

// recordTurn records what an agent heard and said. It reports whether the session had
// to be given up: one that was cut off in its first turn may never have been saved.
func recordTurn(t *state.Task, j *state.Job, e job.Worked) (startedAfresh bool) {
	before := t.Agent.Sessions[j.Session]
	agentFailed := e.Failure != nil && e.Failure.Reason == workflow.AgentFailed
	if !e.Reached {
		startedAfresh = agentFailed && before.ID != "" && !before.Proven
		if startedAfresh {
			delete(t.Agent.Sessions, j.Session)
		}
		return startedAfresh
	}
	if t.Agent.Sessions == nil {
		t.Agent.Sessions = map[string]workflow.Session{}
	}
	if e.Session.ID != "" {
		e.Session.Proven = before.Proven && !e.Afresh || e.Failure == nil && !j.Killed && !e.Released
		e.Session.Replaces = e.Afresh
		t.Agent.Sessions[j.Session] = e.Session
	}
	if !agentFailed { // a failed agent may have taken nothing in, so it hears everything again
		t.Route.Stages[t.Route.At].Briefed = true
		t.Agent.Instructions = slices.DeleteFunc(t.Agent.Instructions, func(i workflow.Instruction) bool { return slices.Contains(e.Told, i.ID) })
	}
	if j.Role == workflow.LoopWorker && e.Changed {
		t.Route.Stages[t.Route.At].Loop.Changed = true
	}
	t.Output.Summary = cmp.Or(e.Output, t.Output.Summary)
	t.Output.Account.Add(e.Account, e.Failure == nil)
	return false
}

// recordWorkspace records what a step left beside its commit, and whether a command
// got to its end.
func recordWorkspace(s *step.Step, t *state.Task, j *state.Job, e job.Worked) {
	if !e.Captured || t.CurrentStage() == nil || j.Role == workflow.Reviewer {
		return
	}
	finished := e.Failure == nil && !j.Killed
	// An agent gets one more turn when its task first loses a file. Such a task waits for review, so a second loss is seen too.
	firstLoss := !slices.ContainsFunc(t.Output.LeftOut, workflow.LeftOut.Lost) && slices.ContainsFunc(e.LeftOut, workflow.LeftOut.Lost)
	if j.Role != "" && finished && firstLoss {
		task.InstructStage(s, t, prompt.Undelivered)
	}
	recordLeftOut(t, j, e)
	switch {
	case j.Role != "":
		t.Agent.Files, t.Work.Unfinished = e.Files, nil
	case finished:
		t.Route.Stages[t.Route.At].Files, t.Work.Unfinished = e.Files, nil
	case e.Unpushed != nil:
		t.Work.Unfinished = append(t.Work.Unfinished, e.Unpushed.Commit)
	case !j.Killed && !e.CutShort: // it failed, which is an end too
		t.Work.Unfinished = nil
	case e.Committed:
		t.Work.Unfinished = append(t.Work.Unfinished, e.Head)
	}
}

// recordLeftOut keeps each until a commit has its path. What is ignored comes back with
// the agent's workspace, so the last turn's word on that is the whole truth.
func recordLeftOut(t *state.Task, j *state.Job, e job.Worked) {
	earlier := lists.Keep(t.Output.LeftOut, func(l workflow.LeftOut) bool {
		delivered := slices.ContainsFunc(e.Changes, func(c workflow.FileChange) bool { return c.Path == l.Path })
		return !delivered && (l.Reason != workflow.Ignored || j.Role == "")
	})
	t.Output.LeftOut = workflow.FirstLeftOut(lists.Union(earlier, e.LeftOut...))
}

// replaceSession records that a turn went on in a fresh session, and says so. Of an agent
// that can never go on with one, it says so only once.
func replaceSession(s *step.Step, t *state.Task, j *state.Job) {
	if !t.Agent.Sessions[j.Session].Replaces {
		s.Reply(workflow.Origin{Thread: s.Issue.Thread(s.Run, t)}, step.Refuse("The agent of task %d could not go on with its session, so it went on in a "+
			"fresh session. It was told the task, all feedback and its last summary, and has its work so far. The log has the cause.", t.ID))
	}
	for n, stage := range t.Plan.Stages {
		if n != t.Route.At && stage.Kind == plan.PromptStage && t.SessionKey(n, workflow.Doer) == j.Session {
			t.Route.Stages[n].Briefed = false
		}
	}
}
