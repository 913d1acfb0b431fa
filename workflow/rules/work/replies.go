package work

import (
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/effect"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

// awaitedReplies returns the review threads in which t's agent may reply. A first turn is given the issue's
// conversation as it is now, which has threads if the issue is itself a pull request.
func awaitedReplies(r *state.Run, t *state.Task) (threads []int64) {
	if len(t.Agent.Sessions) == 0 {
		t.Feedback.Reading = r.Readings.Count
		if !t.FollowsUp() {
			t.Feedback.Threads = lists.Union(t.Feedback.Threads, r.Background.Comments.Threads()...)
		}
	}
	for _, thread := range t.Feedback.Threads {
		threads = append(threads, thread.Comment)
	}
	return threads
}

// replyInThreads posts an agent's replies. If a follow-up has changed a thread's file and its agent says
// nothing of that, the thread is still told where to look.
func replyInThreads(s *step.Step, t *state.Task) {
	for _, thread := range t.Feedback.Threads {
		reply := effect.ThreadReply{Subject: s.Run.Subject(t), Thread: thread, Text: t.Output.Account.ReplyIn(thread.Comment)}
		if t.FollowsUp() && slices.ContainsFunc(t.Output.Changes, func(c workflow.FileChange) bool { return c.Path == thread.Path || c.From == thread.Path }) {
			reply.Commit = t.Work.Head.Commit
		}
		if reply.Text != "" || reply.Commit != "" {
			s.Emit(reply)
		}
	}
	t.Feedback.Threads, t.Output.Account.Replies = nil, nil
}
