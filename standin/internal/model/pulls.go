package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/standin/internal/git"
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
	ReviewerTeams    []*Team
	Reviews          []*Review
	ReviewComments   []*ReviewComment

	unnoticed *git.Commit // a head that has reached the base without that being marked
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
func (r *Repository) Pull(number int64) (*Pull, error) {
	issue, err := r.Issue(number)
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
func (r *Repository) Files(p *Pull, head *git.Commit) ([]git.File, error) {
	return r.Git.Diff(git.Compare(p.Base, head).MergeBase, head)
}

// OpenPullsAt lists the open pull requests whose head is c. As in GitHub's checks, forks' are left out.
func (r *Repository) OpenPullsAt(c *git.Commit) []*Pull {
	return slices.DeleteFunc(openOnly(r.pullsAt[c]), func(p *Pull) bool { return p.Head != c || p.Fork != nil })
}

func openOnly(pulls []*Pull) []*Pull {
	return lists.Keep(pulls, func(p *Pull) bool { return p.State == Open })
}

// OpenPull opens a pull request.
func (r *Repository) OpenPull(by *User, change PullChange) (*Pull, error) {
	headRef := strings.TrimPrefix(strings.TrimPrefix(change.Head, r.Owner.Login+":"), git.Heads)
	baseRef := strings.TrimPrefix(change.Base, git.Heads)
	issue, err := r.newIssue(by, "PullRequest", IssueChange{Title: change.Title, Body: change.Body})
	pull := &Pull{Issue: issue, HeadRef: headRef, BaseRef: baseRef, Draft: change.Draft}
	if err := cmp.Or(err, r.checkBranches(pull, baseRef)); err != nil {
		return nil, err
	}
	if !r.Collaborator(by) && by.Type == Person {
		return nil, Invalid("PullRequest", "", "must be a collaborator")
	}
	return pull, r.addPull(pull)
}

func (r *Repository) addPull(p *Pull) error {
	if err := r.track(p); err != nil {
		return err
	}
	r.addIssue(p.Issue)
	p.Pull, p.PullID = p, r.store(p).ID
	if p.Fork == nil {
		r.pullsFrom[p.HeadRef] = append(r.pullsFrom[p.HeadRef], p)
	}
	r.pullsInto[p.BaseRef] = append(r.pullsInto[p.BaseRef], p)
	r.emitOn(p.Issue, Event{Action: "opened", Sender: p.Author})
	return nil
}

// checkBranches refuses two branches that cannot have a new open pull request.
func (r *Repository) checkBranches(pull *Pull, baseRef string) error {
	headRef, head, base := pull.HeadRef, r.headTip(pull), r.shownBranch(baseRef)
	if pull.Fork == nil {
		head = r.shownBranch(headRef)
	}
	switch {
	case base == nil:
		return Invalid("PullRequest", "base", "")
	case head == nil:
		return Invalid("PullRequest", "head", "")
	case pull.Fork == nil && slices.ContainsFunc(openOnly(r.pullsFrom[headRef]), func(p *Pull) bool { return p.BaseRef == baseRef }):
		return Invalid("PullRequest", "", fmt.Sprintf("A pull request already exists for %s:%s.", r.Owner.Login, headRef))
	case r.Git.Branch(baseRef).Contains(head):
		return Invalid("PullRequest", "", fmt.Sprintf("No commits between %s and %s", baseRef, headRef))
	case git.Compare(base, head).MergeBase == nil:
		return Invalid("PullRequest", "", fmt.Sprintf("The %s branch has no history in common with %s", headRef, baseRef))
	}
	return nil
}

// track brings a pull request, and its ref, up to the tips of its branches.
func (r *Repository) track(p *Pull) error {
	head := r.headTip(p)
	if err := r.Git.Apply([]git.Update{r.Git.Move(p.ref(), head.SHA)}); err != nil {
		return err
	}
	r.setHead(p, head, r.Git.Branch(p.BaseRef))
	return nil
}

func (r *Repository) setHead(p *Pull, head, base *git.Commit) {
	p.Head, p.Base = head, base
	r.pullsAt[head] = lists.Union(r.pullsAt[head], p)
}

func (r *Repository) checkReopen(p *Pull) error {
	refuse := func(why string) error { return Invalid("PullRequest", "state", "state cannot be changed. "+why) }
	switch head := r.headTip(p); {
	case p.Merged():
		return refuse("The pull request has been merged.")
	case head == nil:
		return refuse("The " + p.HeadRef + " branch has been deleted.")
	case r.Git.Branch(p.BaseRef) == nil:
		return refuse("The " + p.BaseRef + " branch has been deleted.")
	case !head.Contains(p.Head):
		return refuse("The " + p.HeadRef + " branch was force-pushed or recreated.")
	}
	return r.checkBranches(p, p.BaseRef)
}

// EditPull changes a pull request's text, state or base.
func (r *Repository) EditPull(by *User, p *Pull, change PullChange) error {
	edit := IssueChange{Title: change.Title, Body: change.Body, State: change.State}
	if err := r.checkEdit(by, p.Issue, edit); err != nil {
		return err
	}
	changes := Changes{}
	if change.Base != "" && change.Base != p.BaseRef {
		if p.State == Closed {
			return Invalid("PullRequest", "base", "Cannot change the base branch of a closed pull request.")
		}
		if err := cmp.Or(r.needUnless(by, p.Author, Write), r.checkBranches(p, change.Base)); err != nil {
			return err
		}
		changes = r.retarget(p, change.Base)
	}
	return r.applyEdit(by, p.Issue, edit, changes)
}

func (r *Repository) retarget(p *Pull, baseRef string) Changes {
	changes := Changes{"base.ref": p.BaseRef, "base.sha": p.Base.SHA}
	r.pullsInto[p.BaseRef] = lists.Without(r.pullsInto[p.BaseRef], p)
	r.pullsInto[baseRef] = append(r.pullsInto[baseRef], p)
	p.BaseRef, p.Base = baseRef, r.Git.Branch(baseRef)
	return changes
}

// SetDraft turns a pull request into a draft, or marks it ready for review.
func (r *Repository) SetDraft(by *User, p *Pull, draft bool) error {
	if err := r.needUnless(by, p.Author, Write); err != nil {
		return err
	}
	if p.State == Closed {
		return Unprocessable("Pull request is closed. Only an open pull request can change its draft state.")
	}
	if set(&p.Draft, &draft) {
		action := map[bool]Action{true: "converted_to_draft", false: "ready_for_review"}[draft]
		r.emitOn(p.Issue, Event{Action: action, Sender: by})
	}
	return nil
}

// RequestReviews asks people and teams for a review, or withdraws the request.
func (r *Repository) RequestReviews(by *User, p *Pull, logins, slugs []string, withdraw bool) error {
	if err := r.Need(by, Triage); err != nil {
		return err
	}
	errStranger := Unprocessable("Reviews may only be requested from collaborators. "+
		"One or more of the users or teams you specified is not a collaborator of the %s repository.", r.FullName())
	teams := lists.Map(slugs, func(slug string) *Team { return r.hub.Team(r.Owner, slug) })
	if slices.ContainsFunc(teams, func(t *Team) bool { return t == nil || t.Roles[r] == None }) {
		return errStranger
	}
	var users []*User
	for _, login := range logins {
		user := r.hub.User(login)
		switch {
		case user == p.Author:
			return Unprocessable("Review cannot be requested from pull request author.")
		case !r.Collaborator(user):
			return errStranger
		}
		users = append(users, user)
	}
	want, wantTeams := slices.Concat(p.Reviewers, users), slices.Concat(p.ReviewerTeams, teams)
	if withdraw {
		want, wantTeams = lists.Without(p.Reviewers, users...), lists.Without(p.ReviewerTeams, teams...)
	}
	applyDifference(&p.ReviewerTeams, wantTeams, "review_requested", "review_request_removed", func(action Action, team *Team) {
		r.emitOn(p.Issue, Event{Action: action, Sender: by, ReviewerTeam: team})
	})
	applyDifference(&p.Reviewers, want, "review_requested", "review_request_removed", func(action Action, user *User) {
		r.emitOn(p.Issue, Event{Action: action, Sender: by, Reviewer: user})
	})
	return nil
}
