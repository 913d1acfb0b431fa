package model

import (
	"cmp"
	"net/http"
)

var (
	errDeleted = Refuse(http.StatusGone, "This issue was deleted")
	errLocked  = Refuse(http.StatusForbidden, "Unable to create comment because issue is locked.")
)

// SetLocked locks a conversation, so that only people with write access can comment, or unlocks it.
func (r *Repository) SetLocked(by *User, issue *Issue, locked bool, reason string) error {
	if err := cmp.Or(r.Need(by, Write), oneOf("Issue", "lock_reason", reason, "", "off-topic", "too heated", "resolved", "spam")); err != nil {
		return err
	}
	if set(&issue.Locked, &locked) {
		issue.LockReason = reason
		r.emitOn(issue, Event{Action: map[bool]Action{true: "locked", false: "unlocked"}[locked], Sender: by})
	}
	return nil
}

// DeleteIssue removes an issue and its comments for good. Its number is not used again.
func (r *Repository) DeleteIssue(by *User, issue *Issue) error {
	if issue.Pull != nil {
		return Unprocessable("A pull request cannot be deleted")
	}
	if issue.State == Open {
		r.OpenIssues--
	}
	r.emitOn(issue, Event{Action: "deleted", Sender: by})
	for _, comment := range issue.Comments {
		delete(r.hub.byID, comment.ID)
	}
	delete(r.hub.byID, issue.ID)
	issue.Deleted, issue.Comments, issue.Labels = true, nil, nil
	return nil
}
