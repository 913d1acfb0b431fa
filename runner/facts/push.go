package facts

import (
	"cmp"
	"context"
	"slices"
	"time"

	"sluice/gh"
	"sluice/workflow"
	"sluice/workflow/event"
	"sluice/workflow/state"
)

// Push reads a branch's real head, and reports it if a person has moved it. told is the head that
// a webhook gave, if one did. It stands for that of a branch that has been deleted.
func Push(ctx context.Context, client *gh.Client, run *state.Run, branch string, told workflow.Head) ([]workflow.Event, error) {
	if run == nil || run.Archived {
		return nil, nil
	}
	known := run.HeadOf(branch)
	head, err := client.Head(ctx, branch)
	head = cmp.Or(head, told.Commit)
	var behind error
	if told.Commit != "" && told.Commit != head {
		behind = client.Behind("a person's push", told.At)
	}
	if err != nil || head == "" || head == known.Commit && behind == nil {
		return nil, err
	}
	pushes, err := client.Pushes(ctx, branch)
	push := pushOf(pushes, head)
	switch {
	case err != nil:
		return nil, err
	case behind != nil && !follows(pushes, head, told.Commit):
		return nil, behind
	case head == known.Commit, push.ByApp: // the job that pushed will say so itself
		return nil, nil
	case overtaken(pushes, head, known):
		err = client.Behind("Sluice's own push", known.At)
	case push.At.IsZero() && len(pushes) > 0:
		err = client.Behind("who has pushed", cmp.Or(told.At, known.At))
	}
	moved := workflow.Head{Commit: head, At: cmp.Or(push.At, client.Now().Truncate(time.Second))}
	return []workflow.Event{event.HeadMoved{Run: run.Name, Branch: branch, Head: moved}}, err
}

// pushToPull looks at the pull request's branch. People delete one as they close its pull request.
func (l *lookup) pushToPull(ctx context.Context, hook Hook) ([]workflow.Event, error) {
	return Push(ctx, l.client, l.issue.Run(hook.Subject.Run), hook.Pull.HeadRef, workflow.Head{Commit: workflow.Commit(hook.Pull.Head), At: l.acted})
}

func indexOf(pushes []gh.Push, commit workflow.Commit) int {
	return slices.IndexFunc(pushes, func(p gh.Push) bool { return p.Commit == commit })
}

// pushOf returns the latest push of a commit, or the zero value.
func pushOf(pushes []gh.Push, commit workflow.Commit) gh.Push {
	if at := indexOf(pushes, commit); at >= 0 {
		return pushes[at]
	}
	return gh.Push{}
}

// follows reports whether both commits are listed, and the branch came to the first after the second.
func follows(pushes []gh.Push, later, earlier workflow.Commit) bool {
	at := indexOf(pushes, later)
	return at >= 0 && indexOf(pushes, earlier) > at
}

// overtaken reports whether a head that was read is from before the known one, as far as the list of pushes tells.
func overtaken(pushes []gh.Push, head workflow.Commit, known workflow.Head) bool {
	return indexOf(pushes, head) >= 0 && !pushOf(pushes, head).At.After(known.At) && !follows(pushes, head, known.Commit)
}
