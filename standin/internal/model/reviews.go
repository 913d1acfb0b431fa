package model

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"sluice/lists"
	"sluice/standin/internal/git"
)

// ReviewState is a review's verdict, as the REST API spells it.
type ReviewState string

// The states of a review.
const (
	Pending          ReviewState = "PENDING"
	Approved         ReviewState = "APPROVED"
	ChangesRequested ReviewState = "CHANGES_REQUESTED"
	Commented        ReviewState = "COMMENTED"
	Dismissed        ReviewState = "DISMISSED"
)

var verdicts = map[string]ReviewState{"": Pending, "APPROVE": Approved, "REQUEST_CHANGES": ChangesRequested, "COMMENT": Commented}

// Review is a review of one commit of a pull request.
type Review struct {
	Node
	Post
	Pull      *Pull
	Commit    *git.Commit
	State     ReviewState
	Submitted time.Time
	Comments  []*ReviewComment
}

// ReviewComment is a comment on a location in a diff.
type ReviewComment struct {
	Node
	Post
	Location
	Review  *Review
	ReplyTo *ReviewComment // the first of its thread
	Thread  *ReviewThread  // nil while its review is pending
}

// ReviewRequest is the body of a request to review. With no event, the review stays pending.
type ReviewRequest struct {
	CommitID string           `json:"commit_id"`
	Body     string           `json:"body"`
	Event    string           `json:"event"`
	Comments []CommentRequest `json:"comments"`
}

// CommentRequest is a new review comment: a reply, or one at a location.
type CommentRequest struct {
	Location
	Body      string `json:"body"`
	CommitID  string `json:"commit_id"`
	InReplyTo int64  `json:"in_reply_to"`
}

// VisibleTo hides a pending review from all but its author.
func (r *Review) VisibleTo(user *User) bool { return r.State != Pending || r.Author == user }

// AddReview reviews a pull request. Anybody can, and only its author cannot give a verdict.
func (r *Repository) AddReview(by *User, p *Pull, request ReviewRequest) (*Review, error) {
	review := &Review{Post: Post{Author: by, Body: request.Body}, Pull: p, Commit: p.Head, State: Pending}
	if request.CommitID != "" {
		review.Commit = r.Git.Commit(request.CommitID)
		if review.Commit == nil || !slices.Contains(r.pullsAt[review.Commit], p) && !slices.Contains(p.Commits(), review.Commit) {
			return nil, reviewRefused("The commitOID is not part of the pull request")
		}
	}
	if slices.ContainsFunc(p.Reviews, func(other *Review) bool { return other.Author == by && other.State == Pending }) {
		return nil, reviewRefused("User can only have one pending review per pull request")
	}
	for _, wanted := range request.Comments {
		comment, err := r.newReviewComment(review, wanted)
		if err != nil {
			return nil, err
		}
		review.Comments = append(review.Comments, comment)
	}
	if err := review.check(request.Event, request.Body); err != nil {
		return nil, err
	}
	review.Node = r.store(review)
	for _, comment := range review.Comments {
		comment.Node = r.store(comment)
	}
	p.Reviews = append(p.Reviews, review)
	if request.Event != "" {
		r.submit(review, verdicts[request.Event])
	}
	return review, nil
}

// SubmitReview submits one's pending review.
func (r *Repository) SubmitReview(by *User, review *Review, request ReviewRequest) error {
	if review.State != Pending || review.Author != by || request.Event == "" {
		return reviewRefused("Only one's own pending review can be submitted, and it needs an event")
	}
	body := cmp.Or(request.Body, review.Body)
	if err := review.check(request.Event, body); err != nil {
		return err
	}
	review.Body = body
	r.submit(review, verdicts[request.Event])
	return nil
}

func (r *Review) check(event, body string) error {
	verdict, known := verdicts[event]
	switch own := r.Author == r.Pull.Author; {
	case !known:
		return reviewRefused("event must be one of APPROVE, REQUEST_CHANGES and COMMENT")
	case own && verdict == Approved:
		return reviewRefused("Review Can not approve your own pull request")
	case own && verdict == ChangesRequested:
		return reviewRefused("Review Can not request changes on your own pull request")
	case len(body) > maxCommentBytes:
		return reviewRefused("Body is too long (maximum is 65536 characters)")
	case (verdict == ChangesRequested || verdict == Commented) && strings.TrimSpace(body) == "" && len(r.Comments) == 0:
		return reviewRefused("Review needs a body or a comment")
	}
	return nil
}

func (r *Repository) submit(review *Review, verdict ReviewState) {
	p := review.Pull
	review.State, review.Submitted = verdict, Now()
	review.Editor, review.Edited = nil, time.Time{} // edits while it was pending do not count
	review.shows = r.hub.ShowsAt()
	for _, comment := range review.Comments {
		comment.shows = review.shows
		r.joinThread(comment)
	}
	p.Reviewers = lists.Without(p.Reviewers, review.Author)
	p.ReviewComments = append(p.ReviewComments, review.Comments...)
	r.emitReview(review.Author, "submitted", review)
	for _, comment := range review.Comments {
		r.emitReviewComment(review.Author, "created", comment, nil)
	}
}

// EditReview replaces a review's text.
func (r *Repository) EditReview(by *User, review *Review, body string) error {
	changes, err := r.rewrite(by, &review.Post, "PullRequestReview", body)
	if changes != nil && review.State != Pending {
		r.emit(Event{Name: ReviewEvent, Action: "edited", Sender: by, Issue: review.Pull.Issue, Review: review, Changes: changes})
	}
	return err
}

// DismissReview sets a verdict aside.
func (r *Repository) DismissReview(by *User, review *Review, message string) error {
	switch {
	case r.Role(by) < Write:
		return r.Need(by, Write)
	case message == "":
		return reviewRefused("A message is required to dismiss a pull request review")
	case review.State != Approved && review.State != ChangesRequested:
		return reviewRefused("Can not dismiss a " + strings.ToLower(string(review.State)) + " pull request review")
	}
	review.State = Dismissed
	r.emitReview(by, "dismissed", review)
	return nil
}

// AddReviewComment makes a single comment or a reply. As on GitHub, an empty review comes with it.
func (r *Repository) AddReviewComment(by *User, p *Pull, request CommentRequest) (*ReviewComment, error) {
	review, err := r.AddReview(by, p, ReviewRequest{CommitID: request.CommitID, Event: "COMMENT", Comments: []CommentRequest{request}})
	if refusal, ok := errors.AsType[*Error](err); ok && refusal.Reason != "" {
		return nil, Invalid("PullRequestReviewComment", "", refusal.Reason)
	} else if err != nil {
		return nil, err
	}
	return review.Comments[0], nil
}

func (r *Repository) newReviewComment(review *Review, request CommentRequest) (*ReviewComment, error) {
	if validComment("PullRequestReviewComment", request.Body) != nil {
		return nil, reviewRefused("A comment's body must hold between 1 and 65536 characters")
	}
	comment := &ReviewComment{Post: Post{Author: review.Author, Body: request.Body}, Review: review}
	if request.InReplyTo != 0 {
		parent, err := Find[*ReviewComment](r, request.InReplyTo)
		if err != nil || parent.Review.Pull != review.Pull {
			return nil, ErrNotFound
		}
		comment.ReplyTo, comment.Location = cmp.Or(parent.ReplyTo, parent), parent.Location
		return comment, nil
	}
	files, err := r.Files(review.Pull, review.Commit)
	if err != nil {
		return nil, err
	}
	comment.Location, err = request.locate(files)
	return comment, err
}

// EditReviewComment replaces a review comment's text.
func (r *Repository) EditReviewComment(by *User, comment *ReviewComment, body string) error {
	changes, err := r.rewrite(by, &comment.Post, "PullRequestReviewComment", body)
	if changes != nil {
		comment.Updated = comment.Edited
		r.emitReviewComment(by, "edited", comment, changes)
	}
	return err
}

func (r *Repository) emitReview(by *User, action Action, review *Review) {
	review.Pull.Updated = Now()
	r.emit(Event{Name: ReviewEvent, Action: action, Sender: by, Issue: review.Pull.Issue, Review: review})
}

func (r *Repository) emitReviewComment(by *User, action Action, comment *ReviewComment, changes Changes) {
	r.emit(Event{Name: ReviewCommentEvent, Action: action, Sender: by, Issue: comment.Review.Pull.Issue, ReviewComment: comment, Changes: changes})
}
