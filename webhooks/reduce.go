package webhooks

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	// With encoding/json, a webhook takes twice the CPU time. See docs/performance.md.
	"github.com/goccy/go-json"

	"sluice/workflow/pullbody"
)

const (
	submitLabel = "sluice"
	phasePrefix = "sluice: "
	ourPrefix   = "sluice/" // Sluice's branches and checks start with this.
)

// reducer fills in an Event, and says whether to keep it.
type reducer struct {
	actions []string
	reduce  func(*payload, *Event) bool
}

// reducers holds the GitHub events, and their actions, that can matter.
var reducers = map[string]reducer{
	"issues":                      {[]string{"opened", "labeled", "assigned", "unassigned", "edited", "closed", "reopened"}, reduceIssue},
	"issue_comment":               {[]string{"created", "edited", "deleted"}, reduceComment},
	"pull_request":                {[]string{"opened", "closed", "reopened", "synchronize", "edited"}, reducePull},
	"pull_request_review":         {[]string{"submitted", "dismissed"}, reduceReview},
	"pull_request_review_comment": {[]string{"created"}, reduceReviewComment},
	"merge_group":                 {[]string{"checks_requested"}, reduceGroup},
	"check_run":                   {[]string{"requested_action", "rerequested", "completed"}, reduceCheck},
	"check_suite":                 {[]string{"rerequested"}, reduceSuite},
	"status":                      {[]string{""}, reduceStatus},
	"push":                        {[]string{""}, reducePush},
	"deployment_status":           {[]string{"created"}, reduceDeployment},
	"repository":                  {[]string{"renamed", "transferred", "edited"}, reduceRepository},
	"installation":                {[]string{"created", "unsuspend"}, reduceInstallation},
	"installation_repositories":   {[]string{"added"}, reduceInstallation},
}

// CanMatter reports whether the payload of such an event is worth reading.
func CanMatter(name, action string) bool { return slices.Contains(reducers[name].actions, action) }

// Reduce turns the JSON payload of the GitHub event called name into an Event, with no Delivery.
// It reports false for an event that can't matter or can't be read. botLogin is the App's login,
// such as "sluice[bot]".
func Reduce(name string, body []byte, botLogin string) (Event, bool) {
	event, err := reduce(name, body, botLogin)
	return event, err == nil && event.Kind != ""
}

// reduce returns the zero Event for one that can't matter.
func reduce(name string, body []byte, botLogin string) (Event, error) {
	reducer, ok := reducers[name]
	if !ok {
		return Event{}, json.Unmarshal(body, &struct{}{}) // Its fields may have any type.
	}
	p := &payload{botLogin: botLogin}
	if err := json.Unmarshal(body, p); err != nil {
		return Event{}, err
	}
	event := Event{Installation: p.Installation.ID, Repo: p.repo(), Sender: p.who()}
	if !CanMatter(name, p.Action) || !reducer.reduce(p, &event) {
		return Event{}, nil
	}
	threadless := slices.Contains([]Kind{Deployed, SuiteRerun, RepoChanged, CIFailed, CIPassed, BranchPushed}, event.Kind)
	if event.Kind != Unsuspended && event.Kind != ReposAdded && (event.Repo.ID <= 0 || event.Thread.Number <= 0 && !threadless) {
		return Event{}, nil
	}
	return event, nil
}

func reduceIssue(p *payload, e *Event) bool {
	e.Thread, e.At = p.Issue.reduced(), p.Issue.UpdatedAt
	switch p.Action {
	case "opened":
		e.Kind, e.At = IssueOpened, p.Issue.CreatedAt
		return !e.Sender.Bot && e.Thread.Labelled()
	case "labeled":
		e.Kind = IssueLabeled
		return !e.Sender.Bot && IsSubmitLabel(p.Label.Name)
	case "assigned", "unassigned":
		e.Kind = IssueAssigned
		return e.Thread.HasOurLabel()

	// These need no label, since an issue that was submitted by a command may have none.
	case "edited":
		e.Kind = IssueEdited
		return !e.Sender.Bot && (p.Changes.Title != nil || p.Changes.Body != nil)
	case "closed":
		e.Kind, e.At = IssueClosed, p.Issue.ClosedAt
		return !p.isUs(p.Sender)
	case "reopened":
		e.Kind = IssueReopened
		return !p.isUs(p.Sender)
	}
	return false
}

func reduceComment(p *payload, e *Event) bool {
	e.Thread, e.Comment = p.Issue.reduced(), p.Comment.reduced()
	switch ours := p.isUs(p.Comment.User); {
	case p.Action == "created" && p.maySpeak(e.Comment.Body):
		e.Kind, e.At = Commented, p.Comment.CreatedAt
		p.keepDescription(&p.Issue, e)
	case p.Action == "edited" && ours && p.Changes.Body != nil && checkbox.MatchString(e.Comment.Body):
		e.Kind, e.At, e.Comment.Before = Ticked, p.Comment.UpdatedAt, p.Changes.Body.From
	case p.Action == "deleted" && ours:
		e.Kind, e.Comment = CommentDeleted, Comment{ID: e.Comment.ID}
	case !ours && e.Thread.HasOurLabel() && e.Thread.Author != p.botLogin:
		e.Kind, e.At, e.Thread.Body, e.Comment = Discussed, p.Comment.UpdatedAt, "", Comment{}
		if p.Action == "created" {
			e.Comment.NodeID = p.Comment.NodeID
		}
		return true // a bot's leaves a gap too
	default:
		return false
	}
	return !e.Sender.Bot
}

func reducePull(p *payload, e *Event) bool {
	e.Thread, e.Pull = p.Pull.reduced()
	e.At = p.Pull.UpdatedAt
	switch ours := p.isUs(p.Pull.User); {
	case p.Action == "closed" && !ours: // a run on a person's pull request has that as its issue
		e.Kind, e.At = IssueClosed, p.Pull.ClosedAt
		return !e.Pull.Fork
	case p.Action == "closed":
		// Sluice's own closing counts too, since a branch is deleted only once its pull request has ended.
		e.Kind, e.At = PullClosed, p.Pull.ClosedAt
	case p.Action == "edited" && (ours || p.Changes.Base == nil):
		return ours && reducePullEdit(p, e)
	case !ours || p.Action == "opened" || p.isUs(p.Sender):
		e.Kind = PullProposed
		return e.Proposes()
	case p.Action == "reopened":
		e.Kind = PullReopened
	default:
		e.Kind = PullPushed
	}
	return true
}

func reducePullEdit(p *payload, e *Event) bool {
	if p.Changes.Body == nil {
		return false
	}
	if e.Kind = PullEdited; p.isUs(p.Sender) {
		e.Edit = Edit{ByUs: true, Before: p.Changes.Body.From, After: p.Pull.Body}
		return !pullbody.Untouched(e.Edit.Before)
	}
	return true
}

// queueBranch is how GitHub names a merge group's branch, which alone tells of its pull request.
var queueBranch = regexp.MustCompile(`/pr-(\d{1,9})-\w+$`)

func reduceGroup(p *payload, e *Event) bool {
	match := queueBranch.FindStringSubmatch(p.Group.Ref)
	if match == nil {
		return false
	}
	e.Kind, e.Pull.MergeCommit = PullQueued, p.Group.Commit
	e.Thread.Number, _ = strconv.Atoi(match[1])
	return p.Group.Commit != ""
}

func reduceReview(p *payload, e *Event) bool {
	r, state := p.Review, ReviewState(strings.ToLower(p.Review.State))
	e.Thread, e.Pull = p.Pull.reduced()
	if p.Action == "dismissed" {
		e.Kind, e.At = ReviewDismissed, p.Pull.UpdatedAt
		return !p.isUs(p.Sender) && p.isUs(p.Pull.User)
	}
	e.Kind, e.At = Reviewed, r.SubmittedAt
	e.Review = Review{ID: r.ID, NodeID: r.NodeID, State: state, Body: r.Body, Commit: r.Commit, URL: r.URL}
	p.keepDescription(&p.Pull.issue, e)
	verdict := state == ReviewApproved || state == ReviewChangesRequested
	return (verdict && p.isUs(p.Pull.User) || (verdict || state == ReviewComment) && p.maySpeak(r.Body)) && !e.Sender.Bot
}

func reduceReviewComment(p *payload, e *Event) bool {
	e.Thread, e.Pull = p.Pull.reduced()
	e.Kind, e.At, e.Comment = ReviewCommented, p.Comment.CreatedAt, p.Comment.reduced()
	p.keepDescription(&p.Pull.issue, e)
	return p.maySpeak(e.Comment.Body) && !e.Sender.Bot
}

// keepDescription keeps the whole body of a person's pull request, since a mention submits it as it stands now.
func (p *payload) keepDescription(thread *issue, e *Event) {
	if !p.isUs(thread.User) {
		e.Thread.Body = thread.Body
	}
}

func reduceCheck(p *payload, e *Event) bool {
	switch p.Action {
	case "requested_action":
		e.Kind = CheckButton
	case "rerequested":
		e.Kind = CheckRerun
	default:
		return reduceCheckResult(p, e)
	}
	c := p.Check
	return e.SetCheck(c.Name, Check{ID: c.ID, ExternalID: c.ExternalID, Commit: c.Commit, Identifier: p.Button.Identifier})
}

// SetCheck makes the event one about a check run, and so about its issue. It reports false if the run is not an issue's.
func (e *Event) SetCheck(name string, c Check) bool {
	issue, _, found := strings.Cut(c.ExternalID, "/")
	number, err := strconv.Atoi(issue)
	e.Check, e.Thread.Number = c, number
	return found && err == nil && (name == "sluice/task" || name == "sluice/workflow")
}

// reduceSuite needs no check of whose suite it is: GitHub asks only its own App to run it again.
func reduceSuite(p *payload, e *Event) bool {
	e.Kind, e.Check.Commit = SuiteRerun, p.Suite.Commit
	return e.Check.Commit != ""
}

// ciResults holds the conclusions of checks, and the states of statuses, that say how CI stands.
var ciResults = map[string]Kind{
	"failure": CIFailed, "timed_out": CIFailed, "error": CIFailed,
	"success": CIPassed, "neutral": CIPassed, "skipped": CIPassed,
}

// reduceCheckResult keeps a result on a branch of the repository. GitHub lists no pull request
// for a fork's, and a fork's branch can have any name, so the rules still go by the commit.
func reduceCheckResult(p *payload, e *Event) bool {
	c := p.Check
	var names []string
	for _, pull := range c.Pulls {
		names = append(names, pull.Head.Ref)
	}
	if strings.HasPrefix(c.Suite.Branch, ourPrefix) && !slices.Contains(names, c.Suite.Branch) {
		names = append(names, c.Suite.Branch) // Its pull request may be yet to open.
	}
	e.Kind, e.Branches = ciResults[c.Conclusion], Branches{names, c.Commit}
	e.Result = Result{Run: c.ID, At: c.Completed}
	return e.Kind != "" && len(names) > 0 && !strings.HasPrefix(c.Name, ourPrefix)
}

func reduceStatus(p *payload, e *Event) bool {
	e.Kind, e.Branches.Commit = ciResults[p.State], p.SHA
	e.Result = Result{Status: p.ID, At: p.CreatedAt}
	for _, branch := range p.Branches {
		if branch.Commit.SHA == p.SHA { // The other branches only contain the commit.
			e.Branches.Names = append(e.Branches.Names, branch.Name)
		}
	}
	return e.Kind != "" && len(e.Branches.Names) > 0
}

func reducePush(p *payload, e *Event) bool {
	branch, isBranch := strings.CutPrefix(p.Ref, "refs/heads/")
	e.Kind, e.Branches = BranchPushed, Branches{[]string{branch}, p.After}
	return isBranch && !strings.HasPrefix(branch, ourPrefix) && !p.isUs(p.Sender)
}

func reduceDeployment(p *payload, e *Event) bool {
	status := p.DeploymentStatus
	e.Kind, e.At = Deployed, status.CreatedAt
	e.Deployment = Deployment{
		StatusID:    status.ID,
		Commit:      p.Deployment.SHA,
		Ref:         p.Deployment.Ref,
		Environment: cmp.Or(status.Environment, p.Deployment.Environment),
		State:       status.State,
		URL:         cmp.Or(status.EnvironmentURL, status.TargetURL),
	}
	return true
}

func reduceRepository(p *payload, e *Event) bool {
	e.Kind = RepoChanged
	return e.Installation != 0 && (p.Action != "edited" || p.Changes.DefaultBranch != nil)
}

func reduceInstallation(p *payload, e *Event) bool {
	if e.Kind = ReposAdded; p.Action == "unsuspend" {
		e.Kind = Unsuspended
	}
	return true
}

// Proposes reports whether a pull request has a head that may change the repository's settings.
// What goes into one of Sluice's own branches is judged with its delivery.
func (e Event) Proposes() bool {
	return (e.Kind == PullProposed || e.Kind == PullPushed || e.Kind == PullReopened) && !strings.HasPrefix(e.Pull.BaseRef, ourPrefix)
}

// Labelled reports whether the thread has the label that submits an issue.
func (t Thread) Labelled() bool { return slices.ContainsFunc(t.Labels, IsSubmitLabel) }

// HasOurLabel reports whether the thread has that label, or one that shows a phase.
func (t Thread) HasOurLabel() bool { return slices.ContainsFunc(t.Labels, isOurLabel) }

// IsSubmitLabel reports whether adding that label submits an issue.
func IsSubmitLabel(name string) bool { return strings.EqualFold(strings.TrimSpace(name), submitLabel) }

func isOurLabel(name string) bool {
	return IsSubmitLabel(name) || strings.HasPrefix(strings.ToLower(name), phasePrefix)
}
