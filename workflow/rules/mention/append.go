package mention

import (
	"fmt"
	"strings"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/effect"
	"sluice/workflow/job"
	"sluice/workflow/rules/run"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// StartAppend has the next accepted result added to the person's branch, or reverted there.
func StartAppend(s *step.Step) {
	r := s.Run
	t := lists.Find(r.Tasks, (*state.Task).AwaitsAppend)
	if t == nil || t.Job() != nil || r.BranchJob() != nil || r.Hold != nil {
		return
	}
	request := job.Append{Ticket: s.Ticket(t), Pull: s.Issue.Number, Branch: r.Workspace.Branch, Message: s.ResultMessage(t)}
	switch {
	case t.Mention.Outcome == state.Reverting:
		subject, _, _ := strings.Cut(request.Message.Text, "\n")
		request.From = t.Mention.Commit
		request.Message.Text = fmt.Sprintf("Revert \"%s\"\n\nThis reverts commit %s.", subject, request.From) // git's own wording
	case t.AcceptedCommit() == t.Work.Baseline && t.Work.LastRound == "": // it has pushed nothing
		finish(s, t, job.Appended{})
		StartAppend(s)
		return
	default:
		request.From, request.To, request.Merges = t.Work.Baseline, t.AcceptedCommit(), t.Work.Target
		request.Source, request.Snapshot = t.Workspace.Branch, s.SnapshotName(t.Plan.Stem())
		if t.Updates() {
			request.Message = run.UpdateMessage(s, t)
		} else if t.Decision().By == "" {
			request.CI = r.CIGuard(t)
		}
	}
	s.StartJob(request)
}

// OnAppended tells the person what has become of their request.
func OnAppended(s *step.Step, t *state.Task, e job.Appended) {
	switch {
	case t == nil || !t.AwaitsAppend():
	case e.Failure == nil:
		finish(s, t, e)
	case !s.Run.Ended():
		run.Hold(s, e.Failure)
	default:
		finish(s, t, job.Appended{Obstacle: fmt.Sprintf("%s The work stays on `%s`.", e.Failure.Cause, t.Workspace.Branch)})
	}
}

func finish(s *step.Step, t *state.Task, e job.Appended) {
	m := t.Mention
	reply := effect.MentionReply{Subject: s.Run.Subject(t), To: m.Origin, Summary: t.Output.Summary, Commit: e.Commit, Obstacle: e.Obstacle}
	switch {
	case m.Outcome == state.Reverting:
		reply.To, reply.Summary, reply.Reverts = m.Undo, "", m.Commit
		if m.Outcome = state.Reverted; e.Obstacle != "" {
			m.Outcome = state.Added
			dropRedo(s, m.Undo)
		}
	case e.Obstacle != "":
		m.Outcome = state.NotAdded
	case e.Commit != "":
		m.Outcome, m.Commit = state.Added, e.Commit
	default:
		m.Outcome, reply.HadIt = state.Answered, !t.OnlyAnswers()
	}
	t.Merged = state.Merged{IntoIntegration: true, IntoBase: true}
	if !t.Plan.OnlyReviews() || m.Outcome != state.Answered { // its review is its reply
		s.Emit(reply)
	}
	if e.Snapshot != nil {
		task.AnnounceSnapshot(s, t, t.Workspace.Branch, *e.Snapshot, e.Obstacle == "")
	}
}

// dropRedo calls off the task that was to do the work again, since that work is still on the branch.
func dropRedo(s *step.Step, undo workflow.Origin) {
	for _, t := range s.Run.Tasks {
		if t.Undecided() && t.Mention.Afresh && t.Mention.Origin.Node == undo.Node {
			task.Drop(s, t, state.StatusNotRun)
		}
	}
}
