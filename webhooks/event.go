package webhooks

import (
	"fmt"
	"time"

	"sluice/queue"
)

// Kind says what happened. Its values are stored, so they never change.
type Kind string

// These kinds are about an issue, which [Event.Thread] describes.
const (
	IssueOpened   Kind = "issue-opened"   // The new issue has the label "sluice".
	IssueLabeled  Kind = "issue-labeled"  // GitHub also sends this for the labels of a new issue.
	IssueEdited   Kind = "issue-edited"   // Its title or body has changed.
	IssueClosed   Kind = "issue-closed"   // Somebody other than Sluice closed it, or a person's pull request has ended.
	IssueReopened Kind = "issue-reopened" // Somebody other than Sluice reopened it.
	IssueAssigned Kind = "issue-assigned" // Somebody was assigned or unassigned.
)

// These kinds are about a comment on an issue or a pull request, and set [Event.Comment].
const (
	Commented      Kind = "commented"       // The new comment may hold a command or a mention.
	Discussed      Kind = "discussed"       // Any other comment on one of Sluice's issues is new, edited or deleted. Only a new one's NodeID is set.
	Ticked         Kind = "ticked"          // A person edited a comment of Sluice's that has checkboxes. Before is set.
	CommentDeleted Kind = "comment-deleted" // A person deleted a comment of Sluice's. Only its ID is set.
)

// These kinds are about a pull request, and set [Event.Pull].
const (
	Reviewed        Kind = "reviewed"         // Review is set.
	ReviewCommented Kind = "review-commented" // Comment is set, with its ReviewID.
	ReviewDismissed Kind = "review-dismissed" // Somebody other than Sluice dismissed a review.
	PullClosed      Kind = "pull-closed"
	PullReopened    Kind = "pull-reopened"
	PullPushed      Kind = "pull-pushed"
	PullEdited      Kind = "pull-edited"   // Its body holds, or held, somebody else's words. Edit is set.
	PullProposed    Kind = "pull-proposed" // Any other pull request, head or base, which may need a check.
	PullQueued      Kind = "pull-queued"   // Only the thread's number is set, and MergeCommit, which is its merge group's.
)

// These kinds are about one of Sluice's checks. They set [Event.Check], and only the thread's number.
const (
	CheckButton Kind = "check-button" // Identifier names the button.
	CheckRerun  Kind = "check-rerun"
)

// These kinds have no thread.
const (
	Deployed     Kind = "deployed"      // Deployment is set.
	SuiteRerun   Kind = "suite-rerun"   // "Re-run all checks". Check has only the commit.
	CIFailed     Kind = "ci-failed"     // Branches names those that are at the commit.
	CIPassed     Kind = "ci-passed"     // Branches names those that are at the commit.
	BranchPushed Kind = "branch-pushed" // Branches names one that is not Sluice's, and was pushed or deleted.
	RepoChanged  Kind = "repo-changed"  // It was renamed, transferred or given another default branch.
	Unsuspended  Kind = "unsuspended"   // This is about the installation, so Repo is not set either.
	ReposAdded   Kind = "repos-added"   // The App was installed, or given more repositories. Repo is not set.
)

// These kinds come from the reconcile, not from GitHub.
const (
	Recheck   Kind = "recheck"   // The thread has changed, at some time after At.
	Reconcile Kind = "reconcile" // It is time to compare the repository with its issues' states.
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
	Edit       Edit       `json:"edit,omitzero"`
	Check      Check      `json:"check,omitzero"`
	Deployment Deployment `json:"deployment,omitzero"`
	Branches   Branches   `json:"branches,omitzero"`
	Result     Result     `json:"result,omitzero"`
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
	// Body is an issue's whole body, or the line of a pull request's that has Sluice's marker, or else its first.
	// What is said on a person's pull request comes with all of its body.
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
	Before   string `json:"before,omitempty"`   // This is the body before an edit.
	ReviewID int64  `json:"reviewId,omitempty"` // An inline comment belongs to this review.
}

// ReviewState is a review's verdict.
type ReviewState string

// The verdicts are in lower case, as in GitHub's webhooks.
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
	Commit string      `json:"commit,omitempty"` // It is empty if GitHub no longer has the commit.
	URL    string      `json:"url"`
}

// Pull is where a pull request stood.
type Pull struct {
	Head        string `json:"head"` // Head is a commit, and HeadRef its branch.
	HeadRef     string `json:"headRef"`
	BaseRef     string `json:"baseRef"`
	Fork        bool   `json:"fork,omitempty"`
	Merged      bool   `json:"merged,omitempty"`
	MergedBy    string `json:"mergedBy,omitempty"`
	MergeCommit string `json:"mergeCommit,omitempty"` // It is set only after the merge, or in a merge queue.
}

// Edit is a change to a pull request's body.
type Edit struct {
	ByUs bool `json:"byUs,omitempty"`
	// These are set for Sluice's own edit, which may have erased words that it did not know of.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// Check is one of Sluice's check runs.
type Check struct {
	ID         int64  `json:"id"`
	ExternalID string `json:"externalId"`
	Commit     string `json:"commit"`
	Identifier string `json:"identifier,omitempty"` // It names the button that was pressed.
}

// Result is a check run of the repository's CI that has ended, or a commit status. It has one of the ids.
type Result struct {
	Run    int64     `json:"run,omitempty"`
	Status int64     `json:"status,omitempty"`
	At     time.Time `json:"at,omitzero"`
}

// Deployment is a new status of a deployment.
type Deployment struct {
	StatusID    int64  `json:"statusId"` // A later status has a higher id.
	Commit      string `json:"commit"`
	Ref         string `json:"ref"`
	Environment string `json:"environment"`
	State       string `json:"state"` // It is GitHub's word, such as success, error or pending.
	URL         string `json:"url,omitempty"`
}

// Branches are branches of the repository itself, and the commit that they are said to be at.
type Branches struct {
	Names  []string `json:"names"`
	Commit string   `json:"commit"`
}

// Mailbox names the mailbox of an issue or pull request. Number 0 is the repository's own.
func Mailbox(repoID int64, number int) queue.Mailbox {
	return queue.Mailbox(fmt.Sprintf("thread/%d/%d", repoID, number))
}
