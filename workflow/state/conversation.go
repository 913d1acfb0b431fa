package state

import (
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/job"
)

// Readings is how a run keeps up with its issue's comments, which its background holds. A comment costs no
// request when it is made, so the issue is read again only when an agent is going to need it.
type Readings struct {
	Count  int         `json:"count,omitzero"` // of those since the submission that found a change
	Unread *job.Unread `json:"unread,omitzero"`
}

// Include records what a writer has vouched for, in place of an earlier text of the same comments.
func (i *Issue) Include(included []workflow.Inclusion) {
	for _, next := range included {
		for n := range i.Included {
			if i.Included[n].Node == next.Node {
				i.Included[n].Remark = next.Remark
			}
		}
		i.Included = lists.Union(i.Included, next)
	}
}

// TakeComments replaces the issue's comments with those of a later reading, and returns the new ones.
func (r *Run) TakeComments(read workflow.Conversation) (added workflow.Conversation) {
	old, readings := r.Background.Comments, map[[2]string]int{}
	for _, remark := range old {
		readings[remark.Key()] = remark.Reading
	}
	var all workflow.Conversation
	for _, remark := range read {
		var known bool
		if remark.Reading, known = readings[remark.Key()]; !known {
			remark.Reading = r.Readings.Count + 1
			added = append(added, remark)
		}
		all = append(all, remark)
	}
	// The message of the submitting command is in no reading, and follows what was there before it.
	messages := lists.Keep(old, func(m workflow.Remark) bool {
		return m.URL == "" && !slices.ContainsFunc(read, func(remark workflow.Remark) bool { return remark.By == m.By && remark.Text == m.Text })
	})
	at := len(all)
	for at > 0 && all[at-1].Reading > 0 {
		at--
	}
	if all = slices.Insert(all, at, messages...); !slices.Equal(all, old) {
		r.Background.Comments, r.Readings.Count = all, r.Readings.Count+1
	}
	return added
}

// BeforeFirstTurn reports whether no agent has been through a turn of t. A follow-up can have an earlier task's session.
func (t *Task) BeforeFirstTurn() bool {
	return len(t.Agent.Sessions) == 0 || t.FollowsUp() && t.Route.Round == 0
}

// ReadsIssueFor reports whether t's first agent has to wait for a reading of the issue.
func (r *Run) ReadsIssueFor(t *Task) bool {
	return t.Started() && t.InAgentStage() && t.BeforeFirstTurn() && Running[job.ReadIssue](r) != nil
}

// NewsOnPull keeps what no task has been given of the conversation on t's pull request. A nil t stands for a
// follow-up that is yet to be added. What went only to a task that was dropped is still to be done.
func (r *Run) NewsOnPull(t *Task, c workflow.Conversation) workflow.Conversation {
	there := lists.Keep(r.Tasks, func(u *Task) bool { return r.WorkspaceOf(u) == r.WorkspaceOf(t) && (!u.Over() || u.PassesOn()) })
	return c.News(given(there...), given(lists.Without([]*Task{t}, nil)...))
}

// NewsOnIssue keeps the issue's comments that t's agent has not had.
func (r *Run) NewsOnIssue(t *Task) workflow.Conversation {
	inFeedback := given(t)
	had := func(remark workflow.Remark) bool { return remark.Reading <= t.Feedback.Reading || inFeedback(remark) }
	return r.Background.Comments.News(had, had)
}

// given returns a test of whether the tasks' feedback has a remark.
func given(tasks ...*Task) func(workflow.Remark) bool {
	var all workflow.Conversation
	for _, t := range tasks {
		all = append(all, t.Feedback.remarks()...)
	}
	return all.Has()
}

// remarks lists what the items hold. The message of one that was a review is that review's body.
func (f Feedback) remarks() (all workflow.Conversation) {
	for _, item := range f.Items {
		all = append(append(all, workflow.Remark{By: item.By, Text: item.Text, Node: item.Node, URL: item.URL}), item.Conversation...)
	}
	return all
}
