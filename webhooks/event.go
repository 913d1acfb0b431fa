package webhooks

import (
	"strconv"
	"time"

	"sluice/queue"
)

// Kind says what happened. Its values are stored, so they never change.
type Kind string

// The kinds of event, with the part of [Event] that each adds to the thread.
const (
	IssueOpened     Kind = "issue-opened"     // with the label "sluice"
	IssueLabeled    Kind = "issue-labeled"    // GitHub also sends this for the labels of a new issue
	IssueEdited     Kind = "issue-edited"     // its title or body
	IssueClosed     Kind = "issue-closed"     // by anyone but Sluice
	IssueReopened   Kind = "issue-reopened"   // by anyone but Sluice
	IssueAssigned   Kind = "issue-assigned"   // or unassigned: see Thread.Assignees
	Commented       Kind = "commented"        // Comment
	Ticked          Kind = "ticked"           // Comment, with Before
	Reviewed        Kind = "reviewed"         // Review, Pull
	ReviewCommented Kind = "review-commented" // Comment, with ReviewID; Pull
	ReviewDismissed Kind = "review-dismissed" // by anyone but Sluice; Pull
	PullClosed      Kind = "pull-closed"      // Pull
	PullReopened    Kind = "pull-reopened"    // Pull
	PullPushed      Kind = "pull-pushed"      // Pull
	PullProposed    Kind = "pull-proposed"    // any other pull request or head that may change the repository's settings; Pull
	CheckButton     Kind = "check-button"     // Check, with Identifier; the thread has only its number
	CheckRerun      Kind = "check-rerun"      // Check; the thread has only its number
	Deployed        Kind = "deployed"         // Deployment; no thread
	CIFailed        Kind = "ci-failed"        // Branches, at their commit; no thread
	CIPassed        Kind = "ci-passed"        // likewise
	BranchPushed    Kind = "branch-pushed"    // or deleted; Branches, with one that is not Sluice's; no thread
	CommentDeleted  Kind = "comment-deleted"  // one of Sluice's, by somebody else; Comment has only its ID
	RepoChanged     Kind = "repo-changed"     // renamed, transferred or given another default branch; no thread
	Unsuspended     Kind = "unsuspended"      // the installation; no repository and no thread

	// These two come from the reconcile, not from GitHub.
	Recheck   Kind = "recheck"   // the thread has changed, at some time after At
	Reconcile Kind = "reconcile" // it is time to compare the repository with its issues' states
)

// Event is what Sluice keeps of a webhook. Its text is raw, as its author wrote it.
type Event struct {
	Kind         Kind   `json:"kind"`
	Delivery     string `json:"delivery,omitempty"`
	Installation int64  `json:"installation"`
	Repo         Repo   `json:"repo"`
	Sender       Sender `json:"sender"`
	// At is GitHub's time of the act. It is zero for checks, whose payloads have none.
	At         time.Time  `json:"at,omitzero"`
	Thread     Thread     `json:"thread,omitzero"`
	Comment    Comment    `json:"comment,omitzero"`
	Review     Review     `json:"review,omitzero"`
	Pull       Pull       `json:"pull,omitzero"`
	Check      Check      `json:"check,omitzero"`
	Deployment Deployment `json:"deployment,omitzero"`
	Branches   Branches   `json:"branches,omitzero"`
}

// Repo is the repository, as it was named at the time. Only its ID lasts.
type Repo struct {
	ID            int64  `json:"id"`
	Owner         string `json:"owner"`
	Name          string `json:"name"`
	DefaultBranch string `json:"defaultBranch"`
}

// Sender is who acted.
type Sender struct {
	Login string `json:"login"`
	Bot   bool   `json:"bot,omitempty"`
}

// Thread is the issue or pull request on which something happened.
type Thread struct {
	Number int    `json:"number"`
	NodeID string `json:"nodeId,omitempty"`
	IsPull bool   `json:"isPull,omitempty"`
	Title  string `json:"title,omitempty"`
	// Body is an issue's whole body, or a pull request's first line, where Sluice puts its marker.
	Body      string   `json:"body,omitempty"`
	Author    string   `json:"author,omitempty"`
	Labels    []string `json:"labels,omitempty"`
	Assignees []string `json:"assignees,omitempty"`
	Open      bool     `json:"open,omitempty"`
	URL       string   `json:"url,omitempty"`
}

// Comment is a comment on a thread, or an inline comment of a review.
type Comment struct {
	ID       int64  `json:"id"`
	NodeID   string `json:"nodeId"`
	Body     string `json:"body"`
	URL      string `json:"url"`
	Before   string `json:"before,omitempty"`   // the body before an edit
	ReviewID int64  `json:"reviewId,omitempty"` // the review that an inline comment belongs to
}

// ReviewState is a review's verdict.
type ReviewState string

// The verdicts, in the lower case of GitHub's webhooks.
const (
	ReviewApproved         ReviewState = "approved"
	ReviewChangesRequested ReviewState = "changes_requested"
	ReviewComment          ReviewState = "commented"
)

// Review is a submitted review.
type Review struct {
	ID     int64       `json:"id"`
	NodeID string      `json:"nodeId"`
	State  ReviewState `json:"state"`
	Body   string      `json:"body,omitempty"`
	Commit string      `json:"commit,omitempty"` // empty if GitHub no longer has it
	URL    string      `json:"url"`
}

// Pull is where a pull request stood.
type Pull struct {
	Head        string `json:"head"` // a commit
	HeadRef     string `json:"headRef"`
	BaseRef     string `json:"baseRef"`
	Fork        bool   `json:"fork,omitempty"`
	Merged      bool   `json:"merged,omitempty"`
	MergedBy    string `json:"mergedBy,omitempty"`
	MergeCommit string `json:"mergeCommit,omitempty"` // only once merged
}

// Check is one of Sluice's check runs.
type Check struct {
	ID         int64  `json:"id"`
	ExternalID string `json:"externalId"`
	Commit     string `json:"commit"`
	Identifier string `json:"identifier,omitempty"` // the button that was pressed
}

// Deployment is a new status of a deployment.
type Deployment struct {
	StatusID    int64  `json:"statusId"` // a later status has a higher one
	Commit      string `json:"commit"`
	Ref         string `json:"ref"`
	Environment string `json:"environment"`
	State       string `json:"state"` // GitHub's word: success, failure, error, pending and so on
	URL         string `json:"url,omitempty"`
}

// Branches are branches of the repository itself, and the commit that they are said to be at.
type Branches struct {
	Names  []string `json:"names"`
	Commit string   `json:"commit"`
}

// Mailbox names the mailbox of an issue or pull request. Number 0 is the repository's own.
func Mailbox(repoID int64, number int) queue.Mailbox {
	return queue.Mailbox("thread/" + strconv.FormatInt(repoID, 10) + "/" + strconv.Itoa(number))
}
