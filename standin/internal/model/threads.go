package model

import (
	"slices"
	"strings"

	"sluice/standin/internal/git"
)

// ReviewThread is a review comment with the replies to it.
type ReviewThread struct {
	Node
	Comments   []*ReviewComment
	ResolvedBy *User
}

// joinThread puts a comment whose review is being submitted into its thread, or a new one.
func (r *Repository) joinThread(c *ReviewComment) {
	if c.ReplyTo != nil && c.ReplyTo.Thread != nil {
		c.Thread = c.ReplyTo.Thread
	} else {
		c.Thread = &ReviewThread{}
		c.Thread.Node = r.store(c.Thread)
	}
	c.Thread.Comments = append(c.Thread.Comments, c)
}

// ShownThreads lists the threads that a pull request's list has, oldest first.
func (r *Repository) ShownThreads(p *Pull) (threads []*ReviewThread) {
	for _, c := range Shown(r.hub, p.ReviewComments) {
		if c.Thread.Comments[0] == c {
			threads = append(threads, c.Thread)
		}
	}
	return threads
}

// SetResolved resolves a thread or opens it again, for a writer or the pull request's author.
func (r *Repository) SetResolved(by *User, t *ReviewThread, resolved bool) error {
	if err := r.needUnless(by, t.Comments[0].Review.Pull.Author, Write); err != nil {
		return err
	}
	if t.ResolvedBy = nil; resolved {
		t.ResolvedBy = by
	}
	return nil
}

// Outdated reports whether the pull request's diff has lost the line that the thread is on.
func (r *Repository) Outdated(t *ReviewThread) (bool, error) {
	first := t.Comments[0]
	files, err := r.Files(first.Review.Pull, first.Review.Pull.Head)
	at := slices.IndexFunc(files, func(f git.File) bool { return f.Path == first.Path })
	if at < 0 {
		return true, err
	}
	line := first.DiffHunk[strings.LastIndex(first.DiffHunk, "\n")+1:]
	return first.Line != 0 && !slices.Contains(strings.Split(files[at].Patch, "\n"), line), nil
}
