package run

import (
	"sluice/workflow"
	"sluice/workflow/event"
	"sluice/workflow/job"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

// OnDiscussed records that the issue has to be read again. Only work ahead needs to know at once what has changed.
func OnDiscussed(s *step.Step, e event.Discussed) {
	if r := s.Issue.Live(); r != nil && (r.Readings.Unread == nil || !e.At.Before(r.Readings.Unread.At)) {
		r.Readings.Unread = &job.Unread{Node: e.Node, At: e.At}
		if r.WorksAhead() {
			s.Run = r
			ReadIssue(s)
		}
	}
}

// ReadIssue has the issue read for a task that is starting, if its comments have changed. That is done
// while the task's branch is made. A reading that is under way may be too early, and is replaced.
func ReadIssue(s *step.Step) {
	if r := s.Run; r.Readings.Unread != nil {
		s.Issue.RemoveJobs(state.Running[job.ReadIssue](r))
		s.StartJob(job.ReadIssue{Ticket: s.Ticket(nil), Unread: *r.Readings.Unread, Included: s.Issue.Included})
		r.Readings.Unread = nil
	}
}

// OnIssueRead takes in the issue's comments. Without them the tasks go on, and the next one to start tries again.
func OnIssueRead(s *step.Step, e job.IssueRead) {
	if !s.Enter(e.Subject.Run) || s.Run.Ended() {
		return
	}
	submitter := workflow.Origin{Thread: s.Issue.Number, By: s.Run.Submission.By}
	if e.Failure != nil {
		s.Run.Readings.Unread = &job.Unread{At: s.Now}
		s.Reply(submitter, step.Refuse("This issue's latest comments could not be read, so the tasks that start now lack them. %s", e.Failure.Cause))
		return
	}
	var askedIn []workflow.ReviewThread // those count even if they are resolved
	if t := s.Run.Current(); t.Mention != nil {
		submitter.By, askedIn = t.Mention.Origin.By, t.Mention.Origin.Threads
	}
	s.TellOfGaps(submitter, s.Run.TakeComments(e.Comments.Open(askedIn)))
}
