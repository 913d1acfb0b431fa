package workflow

import (
	"fmt"
	"slices"
)

// keptPreviews bounds the list. A deployment can be reported before its commit is known to be
// the head, so more than the head's is kept.
const keptPreviews = 8

// previewReady reports whether t's head has its preview. If not, t waits for it or is held.
func (s *step) previewReady(t *Task) bool {
	switch preview := t.Preview(); {
	case preview != nil && preview.State == PreviewReady:
		return true
	case preview != nil && preview.State == PreviewFailed:
		s.hold(t, &Hold{Reason: EnvironmentUnavailable,
			Cause: fmt.Sprintf("The preview of `%s` failed to deploy to `%s`.", t.Head.Commit.Short(), preview.Environment)})
	case !t.AwaitsPreview:
		s.move(t, Working)
		t.AwaitsPreview = true
		s.emit(AwaitPreview{PreviewOverdue{s.run.Subject(t), t.Epoch, t.Round}})
	}
	return false
}

func (e Deployed) apply(s *step) {
	if !s.enter(e.Subject.Run) {
		return
	}
	for _, t := range s.run.Tasks {
		if t.ID != e.Subject.Task && !s.run.Direct(t) || !t.Started() || t.Over() && t.Head.Commit != e.Preview.Commit {
			continue
		}
		same := func(p Preview) bool { return p.Commit == e.Preview.Commit }
		if at := slices.IndexFunc(t.Previews, same); at >= 0 && (t.Previews[at].ID > e.Preview.ID || t.Previews[at] == e.Preview) {
			continue
		}
		t.Previews = appendLast(slices.DeleteFunc(t.Previews, same), e.Preview, keptPreviews)
		if t.AwaitsPreview {
			s.advance(t)
		}
	}
}

func (e PreviewOverdue) apply(s *step) {
	if t := s.task(e.Subject); t != nil && t.AwaitsPreview && t.Epoch == e.Epoch && t.Round == e.Round {
		s.hold(t, &Hold{Reason: EnvironmentUnavailable,
			Cause: fmt.Sprintf("The task needs a preview, and no deployment of `%s` succeeded in time.", t.Head.Commit.Short())})
	}
}
