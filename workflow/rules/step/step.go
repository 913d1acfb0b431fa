package step

import (
	"slices"
	"strings"
	"time"

	"sluice/workflow"
	"sluice/workflow/effect"
	"sluice/workflow/state"
)

// Step is the work of one event.
type Step struct {
	Issue   *state.Issue
	Run     *state.Run // the run that the event is about, once known
	Now     time.Time  // in whole seconds, like GitHub's own times, so that a tie is a tie
	Exact   time.Time
	Effects []workflow.Effect
	Replies []pendingReply
}

func (s *Step) Emit(effect workflow.Effect) { s.Effects = append(s.Effects, effect) }

// Enter makes the named run the current one. It reports false for one that no longer changes.
func (s *Step) Enter(run string) bool {
	s.Run = s.Issue.Run(run)
	return s.Run != nil && !s.Run.Archived
}

// Task enters the subject's run and returns its task, or nil.
func (s *Step) Task(subject workflow.Subject) *state.Task {
	if !s.Enter(subject.Run) {
		return nil
	}
	return s.Run.Task(subject.Task)
}

func (s *Step) NextID() int {
	s.Run.LastID++
	return s.Run.LastID
}

func (s *Step) Reply(o workflow.Origin, r *Refusal) {
	login := strings.ToLower(o.By)
	if r == Silence || r.once && slices.Contains(s.Issue.ToldNoRight, login) {
		return
	}
	if r.once {
		s.Issue.ToldNoRight = append(s.Issue.ToldNoRight, login)
	}
	s.Replies = append(s.Replies, pendingReply{o, r})
}

// Acknowledge says that a command took effect.
func (s *Step) Acknowledge(o workflow.Origin) {
	if o.Node != "" {
		s.Emit(effect.React{Node: o.Node})
	}
}

// pendingReply is a reply that is written at the end of the step, when it is known which commands work.
type pendingReply struct {
	To workflow.Origin
	*Refusal
}
