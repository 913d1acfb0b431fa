package work

import (
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/effect"
	"sluice/workflow/job"
	"sluice/workflow/prompt"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// catchUpOnIssue gives t's first turn the issue's conversation as it is now. A fresh session finds it in its
// background, with review threads to answer if the issue is itself a pull request.
func catchUpOnIssue(s *step.Step, t *state.Task) {
	r := s.Run
	switch {
	case !t.BeforeFirstTurn():
		return
	case len(t.Agent.Sessions) > 0 && len(r.NewsOnIssue(t)) > 0:
		task.Instruct(s, t, workflow.Instruction{Text: prompt.NewComments(task.TakeIssueNews(s, t)), Feedback: true})
	}
	if t.Mention != nil { // Sluice itself answers where the task was asked for
		t.Feedback.Threads = lists.Keep(r.Background.Comments.Threads(), func(thread workflow.ReviewThread) bool { return thread.Comment != t.Mention.Origin.Under })
	}
	t.Feedback.Reading = r.Readings.Count
}

// replyInThreads posts an agent's replies. If a follow-up has changed a thread's file and its agent says
// nothing of that, the thread is still told where to look.
func replyInThreads(s *step.Step, t *state.Task) {
	for _, thread := range t.Feedback.Threads {
		reply := effect.ThreadReply{Subject: s.Run.Subject(t), Thread: thread, Text: t.Output.Account.ReplyIn(thread.Comment)}
		if t.FollowsUp() && t.OnIntegration() && slices.ContainsFunc(t.Output.Changes, func(c workflow.FileChange) bool { return c.Path == thread.Path || c.From == thread.Path }) {
			reply.Commit = t.Work.Head.Commit
		}
		if reply.Text != "" || reply.Commit != "" {
			s.Emit(reply)
		}
	}
	t.Feedback.Threads, t.Output.Account.Replies = nil, nil
}

// answerLaterMention replies to a mention at a gate that turned out to be a question. The work keeps its own summary.
func answerLaterMention(s *step.Step, t *state.Task, e job.Worked, summary string) {
	if t.Mention == nil || t.Mention.Later.By == "" {
		return
	}
	if !e.Changed && !t.OnlyAnswers() {
		s.Emit(effect.MentionReply{Subject: e.Subject, To: t.Mention.Later, Summary: e.Output})
		t.Output.Summary = summary
	}
	t.Mention.Later = workflow.Origin{}
}
