package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sluice/gh/standin/internal/git"
)

// Pull is a pull request into a branch of the repository.
type Pull struct {
	*Issue
	PullID           int64 // a pull request has a second id, apart from its issue's
	HeadRef, BaseRef string
	Fork             *Repository // nil unless the head is in one
	Head             *git.Commit
	Base             *git.Commit // lags behind a moved base, until the head or the base's name changes
	Draft            bool
	MergeCommit      *git.Commit // nil unless merged
	Reviewers        []*User
	Reviews          []*Review
	ReviewComments   []*ReviewComment
}

// PullChange holds the fields of a new or edited pull request.
type PullChange struct {
	Title *string `json:"title"`
	Body  Text    `json:"body"`
	State State   `json:"state"`
	Head  string  `json:"head"`
	Base  string  `json:"base"`
	Draft bool    `json:"draft"`
}

// Pull finds a pull request by its number.
func (h *Hub) Pull(number int64) (*Pull, error) {
	issue, err := h.Issue(number)
	if err != nil || issue.Pull == nil {
		return nil, ErrNotFound
	}
	return issue.Pull, nil
}

// Merged reports whether the pull request was merged, by any means.
func (p *Pull) Merged() bool { return p.MergeCommit != nil }

// Commits lists the pull request's commits, oldest first.
func (p *Pull) Commits() []*git.Commit { return git.Compare(p.Base, p.Head).Ahead }

func (p *Pull) ref() string { return fmt.Sprintf("%s%d/head", git.Pulls, p.Number) }

// Files is the three-dot diff of a pull request, as it is with the given head.
func (h *Hub) Files(p *Pull, head *git.Commit) ([]git.File, error) {
	return h.Git.Diff(git.Compare(p.Base, head).MergeBase, head)
}

// OpenPullsAt lists the open pull requests whose head is c. As in GitHub's checks, forks' are left out.
func (h *Hub) OpenPullsAt(c *git.Commit) []*Pull {
	return slices.DeleteFunc(openOnly(h.pullsAt[c]), func(p *Pull) bool { return p.Head != c || p.Fork != nil })
}

func openOnly(pulls []*Pull) []*Pull {
	return slices.DeleteFunc(slices.Clone(pulls), func(p *Pull) bool { return p.State != Open })
}

// OpenPull opens a pull request.
func (h *Hub) OpenPull(by *User, change PullChange) (*Pull, error) {
	headRef := strings.TrimPrefix(strings.TrimPrefix(change.Head, h.Repo.Owner.Login+":"), git.Heads)
	baseRef := strings.TrimPrefix(change.Base, git.Heads)
	issue, err := h.newIssue(by, "PullRequest", IssueChange{Title: change.Title, Body: change.Body})
	pull := &Pull{Issue: issue, HeadRef: headRef, BaseRef: baseRef, Draft: change.Draft}
	if err := cmp.Or(err, h.checkBranches(pull, baseRef)); err != nil {
		return nil, err
	}
	if !by.Collaborator() && by.Type == Person {
		return nil, Invalid("PullRequest", "", "must be a collaborator")
	}
	return pull, h.addPull(pull)
}

func (h *Hub) addPull(p *Pull) error {
	if err := h.track(p); err != nil {
		return err
	}
	h.addIssue(p.Issue)
	p.Pull, p.PullID = p, h.store(p).ID
	if p.Fork == nil {
		h.pullsFrom[p.HeadRef] = append(h.pullsFrom[p.HeadRef], p)
	}
	h.pullsInto[p.BaseRef] = append(h.pullsInto[p.BaseRef], p)
	h.emitOn(p.Issue, Event{Action: "opened", Sender: p.Author})
	return nil
}

// checkBranches refuses two branches that cannot have a new open pull request.
func (h *Hub) checkBranches(pull *Pull, baseRef string) error {
	headRef, head, base := pull.HeadRef, h.headTip(pull), h.Git.Branch(baseRef)
	switch {
	case base == nil:
		return Invalid("PullRequest", "base", "")
	case head == nil:
		return Invalid("PullRequest", "head", "")
	case pull.Fork == nil && slices.ContainsFunc(openOnly(h.pullsFrom[headRef]), func(p *Pull) bool { return p.BaseRef == baseRef }):
		return Invalid("PullRequest", "", fmt.Sprintf("A pull request already exists for %s:%s.", h.Repo.Owner.Login, headRef))
	case base.Contains(head):
		return Invalid("PullRequest", "", fmt.Sprintf("No commits between %s and %s", baseRef, headRef))
	case git.Compare(base, head).MergeBase == nil:
		return Invalid("PullRequest", "", fmt.Sprintf("The %s branch has no history in common with %s", headRef, baseRef))
	}
	return nil
}

// track brings a pull request, and its ref, up to the tips of its branches.
func (h *Hub) track(p *Pull) error {
	head := h.headTip(p)
	if err := h.Git.Apply([]git.Update{h.Git.Move(p.ref(), head.SHA)}); err != nil {
		return err
	}
	h.setHead(p, head, h.Git.Branch(p.BaseRef))
	return nil
}

func (h *Hub) setHead(p *Pull, head, base *git.Commit) {
	p.Head, p.Base = head, base
	if !slices.Contains(h.pullsAt[head], p) {
		h.pullsAt[head] = append(h.pullsAt[head], p)
	}
}

func (h *Hub) checkReopen(p *Pull) error {
	refuse := func(why string) error { return Invalid("PullRequest", "state", "state cannot be changed. "+why) }
	switch head := h.headTip(p); {
	case p.Merged():
		return refuse("The pull request has been merged.")
	case head == nil:
		return refuse("The " + p.HeadRef + " branch has been deleted.")
	case h.Git.Branch(p.BaseRef) == nil:
		return refuse("The " + p.BaseRef + " branch has been deleted.")
	case !head.Contains(p.Head):
		return refuse("The " + p.HeadRef + " branch was force-pushed or recreated.")
	}
	return h.checkBranches(p, p.BaseRef)
}

// EditPull changes a pull request's text, state or base.
func (h *Hub) EditPull(by *User, p *Pull, change PullChange) error {
	edit := IssueChange{Title: change.Title, Body: change.Body, State: change.State}
	if err := h.checkEdit(by, p.Issue, edit); err != nil {
		return err
	}
	changes := Changes{}
	if change.Base != "" && change.Base != p.BaseRef {
		if p.State == Closed {
			return Invalid("PullRequest", "base", "Cannot change the base branch of a closed pull request.")
		}
		if err := cmp.Or(by.needUnless(p.Author, Write), h.checkBranches(p, change.Base)); err != nil {
			return err
		}
		changes = h.retarget(p, change.Base)
	}
	return h.applyEdit(by, p.Issue, edit, changes)
}

func (h *Hub) retarget(p *Pull, baseRef string) Changes {
	changes := Changes{"base.ref": p.BaseRef, "base.sha": p.Base.SHA}
	h.pullsInto[p.BaseRef] = without(h.pullsInto[p.BaseRef], p)
	h.pullsInto[baseRef] = append(h.pullsInto[baseRef], p)
	p.BaseRef, p.Base = baseRef, h.Git.Branch(baseRef)
	return changes
}

// SetDraft turns a pull request into a draft, or marks it ready for review.
func (h *Hub) SetDraft(by *User, p *Pull, draft bool) error {
	if err := by.needUnless(p.Author, Write); err != nil {
		return err
	}
	if p.State == Closed {
		return Unprocessable("Pull request is closed. Only an open pull request can change its draft state.")
	}
	if set(&p.Draft, &draft) {
		action := map[bool]Action{true: "converted_to_draft", false: "ready_for_review"}[draft]
		h.emitOn(p.Issue, Event{Action: action, Sender: by})
	}
	return nil
}

// RequestReviews asks people for a review, or withdraws the request.
func (h *Hub) RequestReviews(by *User, p *Pull, logins []string, withdraw bool) error {
	if err := by.Need(Triage); err != nil {
		return err
	}
	var users []*User
	for _, login := range logins {
		user := h.User(login)
		switch {
		case user == p.Author:
			return Unprocessable("Review cannot be requested from pull request author.")
		case !user.Collaborator():
			return Unprocessable("Reviews may only be requested from collaborators. "+
				"One or more of the users or teams you specified is not a collaborator of the %s repository.", h.Repo.FullName())
		}
		users = append(users, user)
	}
	want := slices.Concat(p.Reviewers, users)
	if withdraw {
		want = without(p.Reviewers, users...)
	}
	reconcile(&p.Reviewers, want, "review_requested", "review_request_removed", func(action Action, user *User) {
		h.emitOn(p.Issue, Event{Action: action, Sender: by, Reviewer: user})
	})
	return nil
}
