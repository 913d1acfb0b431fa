package model

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"sluice/lists"
)

const (
	maxTitle = 256
	maxBody  = 65536
)

// State is whether an issue or pull request is open.
type State string

// The states.
const (
	Open   State = "open"
	Closed State = "closed"
)

// Issue is an issue, or the part of a pull request that it shares with issues.
type Issue struct {
	Node
	Post
	Number      int
	Title       string
	State       State
	StateReason string
	Labels      []*Label
	Assignees   []*User
	Comments    []*Comment
	Closings    []Closing
	Pull        *Pull
	History     []*IssueEvent
	Locked      bool
	LockReason  string
	Deleted     bool
}

// Closing records one time that an issue was closed.
type Closing struct {
	ID     int64
	By     *User
	At     time.Time
	Pull   *Pull  // the pull request whose closing keyword did it
	Commit string // or the commit

	Shows time.Time // when the timeline will have it
}

// Closing returns how a closed issue was closed, and the zero value for an open one.
func (i *Issue) Closing() Closing {
	if i.State == Open {
		return Closing{}
	}
	return i.Closings[len(i.Closings)-1]
}

// Text is a field that a request may leave out, or clear with null.
type Text struct{ Value *string }

// UnmarshalJSON reads null as the empty string.
func (t *Text) UnmarshalJSON(data []byte) error {
	t.Value = new(string)
	return json.Unmarshal(data, t.Value)
}

// IssueChange holds the fields of a new or edited issue. Those left out stay as they are.
type IssueChange struct {
	Title       *string     `json:"title"`
	Body        Text        `json:"body"`
	State       State       `json:"state"`
	StateReason string      `json:"state_reason"`
	Labels      []LabelName `json:"labels"`
	Assignee    string      `json:"assignee"`
	Assignees   []string    `json:"assignees"`
}

func (c IssueChange) validate(resource string) error {
	state := oneOf(resource, "state", c.State, "", Open, Closed)
	reason := oneOf(resource, "state_reason", c.StateReason, "", "completed", "not_planned", "duplicate", "reopened")
	var title, body error
	if c.Title != nil {
		title = cmp.Or(required(resource, "title", *c.Title), atMost(maxTitle, resource, "title", *c.Title))
	}
	if c.Body.Value != nil {
		body = atMost(maxBody, resource, "body", *c.Body.Value)
	}
	return cmp.Or(state, reason, title, body, validLabels(c.Labels))
}

func (c IssueChange) assignees() []string {
	if c.Assignee != "" {
		return []string{c.Assignee}
	}
	return c.Assignees
}

// Issue finds an issue or pull request by its number.
func (r *Repository) Issue(number int64) (*Issue, error) {
	if number < 1 || number > int64(len(r.Issues)) {
		return nil, ErrNotFound
	}
	if r.Issues[number-1].Deleted {
		return nil, errDeleted
	}
	return r.Issues[number-1], nil
}

func (r *Repository) newIssue(by *User, resource string, change IssueChange) (*Issue, error) {
	change.Title = cmp.Or(change.Title, new(string))
	if err := change.validate(resource); err != nil {
		return nil, err
	}
	issue := &Issue{Number: len(r.Issues) + 1, Title: *change.Title, Post: Post{Author: by}, State: Open}
	set(&issue.Body, change.Body.Value)
	return issue, nil
}

func (r *Repository) addIssue(issue *Issue) {
	issue.Node = r.store(issue)
	r.Issues = append(r.Issues, issue)
	r.OpenIssues++
}

// OpenIssue opens an issue. Labels and assignees from somebody without triage access are dropped.
func (r *Repository) OpenIssue(by *User, change IssueChange) (*Issue, error) {
	issue, err := r.newIssue(by, "Issue", change)
	if err != nil {
		return nil, err
	}
	r.addIssue(issue)
	if r.Role(by) < Triage {
		change = IssueChange{Labels: r.fromForm(change.Labels)}
	}
	issue.Labels, issue.Assignees = r.labelsNamed(change.Labels), r.assignable(issue, change.assignees())
	r.emitOn(issue, Event{Action: "opened", Sender: by})
	for _, label := range issue.Labels {
		r.emitOn(issue, Event{Action: "labeled", Sender: by, Label: label})
	}
	for _, assignee := range issue.Assignees {
		r.emitOn(issue, Event{Action: "assigned", Sender: by, Assignee: assignee})
	}
	return issue, nil
}

// EditIssue changes an issue or pull request.
func (r *Repository) EditIssue(by *User, issue *Issue, change IssueChange) error {
	if err := r.checkEdit(by, issue, change); err != nil {
		return err
	}
	return r.applyEdit(by, issue, change, Changes{})
}

func (r *Repository) checkEdit(by *User, issue *Issue, change IssueChange) error {
	role := Triage
	if change.Title != nil || change.Body.Value != nil {
		role = Write
	}
	if err := cmp.Or(r.needUnless(by, issue.Author, role), change.validate("Issue")); err != nil {
		return err
	}
	if change.State != Open || issue.State == Open {
		return nil
	}
	if r.Role(by) < Triage && issue.Closing().By != by {
		return Refuse(http.StatusForbidden, "You cannot reopen what a collaborator has closed.")
	}
	if issue.Pull != nil {
		return r.checkReopen(issue.Pull)
	}
	return nil
}

func (r *Repository) applyEdit(by *User, issue *Issue, change IssueChange, changes Changes) error {
	changes.edit("title", &issue.Title, change.Title)
	changes.edit("body", &issue.Body, change.Body.Value)
	if _, edited := changes["body"]; edited {
		issue.Editor, issue.Edited = by, Now()
	}
	if len(changes) > 0 {
		r.emitOn(issue, Event{Action: "edited", Sender: by, Changes: changes})
	}
	if change.Labels != nil && r.Role(by) >= Triage {
		r.relabel(by, issue, r.labelsNamed(change.Labels))
	}
	if logins := change.assignees(); logins != nil && r.Role(by) >= Triage {
		r.reassign(by, issue, r.assignable(issue, logins))
	}
	switch {
	case change.State == Closed:
		r.closeIssue(issue, Closing{By: by}, change.StateReason)
	case change.State == Open && issue.State == Closed:
		return r.reopen(by, issue)
	}
	return nil
}

func (r *Repository) closeIssue(issue *Issue, closing Closing, reason string) {
	if issue.State == Closed {
		return
	}
	r.OpenIssues--
	closing.ID, closing.At, closing.Shows = r.hub.NextID(), Now(), r.hub.ShowsAt()
	issue.State, issue.Closings = Closed, append(issue.Closings, closing)
	if issue.Pull == nil {
		issue.StateReason = cmp.Or(reason, "completed")
	}
	r.emitOn(issue, Event{Action: "closed", Sender: closing.By})
}

func (r *Repository) reopen(by *User, issue *Issue) error {
	if issue.Pull != nil {
		if err := r.track(issue.Pull); err != nil {
			return err
		}
	}
	r.OpenIssues++
	issue.State, issue.StateReason = Open, "reopened"
	r.emitOn(issue, Event{Action: "reopened", Sender: by})
	return nil
}

// Assign adds assignees. As on GitHub, it does nothing for somebody without triage access.
func (r *Repository) Assign(by *User, issue *Issue, logins []string) {
	if r.Role(by) >= Triage {
		r.reassign(by, issue, slices.Concat(issue.Assignees, r.assignable(issue, logins)))
	}
}

// Unassign removes assignees.
func (r *Repository) Unassign(by *User, issue *Issue, logins []string) {
	if r.Role(by) >= Triage {
		r.reassign(by, issue, lists.Without(issue.Assignees, r.assignable(issue, logins)...))
	}
}

// assignable keeps the collaborators, and the people who take part in the issue.
func (r *Repository) assignable(issue *Issue, logins []string) []*User {
	var users []*User
	for _, login := range logins {
		user := r.hub.User(login)
		involved := user == issue.Author || slices.ContainsFunc(issue.Comments, func(c *Comment) bool { return c.Author == user })
		if (r.Collaborator(user) || involved && user.Type == Person) && !slices.Contains(users, user) {
			users = append(users, user)
		}
	}
	return users
}

func (r *Repository) reassign(by *User, issue *Issue, users []*User) {
	applyDifference(&issue.Assignees, users, "assigned", "unassigned", func(action Action, user *User) {
		r.emitOn(issue, Event{Action: action, Sender: by, Assignee: user})
	})
}

// applyDifference turns have into want one element at a time, and reports each step.
func applyDifference[T comparable](have *[]T, want []T, added, removed Action, report func(Action, T)) {
	for _, item := range lists.Without(*have, want...) {
		*have = lists.Without(*have, item)
		report(removed, item)
	}
	for _, item := range want {
		if !slices.Contains(*have, item) {
			*have = append(*have, item)
			report(added, item)
		}
	}
}
