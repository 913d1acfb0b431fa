package webhooks

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	submitLabel = "sluice"
	phasePrefix = "sluice: "
	ourPrefix   = "sluice/" // of branches and checks
)

var taskListBox = regexp.MustCompile(`[-*+.)]\s+\[[ xX]\]`)

// reducer fills in an Event, and says whether to keep it.
type reducer struct {
	actions []string
	reduce  func(*payload, *Event) bool
}

// reducers holds the GitHub events, and their actions, that can matter.
var reducers = map[string]reducer{
	"issues":                      {[]string{"opened", "labeled", "assigned", "unassigned", "edited", "closed", "reopened"}, reduceIssue},
	"issue_comment":               {[]string{"created", "edited", "deleted"}, reduceComment},
	"pull_request":                {[]string{"opened", "closed", "reopened", "synchronize"}, reducePull},
	"pull_request_review":         {[]string{"submitted"}, reduceReview},
	"pull_request_review_comment": {[]string{"created"}, reduceReviewComment},
	"check_run":                   {[]string{"requested_action", "rerequested", "completed"}, reduceCheck},
	"status":                      {[]string{""}, reduceStatus},
	"push":                        {[]string{""}, reducePush},
	"deployment_status":           {[]string{"created"}, reduceDeployment},
	"repository":                  {[]string{"renamed", "transferred", "edited"}, reduceRepository},
	"installation":                {[]string{"unsuspend"}, reduceInstallation},
}

// CanMatter reports whether the payload of such an event is worth reading.
func CanMatter(name, action string) bool { return slices.Contains(reducers[name].actions, action) }

// Reduce turns the JSON payload of the GitHub event called name into an Event, with no Delivery.
// It reports false for an event that can't matter. botLogin is the App's login, such as "sluice[bot]".
// The Event's text shares the body's memory, so the body must not change while the Event is in use.
func Reduce(name string, body []byte, botLogin string) (Event, bool) {
	reducer, ok := reducers[name]
	if !ok {
		return Event{}, false
	}
	p := parse(body, botLogin)
	event := Event{Installation: p.installation.Get("id").Int(), Sender: p.who()}
	if !CanMatter(name, p.action) || !reducer.reduce(p, &event) {
		return Event{}, false
	}
	event.Repo = p.repo()
	threadless := slices.Contains([]Kind{Deployed, RepoChanged, CIFailed, BranchPushed}, event.Kind)
	if event.Kind != Unsuspended && (event.Repo.ID <= 0 || event.Thread.Number <= 0 && !threadless) {
		return Event{}, false
	}
	return event, true
}

func reduceIssue(p *payload, e *Event) bool {
	e.Thread, e.At = thread(p.issue, false), p.issue.Get("updated_at").Time()
	switch p.action {
	case "opened":
		e.Kind, e.At = IssueOpened, p.issue.Get("created_at").Time()
		return !e.Sender.Bot && e.Thread.Labelled()
	case "labeled":
		e.Kind = IssueLabeled
		return !e.Sender.Bot && IsSubmitLabel(p.label.Get("name").Str)
	case "assigned", "unassigned":
		e.Kind = IssueAssigned
		return slices.ContainsFunc(e.Thread.Labels, isOurLabel)

	// These need no label, since an issue that was submitted by a command may have none.
	case "edited":
		e.Kind = IssueEdited
		return !e.Sender.Bot && (p.changes.Get("title").Exists() || p.changes.Get("body").Exists())
	case "closed":
		e.Kind, e.At = IssueClosed, p.issue.Get("closed_at").Time()
		return !p.isUs(e.Sender.Login)
	case "reopened":
		e.Kind = IssueReopened
		return !p.isUs(e.Sender.Login)
	}
	return false
}

func reduceComment(p *payload, e *Event) bool {
	if e.Sender.Bot {
		return false
	}
	e.Comment = comment(p.comment)
	switch {
	case p.action == "created" && mayHoldCommand(e.Comment.Body):
		e.Kind, e.At = Commented, p.comment.Get("created_at").Time()
	case p.action == "edited" && p.byUs(p.comment) && p.changes.Get("body").Exists() && taskListBox.MatchString(e.Comment.Body):
		e.Kind, e.At = Ticked, p.comment.Get("updated_at").Time()
		e.Comment.Before = p.changes.Get("body.from").Str
	case p.action == "deleted" && p.byUs(p.comment):
		e.Kind, e.Comment = CommentDeleted, Comment{ID: e.Comment.ID}
	default:
		return false
	}
	e.Thread = thread(p.issue, false)
	return true
}

func reducePull(p *payload, e *Event) bool {
	p.describePull(e)
	e.At = p.pull.Get("updated_at").Time()
	switch ours := p.byUs(p.pull); {
	case p.action == "closed":
		// Also when Sluice did it: a branch is deleted only once GitHub has seen its pull request end.
		e.Kind, e.At = PullClosed, p.pull.Get("closed_at").Time()
		return ours
	case !ours || p.action == "opened" || p.isUs(e.Sender.Login):
		e.Kind = PullProposed
		return e.Proposes()
	case p.action == "reopened":
		e.Kind = PullReopened
	default:
		e.Kind = PullPushed
	}
	return true
}

// Proposes reports whether a pull request has a head that may change the repository's settings.
// What goes into one of Sluice's own branches is judged with its delivery.
func (e Event) Proposes() bool {
	return (e.Kind == PullProposed || e.Kind == PullPushed || e.Kind == PullReopened) && !strings.HasPrefix(e.Pull.BaseRef, ourPrefix)
}

func reduceReview(p *payload, e *Event) bool {
	if e.Sender.Bot || !p.ourPull(e) {
		return false
	}
	e.Kind, e.At = Reviewed, p.review.Get("submitted_at").Time()
	e.Review = Review{
		ID:     p.review.Get("id").Int(),
		NodeID: p.review.Get("node_id").Str,
		State:  ReviewState(strings.ToLower(p.review.Get("state").Str)),
		Body:   p.review.Get("body").Str,
		Commit: p.review.Get("commit_id").Str,
		URL:    p.review.Get("html_url").Str,
	}
	switch e.Review.State {
	case ReviewApproved, ReviewChangesRequested:
		return true
	case ReviewComment:
		return mayHoldCommand(e.Review.Body)
	}
	return false
}

func reduceReviewComment(p *payload, e *Event) bool {
	e.Kind, e.At, e.Comment = ReviewCommented, p.comment.Get("created_at").Time(), comment(p.comment)
	e.Comment.ReviewID = p.comment.Get("pull_request_review_id").Int()
	return !e.Sender.Bot && mayHoldCommand(e.Comment.Body) && p.ourPull(e)
}

func reduceCheck(p *payload, e *Event) bool {
	switch p.action {
	case "requested_action":
		e.Kind = CheckButton
	case "rerequested":
		e.Kind = CheckRerun
	default:
		return reduceCheckResult(p, e)
	}
	e.Check = Check{
		ID:         p.check.Get("id").Int(),
		ExternalID: p.check.Get("external_id").Str,
		Commit:     p.check.Get("head_sha").Str,
		Identifier: p.button.Get("identifier").Str,
	}
	issue, _, found := strings.Cut(e.Check.ExternalID, "/")
	number, err := strconv.Atoi(issue)
	e.Thread.Number = number
	name := p.check.Get("name").Str
	return found && err == nil && (name == "sluice/task" || name == "sluice/workflow")
}

// reduceCheckResult keeps a failure on a branch of the repository. GitHub lists no pull request
// for a fork's, and a fork's branch can have any name, so the rules still go by the commit.
func reduceCheckResult(p *payload, e *Event) bool {
	e.Kind, e.Branches = CIFailed, Branches{pluck(p.check.Get("pull_requests"), "head.ref"), p.check.Get("head_sha").Str}
	if branch := p.check.Get("check_suite.head_branch").Str; strings.HasPrefix(branch, ourPrefix) && !slices.Contains(e.Branches.Names, branch) {
		e.Branches.Names = append(e.Branches.Names, branch) // its pull request may be yet to open
	}
	conclusion := p.check.Get("conclusion").Str
	return (conclusion == "failure" || conclusion == "timed_out") && len(e.Branches.Names) > 0 && !strings.HasPrefix(p.check.Get("name").Str, ourPrefix)
}

func reduceStatus(p *payload, e *Event) bool {
	e.Kind, e.Branches.Commit = CIFailed, p.sha.Str
	for _, branch := range p.branches.ForEach {
		if branch.Get("commit.sha").Str == p.sha.Str { // the others only hold it
			e.Branches.Names = append(e.Branches.Names, branch.Get("name").Str)
		}
	}
	return (p.state.Str == "failure" || p.state.Str == "error") && len(e.Branches.Names) > 0
}

func reducePush(p *payload, e *Event) bool {
	branch, isBranch := strings.CutPrefix(p.ref.Str, "refs/heads/")
	e.Kind, e.Branches = BranchPushed, Branches{[]string{branch}, p.after.Str}
	return isBranch && !strings.HasPrefix(branch, ourPrefix) && !p.isUs(e.Sender.Login) && strings.Trim(p.after.Str, "0") != ""
}

func reduceDeployment(p *payload, e *Event) bool {
	e.Kind, e.At = Deployed, p.status.Get("created_at").Time()
	e.Deployment = Deployment{
		StatusID:    p.status.Get("id").Int(),
		Commit:      p.deployment.Get("sha").Str,
		Ref:         p.deployment.Get("ref").Str,
		Environment: cmp.Or(p.status.Get("environment").Str, p.deployment.Get("environment").Str),
		State:       p.status.Get("state").Str,
		URL:         cmp.Or(p.status.Get("environment_url").Str, p.status.Get("target_url").Str),
	}
	return true
}

func reduceRepository(p *payload, e *Event) bool {
	e.Kind = RepoChanged
	return e.Installation != 0 && (p.action != "edited" || p.changes.Get("default_branch").Exists())
}

func reduceInstallation(_ *payload, e *Event) bool {
	e.Kind = Unsuspended
	return true
}

// Labelled reports whether the thread has the label that submits an issue.
func (t Thread) Labelled() bool { return slices.ContainsFunc(t.Labels, IsSubmitLabel) }

// IsSubmitLabel reports whether adding that label submits an issue.
func IsSubmitLabel(name string) bool { return strings.EqualFold(strings.TrimSpace(name), submitLabel) }

func isOurLabel(name string) bool {
	return IsSubmitLabel(name) || strings.HasPrefix(strings.ToLower(name), phasePrefix)
}

// mayHoldCommand reports whether a line starts with a slash and a letter. It errs towards yes:
// the command parser, which reads Markdown, has the last word.
func mayHoldCommand(text string) bool {
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if _, afterComment, ok := strings.Cut(line, "-->"); ok && startsLikeCommand(afterComment) {
			return true
		}
		if startsLikeCommand(line) {
			return true
		}
	}
	return false
}

func startsLikeCommand(line string) bool {
	name, ok := strings.CutPrefix(strings.TrimLeftFunc(line, func(r rune) bool { return unicode.IsSpace(r) || invisible(r) }), "/")
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(name, invisible))
	return ok && unicode.IsLetter(first)
}

func invisible(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}
