package model

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"sluice/gh/standin/internal/git"
)

// MergeRequest is the body of a request to merge.
type MergeRequest struct {
	Title   string `json:"commit_title"`
	Message string `json:"commit_message"`
	SHA     string `json:"sha"`
	Method  string `json:"merge_method"`
}

var errNotMergeable = Refuse(http.StatusMethodNotAllowed, "Pull Request is not mergeable")

// Mergeable reports whether an open pull request merges cleanly into its base as it is now.
func (h *Hub) Mergeable(p *Pull) (bool, error) {
	_, err := h.Git.MergeTree(h.Git.Branch(p.BaseRef), p.Head)
	if errors.Is(err, git.ErrConflict) {
		return false, nil
	}
	return err == nil, err
}

// Merge presses a pull request's merge button.
func (h *Hub) Merge(by *User, p *Pull, request MergeRequest) error {
	switch {
	case by.Role < Write:
		return by.Need(Write)
	case p.State == Closed:
		return errNotMergeable
	case p.Draft:
		return Refuse(http.StatusMethodNotAllowed, "Pull Request is still a draft")
	case request.SHA != "" && request.SHA != p.Head.SHA:
		return Refuse(http.StatusConflict, "Head branch was modified. Review and try the merge again.")
	}
	if err := h.checkMergeRules(by, p); err != nil {
		return err
	}
	result, err := h.mergeCommit(by, p, request)
	if errors.Is(err, git.ErrConflict) {
		return errNotMergeable
	} else if err != nil {
		return err
	}
	return h.moveRefs(by, []git.Update{h.Git.Move(git.Heads+p.BaseRef, result.SHA)}, p)
}

func (h *Hub) mergeCommit(by *User, p *Pull, request MergeRequest) (*git.Commit, error) {
	base := h.Git.Branch(p.BaseRef)
	tree, err := h.Git.MergeTree(base, p.Head)
	if err != nil {
		return nil, err
	}
	commits := git.Compare(base, p.Head).Ahead
	draft := git.Draft{Tree: tree, Committer: git.Signature{Name: "GitHub", Email: "noreply@github.com", When: Now()}}
	var title, message string
	switch request.Method {
	case "", "merge":
		draft.Parents, draft.Author = []*git.Commit{base, p.Head}, by.Signature()
		title, message = fmt.Sprintf("Merge pull request #%d from %s/%s", p.Number, h.HeadRepo(p).Owner.Login, p.HeadRef), p.Title
	case "squash":
		draft.Parents, draft.Author = []*git.Commit{base}, p.Author.Signature()
		title = fmt.Sprintf("%s (#%d)", p.Title, p.Number)
		for _, c := range commits {
			message += "* " + c.Message + "\n\n"
		}
	case "rebase":
		return h.Git.Rebase(base, commits, by.Signature())
	default:
		return nil, Invalid("PullRequest", "merge_method", "")
	}
	draft.Message = strings.TrimSpace(cmp.Or(request.Title, title) + "\n\n" + cmp.Or(request.Message, message))
	return h.Git.Write(draft)
}

// deleteMergedHead is the one deletion of a branch that retargets the pull requests into it.
func (h *Hub) deleteMergedHead(by *User, p *Pull) error {
	deletion := h.Git.Move(git.Heads+p.HeadRef, git.Zero)
	gone := deletion.Old == git.Zero || h.Git.Branch(p.BaseRef) == nil
	inUse := len(openOnly(h.pullsFrom[p.HeadRef])) > 0
	if !h.Repo.DeleteBranchOnMerge || p.Fork != nil || gone || inUse || h.judge(Pusher{User: by}, deletion, 1).Reason != "" {
		return nil
	}
	for _, stacked := range openOnly(h.pullsInto[p.HeadRef]) {
		h.emitOn(stacked.Issue, Event{Action: "edited", Sender: by, Changes: h.retarget(stacked, p.BaseRef)})
	}
	return h.moveRefs(by, []git.Update{deletion}, nil)
}

func (h *Hub) markMerged(by *User, p *Pull, result *git.Commit) {
	p.MergeCommit = result
	h.closeIssue(p.Issue, Closing{By: by}, "")
	if p.BaseRef == h.Repo.DefaultBranch {
		h.closeByKeyword(markdownCode().ReplaceAllString(p.Body, "\n"), Closing{By: by, Pull: p})
	}
}
